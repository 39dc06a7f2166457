"""Each scorer's statistics, on the rows as they are and on every bootstrap sample of their sources."""

import logging
from typing import NamedTuple

import numpy as np

from cemt.comparison.pairs import calibrated_accuracy, kendall, pairwise_accuracy
from cemt.comparison.rows import Rows
from cemt.metrics.bootstrap import Bootstrap
from cemt.metrics.ranking import Ranking
from cemt.metrics.regression import Ranks, weighted_pearson, weighted_spearman

logger = logging.getLogger(__name__)

AGREEMENT = ("pearson", "spearman", "kendall", "iroc", "pairwise_accuracy")
SYSTEM_LEVEL = ("system_pearson", "system_pairwise_accuracy")
REVIEW = ("skip_review", "errors_found")
METRICS = (*AGREEMENT, *SYSTEM_LEVEL, *REVIEW)

_MAX_PAIRS = 10_000_000  # of translations of one source; they take about 100 bytes each


class Samples(NamedTuple):
    metrics: dict[str, np.ndarray]  # [samples] for each of METRICS, as `Bootstrap` orders them
    system_means: np.ndarray  # [systems, samples]
    tie_threshold: float | None


class Statistics:
    """Measures one scorer after another, on the same samples."""

    def __init__(self, rows: Rows, precision: float, review: float, resamples: int, seed: int) -> None:
        self._rows, self._precision, self._review = rows, precision, review
        self.bootstrap = Bootstrap(rows.source, resamples, seed)
        self.gold_means = None if rows.gold is None else self._system_means(rows.gold)
        self._pairs = sum(len(each) * (len(each) - 1) // 2 for each in rows.lists)
        if rows.gold is not None and self._pairs > _MAX_PAIRS:
            cause = f"the lists make {self._pairs:,} pairs; the limit is {_MAX_PAIRS:,}"
            logger.warning(f"pairwise accuracy is not measured: {cause}")

    def of(self, scores: np.ndarray) -> Samples:
        rows, means, samples = self._rows, self._system_means(scores), []
        ranks, gold_ranks = Ranks(scores), None if rows.gold is None else Ranks(rows.gold)
        for n, weights in enumerate(self.bootstrap.row_weights()):
            sample: dict[str, float | None] = {}
            if rows.gold is not None and gold_ranks is not None and self.gold_means is not None:
                sample["pearson"] = weighted_pearson(rows.gold, scores, weights)
                sample["spearman"] = weighted_spearman(gold_ranks, ranks, weights)
                sample["kendall"] = kendall(gold_ranks, ranks, weights)
                sample |= _system_level(self.gold_means[:, n], means[:, n])
            if rows.kept is not None:
                ranking = Ranking.weighted(rows.kept, ranks, weights)
                sample["iroc"] = ranking.iroc()
                sample["skip_review"] = ranking.coverage(self._precision)
                sample["errors_found"] = float(ranking.errors_found(self._review)) if ranking.c[-1] else None
            samples.append(sample)
        metrics = {name: np.array([sample.get(name) for sample in samples], float) for name in METRICS}
        threshold = None
        if rows.gold is not None and 0 < self._pairs <= _MAX_PAIRS:
            accuracies, threshold = calibrated_accuracy(rows.gold, scores, rows.lists)
            metrics["pairwise_accuracy"] = self.bootstrap.means(accuracies, rows=[each[0] for each in rows.lists])
        return Samples(metrics, means, threshold)

    @np.errstate(invalid="ignore")
    def _system_means(self, values: np.ndarray) -> np.ndarray:
        cells = self._rows.system, len(self._rows.systems) + 1  # the last is for rows without a system
        return (self.bootstrap.sums(values, *cells) / self.bootstrap.sums(None, *cells))[:-1]


def _system_level(gold: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    """Of the systems that a sample holds."""
    gold, scores = (means[~np.isnan(gold)].round(12) for means in (gold, scores))
    correlation = weighted_pearson(gold, scores, np.ones(len(gold)))
    return {"system_pearson": correlation, "system_pairwise_accuracy": pairwise_accuracy(gold, scores)}
