"""Each scorer's statistics, on the rows as they are and on every bootstrap sample of their sources."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cemt.comparison.rows import Rows
from cemt.metrics import weighted
from cemt.metrics.bootstrap import Bootstrap
from cemt.metrics.pairwise import Pairs, pairwise_accuracy

logger = logging.getLogger(__name__)

AGREEMENT = ("pearson", "spearman", "kendall", "iroc", "pairwise_accuracy")
SYSTEM_LEVEL = ("system_pearson", "system_pairwise_accuracy")
REVIEW = ("skip_review", "errors_found")
METRICS = (*AGREEMENT, *SYSTEM_LEVEL, *REVIEW)

_MAX_PAIRS = 10_000_000  # of translations of one source; they take about 100 bytes each


class Samples(NamedTuple):
    """In each array, the first entry is the observed value and the others are the samples'. NaN is undefined."""

    metrics: dict[str, np.ndarray]  # [1 + resamples] for each of METRICS
    system_means: np.ndarray  # [1 + resamples, systems]
    tie_threshold: float | None


class Statistics:
    """Measures one scorer after another, on the same samples."""

    def __init__(self, rows: Rows, precision: float, review: float, resamples: int, seed: int) -> None:
        self._rows, self._precision, self._review = rows, precision, review
        self._bootstrap = Bootstrap(rows.source, resamples, seed)
        self._gold_ranks = None if rows.gold is None else weighted.Ranks(rows.gold)
        self._pairs = _pairs(rows)
        self.gold_means = None if rows.gold is None else self._system_means(rows.gold)

    def of(self, scores: np.ndarray) -> Samples:
        ranks, means = weighted.Ranks(scores), self._system_means(scores)
        samples = [dict(self._segment_level(scores, ranks, weights)) for weights in self._bootstrap.row_weights()]
        metrics = {name: np.array([sample.get(name) for sample in samples], float) for name in METRICS}
        if self.gold_means is not None and len(self._rows.systems) > 1:
            metrics |= zip(SYSTEM_LEVEL, np.transpose(list(map(_system_level, self.gold_means, means))), strict=True)
        if self._pairs is None or self._rows.gold is None:
            return Samples(metrics, means, None)
        accuracies, threshold = self._pairs.calibrate_ties(self._rows.gold, scores)
        firsts = [rows[0] for rows in self._rows.lists]
        one_group = np.zeros(len(firsts), int)
        metrics["pairwise_accuracy"] = self._bootstrap.group_means(accuracies, one_group, 1, firsts)[:, 0]
        return Samples(metrics, means, threshold)

    def _segment_level(
        self, scores: np.ndarray, ranks: weighted.Ranks, weights: np.ndarray
    ) -> Iterator[tuple[str, float | None]]:
        if self._rows.gold is not None and self._gold_ranks is not None:
            yield "pearson", weighted.pearson(self._rows.gold, scores, weights)
            yield "spearman", weighted.spearman(self._gold_ranks, ranks, weights)
            yield "kendall", weighted.kendall(self._gold_ranks, ranks, weights)
        if self._rows.kept is not None:
            ranking = weighted.ranking(self._rows.kept, ranks, weights)
            yield "iroc", ranking.iroc()
            yield "skip_review", ranking.coverage(self._precision)
            yield "errors_found", float(ranking.errors_found(self._review)) if ranking.c[-1] else None

    def _system_means(self, values: np.ndarray) -> np.ndarray:
        return self._bootstrap.group_means(values, self._rows.system, len(self._rows.systems) + 1)[:, :-1]


def _system_level(gold: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
    """Of the systems that a sample holds."""
    gold, scores = (means[~np.isnan(gold)].round(12) for means in (gold, scores))
    return weighted.pearson(gold, scores, np.ones(len(gold))), pairwise_accuracy(gold, scores)


def _pairs(rows: Rows) -> Pairs | None:
    count = sum(len(each) * (len(each) - 1) // 2 for each in rows.lists)
    if rows.gold is not None and count > _MAX_PAIRS:
        logger.warning(
            f"pairwise accuracy is not measured: the lists make {count:,} pairs; the limit is {_MAX_PAIRS:,}"
        )
    return Pairs(rows.lists) if rows.gold is not None and 0 < count <= _MAX_PAIRS else None
