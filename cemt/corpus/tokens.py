"""Tokenisers. Tokens are substrings of the text, in order, so their offsets can always be recovered."""

from collections.abc import Callable, Sequence
from functools import cache

import regex

from cemt.errors import InputError

Tokenizer = Callable[[str], list[str]]

# The scripts that put no spaces between words, as parts of a pattern. Saved models' tokens depend on them.
CJK = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
UNSPACED_ALPHABETS = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
UNSPACED = f"[{CJK}{UNSPACED_ALPHABETS}]"

_LETTER = rf"[[\p{{L}}\p{{N}}_]--{UNSPACED}]"
_RUN = rf"{_LETTER}[{_LETTER}\p{{M}}\u00ad\u200c\u200d]*"


@cache
def _word_pattern() -> regex.Pattern[str]:
    return regex.compile(rf"{_RUN}(?:(?:['’-]|(?<=\d)[.,:](?=\d)){_RUN})*|(?![\s\u200b\ufeff])\X", regex.V1)


@cache
def _unspaced_pattern() -> regex.Pattern[str]:
    return regex.compile(UNSPACED)


def has_unspaced(text: str) -> bool:
    """Whether the text has a character of a script without spaces. Give `word[:1]` to ask how a word begins."""
    return _unspaced_pattern().search(text) is not None


def split_spaces(text: str) -> list[str]:
    """Pre-tokenised text: split on runs of ASCII space or tab."""
    words = text.replace("\t", " ").split(" ")
    return [word for word in words if word] if "" in words else words


def split_unicode(text: str) -> list[str]:
    """Raw text: words and numbers stay whole; punctuation and scripts without spaces go a character at a time."""
    return _word_pattern().findall(text)


# Saved models name their tokeniser, so one that behaves differently needs a new name.
TOKENIZERS: dict[str, Tokenizer] = {"unicode": split_unicode, "none": split_spaces}


def tokenizer(name: str) -> Tokenizer:
    if name not in TOKENIZERS:
        raise InputError(f"unknown tokenizer {name!r}; choose from {', '.join(TOKENIZERS)}")
    return TOKENIZERS[name]


def starts(text: str, words: Sequence[str]) -> list[int]:
    """Where each word starts in the text, in code points. ValueError if they are not its substrings in order."""
    found: list[int] = []
    end = 0
    for word in words:
        start = text.find(word, end)
        if start < 0 or not word:
            raise ValueError(f"word {len(found)}, {word!r}, is not in the text after character {end}")
        found.append(start)
        end = start + len(word)
    return found


def join_words(words: Sequence[str]) -> str:
    """With spaces between them, except within Chinese and Japanese, where an encoder would read those as meant."""
    return regex.sub(rf"(?<=[{CJK}、。，！？]) (?=[{CJK}、。，！？])", "", " ".join(words))
