import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from cemt.models.logistic import logistic_regression


@pytest.mark.parametrize("seed", range(20))
def test_it_finds_the_optimum_under_a_prior_and_bounds(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.choice([3, 30, 1000]), rng.choice([2, 3, 25])
    x = rng.normal(size=(rows, columns)) + rng.choice([0, 5]) * rng.normal(size=(rows, 1))
    targets, weights = rng.random(rows) < expit(x @ rng.normal(size=columns)), rng.random(rows)
    mean, deviation = rng.choice([0.0, 1.0], columns), rng.uniform(0.3, 2, columns)
    lowest = rng.choice([-np.inf, 0, 0.05], columns)

    def loss(b):
        value = weights @ (np.logaddexp(0, x @ b) - targets * (x @ b)) + np.square((b - mean) / deviation).sum() / 2
        return value, (weights * (expit(x @ b) - targets)) @ x + (b - mean) / deviation**2

    expected = minimize(loss, np.ones(columns), jac=True, bounds=[(low, None) for low in lowest], tol=1e-14)
    found, value = logistic_regression(x, targets, weights, mean=mean, deviation=deviation, lowest=lowest)
    assert (found >= lowest - 1e-15).all()
    assert value == pytest.approx(loss(found)[0])
    assert value <= expected.fun + 1e-5


@pytest.mark.parametrize("scale", [1e-2, 1, 1e3])
def test_it_agrees_with_scikit_learn(scale):
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(500, 4)), rng.random(500)
    targets = x[:, 0] + rng.normal(size=500) > 0
    oracle = LogisticRegression(C=4, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    found, _ = logistic_regression(x * scale, targets, weights, deviation=2)
    assert x * scale @ found == pytest.approx(
        oracle.fit(x * scale, targets, weights).decision_function(x * scale), abs=2e-3
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("column", "targets", "expected"),
    [
        ([-2, -1, 1, 2], [0, 0, 1, 1], [0, 0, 1, 1]),
        ([3, 3, 3, 3], [0, 0, 0, 1], [0.25] * 4),
        ([0, 0, 0, 0], [0, 0, 0, 1], [0.25] * 4),
        ([1, 2], [1, 1], [1, 1]),
        ([2], [0], [0]),
    ],
    ids=["separable", "constant", "zero", "one class", "one row"],
)
def test_it_converges_without_a_prior_on_degenerate_data(column, targets, expected):
    x = np.column_stack([column, np.ones(len(column))])
    assert expit(x @ logistic_regression(x, np.array(targets))[0]) == pytest.approx(expected, abs=1e-3)
