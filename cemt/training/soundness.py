"""Warnings of what would make a run's figures say less than they seem to: too little data, and splits that overlap."""

import logging
from collections.abc import Mapping

import numpy as np

from cemt.metrics.outcomes import Outcomes
from cemt.metrics.ranking import iroc

logger = logging.getLogger(__name__)

_ENOUGH_TO_TRAIN = 1000  # sources; docs/results.md has what fewer cost


def warn_if_few_to_train(sources: int, least: int) -> None:
    if sources < least:
        logger.warning(
            f"{sources:,} sources are few to train on, so the model will rank poorly; {_ENOUGH_TO_TRAIN:,} will do, and"
            " more are better. With fewer, start from the ready-made model: add init=multilingual"
        )


def report_overlap(split: str, sources: np.ndarray, earlier: np.ndarray, outcomes: Mapping[str, Outcomes]) -> int:
    """How many of the split's segments, whose keys are `sources`, have one of the `earlier` keys."""
    if not (count := int(np.isin(sources, earlier).sum())):
        return 0
    level, rows = next(iter(outcomes.items()))
    new = ~np.isin(rows.group, earlier)
    areas = iroc(rows.correct, rows.score), iroc(rows.correct[new], rows.score[new]) if new.any() else None
    logger.warning(
        f"{count:,} of the {len(sources):,} segments of {split} repeat a source that the model was"
        f" {'trained' if split == 'dev' else 'trained or tuned'} on, so its figures may be too good"
        + ("" if None in areas else f": the {level} IROC is {areas[0]:.3f} with them, and {areas[1]:.3f} without")
    )
    return count
