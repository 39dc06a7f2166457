"""Intervals from resampling source sentences, whose hypotheses are near copies of each other.

Rows are summed by source once. A resample is then a weighted sum of those sums, and all resamples one matrix product.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from cemt.metrics.ranking import area

_MAX_BLOCKS = 4096  # more sources than this are dealt into as many blocks: the variance is the same, the cost bounded
_SCORE_BINS = 256


def number_sources(group: np.ndarray) -> tuple[int, np.ndarray]:
    """The number of sources, and each row's source counted from 0. Sorts only one row of each run of equal keys."""
    if not len(group):
        return 0, group
    starts = np.flatnonzero(np.r_[True, group[1:] != group[:-1]])
    keys, index = np.unique(group[starts], return_inverse=True)
    return len(keys), np.repeat(index, np.diff(starts, append=len(group)))


class Bootstrap:
    """One fixed set of resamples of the sources behind some rows."""

    def __init__(self, group: np.ndarray, resamples: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        sources, source = number_sources(group)
        self._blocks = min(sources, _MAX_BLOCKS)
        self._block = (rng.permutation(sources) % self._blocks)[source]
        draws = rng.integers(self._blocks, size=(resamples, self._blocks), dtype=np.int32)
        counts = [np.bincount(drawn, minlength=self._blocks) for drawn in draws]
        self._weights = np.array(counts, dtype=np.float64).reshape(draws.shape)
        self._sizes = self._weights @ np.bincount(self._block)

    def row_weights(self) -> Iterator[np.ndarray]:
        """How often each row counts, [n]: once each at first, and then as in each resample."""
        yield np.ones(len(self._block))
        for weights in self._weights:
            yield weights[self._block]

    def means(self, values: np.ndarray) -> np.ndarray:
        """[n] -> [resamples]."""
        return self._weights @ np.bincount(self._block, values) / self._sizes

    def group_means(self, values: np.ndarray, group: np.ndarray, groups: int, rows: Any = slice(None)) -> np.ndarray:
        """The mean in each group, of the values of these rows: [1 + resamples, groups], with the observed first."""
        cell, weights = self._block[rows] * groups + group, np.vstack([np.ones(self._blocks), self._weights])
        sums, sizes = (np.bincount(cell, each, self._blocks * groups).reshape(-1, groups) for each in (values, None))
        with np.errstate(invalid="ignore"):
            return (weights @ sums) / (weights @ sizes)

    def histograms(self, cell: np.ndarray, cells: int) -> np.ndarray:
        """How many rows fall in each cell: [n] -> [resamples, cells]."""
        counts = np.bincount(self._block * cells + cell, minlength=self._blocks * cells)
        return self._weights @ counts.reshape(self._blocks, cells)

    def counts(self, correct: np.ndarray, accepted: np.ndarray) -> np.ndarray:
        """The paper's a, b, c and d: [resamples, 4]."""
        return self.histograms(2 * ~correct + ~accepted, 4).astype(np.int64)

    def irocs(self, correct: np.ndarray, score: np.ndarray, exact: float) -> np.ndarray:
        """IROC [resamples] of scores binned by quantile, shifted by what the binning costs the `exact` value."""
        sample = np.sort(score[:: 1 + len(score) // 100_000])
        edges = np.unique(sample[np.arange(_SCORE_BINS) * len(sample) // _SCORE_BINS])
        bins = len(edges) + 1
        cell = len(edges) - np.searchsorted(edges, score, side="right") + bins * ~correct
        histograms = np.vstack([np.bincount(cell, minlength=2 * bins), self.histograms(cell, 2 * bins)])
        accepted = np.pad(histograms.reshape(-1, 2, bins).cumsum(axis=-1), [(0, 0), (0, 0), (1, 0)])
        binned = area(accepted[:, 0], accepted[:, 1])
        return np.clip(binned[1:] + (exact - binned[0]), 0, 1)


def interval(values: Iterable[float | None]) -> list[float] | None:
    """The middle 95% of the resamples in which a metric is defined."""
    array = np.array(list(values), dtype=np.float64)
    defined = array[~np.isnan(array)]
    return np.quantile(defined, [0.025, 0.975]).tolist() if len(defined) else None
