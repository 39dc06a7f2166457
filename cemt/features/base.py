"""The base model's own scores: the total, and each value under `features`."""

import numpy as np

from cemt.features.family import Family
from cemt.features.feature import Context, shared


@shared
def scores(c: Context) -> np.ndarray:
    """An empty hypothesis may come without a score; it then takes its list's lowest, or 0."""
    given = np.array([h.score for h in c.hypotheses], np.float64)
    lowest = c.lists.min(np.nan_to_num(given, nan=np.inf))
    return np.where(np.isnan(given), c.lists.spread(np.nan_to_num(lowest, posinf=0)), given)


def _per_word(c: Context, values: np.ndarray) -> np.ndarray:
    return values / (c.target.lengths + 1)


def features() -> Family:
    family = Family("base", ("Base", "ST"), needs=("score",), reads_source=False)
    family.sentence("score", "The decoder's score", scores)
    per_word = family.sentence(
        "score_per_word", "The decoder's score over the words plus one", lambda c: _per_word(c, scores(c))
    )
    family.spread(per_word)
    family.sentence(
        "score_per_source_word",
        "The decoder's score over the source words plus one",
        lambda c: scores(c) / c.lists.spread(c.source.lengths + 1),
        needs=("source",),
    )
    return family


def outside_score(name: str) -> Family:
    """For a name that the data has under `features`: a feature function, a search statistic, COMET's score."""
    family = Family("base", ("Base", "ST"), needs=(f"features.{name}",), reads_source=False)
    value = family.sentence(
        f"decoder.{name}",
        f"The outside score {name}",
        lambda c: np.array([h.features.get(name, 0.0) if h.features else 0.0 for h in c.hypotheses]),
    )
    family.sentence(
        f"decoder.{name}.per_word",
        f"The outside score {name} over the words plus one",
        lambda c: _per_word(c, value.compute(c)),
    )
    family.sentence(
        f"decoder.{name}.lead",
        f"The outside score {name} less its mean in the list",
        lambda c: value.compute(c) - c.lists.spread(c.lists.mean(value.compute(c))),
        groups=("BD", "ST"),
        needs=("list",),
    )
    return family
