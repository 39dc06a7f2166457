import json
from dataclasses import replace

import numpy as np
import pytest

from cemt.errors import InputError
from cemt.metrics.outcomes import HOPELESS, Outcomes, load_outcomes, save_outcomes
from cemt.metrics.ranking import iroc
from cemt.metrics.summary import paired_bootstrap, summarize, tune_thresholds

THRESHOLDS = {"cer": 0.0, "mcc": 0.3}


def lists(sources=80, size=10, noise=1.0, seed=0):
    """Lists whose hypotheses share most of their quality, and most of the model's error."""
    rng = np.random.default_rng(seed)
    value, error = rng.normal(size=(2, sources)).repeat(size, axis=1) + 0.3 * rng.normal(size=(2, sources * size))
    score = value + noise * error
    group = rng.integers(-(2**62), 2**62, sources).repeat(size)
    return Outcomes(value > 0.3, score, 1 / (1 + np.exp(-score)), group, np.arange(len(score)) % size == 0, value)


def test_intervals_match_a_plain_bootstrap_of_sources():
    rows, rng = replace(lists(), top1=None), np.random.default_rng(1)
    members = np.arange(len(rows)).reshape(80, 10)
    plain = [summarize(rows.select(rng.choice(members, 80).ravel()), THRESHOLDS, resamples=0) for _ in range(600)]
    intervals = summarize(rows, THRESHOLDS)["intervals"]
    assert {"nce", "cer", "cer_baseline", "iroc", "precision", "correct_accepted", "mcc", "pearson"} <= set(intervals)
    for key, bounds in intervals.items():
        low, high = np.quantile([summary[key] for summary in plain], [0.025, 0.975])
        assert bounds == pytest.approx([low, high], abs=0.15 * (high - low)), key


def test_very_many_sources_get_the_binomial_interval():
    summary = summarize(lists(sources=20_000, size=1), THRESHOLDS, resamples=500)
    margin = 1.96 * np.sqrt(summary["cer"] * (1 - summary["cer"]) / 20_000)
    assert summary["intervals"]["cer"] == pytest.approx([summary["cer"] - margin, summary["cer"] + margin], abs=0.001)


def test_the_order_of_rows_does_not_matter():
    rows = lists()
    shuffled = summarize(rows.select(np.random.default_rng(0).permutation(len(rows))), THRESHOLDS)
    assert shuffled["sources"] == 80
    assert shuffled["intervals"]["iroc"] == pytest.approx(summarize(rows, THRESHOLDS)["intervals"]["iroc"])


def test_each_threshold_serves_its_own_metrics():
    rows = Outcomes([True, True, False, False], [0.9, 0.3, 0.1, -1], None, [0, 1, 2, 3], None)
    summary = summarize(rows, THRESHOLDS, resamples=0)
    assert (summary["cer"], summary["precision"], summary["cer_oracle"], summary["mcc"]) == (0.25, 2 / 3, 0, 1)
    assert (summary["nce"], summary["top1"], summary["intervals"]) == (None, None, {})


def test_top1_is_the_summary_of_first_hypotheses():
    rows = lists()
    top1 = summarize(rows, THRESHOLDS)["top1"]
    assert (top1["n"], top1["iroc"]) == (80, iroc(rows.correct[::10], rows.score[::10]))


def test_correlation_is_positive_for_a_good_model_of_an_error_rate():
    rows = lists()
    errors = replace(rows, value=-rows.value, higher_is_better=False)
    assert summarize(errors, THRESHOLDS, resamples=0)["pearson"] > 0.5
    exact = summarize(replace(errors, estimate=errors.value + 2), THRESHOLDS, resamples=0)
    assert (exact["pearson"], exact["mae"], exact["rmse"]) == pytest.approx((1, 2, 2))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("keep, reason", [(1, "is correct"), (0, "is incorrect"), (2, "no examples")])
def test_one_class_gives_nulls_and_the_reason(keep, reason):
    rows = lists()
    summary = summarize(rows.select(rows.correct == keep), THRESHOLDS, resamples=20)
    assert summary["nce"] is summary["iroc"] is None
    assert reason in summary["undefined"]
    json.dumps(summary, allow_nan=False)


@pytest.mark.parametrize("correct", [[True, True, False], [False, False, True]])
def test_a_constant_float32_score_gets_the_baseline(correct):
    rows = Outcomes(correct, np.full(3, 0.1, np.float32), None, [0, 1, 2], None)
    thresholds = tune_thresholds(rows)
    assert np.isfinite(list(thresholds.values())).all()
    assert summarize(rows, thresholds)["cer"] == 1 / 3


def test_pairing_finds_a_difference_that_the_intervals_hide():
    better, worse = lists(noise=0.9), lists(noise=1.0)
    assert summarize(better, THRESHOLDS)["intervals"]["iroc"][0] < iroc(worse.correct, worse.score)
    difference, (low, high), p = paired_bootstrap(better, worse)
    assert difference == pytest.approx(iroc(better.correct, better.score) - iroc(worse.correct, worse.score))
    assert 0 < low < difference < high and p < 0.01
    assert paired_bootstrap([better, worse], [worse]).difference == pytest.approx(difference / 2)
    assert paired_bootstrap(better, better) == (0, (0, 0), 1)


def test_other_rows_are_not_paired():
    with pytest.raises(InputError, match="different rows"):
        paired_bootstrap(lists(), lists(seed=1))


def test_outcomes_come_back_from_a_file(tmp_path):
    saved = {"sentence.test": replace(lists(), higher_is_better=False), "word.dev": replace(lists(), probability=None)}
    save_outcomes(tmp_path / "o.npz", saved)
    np.testing.assert_equal(
        {key: vars(rows) for key, rows in load_outcomes(tmp_path / "o.npz").items()},
        {key: vars(rows) for key, rows in saved.items()},
    )
    assert list(load_outcomes(tmp_path / "o.npz", "word.dev")) == ["word.dev"]
    (tmp_path / "o.npz").write_bytes((tmp_path / "o.npz").read_bytes()[:999])
    with pytest.raises(InputError, match="damaged"):
        load_outcomes(tmp_path / "o.npz")


@pytest.mark.parametrize("score, probability", [([0, np.nan], None), ([0], None), ([0, 1], [0.5, 1.5])])
def test_bad_columns_are_refused(score, probability):
    with pytest.raises(InputError):
        Outcomes([True, False], score, probability, [0, 1], None)


def test_a_hopeless_score_counts_as_the_lowest_in_a_correlation():
    rows = replace(lists(), probability=None)
    hopeless, lowest = (np.r_[first, rows.score[1:]] for first in (HOPELESS, rows.score[1:].min()))
    figures = summarize(replace(rows, score=hopeless), THRESHOLDS, resamples=100)
    assert figures["pearson"] == pytest.approx(np.corrcoef(rows.value, lowest)[0, 1])
    assert figures["intervals"]["pearson"][0] > 0.4
