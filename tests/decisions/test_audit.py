import json

import numpy as np
import pytest
from scipy.stats import binom, binomtest

import cemt
from cemt.decisions.audit import noticed_fall, precision_interval, status_of


@pytest.fixture
def proved(cli, text_model, job, file_of, mark, tmp_path):
    """The model with a cut for a precision of 0.8 that accepts half, and a table drawn from what that accepts."""
    cli("sample", text_model, file_of(job(80)[0]), "-n", 40, "--share", 0.5, "-o", tmp_path / "proof.csv")
    cli("threshold", text_model, mark(tmp_path / "proof.csv", lambda row: "yes"), "--precision", 0.8)
    later = file_of(job(120, start=80)[0], "later.jsonl")
    assert "notices a fall" in cli("sample", text_model, later, "--accepted", "-n", 40, "-o", tmp_path / "a.csv").out
    return text_model, tmp_path / "a.csv", later


def test_an_audit_withdraws_a_guarantee_that_has_failed_and_keeps_a_history(cli, proved, mark, tmp_path):
    model, table, later = proved
    accepted = {v.id for v in cemt.triage(cemt.load(model), cemt.read(later)) if v.verdict == "accept"}
    assert {row.id for row in cemt.read(table)} < accepted

    def audit(wrong, *options):
        marks = iter(["no"] * wrong + ["yes"] * 40)
        return cli("audit", model, mark(table, lambda row: next(marks), to=tmp_path / "marked.csv"), *options)

    ran = audit(8, "--json")
    found = json.loads(ran.out)
    assert (ran.status, found["stands"], found["precision"]) == (0, True, 0.8)
    assert found["precision_interval"] == pytest.approx(list(binomtest(32, 40).proportion_ci(0.95)))
    assert "for a precision of 0.8" in cli("triage", model, later).err

    ran = audit(20)
    assert ran.status == 1 and "no longer holds" in ran.out and "0.800 [0.644, 0.909]" in ran.out
    said = cli("triage", model, later).err
    assert "refuted the guarantee" in said and "guarantees nothing" in said and "REFUTED" in cli("inspect", model).out
    audit(20)
    history = [json.loads(line)["stands"] for line in (model / "audits.jsonl").read_text().splitlines()]
    assert history == [True, False]


def test_a_refuted_guarantee_comes_back_only_with_a_new_proof(cli, proved, mark, file_of, tmp_path):
    model, table, later = proved

    def status(wrong):
        marks = iter(["no"] * wrong + ["yes"] * 40)
        return cli("audit", model, mark(table, lambda row: next(marks), to=tmp_path / "marked.csv")).status

    assert (status(0), status(20), status(8), status(0)) == (0, 1, 1, 1)  # the first marks had confirmed it
    assert cemt.Triage(cemt.load(model)).acceptance.guarantee is None
    assert "draw a new sample" in cli("threshold", model, tmp_path / "proof.csv", "--precision", 0.8).error

    estimator, segments = cemt.load(model), list(cemt.read(later))
    for segment in segments:
        segment.hypotheses[0].quality = {"kept": 1}
    assert cemt.audit(estimator, segments, checker=cemt.Checker(skip="number")).stands is False
    assert cemt.Triage(estimator).acceptance.guarantee is None
    assert cemt.threshold(estimator, segments, 0.8).cut and cemt.Triage(estimator).acceptance.guarantee

    wrong = list(cemt.read(later))
    for segment in wrong:
        segment.hypotheses[0].quality = {"kept": 0}
    assert cemt.audit(estimator, wrong).stands is False
    with pytest.raises(cemt.InputError, match="draw a new sample"):
        cemt.threshold(estimator, segments[::-1], 0.8)


def test_samples_serve_only_what_they_were_drawn_for(cli, proved, mark, tmp_path):
    model, table, _ = proved
    mark(table, lambda row: "yes")
    assert "for cemt audit" in cli("threshold", model, table).error
    assert "drawn to prove a cut" in cli("audit", model, tmp_path / "proof.csv").error
    assert "another model, cut, judge or checks" in cli("audit", model, table, "--skip-checks", "number").error


def test_of_a_job_that_was_reviewed_in_full_only_the_accepted_count(proved, fresh, file_of):
    estimator, segments = cemt.load(proved[0]), list(cemt.read(proved[2]))
    accepted = [verdict.verdict == "accept" for verdict in cemt.triage(estimator, segments)]
    for segment, kept in zip(segments, accepted, strict=True):
        segment.hypotheses[0].quality = {"kept": float(kept)}
    (pair,) = cemt.audit(estimator, segments).languages.values()
    assert (pair.marked, pair.correct, pair.status) == (sum(accepted), sum(accepted), "confirmed")
    assert "prove it again" in str(pair)
    (pair,) = cemt.audit(estimator, segments, checker=cemt.Checker(skip="number")).languages.values()
    assert pair.status == "stands"  # under other checks than those of the proof
    assert cemt.audit(estimator, cemt.read(file_of(fresh[200:260]))).stands is None  # by references, not by marks


@pytest.mark.parametrize("pairs", [1, 2, 10])
@pytest.mark.parametrize(("marked", "guaranteed"), [(30, 0.8), (100, 0.9), (300, 0.95)])
def test_false_alarms_stay_under_five_percent_and_the_stated_fall_is_noticed(marked, guaranteed, pairs):
    counts = np.arange(marked + 1)
    refuted = [status_of(*precision_interval(marked, k, pairs=pairs), guaranteed) == "refuted" for k in counts]
    assert 0 < 1 - (1 - binom.pmf(counts, marked, guaranteed) @ refuted) ** pairs <= 0.05
    if pairs == 1:
        assert binom.pmf(counts, marked, noticed_fall(marked, guaranteed)) @ refuted == pytest.approx(0.9)


def test_skipped_rows_widen_the_interval_both_ways():
    low, high = precision_interval(30, 25, skipped=10)
    assert (low, high) == pytest.approx((binomtest(25, 40).proportion_ci().low, binomtest(35, 40).proportion_ci().high))
