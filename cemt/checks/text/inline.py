"""Placeholders and tags, in the text or among a record's codes, set against the source's case by case."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from cemt.checks.text.marks import Choice, Mark, unselected
from cemt.checks.text.markup import Dialect, dialect_of, read_markup
from cemt.checks.text.pair import Side, sides
from cemt.checks.text.plurals import RARE, is_rare
from cemt.corpus.records import Code, Plural, Segment

_MOST = 50  # cases of one message
_COUNT = re.compile(r"[du]$|count|num|total|\bn\b", re.IGNORECASE)  # in a mark's key


class Variant(NamedTuple):
    """The marks that show together: all of them, or those of one plural form or other case."""

    old: list[Mark]
    new: list[Mark]
    counts: Sequence[Mark] = ()  # those of `old` that may be the count, if the form is free to leave that out
    in_other_cases: Collection[str] = ()  # the keys of the source's arguments, which any case may show
    where: str = ""  # for a message


def variants(segment: Segment, kinds: Sequence[str]) -> Iterator[Variant]:
    source, translation = sides(segment)
    old, new = inline_marks(segment, kinds)
    if segment.plural:
        yield _of_plural_form(segment.plural, Variant(old, new), source, translation, kinds)
        return
    given = {*(mark.key for mark in old), *(choice.argument for choice in source.choices)} if source.choices else ()
    if not translation.choices:
        yield Variant(_shown(old, source, {}), new, (), given)
    cases = ((choice, selector) for choice in translation.choices for selector in choice.cases)
    for choice, selector in islice(cases, _MOST):
        at = choice.cases[selector][0]
        path = [(c, each) for c in translation.choices for each, (start, end) in c.cases.items() if start <= at <= end]
        rare = {c.argument for c, each in path if c.kind != "select" and is_rare(each, translation.tag, c.kind)}
        like_source = rare | {c.argument for c, _ in path if c.kind == "select"}  # else the source's default stands
        theirs = {c.argument: _counterpart(each, source.choices) for c, each in path if c.argument in like_source}
        shown = _shown(old, source, theirs)
        is_angular = any(argument.startswith("{VAR_") for argument in rare)  # its count is a code of another name
        counts = [mark for mark in shown if mark.key in rare or (is_angular and mark.kind not in ("open", "close"))]
        ours = {c.argument: each for c, each in path}
        yield Variant(shown, _shown(new, translation, ours), counts, given, f" in the case “{selector}”")


def _counterpart(selector: str, choices: Sequence[Choice]) -> str:
    """The source's selector for the same case: it may have =1 where the translation has `one`."""
    is_there = any(selector in choice.cases for choice in choices)
    return selector if is_there else {"one": "=1", "=1": "one", "zero": "=0"}.get(selector, selector)


def _shown(marks: list[Mark], side: Side, selectors: dict[str, str]) -> list[Mark]:
    if not side.choices:
        return marks
    hidden = bytearray(len(side.text) + 1)
    for start, end in unselected(side.choices, selectors):
        hidden[start : end + 1] = b"\1" * (end + 1 - start)  # a code may stand at the case's very end
    return [mark for mark in marks if not hidden[mark.start]]


def _of_plural_form(plural: Plural, whole: Variant, source: Side, translation: Side, kinds: Sequence[str]) -> Variant:
    """Every form is given the arguments of the source's plural, whatever its singular shows."""
    old = whole.old
    if plural.source not in (None, source.text):
        places = {mark.key: (mark.start, mark.end) for mark in old}
        marks = (mark for mark in read_markup(plural.source or "", source.dialect).marks if mark.kind in kinds)
        old = [Mark(mark.kind, mark.key, *places.get(mark.key, (0, 0)), mark.text) for mark in marks]
    if not (is_rare(plural.form, translation.tag) if plural.counts is None else len(plural.counts) < RARE):
        return Variant(old, whole.new)
    arguments = [mark for mark in old if mark.kind in ("printf", "named") or mark.key.startswith("#")]
    counts = [mark for mark in arguments if len(arguments) == 1 or _COUNT.search(mark.key) or not mark.end]
    return Variant(old, whole.new, counts)


def inline_marks(segment: Segment, kinds: Sequence[str]) -> tuple[list[Mark], list[Mark]]:
    """Those of the source and of the translation, in the order of the text."""
    source, translation = sides(segment)
    codes = segment.source_codes or [], segment.hypotheses[0].codes or []
    if not (source.marks or translation.marks or any(codes)):
        return [], []
    shared = {(code.id, code.kind) for code in codes[0]} & {(code.id, code.kind) for code in codes[1]}
    paired = {id for id, _ in shared}
    return _marks(source, codes[0], paired, kinds), _marks(translation, codes[1], paired, kinds)


def surplus(marks: Sequence[Mark], others: Sequence[Mark]) -> Iterator[Mark]:
    """The marks that are left when each of the others has taken one like it."""
    left = Counter((mark.kind, mark.key) for mark in others)
    for mark in marks:
        left[mark.kind, mark.key] -= 1
        if left[mark.kind, mark.key] < 0:
            yield mark


def _marks(side: Side, codes: Sequence[Code], paired: set[str], kinds: Sequence[str]) -> list[Mark]:
    marks = [*(_mark(code, code.id in paired, len(side.text)) for code in codes), *side.marks]
    return sorted((mark for mark in marks if mark.kind in kinds), key=lambda mark: mark.start)


def _mark(code: Code, paired: bool, length: int) -> Mark:
    """A code goes by its id. If the other side has no such id, it may have what the code stands for, as text."""
    at = min(max(code.position, 0), length)
    if not paired:
        elements = frozenset(filter(None, [code.text.strip("</>").lower()]))
        dialect = Dialect(dialect_of(code.text, "").parser, numbered=True, elements=elements)
        for mark in read_markup(code.text, dialect).marks:
            if mark.text == code.text and mark.kind not in ("address", "other"):
                return mark._replace(start=at, end=at)
    label = {"open": "<{}>", "close": "</{}>", "standalone": "<{}/>"}[code.kind].format(code.id)
    return Mark(code.kind, f"#{code.id}", at, at, code.text or label)
