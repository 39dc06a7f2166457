"""What is fitted after the model, on rows that it was not trained on."""

import numpy as np

from cemt.estimator.manifest import HOPELESS, Level
from cemt.metrics.outcomes import Outcomes
from cemt.metrics.ranking import Ranking
from cemt.metrics.summary import tune_thresholds
from cemt.models.calibration import Calibration


def tune(level: Level, outcomes: Outcomes, calibrate: bool = True) -> None:
    """Set the level's thresholds and, with `calibrate`, its calibration and the scale of its estimates."""
    rows = outcomes.select(outcomes.score > HOPELESS)
    level.thresholds = tune_thresholds(rows)
    if not calibrate:
        return
    level.calibration = Calibration.fit(rows.score, rows.correct)
    # The observed MCC has a broad, jagged peak; the expected one is smooth, and carries over better to new data.
    level.thresholds["mcc"] = Ranking.expected(level.calibration(rows.score), rows.score).mcc_threshold()
    if level.estimate and rows.value is not None:
        slope = float(np.cov(rows.score, rows.value)[0, 1] / (rows.score.var(ddof=1) or 1))
        if slope * level.estimate[0] <= 0:  # the order is never reversed
            slope = level.estimate[0] * 1e-3
        level.estimate = slope, float(rows.value.mean() - slope * rows.score.mean())
