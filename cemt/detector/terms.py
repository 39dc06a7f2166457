"""Raw text as the detector reads it: the same whatever its spacing, case, accents and tokenisation.

Saved detectors are indexed by these keys, so all of this is part of the model format.
"""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
import regex

from cemt.corpus.keys import combine
from cemt.corpus.normalizing import decomposed
from cemt.corpus.rows import Rows
from cemt.corpus.tokens import CJK, UNSPACED_ALPHABETS

WORD, NUMBER, CHARACTER, MARK = SHAPES = range(4)  # a character is one of a script without spaces
GRAMS = 1 << 16  # the values that a character 4-gram is hashed to

_SPACE, _IGNORED = 4, 5
_OPEN_MARKS = [ord(mark) for mark in ",、،-–—·/([„「"]
_STOPS = [ord(mark) for mark in ".!?。।॥؟۔։።။។"]
_PAIRED = [ord(mark) for mark in '()[]"“”„«»「」『』《》']
_STEM = 5  # letters
_PLACES = np.append(np.cumprod(np.full(_STEM, 0x100000001B3)), 0)  # the factor of each letter in a stem's key

# The first that matches gives a character's shape, and how many letters it counts for in a length.
_CLASSES = [
    (r"[\u0300-\u036f\u3099\u309a\u00ad\u200c-\u200f\ufe00-\ufe0f]", _IGNORED, 0.0),
    (r"[\s\p{C}]", _SPACE, 0.0),
    (r"\p{Nd}", NUMBER, 1.0),
    (r"\p{Han}", CHARACTER, 2.75),
    (f"[{CJK}]", CHARACTER, 1.5),
    (f"[{UNSPACED_ALPHABETS}]", CHARACTER, 1.0),
    (r"[\p{L}\p{M}]", WORD, 1.0),
]


@cache
def _classify(code: int) -> tuple[int, float]:
    return next(((shape, size) for pattern, shape, size in _CLASSES if regex.match(pattern, chr(code))), (MARK, 0.0))


class Terms(Rows):
    """One row a text. A term is a run of letters or of digits, or any other single character."""

    def __init__(self, texts: Sequence[str]) -> None:
        folded = [decomposed(text).casefold() + " " for text in texts]
        codes = np.frombuffer("".join(folded).encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.int64)
        counts = np.bincount(codes)
        shapes, sizes = np.zeros(len(counts), np.int8), np.zeros(len(counts))
        for code in np.flatnonzero(counts).tolist():
            shapes[code], sizes[code] = _classify(code)
        characters = Rows([len(text) for text in folded])
        self.letters = characters.sum(sizes[codes])  # each text's length

        places = np.flatnonzero(shapes[codes] != _IGNORED)
        shape = shapes[codes[places]]
        begins = (shape >= CHARACTER) | (shape != np.roll(shape, 1))
        visible = shape != _SPACE
        places, firsts = places[visible], np.flatnonzero(begins[visible])
        super().__init__(np.diff(np.searchsorted(places[firsts], characters.offsets)))
        self._codes = codes[places]
        self.spelling = Rows(np.diff(firsts, append=len(places)))  # one row a term, over its characters
        self.shapes = shape[visible][firsts]
        # Which terms are mere letters, of an alphabet without spaces such as Thai
        self.spelt_out = (self.shapes == CHARACTER) & (sizes[self._codes[firsts]] == 1)
        self.keys = np.add.reduceat(self._codes * _PLACES.take(self.spelling.position, mode="clip"), firsts)

    @cached_property
    def grams(self) -> np.ndarray:
        """For each character, a hash of it with the two before it and the one after it in its term."""
        before = self.spelling.previous(self._codes, 0)
        gram = self.spelling.previous(before, 0)
        for part in (before, self._codes, self.spelling.following(self._codes, 0), 0):
            gram = combine(gram, part)
        return (gram >> 48) & (GRAMS - 1)

    @cached_property
    def last_words(self) -> np.ndarray:
        """The index of each text's last term that is no mark, or -1."""
        return self.max((self.shapes != MARK) * np.arange(1, self.size + 1)).astype(np.int64) - 1

    @cached_property
    def closed(self) -> np.ndarray:
        """Whether each text ends in a mark that can end a sentence."""
        return self._ends_in(self.shapes == MARK) & ~self.dangling

    @cached_property
    def dangling(self) -> np.ndarray:
        """Whether each text ends in a mark that more should follow, such as a comma."""
        return self._ends_in(self._among(_OPEN_MARKS))

    @cached_property
    def unpaired(self) -> np.ndarray:
        """Whether each text has an odd number of brackets and quotation marks."""
        return self.sum(self._among(_PAIRED)) % 2 == 1

    @cached_property
    def stopped(self) -> np.ndarray:
        """Whether a full stop or the like is among the marks after each text's last word."""
        return self.sum(self._among(_STOPS) & (np.arange(self.size) > self.spread(self.last_words))) > 0

    def _among(self, marks: list[int]) -> np.ndarray:
        return np.isin(self._codes[self.spelling.starts], marks, kind="table")

    def _ends_in(self, chosen: np.ndarray) -> np.ndarray:
        return (self.lengths > 0) & np.append(chosen, False)[self.offsets[1:] - 1]
