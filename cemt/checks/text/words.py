"""Words and lengths, in a way that compares across scripts."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import regex

from cemt.corpus.normalizing import composed, decomposed
from cemt.corpus.tokens import UNSPACED, has_unspaced

_WORD = regex.compile(
    rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d\xad]--{UNSPACED}]+|\d+|[{UNSPACED}&&\p{{L}}]\p{{M}}*", regex.V1
)
TOKEN = regex.compile(rf"{_WORD.pattern}|\S", regex.V1)  # a word or a sign
_ASCII_WORD = re.compile("[A-Za-z0-9]+")
_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u200c\u200d\xad]")
# How many Latin letters say as much as one character of each script.
_WEIGHTS = (
    (re.compile("[\u3400-\u9fff]+"), 3.0),
    (re.compile("[\uac00-\ud7a3]+"), 2.1),
    (re.compile("[\u1200-\u137f]+"), 1.7),
    (re.compile("[\u0590-\u06ff\u3040-\u30ff]+"), 1.2),
)


class Word(NamedTuple):
    folded: str
    start: int
    end: int


class Mention(NamedTuple):
    """Words that stand for a number, a month or a weekday."""

    value: int
    start: int
    end: int


def split(text: str) -> list[Word]:
    """Runs of letters and digits. In a script without spaces, each character counts as a word."""
    if text.isascii():
        return [Word(match[0], *match.span()) for match in _ASCII_WORD.finditer(text.lower())]
    words = (Word(_cached_fold(m[0]) if len(m[0]) < 40 else fold(m[0]), *m.span()) for m in _WORD.finditer(text))
    return [word for word in words if word.folded]


def phrase(text: str) -> tuple[str, ...]:
    return tuple(word.folded for word in split(text))


def fold(text: str) -> str:
    """Without case, accents and vowel points."""
    if text.isascii():
        return text.lower()
    return composed(_ACCENTS.sub("", decomposed(text.casefold().replace("ı", "i"))))


_cached_fold = lru_cache(2**15)(fold)  # for short words only, so that it holds little memory


def size(text: str) -> float:
    """The length in letters and digits, as if the text were in Latin script."""
    letters = _NOT_LETTERS.sub("", composed(text))
    if max(letters, default="") < "\u0590":
        return len(letters)
    return len(letters) + sum((weight - 1) * sum(map(len, runs.findall(letters))) for runs, weight in _WEIGHTS)


def stem(word: str) -> str:
    """What is left of a folded word in most of its inflected forms."""
    return word if has_unspaced(word[:1]) else word[: len(word) - (len(word) > 3) - (len(word) > 6)]


@cache
def word_lists(name: str) -> dict[str, Any]:
    """The content of NAME.toml, which lies beside this file."""
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))


def quoted(text: str) -> str:
    """For a message: in quotation marks, on one line, and cut if it is long."""
    line = " ".join(text[:200].split())
    return f"“{line if len(line) <= 60 else line[:59] + '…'}”"
