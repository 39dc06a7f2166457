import random

import numpy as np
import pytest

import cemt


def harsher(records):
    """A domain where 60% of the segments have references that no hypothesis comes near."""
    rng = random.Random(0)
    return [record | {"references": ["other words"]} if rng.random() < 0.6 else record for record in records]


def test_it_repairs_a_shift_on_unseen_segments_and_keeps_the_order(cli, model, fresh, file_of, tmp_path):
    shifted, before = harsher(fresh), (model / "model.json").read_bytes()
    ran = cli("calibrate", model, file_of(shifted[:200]), "-o", tmp_path / "new")
    assert ran.status == 0 and "calibration error" in ran.err and (model / "model.json").read_bytes() == before

    unseen, estimators = list(cemt.read(file_of(shifted[200:]))), (cemt.load(model), cemt.load(tmp_path / "new"))
    old, new = (estimator.evaluate(unseen, resamples=0) for estimator in estimators)
    for level in ("sentence", "word"):
        assert new[level]["calibration_error"] < 0.06 < 0.12 < old[level]["calibration_error"]
        assert new[level]["nce"] > 0 > old[level]["nce"]
    scored = zip(*([h for r in e.score(unseen) for h in r.hypotheses] for e in estimators), strict=True)
    old, new = np.array([(a.confidence, b.confidence) for a, b in scored if not a.flags]).T
    assert (np.diff(new[np.lexsort([new, old])]) >= 0).all()


def test_it_drops_the_cut_and_spends_its_segments(cli, model, fresh, file_of, tmp_path):
    cli("threshold", model, file_of(fresh), "--precision", 0.7)
    assert "cut is dropped" in cli("calibrate", model, file_of(fresh[:150]), "-o", tmp_path / "new").err
    assert "has no cut" in cli("triage", tmp_path / "new", file_of(fresh)).error
    assert "250 used; 150 left out" in cli("threshold", tmp_path / "new", file_of(fresh)).out
    card = cli("inspect", tmp_path / "new").out
    assert "270 sources, and last calibrated on 150 segments" in card and "before cemt calibrate" in card


def test_the_original_estimator_is_untouched(toy_run, fresh, file_of):
    estimator, segments = cemt.load(toy_run), list(cemt.read(file_of(harsher(fresh[:100]))))
    before = cemt.inspect(estimator), list(estimator.score(segments))
    assert list(cemt.calibrate(estimator, segments).score(segments)) != before[1]
    assert (cemt.inspect(estimator), list(estimator.score(segments))) == before


def test_training_sources_are_left_out(cli, toy, model, fresh, file_of, tmp_path):
    assert "trained on the sources of all 80" in cli("calibrate", model, toy.folder / "train.jsonl", "-o", "x").error
    ran = cli("calibrate", model, file_of(toy.records("train") + fresh[:50]), "-o", tmp_path / "mixed")
    assert "80 segments are left out" in ran.err and "50 segments are few" in ran.err
    cli("calibrate", model, file_of(fresh[:50]), "-o", tmp_path / "clean")
    assert (tmp_path / "mixed/model.json").read_bytes() == (tmp_path / "clean/model.json").read_bytes()


def test_a_level_without_labels_stays_as_it_was(toy, fresh, file_of):
    estimator = cemt.train([*toy.overrides, "word=given", "sentence.head=regression"])
    for h in (h for record in fresh for h in record["hypotheses"]):
        del h["tags"]
    segments = list(cemt.read(file_of(harsher(fresh[:100]))))
    with pytest.raises(cemt.InputError, match="no tags"):
        cemt.calibrate(estimator, segments, level="word")
    old, new = (next(e.score(segments)).hypotheses[0] for e in (estimator, cemt.calibrate(estimator, segments)))
    assert new.words == old.words and new.estimate > old.estimate + 0.2


def test_one_class_is_refused_and_nothing_is_written(cli, model, fresh, file_of, tmp_path):
    hopeless = [record | {"references": ["other words"]} for record in fresh[:20]]
    assert "0 of 80 sentences are correct" in cli("calibrate", model, file_of(hopeless), "-o", tmp_path / "new").error
    assert not (tmp_path / "new").exists()


def test_it_relaxes_a_detector_that_rejects_what_is_correct_here(text_run, fresh, file_of):
    def rejected(estimator, segments):
        return np.mean([bool(result.hypotheses[0].flags) for result in estimator.score(segments)])

    terse = list(cemt.read(file_of(fresh)))
    for segment in terse[::2]:
        segment.references = [" ".join(segment.references[0].split()[:2])]
        segment.hypotheses = [cemt.Hypothesis(segment.references[0])]
    estimator = cemt.load(text_run)
    assert rejected(estimator, terse[200::2]) > 0.3
    assert rejected(cemt.calibrate(estimator, terse[:200]), terse[200::2]) < 0.1
