"""The sizes that cemt works with. They lie far above real use, and bound the work that is quadratic.

A segment past `MAX_WORDS` or `MAX_HYPOTHESES` is read, so that a job can flag it and go on; only training refuses it.
Input past the other limits cannot be a translation, and reading stops.
"""

from collections.abc import Sequence
from functools import cache
from itertools import zip_longest
from typing import TYPE_CHECKING

import regex

from cemt.corpus.tokens import Tokenizer, has_unspaced, split_unicode

if TYPE_CHECKING:
    from cemt.corpus.records import Segment

MAX_WORDS = 2_000  # in one source, hypothesis or reference
MAX_HYPOTHESES = 10_000  # in one list

MAX_CHARACTERS = 1_000_000  # in one source, hypothesis or reference
MAX_MARKS = 1_000  # combining marks in a row
MAX_LIST_READ = 200_000  # hypotheses in one list
MAX_TEXT_LINE = 4_000_000  # characters in a line of text, or between two keys of JSON
MAX_XML_TEXT_BYTES = 4_000_000  # in a source or target of XML, with its tags
MAX_LINE_BYTES = 64 * 2**20  # in a line of JSON, or a unit of XML


def too_long(segment: "Segment", tokenize: Tokenizer = split_unicode, references: bool = False) -> str | None:
    """Why a segment is too long to be scored, or None. `references` count only where labels are made from them."""
    if cause := too_many_hypotheses(len(segment.hypotheses)):
        return cause
    texts = [(segment.source or "", segment.source_words), *((h.text, h.words) for h in segment.hypotheses)]
    if references:
        texts += zip_longest(segment.references, segment.reference_words or ())
    for text, words in texts:
        if len(text) > MAX_WORDS and (cause := too_many_words(tokenize(text) if words is None else words)):
            return cause
    return None


def too_many_hypotheses(count: int, limit: int = MAX_HYPOTHESES) -> str | None:
    return f"{count:,} hypotheses in one list; the limit is {limit:,}" if count > limit else None


def too_many_words(words: Sequence[str]) -> str | None:
    """Scripts without spaces are tokenised a character at a time, so two such tokens count as one word."""
    if len(words) <= MAX_WORDS:
        return None
    characters = sum(1 for word in words if has_unspaced(word[:1]) and regex.fullmatch(r"\X", word))
    if (count := len(words) - characters // 2) <= MAX_WORDS:
        return None
    counting = " (two unspaced characters count as one)" if characters > 1 else ""
    return f"{count:,} words{counting} in one segment; the limit is {MAX_WORDS:,}"


def unreadable(text: str) -> str | None:
    """Why a text cannot even be tokenised and normalised in reasonable time, or None."""
    if len(text) > MAX_CHARACTERS:
        return f"{len(text):,} characters in one segment; the limit is {MAX_CHARACTERS:,}"
    if len(text) > MAX_MARKS and not text.isascii():
        longest = max((run.end() - run.start() for run in _marks().finditer(text)), default=0)
        if longest > MAX_MARKS:
            return f"{longest:,} combining marks in a row; the limit is {MAX_MARKS:,}"
    return None


@cache
def _marks() -> regex.Pattern[str]:
    """Also the half-width voicing marks, which normalise to combining ones, and the halves of flags."""
    return regex.compile(r"[\p{M}\uff9e\uff9f\p{Regional_Indicator}]{2,}")
