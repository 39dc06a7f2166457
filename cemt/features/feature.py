"""The feature interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.resources.bundle import Resources

LEVELS = ("sentence", "word")

_P = ParamSpec("_P")
_T = TypeVar("_T")


class Context:
    """A chunk of segments, without references or labels.

    `segments`, `hypotheses`, `words` and `source_words` are Python lists. `source` (a row a segment), `target` (a row
    a hypothesis) and `lists` (hypotheses by segment) are the same as arrays, with `sum`, `mean`, `spread` and the like.
    """

    def __init__(self, chunk: Chunk, resources: Resources, met: Collection[str]) -> None:
        self.segments, self.hypotheses = chunk.segments, chunk.hypotheses
        self.words, self.source_words = chunk.words, chunk.source_words
        self.source, self.target, self.lists = chunk.source, chunk.target, chunk.lists
        self.chunk, self.resources = chunk, resources
        self.met = met  # the needs that the training data met
        self._memo: dict[Any, Any] = {}


def shared(function: Callable[Concatenate[Context, _P], _T]) -> Callable[Concatenate[Context, _P], _T]:
    """Compute once for each chunk what several features use."""

    @wraps(function)
    def once(context: Context, /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        key = (function, *args, *kwargs.items())
        if key not in context._memo:
            context._memo[key] = function(context, *args, **kwargs)
        return context._memo[key]

    return once


class Feature(ABC):
    """One column of the sentence or the word matrix."""

    name: str
    level: str  # "sentence" or "word"
    groups: tuple[str, ...]  # one of Base, BD and BI, and one of S, T and ST
    description: str
    family = "extra"
    version = 1  # raise it when the formula changes: models trained on another version are refused
    needs: tuple[str, ...] = ()  # such as "source", "score", "logprobs", "list"; without them the feature is off
    uses: tuple[str, ...] = ()  # what it does without, but requires at scoring time if training had it
    categorical = False  # word level only: the values are integer ids

    @abstractmethod
    def compute(self, context: Context) -> np.ndarray:
        """One value for each hypothesis, or each word, of the chunk; NaN where it is unknown."""
