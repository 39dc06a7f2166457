"""A run of segments as arrays: the unit that labels and features are computed for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from cemt.corpus import tokens
from cemt.corpus.levels import LEVELS
from cemt.corpus.limits import too_many_words
from cemt.corpus.normalizing import composed
from cemt.corpus.profile import Datasets, dataset_of
from cemt.corpus.records import Segment, fault, source_key
from cemt.corpus.rows import Rows
from cemt.corpus.text import Text


class Chunk:
    """What a system printed for some segments. It holds no references and no labels, so features cannot see them.

    `source` has one row a segment, `target` one row a hypothesis, and `lists` groups the hypotheses by segment.
    """

    def __init__(self, segments: Sequence[Segment], tokenizer: str) -> None:
        self.tokenizer, self.tokenize = tokenizer, tokens.tokenizer(tokenizer)
        self.segments = [_blind(segment) for segment in segments]
        self.hypotheses = [h for segment in self.segments for h in segment.hypotheses]
        self.lists = Rows([len(segment.hypotheses) for segment in segments])
        self.source_words = [self.split(s, s.source or "", s.source_words) for s in segments]
        self.words = [self.split(s, h.text, h.words) for s in segments for h in s.hypotheses]
        self.source, self.target = Text.of(self.source_words), Text.of(self.words)
        self.source_keys = np.array([source_key(segment) for segment in segments], np.int64)

    def split(self, segment: Segment, text: str, given: list[str] | None) -> list[str]:
        """The words that the record gives, or else the tokeniser's."""
        words = self.tokenize(text) if given is None else given
        if cause := too_many_words(words):
            raise fault(segment, cause)
        if given is not None and (" ".join(given) != text or "" in given):
            try:
                tokens.starts(text, given)
            except ValueError as error:
                raise fault(segment, f"words must be substrings of their text, in order: {error}") from None
        return words

    def segment_of(self, hypothesis: int) -> Segment:
        return self.segments[self.lists.owner[hypothesis]]

    @cached_property
    def lengths(self) -> dict[str, np.ndarray]:
        """For each hypothesis its words and its source's words, under the names that `Level.lengths` gives."""
        return {"lengths": self.target.lengths, "source_lengths": self.lists.spread(self.source.lengths)}

    def rows(self, level: str) -> Rows:
        """A level's rows, grouped by hypothesis."""
        return rows_of(level, self.lengths)

    def worded(self, level: str) -> list[tuple[str, list[str]]]:
        """For each hypothesis, the text that a level's rows are the words of, and those words."""
        if LEVELS[level].of_source:
            return [(self.segments[n].source or "", self.source_words[n]) for n in self.lists.owner.tolist()]
        return [(h.text, words) for h, words in zip(self.hypotheses, self.words, strict=True)]

    @cached_property
    def list_shares(self) -> np.ndarray:
        """For each hypothesis, 1 over the size of its list."""
        return 1 / self.lists.spread(self.lists.lengths)

    @cached_property
    def word_list(self) -> np.ndarray:
        """The segment of each target word."""
        return self.target.spread(self.lists.owner)

    @cached_property
    def untranslated(self) -> np.ndarray:
        """For each hypothesis: it is empty, and its source is not known to be."""
        said = np.array([s.source is None or bool(s.source.strip()) for s in self.segments], bool)
        return self.lists.spread(said) & np.array([not h.text.strip() for h in self.hypotheses], bool)

    def layout(self, datasets: Datasets | None = None, default: str | None = None) -> dict[str, np.ndarray]:
        """One value a hypothesis: what training and metrics need to know of the chunk once its text is gone."""
        return self.lengths | {
            "dataset": self.lists.spread(
                np.array([dataset_of(s, datasets or {}, default) for s in self.segments], np.int16)
            ),
            "rank": self.lists.position,
            "list_size": self.lists.spread(self.lists.lengths),
            "ranked": self.lists.spread(np.array([segment.ranked for segment in self.segments], bool)),
            "source": self.lists.spread(self.source_keys),
            "untranslated": self.untranslated,
        }


def rows_of(level: str, layout: Mapping[str, np.ndarray]) -> Rows:
    """A level's rows, grouped by hypothesis, from a chunk's layout."""
    counts = LEVELS[level].lengths
    return Rows(layout[counts] if counts else np.ones(len(layout["lengths"]), np.int64))


def text_arrays(chunk: Chunk) -> dict[str, np.ndarray]:
    """What an encoder is given: for each hypothesis its source and its text, composed, and where their words stand."""
    sources = [_placed(s.source or "", words) for s, words in zip(chunk.segments, chunk.source_words, strict=True)]
    sides: list[tuple[str, np.ndarray]] = []
    for owner, hypothesis, words in zip(chunk.lists.owner, chunk.hypotheses, chunk.words, strict=True):
        sides += sources[owner], _placed(hypothesis.text, words)
    return {
        "utf8": np.frombuffer("".join(text for text, _ in sides).encode(), np.uint8),
        "sizes": np.array([(len(text), len(bounds)) for text, bounds in sides], np.int64),
        "bounds": np.concatenate([bounds for _, bounds in sides]),
    }


def _placed(text: str, words: Sequence[str]) -> tuple[str, np.ndarray]:
    return composed(text), word_bounds(text, words)


def word_bounds(text: str, words: Sequence[str]) -> np.ndarray:
    """[words, 2]: where each starts and ends, once the text's accents are composed."""
    bounds = [end for s, word in zip(tokens.starts(text, words), words, strict=True) for end in (s, s + len(word))]
    if composed(text) != text:
        bounds = [len(composed(text[:end])) for end in bounds]
    return np.array(bounds, np.int32).reshape(-1, 2)


def _blind(segment: Segment) -> Segment:
    hypotheses = [
        replace(h, tags=None, source_tags=None, quality=None, errors=None, errors_by=None)
        if h.tags or h.source_tags or h.quality or h.errors is not None
        else h
        for h in segment.hypotheses
    ]
    copy = replace(segment, references=[], reference_words=None, hypotheses=hypotheses)
    copy.origin = segment.origin
    return copy


def weight(segment: Segment) -> int:
    """Roughly the characters a segment adds to a chunk, with a floor that bounds a chunk of blank lines."""
    return len(segment.source or "") + sum(len(h.text) + 20 for h in segment.hypotheses)


def runs(segments: Iterable[Segment], size: int) -> Iterator[list[Segment]]:
    """Consecutive segments, about `size` characters at a time."""
    run: list[Segment] = []
    filled = 0
    for segment in segments:
        run.append(segment)
        filled += weight(segment)
        if filled >= size:
            yield run
            run, filled = [], 0
    if run:
        yield run
