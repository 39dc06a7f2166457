"""What is fitted after the model, on rows that it was not trained on."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np

from cemt.corpus.levels import LEVELS
from cemt.estimator.manifest import TrainedLevel, Tuning
from cemt.labels.config import MAJOR, MINOR
from cemt.metrics.outcomes import HOPELESS, Outcomes
from cemt.metrics.ranking import Ranking
from cemt.metrics.summary import summarize, tune_thresholds
from cemt.models.calibration import Calibration

logger = logging.getLogger(__name__)

_LEAST_OF_A_CLASS = 10  # rows, for a data set to be tuned on its own
_FEW, _ENOUGH = 100, 300  # sources to calibrate on; docs/results.md has what fewer cost


def tune(level: TrainedLevel, outcomes: Outcomes, calibrate: bool = True) -> None:
    """Set the level's thresholds and, with `calibrate`, its calibration and the scale of its estimates.

    Where data sets are pooled, each gets its own as well.
    """
    rows = outcomes.select(outcomes.score > HOPELESS)
    level.datasets = {}
    for name, part in rows.by_dataset().items():
        if min(part.correct.sum(), (~part.correct).sum()) < _LEAST_OF_A_CLASS:
            logger.info(f"{name} has under {_LEAST_OF_A_CLASS} rows of one class to calibrate on, and takes the pool's")
        else:
            level.datasets[name] = Tuning(level.probabilistic, level.calibration, level.estimate)
            _tune(level.datasets[name], part, calibrate)
    _tune(level, rows, calibrate)
    if rows.value is None:  # words
        level.thresholds["mark"] = level.thresholds["mcc"]


def warn_if_few_to_calibrate(outcomes: Mapping[str, Outcomes], name: str) -> None:
    """`outcomes` are by level, and `name` is that of their data."""
    sources = max(len(np.unique(rows.group)) for rows in outcomes.values())
    if sources < _FEW:
        logger.warning(
            f"{sources} segments are few to calibrate on, so the probabilities may be well off; {_ENOUGH} in {name}"
            " will do"
        )
        return
    for level, rows in outcomes.items():
        count, kind = min((rows.correct.sum(), "correct"), ((~rows.correct).sum(), "incorrect"))
        if 0 < count < _LEAST_OF_A_CLASS:
            logger.warning(
                f"only {count} {LEVELS[level].noun}s of {name} are {kind}, so the probabilities may be well off; about"
                f" {round(3 * _LEAST_OF_A_CLASS * sources / count, -1):,.0f} segments like these will do"
            )


def _tune(tuning: Tuning, rows: Outcomes, calibrate: bool) -> None:
    tuning.thresholds = tuning.thresholds | tune_thresholds(rows)
    if not calibrate:
        return
    tuning.calibration = Calibration.fit(rows.score, rows.correct)
    # The observed MCC has a broad, jagged peak; the expected one is smooth, and carries over better to new data.
    tuning.thresholds["mcc"] = Ranking.expected(tuning.calibration(rows.score), rows.score).mcc_threshold()
    if tuning.estimate and rows.value is not None:
        slope = float(np.cov(rows.score, rows.value)[0, 1] / (rows.score.var(ddof=1) or 1))
        if slope * tuning.estimate[0] <= 0:  # the order is never reversed
            slope = tuning.estimate[0] * 1e-3
        tuning.estimate = slope, float(rows.value.mean() - slope * rows.score.mean())


def tune_severity(level: TrainedLevel, scores: np.ndarray, labels: np.ndarray) -> None:
    """If `labels`, the values of `word=given` on dev, have severities, set the threshold "major".

    It is the threshold on a marked run's lowest score that gives most of the marked words their rater's severity.
    """
    if not (labels <= MINOR).any():
        return
    mark = level.thresholds["major"] = level.thresholds["mark"]
    marked = scores < mark
    starts = np.flatnonzero((marked & ~np.roll(marked, 1) | (np.arange(len(marked)) == 0))[marked])
    if len(starts):
        lowest, place = np.unique(np.minimum.reduceat(scores[marked], starts), return_inverse=True)
        gains = np.add.reduceat((labels[marked] == MAJOR).astype(int) - (labels[marked] == MINOR), starts)
        best = np.argmax(np.append(0, np.bincount(place, gains).cumsum()))
        bounds = np.concatenate([[lowest[0] - 1], lowest, [mark]])
        level.thresholds["major"] = float(bounds[best : best + 2].mean())


def level_metrics(level: TrainedLevel, outcomes: Outcomes, resamples: int) -> dict[str, Any]:
    """All metrics at the tuned thresholds, and under "datasets" the same for each of a pool."""
    figures = summarize(outcomes, level.thresholds, resamples=resamples)
    if parts := outcomes.by_dataset():
        figures["datasets"] = {
            name: summarize(part, level.datasets.get(name, level).thresholds, resamples=resamples)
            for name, part in parts.items()
        }
    return figures
