"""Statistics of rows that each count `weights` times, as they do in a bootstrap sample. Undefined ones are NaN.

The rows are sorted once, in `Ranks`, so that a sample costs a few passes over them.
"""

import math

import numpy as np

from cemt.compiling import compiled
from cemt.metrics.ranking import Ranking


class Ranks:
    """A column's distinct values in rising order, and each row's place among them."""

    def __init__(self, values: np.ndarray) -> None:
        self.distinct, self.place = np.unique(values, return_inverse=True)
        self.order = np.argsort(self.place, kind="stable")

    def totals(self, weights: np.ndarray) -> np.ndarray:
        """The weight of each distinct value."""
        return np.bincount(self.place, weights, len(self.distinct))

    def midranks(self, weights: np.ndarray) -> np.ndarray:
        """Each row's rank, less a half; tied rows share their mean rank."""
        totals = self.totals(weights)
        return (np.cumsum(totals) - totals / 2)[self.place]

    def untied_pairs(self, weights: np.ndarray) -> float:
        totals = self.totals(weights)
        return float(totals.sum() ** 2 - np.sum(totals**2)) / 2


def pearson(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    if not (total := weights.sum()):
        return math.nan
    drawn = np.argmax(weights)
    x, y = x - x[drawn], y - y[drawn]  # so that a constant column has a variance of exactly 0
    x, y = (column - np.einsum("i,i", weights, column) / total for column in (x, y))
    xy, xx, yy = (np.einsum("i,i,i", weights, u, v) for u, v in ((x, y), (x, x), (y, y)))
    return float(np.clip(xy / math.sqrt(xx) / math.sqrt(yy), -1, 1)) if xx and yy else math.nan


def spearman(x: Ranks, y: Ranks, weights: np.ndarray) -> float:
    return pearson(x.midranks(weights), y.midranks(weights), weights)


def kendall(x: Ranks, y: Ranks, weights: np.ndarray) -> float:
    """tau-b = (concordant - discordant pairs) / sqrt(pairs not tied in x * pairs not tied in y)."""
    pairs = x.untied_pairs(weights) * y.untied_pairs(weights)
    return _concordance(x.place, y.place, y.order, weights) / math.sqrt(pairs) if pairs else math.nan


@compiled
def _concordance(x: np.ndarray, y: np.ndarray, by_y: np.ndarray, weights: np.ndarray) -> float:
    """Concordant less discordant pairs. A Fenwick tree over x holds the weights of the rows with a lower y."""
    tree, equal = np.zeros(x.max() + 2), np.zeros(x.max() + 1)
    balance, held, entered = 0.0, 0.0, 0
    for row in by_y:
        while y[by_y[entered]] < y[row]:
            lower = by_y[entered]
            held += weights[lower]
            equal[x[lower]] += weights[lower]
            node = x[lower] + 1
            while node < len(tree):
                tree[node] += weights[lower]
                node += node & -node
            entered += 1
        below, node = 0.0, x[row]
        while node:
            below += tree[node]
            node -= node & -node
        above = held - below - equal[x[row]]
        balance += weights[row] * (below - above)
    return balance


def ranking(correct: np.ndarray, scores: Ranks, weights: np.ndarray) -> Ranking:
    accepted, right = (np.r_[0, np.cumsum(scores.totals(each)[::-1])] for each in (weights, weights * correct))
    return Ranking(scores.distinct[::-1], right, accepted - right)
