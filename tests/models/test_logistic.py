import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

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
