"""How often a score orders two translations of one source, or two systems, as people do."""

from collections.abc import Sequence

import numpy as np


class Pairs:
    """All pairs of rows within each of some lists, which have at least two rows each."""

    def __init__(self, lists: Sequence[np.ndarray]) -> None:
        pairs = [rows[np.array(np.triu_indices(len(rows), 1))] for rows in lists]
        self._first, self._second = np.concatenate(pairs, axis=1)
        self._counts = np.array([each.shape[1] for each in pairs])
        self._list = np.repeat(np.arange(len(lists)), self._counts)

    def calibrate_ties(self, gold: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, float]:
        """Pairwise accuracy with tie calibration (Deutsch et al. 2023, arXiv:2305.14324).

        A pair is right if the score and the gold both tie it, or both order it in the same way. Returns each list's
        accuracy, and the gap up to which two scores tie: the lowest that gives the best mean accuracy.
        """
        truth, gap = np.sign(gold[self._first] - gold[self._second]), scores[self._first] - scores[self._second]
        gain_as_tie = ((truth == 0).astype(float) - (truth == np.sign(gap))) / self._counts[self._list]
        thresholds, place = np.unique(np.r_[0, np.abs(gap)], return_inverse=True)
        gains = np.cumsum(np.bincount(place[1:], gain_as_tie, len(thresholds)))
        threshold = thresholds[np.argmax(gains > gains.max() - 1e-9)]
        right = truth == np.sign(gap) * (np.abs(gap) > threshold)
        return np.bincount(self._list, right) / self._counts, float(threshold)


def pairwise_accuracy(gold: np.ndarray, scores: np.ndarray) -> float:
    """The share of all pairs whose difference has the same sign in both (Kocmi et al. 2021). NaN without a pair."""
    agree = np.sign(gold[:, None] - gold) == np.sign(scores[:, None] - scores)
    return float((agree.sum() - len(gold)) / (len(gold) * (len(gold) - 1))) if len(gold) > 1 else np.nan
