"""Related features, each declared by a formula. The built-in features are written this way."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from typing import Any, Self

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

    def having(self, groups: Sequence[str] = (), **more: Sequence[Any]) -> Self:
        """A view for adding features that share other `groups`, or further `needs`, `uses` or `resources`."""
        view = copy(self)
        view._groups = groups or self._groups
        for key, values in more.items():
            setattr(view, f"_{key}", (*getattr(self, f"_{key}"), *values))
        return view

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
        return [
            self._through(how, word, "sentence", f"{how}_{word.name}", f"{STATISTICS[how]} over the words")
            for how in statistics
        ]

    def spread(self, *sentence: Feature) -> None:
        """Add word features that give each word its sentence's value."""
        for feature in sentence:
            self._through("spread", feature, "word", f"sentence_{feature.name}", "Of the word's sentence")

    def neighbours(self, word: Feature) -> None:
        """Add word features that give each word its neighbours' values."""
        for side in ("previous", "following"):
            self._through(side, word, "word", f"{side}_{word.name}", f"Of the {side} word (0 if there is none)", 0)

    def _through(self, method: str, base: Feature, level: str, name: str, title: str, *arguments: Any) -> Feature:
        """Add the feature that a method of `context.target` makes of the values of `base`."""
        text = base.description
        text = text if text.startswith(("Model 1", "WordNet", "Levenshtein")) else text[0].lower() + text[1:]
        return self.derive(
            base, level, name, f"{title}: {text}", lambda c: getattr(c.target, method)(base.compute(c), *arguments)
        )
