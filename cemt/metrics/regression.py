"""Agreement between a metric's values and their estimates, both float [n]."""

import math

import numpy as np


def pearson(value: np.ndarray, estimate: np.ndarray) -> float | None:
    if not len(value) or np.ptp(value) == 0 or np.ptp(estimate) == 0:
        return None
    return float(np.corrcoef(value, estimate)[0, 1])


def pearson_of_means(x: float, y: float, xx: float, yy: float, xy: float) -> float | None:
    """From the means of two standardised variables, of their squares and of their product."""
    variances = (xx - x * x, yy - y * y)
    return (xy - x * y) / math.sqrt(math.prod(variances)) if min(variances) > 1e-12 else None


def spearman(value: np.ndarray, estimate: np.ndarray) -> float | None:
    return pearson(_ranks(value), _ranks(estimate))


def mae(value: np.ndarray, estimate: np.ndarray) -> float | None:
    return float(np.mean(np.abs(value - estimate))) if len(value) else None


def rmse(value: np.ndarray, estimate: np.ndarray) -> float | None:
    return math.sqrt(np.mean((value - estimate) ** 2)) if len(value) else None


def _ranks(values: np.ndarray) -> np.ndarray:
    """Tied values share their mean rank."""
    repeats = np.unique(values, return_counts=True)[1]
    ranks = np.empty(len(values))
    ranks[np.argsort(values)] = np.repeat(np.cumsum(repeats) - (repeats - 1) / 2, repeats)
    return ranks
