"""Outside scores as `preset=judges` reads them: as they are given, and unknown where one is missing."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from cemt.features.family import Family
from cemt.features.feature import Context

FAMILY = "judges"  # which is on only if a configuration names it
PREFIX = "judges."


def outside_scores(names: Iterable[str]) -> Family:
    family = Family(FAMILY, ("Judges",), reads_source=False)
    for name in names:
        family.sentence(f"{PREFIX}{name}", f"The outside score {name}", partial(_values, name))
    return family


def scorers_among(features: Iterable[str]) -> list[str]:
    """The names of the outside scores that these features read."""
    return [name.removeprefix(PREFIX) for name in features if name.startswith(PREFIX)]


def _values(name: str, context: Context) -> np.ndarray:
    absent = [0.0 if segment.sparse else np.nan for segment in context.segments for _ in segment.hypotheses]
    return np.array([(h.features or {}).get(name, value) for h, value in zip(context.hypotheses, absent, strict=True)])
