"""What training says of data that would make its figures mislead."""

import numpy as np
import pytest

import cemt
from cemt.estimator.tuning import warn_if_few_to_calibrate
from cemt.metrics.outcomes import Outcomes

QUICK = ["word=none", "model=naive_bayes", "detector=none"]


def sourceless(records):
    return [{key: value for key, value in record.items() if key not in ("source", "id")} for record in records]


def test_overlap_between_splits_and_too_little_data_are_reported(toy, tmp_path, caplog):
    train, dev = toy.records("train"), toy.records("dev")
    splits = {"dev": dev + train[:3], "test": toy.records("test") + train[:10] + dev[:5]}
    assert cemt.train([*toy.write(tmp_path, **splits), *QUICK]).metrics["overlap"] == {"dev": 3, "test": 15}
    assert "15 of the 55 segments of test repeat a source" in caplog.text and "with them, and" in caplog.text
    assert "80 sources are few to train on" in caplog.text and "43 segments are few to calibrate on" in caplog.text


@pytest.mark.parametrize(("wrong", "advice"), [(5, "about 3,000 segments like these"), (100, None)])
def test_enough_data_needs_enough_of_both_classes(caplog, wrong, advice):
    rows = Outcomes(
        correct=np.arange(500) >= wrong, score=np.zeros(500), probability=None, group=np.arange(500), top1=None
    )
    warn_if_few_to_calibrate({"sentence": rows}, "dev")
    assert advice in caplog.text if advice else not caplog.text


def test_one_record_without_a_source_does_not_switch_the_source_features_off(toy, toy_run, tmp_path, caplog):
    train = toy.records("train")
    estimator = cemt.train([*toy.write(tmp_path, train=train[:5] + sourceless(train[5:6]) + train[6:]), *QUICK])
    assert "source" in estimator.manifest.requires and len(estimator.trained_sources) == 79
    assert "have no source and the others do" in caplog.text and "train.jsonl, line 6" in caplog.text


def test_records_without_a_source_are_known_by_their_text_not_their_line(toy, tmp_path):
    splits = {split: sourceless(toy.records(split)) for split in ("train", "dev", "test")}
    estimator = cemt.train([*toy.write(tmp_path, **splits), *QUICK])
    assert estimator.metrics["overlap"] == {"dev": 0, "test": 0}
    assert cemt.threshold(estimator, cemt.read(tmp_path / "test.jsonl"), 0.5).fitted == 0
    job = list(cemt.read(tmp_path / "train.jsonl"))[::-1]
    for segment in job:
        segment.references = []
    assert all(result.hypotheses[0].flags == ["seen"] for result in estimator.score(job))


def test_many_records_without_a_source_are_kept_with_a_warning(toy, tmp_path, caplog):
    train = toy.records("train")
    estimator = cemt.train([*toy.write(tmp_path, train=sourceless(train[:20]) + train[20:], test=None), *QUICK])
    assert "source" not in estimator.manifest.requires and len(estimator.trained_sources) == 80
    assert any("80 of 320 training hypotheses lack" in r.message and r.levelname == "WARNING" for r in caplog.records)
