"""cemt as a library: Datasets, records in memory, pooled data sets and warm starts."""

import json
import logging

import numpy as np
import pytest
import torch
from msgspec import convert
from sklearn.metrics import roc_auc_score
from torch.utils.data import DataLoader

import cemt
from cemt import InputError, Segment

QUICK = ["trainer.epochs=3", "trainer.resamples=20"]
SMALL = [*QUICK, "features.families=[logprob,target]", "detector=none"]


@pytest.fixture(scope="module")
def records(toy):
    return {split: convert(toy.records(split), list[Segment]) for split in ("train", "dev", "test")}


@pytest.fixture(scope="module")
def data(toy):
    return cemt.prepare(toy.overrides)


def test_prepared_rows_are_a_dataset_scaled_by_train(data, records):
    rows = data["train"].words
    features, labels = next(iter(DataLoader(rows, batch_size=32)))
    assert (features.shape, labels.shape) == ((32, len(rows.columns)), (32,))
    assert cemt.nn.MLP(len(rows.columns), hidden=20)(features).shape == (32,)
    assert len(rows) == sum(len(h.tags) for s in records["train"] for h in s.hypotheses)
    assert rows.features.isfinite().all() and rows.features.mean(0).abs().max() < 0.5
    assert not torch.allclose(data["test"].words.features.mean(0), rows.features.mean(0), atol=0.01)


def test_prepared_rows_are_what_the_model_reads(data, records, toy_run):
    estimator, rows = cemt.load(toy_run), data["test"].sentences
    table = estimator.feature_table(records["test"])
    assert table.columns == rows.columns and table.segment.tolist() == rows.lists.tolist()
    scores = [h.score for s in records["test"] for h in s.hypotheses]
    column = table.columns.index("score")
    assert table.values[:, column] == pytest.approx(scores)
    assert cemt.metrics.spearman(rows.features[:, column], scores) == pytest.approx(1, abs=1e-3)
    confidence = [h.confidence for result in estimator.score(records["test"]) for h in result.hypotheses]
    assert estimator.metrics["sentence"]["test"]["iroc"] == pytest.approx(roc_auc_score(rows.labels, confidence))


def test_batches_can_hold_whole_lists(data):
    batches = list(data["train"].batches(10, whole_lists=True))
    assert sum(map(len, batches)) == 320 and {n for batch in batches for n in batch.list_sizes.tolist()} == {4}


def test_a_level_without_labels_is_named(data):
    with pytest.raises(InputError, match="source_word=none"):
        _ = data["train"].source_words


def test_records_in_memory_train_as_their_files_do(records, toy_run):
    before = [segment.to_dict() for segment in records["train"]]
    estimator = cemt.train(QUICK, train=iter(records["train"]), dev=records["dev"], test=records["test"])
    stored = json.loads((toy_run / "metrics.json").read_text())
    assert cemt.load(toy_run).metrics == stored
    for level in ("sentence", "word"):
        assert estimator.metrics[level]["test"]["nce"] == pytest.approx(stored[level]["test"]["nce"])
    assert [segment.to_dict() for segment in records["train"]] == before


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"train": [{"source": "a"}]}, "not dict"),
        ({"train": []}, "train has no segments"),
        ({"train": "a.jsonl"}, "str"),
    ],
)
def test_what_is_no_records_gets_a_short_error(given, cause):
    with pytest.raises(InputError, match=cause) as error:
        cemt.train(QUICK, **given)
    assert len(str(error.value)) < 200


def test_records_among_the_overrides_get_a_short_error(records):
    with pytest.raises(InputError, match="train=") as error:
        cemt.train({"data.train": records["train"]})
    assert len(str(error.value)) < 300


def harsh(toy, split):
    """The toy's text under other ids and sources, from raters who give 25 points fewer."""
    found = toy.records(split)
    for record in found:
        record |= {"id": f"harsh-{record['id']}", "source": f"{record['source']} kara"}
        for hypothesis in record["hypotheses"]:
            hypothesis["quality"]["da"] -= 25
    return found


DA = ["sentence=given", "sentence.name=da", "sentence.threshold=60", "sentence.head=nll", "word=none"]


def test_pooled_data_sets_have_their_own_metrics_and_calibration(toy, records, tmp_path):
    splits = ("train", "dev", "test")
    toy.write(tmp_path, **{split: harsh(toy, split) for split in splits})
    for split in splits:
        (tmp_path / f"{split}.jsonl").rename(tmp_path / f"harsh.{split}.jsonl")
        (tmp_path / f"kind.{split}.jsonl").symlink_to(toy.folder / f"{split}.jsonl")
    lists = [f"data.{split}=[{tmp_path}/kind.{split}.jsonl,{tmp_path}/harsh.{split}.jsonl]" for split in splits]
    pooled = cemt.train(["data=files", *lists, *SMALL, *DA], output=tmp_path / "run")
    assert pooled.metrics["sentence"]["test"]["datasets"].keys() == {"kind", "harsh"}
    for name, lowered in (("kind", 0), ("harsh", 25)):
        correct = [h.quality["da"] - lowered >= 60 for s in records["dev"] for h in s.hypotheses]
        results = cemt.load(tmp_path / "run", dataset=name).score(records["dev"])
        assert np.mean([h.confidence for r in results for h in r.hypotheses]) == pytest.approx(
            np.mean(correct), abs=0.06
        )
    with pytest.raises(InputError, match=r"harsh, kind|kind, harsh"):
        cemt.load(tmp_path / "run", dataset="other")


def test_hypotheses_without_a_label_are_skipped_if_labels_are_partial(records):
    train = convert([segment.to_dict() for segment in records["train"]], list[Segment])
    for segment in train[::2]:
        for hypothesis in segment.hypotheses:
            hypothesis.tags = None
    with pytest.raises(InputError, match="tags"):
        cemt.prepare([*SMALL, "word=given"], train=train, dev=records["dev"])
    data = cemt.prepare([*SMALL, "word=given", "word.partial=true"], train=train, dev=records["dev"])
    tags = [tag == "OK" for segment in train[1::2] for h in segment.hypotheses for tag in h.tags]
    assert sorted(data["train"].words.labels.tolist()) == sorted(tags) and len(data["train"].sentences) == 320


def test_a_warm_start_goes_on_from_the_saved_model(records, toy_run):
    few = {"train": records["test"][:12], "dev": records["test"][12:]}
    still = [*QUICK, "optimizer.lr=1e-9", "detector=none"]
    warm, cold = cemt.train([*still, f"init={toy_run}"], **few), cemt.train(still, **few)

    def agreement(estimator, confidences):
        found = ([c for r in e.score(records["dev"]) for c in confidences(r)] for e in (estimator, cemt.load(toy_run)))
        return cemt.metrics.spearman(*found)

    for level in (
        lambda r: [h.confidence for h in r.hypotheses],
        lambda r: [w.confidence for w in r.hypotheses[0].words],
    ):
        assert agreement(warm, level) > 0.999 > 0.9 > agreement(cold, level)


@pytest.mark.parametrize(
    ("overrides", "said"),
    [
        (["model.hidden=5"], "these weights are new or of another shape, and start afresh: "),
        (["features.families=[logprob]"], "of the saved model's features are not in this run"),
        (["model=naive_bayes"], "afresh"),
        (["word=none", "features.families=[logprob]"], "no labels for word"),
    ],
)
def test_a_warm_start_says_what_it_could_not_take_over(toy, toy_run, caplog, overrides, said):
    with caplog.at_level(logging.WARNING):
        cemt.train([*toy.overrides, f"init={toy_run}", "trainer.epochs=1", "detector=none", *overrides])
    assert [message for message in caplog.messages if message.startswith("init: ") and said in message]


@pytest.mark.parametrize(
    "overrides",
    [
        "optimizer=sgd scheduler=cosine sentence.loss=focal",
        "scheduler=plateau sentence.loss=huber",
        "sentence.loss=listwise",
    ],
)
def test_the_shipped_options_learn(toy, overrides):
    estimator = cemt.train([*toy.overrides, *SMALL, "word=none", *overrides.split()])
    assert estimator.metrics["sentence"]["test"]["iroc"] > 0.75


@pytest.mark.parametrize(
    "overrides", ["optimizer.lr=x", "scheduler=cosine scheduler.eta_min=x", "scheduler=plateau scheduler.factor=x"]
)
def test_a_setting_that_torch_refuses_is_blamed_on_its_group(toy, overrides):
    with pytest.raises(InputError, match=r"^(optimizer|scheduler)\b"):
        cemt.train([*toy.overrides, *SMALL, "word=none", *overrides.split()])
