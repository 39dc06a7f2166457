"""What words look like, and which of them carry over from the source: copies, numbers, punctuation."""

import unicodedata
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from cemt.corpus.keys import Index, combine
from cemt.corpus.normalizing import plain
from cemt.corpus.rows import Rows, ratio
from cemt.features.family import Family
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
    gist = 0
    if digits:
        gist = 1 + int(digits[-18:])
    elif not lettered:
        gist = -1 - ord(plain(word.translate(_SAME_MARK))[0])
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


def _invented(c: Context, kind: str) -> np.ndarray:
    return shape(c, "target", kind) * ~in_source(c, shapes(c, "target").gist, shapes(c, "source").gist)


def _dropped(c: Context, kind: str) -> np.ndarray:
    kept = in_target(c, shapes(c, "paired_source").gist, shapes(c, "target").gist)
    return c.paired_source.sum(shape(c, "paired_source", kind) * ~kept)


def _final_mark(c: Context, side: str) -> np.ndarray:
    rows, words = getattr(c, side), shapes(c, side)
    return rows.sum(words.gist * words.punctuation * (rows.position == rows.spread(rows.lengths - 1)))


def features() -> Family:
    family = Family("surface", ("BI", "ST"))

    family.word("is_copied", "The word has a letter and stands in the source too", copied)
    copied_share = family.sentence(
        "copied_share",
        "Share of the words with a letter that stand in the source too",
        lambda c: ratio(c.target.sum(copied(c)), c.target.sum(shapes(c, "target").lettered)),
    )
    family.spread(copied_share)
    cognate = family.word(
        "is_cognate",
        "The word has a letter, and its first four characters are those of a source word",
        lambda c: in_source(c, c.target.stems(4), c.source.stems(4)) * shapes(c, "target").lettered,
    )
    family.summarize(cognate, "mean")

    for kind, noun in [("number", "number"), ("punctuation", "punctuation mark")]:
        description = f"The word is a {noun} that the source lacks"
        family.summarize(family.word(f"invented_{kind}", description, partial(_invented, kind=kind)), "sum")
        description = f"The source's {noun}s that the translation lacks"
        family.sentence(f"dropped_{kind}", description, partial(_dropped, kind=kind))
    family.sentence(
        "other_ending",
        "Source and translation end in different marks, or only one ends in a mark",
        lambda c: _final_mark(c, "target") != c.lists.spread(_final_mark(c, "source")),
    )
    return family
