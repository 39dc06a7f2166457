import csv
import gzip
import json
import random

import pytest

import cemt
from tests.features.definitions.neural import tiny_bert


def learned(folder):
    """All of a model but its record of the test figures."""
    manifest = json.loads((folder / "model" / "model.json").read_text())
    for level in manifest["levels"].values():
        level["metrics"].pop("test", None)
    return manifest, {path.name: path.read_bytes() for path in (folder / "model").glob("*.safetensors")}


@pytest.mark.parametrize("sentence", ["werg", "nist"])
def test_the_test_split_chooses_nothing(toy, tmp_path, sentence):
    scrambled, rng = toy.records("test")[:25], random.Random(0)
    for record in scrambled:
        record["source"] += " unheard"
        record["references"] = [" ".join(rng.choices(toy.TARGET, k=6))]
        record["hypotheses"][0] |= {"score": -1000.0, "features": {"lm": 1e6, "only_in_test": 1.0}}
    models = []
    for name, test in {"usual": toy.records("test"), "scrambled": scrambled, "removed": None}.items():
        cemt.train([*toy.write(tmp_path / name, test=test), f"sentence={sentence}"], output=tmp_path / name)
        models.append(learned(tmp_path / name))
    assert models[0] == models[1] == models[2]


def test_the_seed_decides_the_weights(toy, toy_run, tmp_path):
    cemt.train([*toy.overrides, "seed=1"], output=tmp_path)
    assert learned(tmp_path)[1]["weights.safetensors"] != learned(toy_run)[1]["weights.safetensors"]


@pytest.mark.parametrize("setting", ["sentence=werg", "sentence=nist", "features.encoder={}"])
def test_a_sources_references_reach_none_of_its_own_features(toy, tmp_path, setting):
    for part in tiny_bert():
        part.save_pretrained(tmp_path / "bert")

    def features(name, references):
        records = toy.records("train")
        records[1] = records[0] | {"id": "again", "source": records[0]["source"].upper()}
        records[0]["references"] = references or records[0]["references"]
        settings = [setting.format(tmp_path / "bert"), "model=raw", "extraction.export=true"]
        cemt.train([*toy.write(tmp_path / name, train=records, test=None), *settings], output=tmp_path / name)
        own, others = [], []
        for level in ("sentence", "word"):
            with gzip.open(tmp_path / name / "features" / f"train.{level}.csv.gz", "rt") as file:
                for row in csv.DictReader(file):
                    (own if row["segment"] in ("0", "1") else others).append(row | {"correct": "", "value": ""})
        return own, others

    before, after = features("before", None), features("after", ["hust hust gork unheard"])
    assert before[0] == after[0] != []
    assert before[1] != after[1]


def test_scoring_sees_no_references_and_no_labels(toy, toy_run):
    estimator, segments = cemt.load(toy_run), list(cemt.read(toy.folder / "test.jsonl"))
    before = list(estimator.score(segments))
    for segment in segments:
        segment.references = []
        for hypothesis in segment.hypotheses:
            hypothesis.tags = hypothesis.quality = None
    assert list(estimator.score(segments)) == before
