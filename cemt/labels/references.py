"""The references of a chunk, as arrays that line up with its hypotheses."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.corpus.keys import Index
from cemt.corpus.levenshtein import Alignment, align
from cemt.corpus.records import Segment, fault
from cemt.corpus.rows import Rows
from cemt.corpus.text import Text


def reference_words(segment: Segment, split: Callable[[Segment, str, list[str] | None], list[str]]) -> list[list[str]]:
    given: Sequence[list[str] | None] = segment.reference_words or [None] * len(segment.references)
    return [split(segment, text, words) for text, words in zip(segment.references, given, strict=True)]


class References:
    """`text` has one row a reference, and `sets` groups those rows by segment."""

    def __init__(self, chunk: Chunk, segments: Sequence[Segment], lowercase: bool) -> None:
        for segment in segments:
            if not segment.references:
                raise fault(segment, "no references, which these labels are computed from")
        self.chunk, self.segments, self.lowercase = chunk, segments, lowercase
        self.sets = Rows([len(segment.references) for segment in segments])
        self.text = Text.of(words for segment in segments for words in reference_words(segment, chunk.split))
        self.keys = self.text.keys if lowercase else self.text.cased_keys
        self.target_keys = chunk.target.keys if lowercase else chunk.target.cased_keys

    def in_turn(self) -> Iterator[np.ndarray]:
        """For each hypothesis its first reference, then its second, and so on; a shorter set repeats its last."""
        for turn in range(self.sets.lengths.max()):
            yield self.chunk.lists.spread(self.sets.starts + np.minimum(turn, self.sets.lengths - 1))

    @cached_property
    def codes(self) -> tuple[np.ndarray, np.ndarray]:
        """Small numbers for the words of the references and of the hypotheses; 0 for a word in no reference."""
        index = Index(self.keys)
        return index.codes + 1, index.find(self.target_keys) + 1

    def alignments(self) -> Iterator[tuple[np.ndarray, Alignment]]:
        for chosen in self.in_turn():
            yield chosen, align(self.text, self.codes[0], chosen, self.chunk.target, self.codes[1])
