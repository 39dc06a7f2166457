"""Brackets and quotation marks without their partners."""

from collections.abc import Iterator

import regex

from cemt.checks.text.pair import comparable
from cemt.checks.text.words import quoted
from cemt.corpus.findings import Finding
from cemt.corpus.records import Segment

_BRACKETS = (regex.compile("([(（])|[)）]"), regex.compile(r"([\[［【])|[\]］】]"))
_QUOTES = regex.compile('["“”„‟«»「」『』＂]')
# A smiley, and the mark within a Hebrew abbreviation
_NO_PAIR = regex.compile(r"""[:;：]-?[()（）](?!\w)|(?<=\p{Hebrew})["”](?=\p{Hebrew}{1,2}\b)""")
_SHORT = 120  # letters; in running text, a quotation may rightly go on into the next paragraph
_ITEM = regex.compile(r"(?<!\w)\w\Z")  # as in "1)"


def punctuation(segment: Segment) -> Iterator[Finding]:
    """A bracket or a quotation mark has no partner, though each of the source's has."""
    if not (pair := comparable(segment)):
        return
    old, new = (_NO_PAIR.sub(lambda match: " " * len(match[0]), side.prose) for side in pair)
    places = [_lone_bracket(new, kind) for kind in _BRACKETS if _lone_bracket(old, kind) is None]
    places += [_lone_quote(new)] if pair.source.size <= _SHORT and _lone_quote(old) is None else []
    for at in (each for each in places if each is not None):
        yield pair.translation.finding("punctuation", f"This {quoted(new[at])} has no partner.", at, at + 1)


def _lone_bracket(text: str, kind: regex.Pattern[str]) -> int | None:
    opened = []
    for bracket in kind.finditer(text):
        if bracket[1]:
            opened.append(bracket.start())
        elif opened:
            opened.pop()
        elif not _ITEM.search(text[max(bracket.start() - 2, 0) : bracket.start()]):
            return bracket.start()
    return opened[0] if opened else None


def _lone_quote(text: str) -> int | None:
    """Languages pair these marks in every way, so only their number tells."""
    marks = [mark.start() for mark in _QUOTES.finditer(text)]
    if len(marks) % 2 == 0 or any(text[at - 1 : at].isdigit() and text[at] in '"”' for at in marks[:1]):  # inches
        return None
    return marks[-1]
