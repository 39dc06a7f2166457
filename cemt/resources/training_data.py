"""The training data as a resource learns from it: all of it, or all but one fold."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.corpus.levels import LEVELS
from cemt.corpus.records import Segment
from cemt.corpus.rows import Rows
from cemt.corpus.text import Text
from cemt.labels.base import Labels
from cemt.labels.references import reference_words
from cemt.resources.loaded import Resources

FOLDS = 5
WHOLE = -1  # in place of a fold: none is left out

_T = TypeVar("_T")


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
