from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from cemt.errors import InputError
from cemt.metrics.outcomes import Outcomes, load_outcomes, save_outcomes
from cemt.metrics.summary import paired_bootstrap, summarize

THRESHOLDS = {"cer": 0.0, "mcc": 0.3}
VALUE = np.random.default_rng(0).normal(size=200)


def run(noise, seed):
    score = VALUE + noise * np.random.default_rng(seed).normal(size=200)
    return Outcomes(VALUE > 0, score, 1 / (1 + np.exp(-2 * score)), np.arange(200) // 2, None, VALUE, score)


@pytest.mark.parametrize("metric", ["iroc", "nce", "pearson", "spearman", "mcc", "cer", "mae", "brier"])
def test_the_test_is_of_the_metric_that_is_named(metric):
    runs = run(0.2, 1), run(2, 2)
    first, second = (summarize(each, THRESHOLDS, resamples=0)[metric] for each in runs)
    difference, (low, high), p = paired_bootstrap(*runs, metric, thresholds=([THRESHOLDS], [THRESHOLDS]), resamples=99)
    assert difference == pytest.approx(first - second)
    assert low < difference < high
    assert p == 0.02


def test_runs_may_differ_in_one_metric_and_not_in_another():
    plain = run(0.5, 1)
    bent = replace(plain, estimate=np.exp(2 * plain.estimate))
    assert paired_bootstrap(plain, bent, "spearman", resamples=99).p == 1
    assert paired_bootstrap(plain, bent, "pearson", resamples=99).p == 0.02


def test_refusals():
    with pytest.raises(InputError, match="labels differ"):
        paired_bootstrap(run(1, 1), replace(run(1, 2), correct=VALUE > 0.5))
    with pytest.raises(InputError, match="measured at a threshold"):
        paired_bootstrap(run(1, 1), run(1, 2), "mcc")


def test_a_raw_score_is_correlated_as_it_is(tmp_path):
    save_outcomes(tmp_path / "o.npz", {"sentence.test": replace(run(1, 1), estimate=None, raw=True)})
    (rows,) = load_outcomes(tmp_path / "o.npz").values()
    assert summarize(rows, THRESHOLDS, resamples=0)["pearson"] == pytest.approx(stats.pearsonr(VALUE, rows.score)[0])
