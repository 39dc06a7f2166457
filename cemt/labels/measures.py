"""The interface of a measure: the function that labels come from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cemt.corpus.records import Hypothesis, Segment

if TYPE_CHECKING:  # they import numba, which reading a configuration should not wait for
    from cemt.corpus.chunk import Chunk
    from cemt.labels.config import Labels
    from cemt.labels.references import References


class Examples:
    """Some segments with their references and human labels: what a measure reads.

    Attributes:
        segments: the records, whole.
        hypotheses: each hypothesis with its segment, as (segment, hypothesis), list after list.
        words: the words of each of those hypotheses.
        chunk: the same text as flat arrays.
        labels: the level's settings, such as `lowercase` and `name`.
        learned: what the measure's `load` made of the training data, if it has one.
    """

    def __init__(self, chunk: "Chunk", segments: Sequence[Segment], labels: "Labels", learned: Any = None) -> None:
        self.chunk, self.segments, self.words, self.labels, self.learned = chunk, segments, chunk.words, labels, learned
        self.hypotheses = [(segment, hypothesis) for segment in segments for hypothesis in segment.hypotheses]

    @cached_property
    def references(self) -> "References":
        """The references as flat arrays. It is an error if a segment has none."""
        from cemt.labels.references import References

        return References(self.chunk, self.segments, self.labels.lowercase)


def has_references(labels: "Labels", segment: Segment, hypothesis: Hypothesis) -> bool:
    return bool(segment.references)


@dataclass(frozen=True)
class Measure:
    """A function from `Examples` to labels, with what cemt must know of it. `measure` makes one."""

    function: Callable[..., Any]
    meaning: str
    better: str | None = None
    bounds: tuple[float, float] | None = None
    applies: Callable[["Labels", Segment, Hypothesis], bool] = has_references
    fit: Callable[[Examples], Mapping[str, np.ndarray]] | None = None
    load: Callable[[Mapping[str, np.ndarray]], Any] = dict


def measure(meaning: str, **details: Any) -> Callable[[Callable[..., Any]], Measure]:
    """Declare a function of `Examples`, and of any settings of its own, as a meaning of "correct".

    A sentence measure returns one number for each hypothesis, and a threshold makes labels of them. A word measure
    returns True or False for each word, hypothesis after hypothesis.

    Args:
        meaning: for sentences it completes "it is correct if ... is at most 0.3"; for words, "it is correct if ...".
        better: for sentences, "higher" or "lower".
        bounds: for sentences, the least and the greatest value, which estimates are kept within.
        applies: whether a hypothesis can be labelled, given the settings and its segment. By default, if there are
            references. It decides what `partial` skips, and what the review page shows labels for.
        fit: for a measure that counts something in all of the training data: the arrays to keep.
        load: makes `Examples.learned` of those arrays.

    >>> @cemt.labels.measure("its number of words", better="lower")
    ... def length(examples):
    ...     return [len(words) for words in examples.words]
    """
    return partial(Measure, meaning=meaning, **details)
