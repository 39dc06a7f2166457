"""The base model's own scores: the total, and each value under `features`."""

from collections.abc import Iterable

import numpy as np

from cemt.features.family import Family
from cemt.features.feature import Context, Feature
from cemt.features.lists import scores


def _per_word(c: Context, values: np.ndarray) -> np.ndarray:
    return values / (c.target.lengths + 1)


family = Family("base", "Base ST", needs="score")
family.sentence("score", "The decoder's score", scores)
family.tell_words(
    family.sentence("score_per_word", "The decoder's score over the words plus one", lambda c: _per_word(c, scores(c)))
)
family.sentence(
    "score_per_source_word",
    "The decoder's score over the source words plus one",
    lambda c: scores(c) / c.lists.spread(c.source.lengths + 1),
    needs="source",
)


def outside_scores(names: Iterable[str]) -> list[Feature]:
    """Three features for each name that the data has under `features`: feature functions, search statistics, COMET."""
    outside = Family("base", "Base ST")

    def declare(name: str) -> None:
        need = f"features.{name}"
        value = outside.sentence(
            f"decoder.{name}",
            f"The outside score {name}",
            lambda c: np.array([h.features.get(name, 0.0) if h.features else 0.0 for h in c.hypotheses]),
        )
        per_word = outside.sentence(
            f"decoder.{name}.per_word",
            f"The outside score {name} over the words plus one",
            lambda c: _per_word(c, value.compute(c)),
        )
        lead = outside.sentence(
            f"decoder.{name}.lead",
            f"The outside score {name} less its mean in the list",
            lambda c: value.compute(c) - c.lists.spread(c.lists.mean(value.compute(c))),
            groups="BD ST",
        )
        value.needs, per_word.needs, lead.needs = (need,), (need,), (need, "list")

    for name in names:
        declare(name)
    return outside.features
