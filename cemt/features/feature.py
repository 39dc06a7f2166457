"""The feature interface: what a feature is computed from, what it declares, and its values as columns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.corpus.levels import LEVELS
from cemt.corpus.text import Text
from cemt.errors import InputError
from cemt.resources import Resource, Resources

_P = ParamSpec("_P")
_T = TypeVar("_T")
_LARGEST = 1e30  # well within float32


class Context:
    """A chunk of segments, without references or labels: what a feature is computed from.

    Attributes:
        segments: the records.
        hypotheses: those of all the segments, list after list.
        words: the words of each hypothesis.
        source_words: the words of each segment's source.
        source: the sources as flat arrays, one row a segment, with `each`, `sum`, `mean`, `spread` and the like.
        target: the same for the translations, one row a hypothesis.
        lists: groups the hypotheses by segment in the same way.
        provided: the needs that the training data met.
        settings: the values under `features` in the configuration, such as "stem".
    """

    def __init__(self, chunk: Chunk, resources: Resources, provided: Collection[str]) -> None:
        self.segments, self.hypotheses = chunk.segments, chunk.hypotheses
        self.words, self.source_words = chunk.words, chunk.source_words
        self.source, self.target, self.lists = chunk.source, chunk.target, chunk.lists
        self.chunk, self.provided, self.settings, self._resources = chunk, provided, resources.settings, resources
        self._memo: dict[Any, Any] = {}

    @cached_property
    def paired_source(self) -> Text:
        """Like `source`, with one row a hypothesis. Its words are the rows of the level source_word."""
        return self.source.take(self.lists.owner)

    def resource(self, resource: Resource) -> Any:
        """One of the feature's `resources`, loaded. For a training row, it was learned without that row's fold."""
        return self._resources[resource]


def shared(function: Callable[Concatenate[Context, _P], _T]) -> Callable[Concatenate[Context, _P], _T]:
    """Decorate a function of a context, so that what several features use is computed once for each chunk."""

    @wraps(function)
    def once(context: Context, /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        key = (function, *args, *kwargs.items())
        if key not in context._memo:
            context._memo[key] = function(context, *args, **kwargs)
        return context._memo[key]

    return once


class Feature(ABC):
    """One column of a level's matrix. The arguments of `__init__` are its settings in the configuration.

    Attributes:
        name: unique among the features.
        level: "sentence", "word" or "source_word".
        groups: one of Base, BD and BI, and one of S, T and ST.
        description: for `cemt features` and for explanations.
        family: selects it with others, in `features.families`.
        version: raise it when the formula changes, and models trained on another version are refused.
        needs: what the data must provide, such as "source", "score", "logprobs" or "list", or else it is off.
        uses: what it can do without, but requires at scoring time if the training data had it.
        resources: those that it reads. Only those are fitted and saved.
        categorical: True for a word feature whose values are integer ids.
    """

    name: str
    level: str
    groups: tuple[str, ...]
    description: str
    family = "extra"
    version = 1
    needs: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    resources: Sequence[Resource] = ()
    categorical = False

    @abstractmethod
    def compute(self, context: Context) -> np.ndarray:
        """One value for each of the level's rows in the chunk; NaN where it is unknown."""


def columns(features: Sequence[Feature], context: Context, level: str, categorical: bool = False) -> np.ndarray:
    """[features, rows] for those of the features that have this level and kind."""
    chosen = [f for f in features if f.level == level and f.categorical == categorical]
    rows = context.chunk.rows(level).size
    matrix = np.empty((len(chosen), rows), np.int64 if categorical else np.float32)
    for feature, column in zip(chosen, matrix, strict=True):
        values = np.asarray(feature.compute(context))
        if values.shape != (rows,):
            raise InputError(f"the feature {feature.name} gave {values.shape} values for {rows} {LEVELS[level].noun}s")
        column[:] = np.clip(values, -_LARGEST, _LARGEST) if values.dtype.kind == "f" else values
    return matrix
