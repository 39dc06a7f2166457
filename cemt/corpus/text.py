"""Tokenised sentences as one flat array of word ids."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import count
from typing import Any, Self

import numpy as np

from cemt.corpus.keys import combine, hash_words
from cemt.corpus.normalizing import composed
from cemt.corpus.rows import Rows

START, END = 1, 2  # the keys before a sentence's first word and after its last


class Text(Rows):
    """One row a sentence. `forms[ids]` are its words, with accents composed."""

    def __init__(self, lengths: Any, ids: np.ndarray, forms: list[str]) -> None:
        super().__init__(lengths)
        self.ids, self.forms = ids, forms

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> Self:
        numbers: dict[str, int] = defaultdict(count().__next__)
        ids: list[int] = []
        lengths = []
        for words in sentences:
            ids += map(numbers.__getitem__, words)
            lengths.append(len(words))
        forms = [composed(form) for form in numbers]
        return cls(lengths, np.fromiter(ids, np.int64, len(ids)), forms)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.lengths[rows], self.ids[self.items(rows)], self.forms)

    def each(self, describe: Callable[[str], Any]) -> np.ndarray:
        """`describe(word)` for every word, called once for each distinct form."""
        return np.array([describe(form) for form in self.forms])[self.ids]

    @cached_property
    def _lower(self) -> list[str]:
        return [form.lower() for form in self.forms]

    @cached_property
    def keys(self) -> np.ndarray:
        """The key of each word, lowercased."""
        return hash_words(self._lower)[self.ids]

    @cached_property
    def cased_keys(self) -> np.ndarray:
        return hash_words(self.forms)[self.ids]

    def stems(self, letters: int) -> np.ndarray:
        """The key of each word's first letters, lowercased; of its last letters for a negative number."""
        part = slice(letters) if letters > 0 else slice(letters, None)
        return hash_words([form[part] for form in self._lower])[self.ids]


def ngrams(rows: Rows, keys: np.ndarray, order: int) -> list[np.ndarray]:
    """For n = 1 to `order`, the key of the n-gram that ends at each word, padded with START."""
    grams = [keys]
    for _ in range(1, order):
        grams.append(combine(rows.previous(grams[-1], START), keys))
    return grams


def closed(rows: Rows, keys: np.ndarray) -> tuple[Rows, np.ndarray]:
    """The same sentences with END after each."""
    return Rows(rows.lengths + 1), np.insert(keys, rows.offsets[1:], END)
