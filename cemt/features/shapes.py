"""What each word looks like, and where else it occurs. Several families use these."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cemt.corpus.keys import Index, combine
from cemt.corpus.rows import Rows
from cemt.features.feature import Context, shared


class Shapes(NamedTuple):
    """One value a word."""

    characters: np.ndarray
    punctuation: np.ndarray  # it has no letter and no digit
    number: np.ndarray  # it has a digit
    capital: np.ndarray
    lettered: np.ndarray  # it has a letter
    gist: np.ndarray  # equal for equal numbers or marks, whatever their script and separators; else 0


_SAME_MARK = str.maketrans("。।、،؟“”„«»「」‘’–—", "..,,?" + '"' * 7 + "''--")


@lru_cache(maxsize=1 << 16)
def _shape(word: str) -> tuple[int, ...]:
    digits = "".join(str(unicodedata.digit(character)) for character in word if character.isdigit())
    lettered = any(map(str.isalpha, word))
    if digits:
        gist = 1 + int(digits[-18:])
    else:
        gist = 0 if lettered else -1 - ord(unicodedata.normalize("NFKC", word.translate(_SAME_MARK))[0])
    return len(word), not (lettered or digits), bool(digits), word[0].isupper(), lettered, gist


@shared
@shared
def shapes(c: Context, side: str) -> Shapes:
    """Of the words of "source", "paired_source" or "target"."""
    return Shapes(*getattr(c, side).each(_shape).reshape(-1, len(Shapes._fields)).astype(np.int64).T)


def shape(c: Context, side: str, name: str) -> np.ndarray:
    return getattr(shapes(c, side), name)


def count_in_row(rows: Rows, keys: np.ndarray) -> np.ndarray:
    """For each item, how many items of its row have the same key."""
    index = Index(combine(keys, rows.owner))
    return index.count()[index.codes]


def in_source(c: Context, target_keys: np.ndarray, source_keys: np.ndarray) -> np.ndarray:
    """For each target word, whether its source has a word with the same key."""
    return Index(combine(source_keys, c.source.owner)).find(combine(target_keys, c.chunk.word_list)) >= 0


def in_target(c: Context, source_keys: np.ndarray, target_keys: np.ndarray) -> np.ndarray:
    """For each word of `paired_source`, whether the hypothesis has a word with the same key."""
    return Index(combine(target_keys, c.target.owner)).find(combine(source_keys, c.paired_source.owner)) >= 0


@shared
def copied(c: Context) -> np.ndarray:
    """For each target word, whether it has a letter and stands in the source too."""
    return in_source(c, c.target.keys, c.source.keys) & (shapes(c, "target").lettered > 0)
