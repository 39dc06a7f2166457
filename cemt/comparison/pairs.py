"""How often a score orders two translations, or two systems, as people do. Undefined values are NaN."""

import math
from collections.abc import Sequence

import numpy as np

from cemt.compiling import compiled
from cemt.corpus.rows import Rows
from cemt.metrics.regression import Ranks


def kendall(x: Ranks, y: Ranks, weights: np.ndarray) -> float:
    """tau-b = (concordant - discordant pairs) / sqrt(pairs not tied in x * pairs not tied in y).

    Each row counts `weights` times. SciPy's would sort the rows again for each bootstrap sample.
    """
    pairs = math.prod((weights.sum() ** 2 - np.sum(ranks.totals(weights) ** 2)) / 2 for ranks in (x, y))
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


def calibrated_accuracy(gold: np.ndarray, scores: np.ndarray, lists: Sequence[np.ndarray]) -> tuple[np.ndarray, float]:
    """Pairwise accuracy with tie calibration (Deutsch et al. 2023, arXiv:2305.14324), within each list of rows.

    A pair is right if the score and the gold both tie it, or both order it in the same way. Returns each list's
    accuracy, and the gap up to which two scores tie: the lowest that gives the best mean accuracy.
    """
    pairs = [rows[np.array(np.triu_indices(len(rows), 1))] for rows in lists]
    first, second = np.concatenate(pairs, axis=1)
    by_list = Rows([each.shape[1] for each in pairs])
    truth, gap = np.sign(gold[first] - gold[second]), scores[first] - scores[second]
    gain_as_tie = ((truth == 0).astype(float) - (truth == np.sign(gap))) / by_list.spread(by_list.lengths)
    thresholds, place = np.unique(np.r_[0, np.abs(gap)], return_inverse=True)
    gains = np.cumsum(np.bincount(place[1:], gain_as_tie, len(thresholds)))
    threshold = thresholds[np.argmax(gains > gains.max() - 1e-9)]
    return by_list.mean(truth == np.sign(gap) * (np.abs(gap) > threshold)), float(threshold)


def pairwise_accuracy(gold: np.ndarray, scores: np.ndarray) -> float:
    """The share of all pairs whose difference has the same sign in both (Kocmi et al. 2021). NaN without a pair."""
    agree = np.sign(gold[:, None] - gold) == np.sign(scores[:, None] - scores)
    return float((agree.sum() - len(gold)) / (len(gold) * (len(gold) - 1))) if len(gold) > 1 else np.nan
