from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from sklearn import calibration
from sklearn import metrics as oracle

from cemt.metrics.counts import cer, mcc
from cemt.metrics.outcomes import Outcomes
from cemt.metrics.probability import brier, calibration_error, nce, reliability
from cemt.metrics.ranking import Ranking, iroc
from cemt.metrics.regression import mae, pearson, rmse, spearman
from cemt.metrics.summary import summarize


@pytest.fixture(params=["distinct", "tied"])
def sample(request):
    rng = np.random.default_rng(0)
    p = rng.beta(2, 3, 500)
    return rng.random(500) < p, p if request.param == "distinct" else np.floor(p * 7) / 7 + 0.01


def decided(correct, scores, threshold):
    rows = Outcomes(correct, scores, None, np.arange(len(scores)), None)
    return SimpleNamespace(**summarize(rows, {"cer": threshold, "mcc": threshold}, resamples=0))


def test_ranking_metrics_match_scikit_learn(sample):
    correct, p = sample
    ranking = Ranking.of(correct, p)
    false_accepts, true_accepts, _ = oracle.roc_curve(correct, p, drop_intermediate=False)
    np.testing.assert_allclose(ranking.roc(), (1 - false_accepts, true_accepts), atol=1e-12)
    assert iroc(correct, p) == pytest.approx(oracle.roc_auc_score(correct, p))
    assert ranking.average_precision() == pytest.approx(oracle.average_precision_score(~correct, -p))


def test_probability_metrics_match_scikit_learn(sample):
    correct, p = sample
    baseline = oracle.log_loss(correct, np.full(len(p), correct.mean()))
    assert nce(correct, p) == pytest.approx(1 - oracle.log_loss(correct, p) / baseline)
    assert brier(correct, p) == pytest.approx(oracle.brier_score_loss(correct, p))
    share, confidence = calibration.calibration_curve(correct, p, n_bins=10)
    np.testing.assert_allclose(reliability(correct, p)[:2], (confidence, share))


def test_decision_metrics_match_scikit_learn(sample):
    correct, p = sample
    accepted = p >= 0.4
    counts = decided(correct, p, 0.4)
    table = [counts.correct_accepted, counts.correct_rejected, counts.incorrect_accepted, counts.incorrect_rejected]
    assert table == oracle.confusion_matrix(correct, accepted, labels=[True, False]).ravel().tolist()
    assert counts.cer == pytest.approx(oracle.zero_one_loss(correct, accepted))
    assert counts.cer_baseline == pytest.approx(correct.mean())
    assert counts.precision == pytest.approx(oracle.precision_score(correct, accepted))
    assert counts.recall == pytest.approx(oracle.recall_score(correct, accepted))
    assert counts.mcc == pytest.approx(oracle.matthews_corrcoef(correct, accepted))
    bad, ok = oracle.f1_score(correct, accepted, average=None)
    assert (counts.f1_ok, counts.f1_bad, counts.f1_mult) == pytest.approx((ok, bad, ok * bad))


def test_regression_metrics_match_scipy(sample):
    correct, p = sample
    value = np.round(p + correct, 1)
    assert pearson(value, p) == pytest.approx(stats.pearsonr(value, p).statistic)
    assert spearman(value, p) == pytest.approx(stats.spearmanr(value, p).statistic)
    assert mae(value, p) == pytest.approx(oracle.mean_absolute_error(value, p))
    assert rmse(value, p) == pytest.approx(oracle.root_mean_squared_error(value, p))


def test_thresholds_are_as_good_as_trying_every_one(sample):
    correct, p = sample
    ranking = Ranking.of(correct, p)
    tables = [decided(correct, p, threshold) for threshold in [*p, 2]]
    assert cer(correct, p, ranking.cer_threshold()) == ranking.cer_oracle() == min(t.cer for t in tables)
    assert mcc(correct, p, ranking.mcc_threshold()) == max(t.mcc or 0 for t in tables)


def test_a_threshold_separates_neighbouring_floats():
    score = np.array([1.0, np.nextafter(1.0, 2)])
    assert (score >= Ranking.of([False, True], score).cer_threshold()).tolist() == [False, True]


def test_risk_and_coverage_keep_ties_together():
    coverage, risk = Ranking.of([True, True, False, False], [3, 2, 2, 1]).risk_coverage()
    assert coverage.tolist() == [0.25, 0.75, 1]
    assert risk.tolist() == [0, 1 / 3, 0.5]


def test_calibration_error_weighs_bins_by_size():
    correct, p = np.array([True, False, False, True]), np.array([0.25, 0.25, 0.25, 1.0])
    assert calibration_error(correct, p) == pytest.approx(3 / 4 * (1 / 3 - 0.25))


def test_a_certain_mistake_has_a_finite_cost():
    assert -60 < nce(np.array([True, False]), np.array([0.0, 1.0])) < -50


def test_undefined_values_are_none():
    correct, p = np.ones(3, bool), np.array([0.1, 0.2, 0.3])
    nothing_accepted = decided([True, True, False], p, 1)
    assert nce(correct, p) is iroc(correct, p) is pearson(p, np.full(3, 0.1)) is None
    assert nothing_accepted.precision is nothing_accepted.mcc is decided(correct, p, 0).f1_mult is None


def test_the_expected_mcc_is_that_of_rows_split_between_the_classes():
    score = np.random.default_rng(0).normal(size=300).round(1)
    p, both = 1 / (1 + np.exp(-2 * score - 1)), np.repeat([True, False], len(score))

    def mcc(threshold):
        return oracle.matthews_corrcoef(both, np.tile(score >= threshold, 2), sample_weight=np.r_[p, 1 - p])

    assert mcc(Ranking.expected(p, score).mcc_threshold()) == pytest.approx(max(map(mcc, np.unique(score)[1:])))
