"""Related features, each declared by a formula. The built-in features are written this way."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from cemt.features.feature import Context, Feature, shared
from cemt.resources import Resource

_Formula = Callable[[Context], np.ndarray]
STATISTICS = {"mean": "Mean", "min": "Lowest", "max": "Highest", "sum": "Sum", "std": "Standard deviation"}


class Formula(Feature):
    def __init__(self, formula: _Formula, **declared: Any) -> None:
        self._formula = shared(formula)
        vars(self).update(declared)

    def compute(self, context: Context) -> np.ndarray:
        return self._formula(context)


class Family:
    """A list of features that share a name and some declarations, whose meanings are those of `Feature`.

    A feature's `groups` replace the family's, and its `needs`, `uses` and `resources` add to them. One in the
    group S or ST needs the source, unless `reads_source` is False.

    >>> family = cemt.features.Family("shape", groups=("BI", "T"))
    >>> letters = family.word("letters", "Letters in the word", lambda context: context.target.each(len))
    >>> _ = family.summarize(letters, "mean", "max")
    >>> [feature.name for feature in family]
    ['letters', 'mean_letters', 'max_letters']
    """

    def __init__(
        self,
        name: str,
        groups: Sequence[str],
        needs: Sequence[str] = (),
        uses: Sequence[str] = (),
        resources: Sequence[Resource] = (),
        reads_source: bool = True,
    ) -> None:
        self.name, self._groups, self._needs, self._uses = name, groups, needs, uses
        self._resources, self._reads_source = resources, reads_source
        self._features: list[Feature] = []

    def __iter__(self) -> Iterator[Feature]:
        return iter(self._features)

    def add(
        self,
        level: str,
        name: str,
        description: str,
        formula: _Formula,
        groups: Sequence[str] = (),
        needs: Sequence[str] = (),
        uses: Sequence[str] = (),
        resources: Sequence[Resource] = (),
        **more: Any,
    ) -> Feature:
        """Add a feature whose values are `formula(context)`. `more` may be `version` and `categorical`."""
        groups = tuple(groups or self._groups)
        source = ["source"] if self._reads_source and "T" not in groups else []
        feature = Formula(
            formula,
            name=name,
            level=level,
            family=self.name,
            description=description,
            groups=groups,
            needs=tuple(dict.fromkeys([*self._needs, *needs, *source])),
            uses=(*self._uses, *uses),
            resources=(*self._resources, *resources),
            **more,
        )
        self._features.append(feature)
        return feature

    def sentence(self, name: str, description: str, formula: _Formula, **options: Any) -> Feature:
        """Add a feature with one value for each hypothesis."""
        return self.add("sentence", name, description, formula, **options)

    def word(self, name: str, description: str, formula: _Formula, **options: Any) -> Feature:
        """Add a feature with one value for each word."""
        return self.add("word", name, description, formula, **options)

    def derive(self, base: Feature, level: str, name: str, description: str, formula: _Formula) -> Feature:
        """Add a feature that is computed from `base`, whose declarations it takes."""
        inherited = base.groups, base.needs, base.uses, base.resources
        return self.add(level, name, description, formula, *inherited, version=base.version)

    def summarize(self, word: Feature, *statistics: str) -> list[Feature]:
        """Add sentence features that sum up a word feature: "mean", "min", "max", "sum" or "std"."""

        def over_words(statistic: str) -> Feature:
            description = f"{STATISTICS[statistic]} over the words: {_inline(word)}"
            name = f"{statistic}_{word.name}"
            return self.derive(
                word, "sentence", name, description, lambda c: getattr(c.target, statistic)(word.compute(c))
            )

        return [over_words(statistic) for statistic in statistics]

    def spread(self, *sentence: Feature) -> None:
        """Add word features that give each word its sentence's value."""

        def to_words(feature: Feature) -> None:
            name, description = f"sentence_{feature.name}", f"Of the word's sentence: {_inline(feature)}"
            self.derive(feature, "word", name, description, lambda c: c.target.spread(feature.compute(c)))

        for feature in sentence:
            to_words(feature)

    def neighbours(self, word: Feature) -> None:
        """Add word features that give each word its neighbours' values."""
        for side in ("previous", "following"):
            description = f"Of the {side} word (0 if there is none): {_inline(word)}"
            self.derive(word, "word", f"{side}_{word.name}", description, _neighbour(word, side))


def _neighbour(word: Feature, side: str) -> _Formula:
    return lambda c: getattr(c.target, side)(word.compute(c), 0)


def _inline(feature: Feature) -> str:
    text = feature.description
    return text if text.startswith(("Model 1", "WordNet", "Levenshtein")) else text[0].lower() + text[1:]
