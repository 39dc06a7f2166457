"""The resource interface: a resource, the loaded resources of a model, and the data that they are learned from."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.corpus.keys import Table
from cemt.corpus.levels import LEVELS
from cemt.corpus.records import Segment
from cemt.corpus.rows import Rows
from cemt.corpus.text import Text
from cemt.errors import InputError
from cemt.labels.config import Labels
from cemt.labels.references import reference_words

FOLDS = 5
WHOLE = -1  # in place of a fold: none is left out

Arrays = Mapping[str, np.ndarray]
_T = TypeVar("_T")


class Resource:
    """Something that features consult: learned from the training data, or opened from outside.

    A feature lists the instances that it reads under `resources`. Only those are fitted, cached and saved.

    Attributes:
        name: unique; its arrays are saved under it.
        labels: the level whose labels `fit` reads. Without that level, its features are off.
        settings: the keys of `Resources.settings` that it depends on.
        switch: a key under `features` that must be set, or else its features are off.
        resources: the other resources that `fit` reads.
        cross_fitted: False if training rows, too, get what was learned from all of train.
    """

    name: str
    labels: str | None = None
    settings: tuple[str, ...] = ()
    switch: str | None = None
    resources: tuple["Resource", ...] = ()
    cross_fitted = True

    @property
    def learned(self) -> bool:
        return type(self).fit is not Resource.fit

    def fit(self, data: "TrainingData") -> Arrays:
        """What is learned, as named numeric arrays. It is called for all of train, and without each fold."""
        return {}

    def load(self, arrays: Arrays, resources: "Resources") -> Any:
        """What `context.resource` gives a feature: by default, the arrays."""
        return arrays

    def pin(self, loaded: Any) -> dict[str, Any]:
        """For something outside the model: settings that are saved with it, by which `load` knows it again."""
        return {}

    def describe(self, settings: Mapping[str, Any]) -> str | None:
        """For something outside the model: what scoring must find, in words."""
        return None


class Tables(Resource):
    """A resource that learns tables, as `table_arrays` writes them. Features get them by name."""

    def load(self, arrays: Arrays, resources: "Resources") -> Any:
        names = [key.removesuffix(".keys") for key in arrays if key.endswith(".keys")]
        return {name: Table(arrays[f"{name}.keys"], arrays[f"{name}.values"]) for name in names}


def closure(resources: Iterable[Resource]) -> dict[str, Resource]:
    """These resources and those that they read, by name. Each comes after those that it reads."""
    found: dict[str, Resource] = {}
    for resource in resources:
        if not isinstance(resource, Resource) or not hasattr(resource, "name"):
            raise InputError(f"{resource!r} is listed as a resource, but is no instance of Resource with a name")
        for name, each in (closure(resource.resources) | {resource.name: resource}).items():
            if type(found.setdefault(name, each)) is not type(each) or vars(found[name]) != vars(each):
                raise InputError(f"two resources are named {name}")
    return found


class Resources:
    """A model's resources, each loaded when it is first used.

    Attributes:
        settings: the values under `features` in the configuration, and what pins the outside resources.
        arrays: what was learned, under "RESOURCE.ARRAY".
        device: for a pretrained network.
        cache: a folder to keep intermediate results in, during training.
    """

    def __init__(
        self, settings: dict[str, Any], arrays: Arrays | None = None, device: str = "auto", cache: Path | None = None
    ) -> None:
        self.settings, self.arrays, self.device, self.cache = settings, arrays or {}, device, cache
        self._learned: dict[str, Any] = {}
        self._opened: dict[str, Any] = {}

    def with_arrays(self, arrays: Arrays) -> "Resources":
        """The same outside resources, which stay open, beside other learned ones."""
        other = Resources(self.settings, arrays, self.device, self.cache)
        other._opened = self._opened
        return other

    def arrays_of(self, name: str) -> Arrays:
        return {key[len(name) + 1 :]: array for key, array in self.arrays.items() if key.startswith(f"{name}.")}

    def __getitem__(self, resource: Resource) -> Any:
        loaded = self._learned if resource.learned else self._opened
        if resource.name not in loaded:
            arrays = self.arrays_of(resource.name)
            if resource.learned and not arrays:
                raise InputError(f"the resource {resource.name} is not fitted: list it under the feature's `resources`")
            loaded[resource.name] = resource.load(arrays, self)
        return loaded[resource.name]


class ParallelText(NamedTuple):
    sources: Text
    targets: Text  # the references; for a segment without any, its first hypothesis
    owner: np.ndarray  # the source of each target


class TrainingData:
    """Training segments with their references and labels, and at most 16 hypotheses of each list.

    Attributes:
        segments: the records. Those of the fold that the resource will serve are left out.
        folds: the fold of each segment.
        left_out: that fold, or -1.
        whole: the same with no fold left out.
        resources: `resources.settings`, and `resources[other]` for the outside resources that it lists.
    """

    def __init__(
        self,
        segments: list[Segment],
        folds: np.ndarray,
        extra: list[Segment],
        tokenizer: str,
        labels: Mapping[str, Labels],
        resources: Resources,
    ) -> None:
        self.segments, self.folds, self.tokenizer, self.resources = segments, folds, tokenizer, resources
        self.whole, self.left_out = self, WHOLE
        self._extra, self._labels = extra, labels
        self._results: dict[Any, Any] = {}

    def without(self, fold: int) -> "TrainingData":
        if fold == WHOLE:
            return self
        used = np.flatnonzero(self.folds != fold)
        segments = [self.segments[n] for n in used]
        part = TrainingData(segments, self.folds[used], self._extra, self.tokenizer, self._labels, self.resources)
        part.whole, part.left_out = self, fold
        return part

    def once(self, function: Callable[..., _T], *arguments: Any) -> _T:
        """`function(whole, *arguments)`, computed once for all folds and resources."""
        results, key = self.whole._results, (function, *arguments)
        if key not in results:
            results[key] = function(self.whole, *arguments)
        return results[key]

    @cached_property
    def chunk(self) -> Chunk:
        """The segments as words: `source_words` and `words` as lists, `source` and `target` as flat arrays."""
        return Chunk(self.segments, self.tokenizer)

    def has_labels(self, level: str) -> bool:
        return level in self._labels and self._labels[level].definition.fit is None

    def labels(self, level: str) -> np.ndarray:
        """For each row of the level, its measure, negated if lower is better; NaN where it has no label."""
        whole = self.whole.chunk
        return self.once(_values, level)[
            whole.rows(level).spread(whole.lists.spread(self.whole.folds != self.left_out))
        ]

    @cached_property
    def parallel(self) -> ParallelText:
        """Sources with their references, and the extra text."""
        sources, targets, owner = self.once(_parallel)
        used = np.append(self.whole.folds != self.left_out, np.ones(len(self._extra), bool))
        kept = np.flatnonzero(used[owner])
        return ParallelText(sources.take(np.flatnonzero(used)), targets.take(kept), (np.cumsum(used) - 1)[owner[kept]])


def _values(data: TrainingData, level: str) -> np.ndarray:
    labels = data._labels[level]
    values = labels.sign * labels.values(data.chunk, data.segments).astype(np.float64)
    return values.clip(0, 1) if LEVELS[level].lengths else values  # an error of any severity is 0


def _parallel(data: TrainingData) -> ParallelText:
    chunk, extra = data.chunk, data._extra
    sets = [
        reference_words(s, chunk.split) or [chunk.split(s, s.hypotheses[0].text, s.hypotheses[0].words)]
        for s in data.segments + extra
    ]
    sources = Text.of([*chunk.source_words, *(chunk.split(s, s.source or "", s.source_words) for s in extra)])
    return ParallelText(sources, Text.of(words for found in sets for words in found), Rows(list(map(len, sets))).owner)
