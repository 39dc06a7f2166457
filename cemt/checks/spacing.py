"""Space and line breaks that are lost or added where they matter."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from cemt.checks.text.pair import Side, comparable
from cemt.checks.text.words import UNSPACED, quoted
from cemt.corpus.findings import Finding
from cemt.corpus.records import Code, Segment

_WORD_BEFORE, _WORD_AFTER = regex.compile(r"\p{LC}\p{Ll}{2}\Z"), regex.compile(r"\p{LC}\p{Ll}{2}")
_WIDE_MARK = regex.compile(r"[\u3000-\u303f\uff01-\uff65]")  # which has its own space
_BREAKS = regex.compile(r"<|\s|\\[nrt]")  # what a code stands for, if it parts words by itself
# These put endings or prefixes on a placeholder, or do without spaces.
_AFFIXING = {"az", "et", "eu", "fi", "hu", "ja", "ka", "kk", "ko", "ky", "mn", "sw", "tr", "uz", "xh", "zh", "zu"}


class _Place(NamedTuple):
    """A placeholder or a tag, with the characters that touch it."""

    text: str
    is_paired: bool
    before: str
    after: str
    start: int
    end: int


def spacing(segment: Segment) -> Iterator[Finding]:
    """Space or a line break at either end differs, or a space beside a placeholder or a tag is lost."""
    if not (pair := comparable(segment)):
        return
    source, translation = pair
    yield from _at_ends(source, translation)
    if translation.language in _AFFIXING:
        return
    old = _places(source, segment.source_codes or ())
    for key, place in _places(translation, segment.hypotheses[0].codes or ()).items():
        if key in old and _runs_on(place) and _stands_apart(old[key]):
            message = f"A space is missing beside {quoted(place.text)}."
            yield translation.finding("spacing", message, place.start, place.end)


def _at_ends(source: Side, translation: Side) -> Iterator[Finding]:
    texts = [side.text.replace("\\n", "\n") for side in (source, translation)]  # also where it is written as an escape
    for end, at, verb in ((0, 0, "starts"), (-1, len(translation.text), "ends")):
        old, new = (_kind(text[end]) for text in texts)
        edge = translation.text[end]
        if old != new and not (old == "a space" and (UNSPACED.match(edge) or _WIDE_MARK.match(edge))):
            has, lacks = ("source", "translation") if old else ("translation", "source")
            message = f"The {has} {verb} with {old or new}, and the {lacks} does not."
            yield translation.finding("spacing", message, at, at)


def _kind(character: str) -> str | None:
    return "a line break" if character == "\n" else "a space" if character.isspace() else None


def _places(side: Side, codes: Sequence[Code]) -> dict[tuple[str, str], _Place]:
    text = side.prose
    places: dict[tuple[str, str], _Place] = {}
    for kind, key, start, end, written in side.marks:
        if kind in ("printf", "named", "open", "close") and key != "%n":
            before, after = text[max(start - 3, 0) : start], text[end : end + 3]
            places[kind, key] = _Place(written, kind in ("open", "close"), before, after, start, end)
    for number, code in enumerate(codes):
        at, is_paired = min(max(code.position, 0), len(text)), code.kind != "standalone"
        neighbours = (each.position for each in codes[max(number - 1, 0) : number + 2] if each is not code)
        if all(abs(each - at) > 1 for each in neighbours) and (is_paired or not _BREAKS.match(code.text)):
            # The readers put a space where a code alone parts two words, so the code says what the file has.
            before, after = text[max(at - 4, 0) : at], text[at : at + 4]
            before = " " if code.space_before else before if code.space_before is None else before.rstrip(" ")
            after = " " if code.space_after else after if code.space_after is None else after.lstrip(" ")
            places[code.kind, f"#{code.id}"] = _Place(code.text or f"<{code.id}>", is_paired, before, after, at, at)
    return places


def _runs_on(place: _Place) -> bool:
    """One of a pair of tags touches the word within it in any case."""
    touches = _WORD_BEFORE.search(place.before), _WORD_AFTER.match(place.after)
    return all(touches) if place.is_paired else any(touches)


def _stands_apart(place: _Place) -> bool:
    sides = place.before[-1:], place.after[:1]
    return any(map(str.isspace, sides)) and (place.is_paired or not any(map(str.isalnum, sides)))
