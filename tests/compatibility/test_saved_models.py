"""Model folders as each format version wrote them, with the scores they gave. Add to these; never make them again.

They were trained on 40 short sentences of the bundled sample.
"""

import json
from pathlib import Path

import pytest

import cemt
from cemt.estimator.manifest import FORMAT

HERE = Path(__file__).parent
MODELS = sorted(path.parent for path in HERE.glob("format*/*/model.json"))


@pytest.fixture(autouse=True)
def beside_the_encoder(monkeypatch):
    """The models that have an encoder name it as the folder tiny-encoder."""
    monkeypatch.chdir(HERE)


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {where: leaf for key, part in parts for where, leaf in leaves(part, (*path, key)).items()}


def scores(estimator, folder):
    own = folder.with_suffix(".input.jsonl")
    segments = cemt.read(own if own.exists() else folder.parent / "input.jsonl")
    return leaves([result.to_dict() for result in estimator.score(segments)])


def test_every_format_version_has_a_saved_model():
    assert {folder.parent.name for folder in MODELS} == {f"format{n}" for n in range(1, FORMAT + 1)}


@pytest.mark.parametrize("folder", MODELS, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_a_saved_model_gives_its_scores_also_when_saved_again(folder, tmp_path):
    expected = leaves([json.loads(line) for line in folder.with_suffix(".jsonl").read_bytes().splitlines()])
    estimator = cemt.load(folder)
    tolerance = (
        2e-3 if estimator.manifest.resources["encoder_runtime"] == "int8" else 1e-5
    )  # another processor may round a value the other way
    estimator.save(tmp_path / "again")
    assert scores(estimator, folder) == pytest.approx(expected, abs=tolerance)
    assert scores(cemt.load(tmp_path / "again"), folder) == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("folder", [HERE / "format1" / "mlp", HERE / "format2" / "detector"], ids=["1", "2"])
def test_a_saved_cut_still_decides(folder):
    cut = json.loads((folder / "model.json").read_bytes())["cut"]["confidence"]
    verdicts = list(cemt.triage(cemt.load(folder), cemt.read(folder.parent / "input.jsonl")))
    assert [v.verdict == "accept" for v in verdicts] == [
        v.confidence >= cut and "seen" not in v.flags for v in verdicts
    ]
