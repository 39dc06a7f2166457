"""Agreement between a metric's values and their estimates."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from cemt.metrics.arrays import defined, vectors


class Ranks:
    """A column's distinct values in rising order, and each row's place among them.

    The rows are sorted once, so that a bootstrap sample, in which each counts `weights` times, costs a few passes.
    """

    def __init__(self, values: np.ndarray) -> None:
        self.distinct, self.place = np.unique(values, return_inverse=True)

    @cached_property
    def order(self) -> np.ndarray:
        return np.argsort(self.place, kind="stable")

    def totals(self, weights: np.ndarray) -> np.ndarray:
        """The weight of each distinct value."""
        return np.bincount(self.place, weights, len(self.distinct))

    def midranks(self, weights: np.ndarray) -> np.ndarray:
        """Each row's rank, less a half; tied rows share their mean rank."""
        totals = self.totals(weights)
        return (np.cumsum(totals) - totals / 2)[self.place]


def weighted_pearson(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    if not (total := weights.sum()):
        return math.nan
    drawn = np.argmax(weights)
    x, y = x - x[drawn], y - y[drawn]  # so that a constant column has a variance of exactly 0
    x, y = (column - np.einsum("i,i", weights, column) / total for column in (x, y))
    xy, xx, yy = (np.einsum("i,i,i", weights, u, v) for u, v in ((x, y), (x, x), (y, y)))
    return float(np.clip(xy / math.sqrt(xx) / math.sqrt(yy), -1, 1)) if xx and yy else math.nan


def weighted_spearman(x: Ranks, y: Ranks, weights: np.ndarray) -> float:
    return weighted_pearson(x.midranks(weights), y.midranks(weights), weights)


def pearson(value: ArrayLike, estimate: ArrayLike) -> float | None:
    """Linear correlation.

    >>> round(cemt.metrics.pearson([1, 2, 3], [1, 2, 9]), 3)
    0.918
    """
    value, estimate = vectors(value=value, estimate=estimate)
    return defined(weighted_pearson(value, estimate, np.ones(len(value))))


def spearman(value: ArrayLike, estimate: ArrayLike) -> float | None:
    """Rank correlation; tied values share their mean rank.

    >>> round(cemt.metrics.spearman([1, 2, 3], [1, 2, 9]), 3)
    1.0
    """
    value, estimate = vectors(value=value, estimate=estimate)
    return defined(weighted_spearman(Ranks(value), Ranks(estimate), np.ones(len(value))))


def mae(value: ArrayLike, estimate: ArrayLike) -> float | None:
    """Mean absolute error.

    >>> cemt.metrics.mae([1, 2], [1, 3])
    0.5
    """
    value, estimate = vectors(value=value, estimate=estimate)
    return float(np.mean(np.abs(value - estimate))) if len(value) else None


def rmse(value: ArrayLike, estimate: ArrayLike) -> float | None:
    """Root mean squared error.

    >>> cemt.metrics.rmse([1, 2], [3, 4])
    2.0
    """
    value, estimate = vectors(value=value, estimate=estimate)
    return math.sqrt(np.mean((value - estimate) ** 2)) if len(value) else None
