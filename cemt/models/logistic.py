"""Logistic regression on a few columns."""

import numpy as np
from numpy.typing import ArrayLike

_TOLERANCE = 1e-6  # of the loss that a step promises to save


def logistic_regression(
    x: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | float = 1.0,
    *,
    mean: ArrayLike = 0.0,
    deviation: ArrayLike = np.inf,
    lowest: ArrayLike = -np.inf,
) -> tuple[np.ndarray, float]:
    """The coefficients [k] for x [n, k], and their summed loss, by Newton's method with step halving.

    Each coefficient may have a Gaussian prior, with `mean` and `deviation`, and a `lowest` value.
    """
    from scipy.optimize import lsq_linear  # slow to import, and scoring does without

    precision = np.ones(x.shape[1]) / np.square(deviation)

    def evaluate(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        logits = x @ coefficients
        softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
        loss = np.sum(weights * (softplus - targets * logits)) + precision @ np.square(coefficients - mean) / 2
        return float(loss), np.exp(logits - softplus)

    coefficients = np.maximum(np.full(x.shape[1], mean, float), lowest)
    loss, p = evaluate(coefficients)
    for _ in range(100):
        gradient = x.T @ (weights * (p - targets)) + precision * (coefficients - mean)
        hessian = (x.T * (weights * p * (1 - p))) @ x + np.diag(precision)
        unit = 1 / np.sqrt(hessian.diagonal() + 1e-12)  # an outlier can make one column vastly larger than the rest
        root = np.linalg.cholesky(hessian * np.outer(unit, unit) + 1e-10 * np.eye(len(unit)))
        # The minimum of the loss's quadratic approximation within the bounds, as a least-squares problem
        aim = root.T @ (coefficients / unit) - np.linalg.solve(root, gradient * unit)
        step = coefficients - np.maximum(unit * lsq_linear(root.T, aim, (lowest / unit, np.inf), "bvls").x, lowest)
        while (trial := evaluate(coefficients - step))[0] > loss and gradient @ step > _TOLERANCE:
            step /= 2
        if gradient @ step <= _TOLERANCE:
            break
        coefficients, (loss, p) = coefficients - step, trial
    return coefficients, loss
