"""A compact way to declare related features."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cemt.features.feature import Context, Feature, shared

_Formula = Callable[[Context], np.ndarray]
STATISTICS = {"mean": "Mean", "min": "Lowest", "max": "Highest", "sum": "Sum", "std": "Standard deviation"}


class Formula(Feature):
    def __init__(self, formula: _Formula, **declared: Any) -> None:
        self._formula = shared(formula)
        vars(self).update(declared)

    def compute(self, context: Context) -> np.ndarray:
        return self._formula(context)


class Family:
    """`groups`, `needs` and `uses` are words between spaces. A feature adds to its family's needs and uses."""

    def __init__(self, name: str, groups: str, needs: str = "", uses: str = "") -> None:
        self.name, self._groups, self._needs, self._uses = name, groups, needs, uses
        self.features: list[Feature] = []

    def add(
        self, level: str, name: str, description: str, formula: _Formula,
        groups: str = "", needs: str = "", uses: str = "", **more: Any,
    ) -> Feature:  # fmt: skip
        tags = tuple((groups or self._groups).split())
        reads_source = "T" not in tags and self.name != "base"  # the decoder's scores come without the source's text
        all_needs = f"{self._needs} {needs} {'source' if reads_source else ''}"
        feature = Formula(
            formula, name=name, level=level, family=self.name, description=description, groups=tags,
            needs=tuple(dict.fromkeys(all_needs.split())), uses=tuple(f"{self._uses} {uses}".split()), **more,
        )  # fmt: skip
        self.features.append(feature)
        return feature

    def sentence(self, name: str, description: str, formula: _Formula, **options: Any) -> Feature:
        return self.add("sentence", name, description, formula, **options)

    def word(self, name: str, description: str, formula: _Formula, **options: Any) -> Feature:
        return self.add("word", name, description, formula, **options)

    def derive(self, base: Feature, level: str, name: str, description: str, formula: _Formula) -> Feature:
        """A feature computed from `base`, whose groups, needs and version it takes."""
        inherited = (" ".join(words) for words in (base.groups, base.needs, base.uses))
        return self.add(level, name, description, formula, *inherited, version=base.version)

    def summarize(self, word: Feature, *statistics: str) -> list[Feature]:
        """Sentence features that sum up a word feature."""

        def over_words(statistic: str) -> Feature:
            description = f"{STATISTICS[statistic]} over the words: {_inline(word)}"
            name = f"{statistic}_{word.name}"
            return self.derive(
                word, "sentence", name, description, lambda c: getattr(c.target, statistic)(word.compute(c))
            )

        return [over_words(statistic) for statistic in statistics]

    def tell_words(self, *sentence: Feature) -> None:
        """Word features that give each word its sentence's value."""

        def spread(feature: Feature) -> None:
            name, description = f"sentence_{feature.name}", f"Of the word's sentence: {_inline(feature)}"
            self.derive(feature, "word", name, description, lambda c: c.target.spread(feature.compute(c)))

        for feature in sentence:
            spread(feature)

    def neighbours(self, word: Feature) -> None:
        """Word features that give each word its neighbours' values."""
        for side in ("previous", "following"):
            description = f"Of the {side} word (0 if there is none): {_inline(word)}"
            self.derive(word, "word", f"{side}_{word.name}", description, _neighbour(word, side))


def _neighbour(word: Feature, side: str) -> _Formula:
    return lambda c: getattr(c.target, side)(word.compute(c), 0)


def _inline(feature: Feature) -> str:
    text = feature.description
    return text if text.startswith(("Model 1", "WordNet", "Levenshtein")) else text[0].lower() + text[1:]
