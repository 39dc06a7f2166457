"""Intervals and tests from resampling source sentences, whose hypotheses are near copies of each other.

Rows are summed by source once. A resample is then a weighted sum of those sums, and all resamples one matrix product.
An array of samples is [1 + resamples]: the observed value, and then that in each resample. NaN is undefined.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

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
    """One fixed set of resamples of the sources behind some rows. A single source is not resampled."""

    def __init__(self, group: np.ndarray, resamples: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.sources, source = number_sources(group)
        self._blocks = blocks = min(self.sources, _MAX_BLOCKS)
        self._block = (rng.permutation(self.sources) % blocks)[source]
        draws = rng.integers(blocks, size=(resamples, blocks), dtype=np.int32) if blocks > 1 else ()
        self._weights = np.array([np.ones(blocks), *(np.bincount(drawn, minlength=blocks) for drawn in draws)])

    def row_weights(self) -> Iterator[np.ndarray]:
        """For each sample, how often each row counts."""
        return (weights[self._block] for weights in self._weights)

    def sums(self, values: Any = None, cell: Any = 0, cells: int = 1, rows: Any = slice(None)) -> np.ndarray:
        """[cells, samples]: in each cell, the sum of the values of these rows, or without values their number."""
        by_block = np.bincount(self._block[rows] * cells + cell, values, self._blocks * cells)
        return (self._weights @ by_block.reshape(self._blocks, cells)).T

    @np.errstate(invalid="ignore")
    def means(self, values: np.ndarray, rows: Any = slice(None)) -> np.ndarray:
        return self.sums(values, rows=rows)[0] / self.sums(rows=rows)[0]

    @np.errstate(invalid="ignore", divide="ignore")
    def pearson(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """From the means of the standardised columns, of their squares and of their product."""
        x, y = ((column - column.mean()) / column.std() for column in (x, y))
        mean_x, mean_y = self.means(x), self.means(y)
        variances = np.array([self.means(x * x) - mean_x**2, self.means(y * y) - mean_y**2])
        covariance = self.means(x * y) - mean_x * mean_y
        return np.where(variances.min(axis=0) > 1e-12, covariance / np.sqrt(variances.prod(axis=0)), np.nan)

    def iroc(self, correct: np.ndarray, score: np.ndarray, exact: float) -> np.ndarray:
        """Of scores binned by quantile, shifted by what the binning costs the `exact` value."""
        sample = np.sort(score[:: 1 + len(score) // 100_000])
        edges = np.unique(sample[np.arange(_SCORE_BINS) * len(sample) // _SCORE_BINS])
        bins = len(edges) + 1
        cell = len(edges) - np.searchsorted(edges, score, side="right") + bins * ~correct
        histograms = self.sums(cell=cell, cells=2 * bins).T.reshape(-1, 2, bins)
        accepted = np.pad(histograms.cumsum(axis=-1), [(0, 0), (0, 0), (1, 0)])
        binned = area(accepted[:, 0], accepted[:, 1])
        return np.clip(binned + (exact - binned[0]), 0, 1)


def interval(samples: np.ndarray) -> list[float] | None:
    """The middle 95% of the resamples in which a metric is defined."""
    resampled = samples[1:][~np.isnan(samples[1:])]
    return np.quantile(resampled, [0.025, 0.975]).tolist() if len(resampled) else None


class PairedTest(NamedTuple):
    difference: float
    interval: tuple[float, float]  # 95%
    p: float  # two-sided


def paired_test(differences: np.ndarray) -> PairedTest | None:
    """From the samples of a difference. None if it is undefined, or if there are no resamples."""
    rounded = differences.round(12)  # scorers that are the same but for their scale do not differ
    if np.isnan(differences[0]) or (bounds := interval(rounded)) is None:
        return None
    tail, total = min(np.sum(rounded[1:] <= 0), np.sum(rounded[1:] >= 0)), np.sum(~np.isnan(rounded))
    return PairedTest(float(differences[0]), (bounds[0], bounds[1]), min(1.0, float(2 * (tail + 1) / total)))
