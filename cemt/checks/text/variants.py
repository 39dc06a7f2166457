"""Placeholders and tags, in the text or among a record's codes, set against the source's case by case."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from cemt.checks.text.languages import locale_of
from cemt.checks.text.marks import Mark, unselected
from cemt.checks.text.markup import Dialect, dialect_of, read_markup
from cemt.checks.text.sides import Side
from cemt.corpus.records import Code, Plural

_MOST = 50  # cases of one message
_RARE = 5  # a form that serves fewer of the numbers up to 1,000 need not show the number; so msgfmt has it
_COUNT = re.compile(r"[du]$|count|num|total|\bn\b", re.IGNORECASE)  # in a mark's key
_SAME_CASE = {"one": "=1", "=1": "one", "zero": "=0"}


class Variant(NamedTuple):
    """The marks that show together: all of them, or those of one plural form or other case."""

    old: list[Mark]
    new: list[Mark]
    counts: Sequence[Mark] = ()  # those of `old` that may be the count, if the form is free to leave that out
    in_other_cases: Collection[str] = ()  # the keys of the source's arguments, which any case may show
    where: str = ""  # for a message


def variants(source: Side, translation: Side, kinds: Sequence[str]) -> Iterator[Variant]:
    """The marks of these kinds, for each case of the translation."""
    old, new = _inline_marks(source, kinds), _inline_marks(translation, kinds)
    if plural := source.segment.plural:
        yield _of_plural_form(plural, old, new, source, kinds)
        return
    given = {*(mark.key for mark in old), *(choice.argument for choice in source.choices)} if source.choices else ()
    if not translation.choices:
        yield Variant(_shown(old, source, {}), new, (), given)
    in_source = {selector for choice in source.choices for selector in choice.cases}
    cases = [(choice, selector, span) for choice in translation.choices for selector, span in choice.cases.items()]
    for _, selector, (at, _) in cases[:_MOST]:
        path = [(choice, each) for choice, each, (start, end) in cases if start <= at <= end]  # with the outer cases
        rare = {c.argument for c, each in path if c.kind != "select" and _is_rare(each, translation.tag, c.kind)}
        like_source = rare | {c.argument for c, _ in path if c.kind == "select"}  # else the source's default stands
        ours = {c.argument: each for c, each in path}
        theirs = {key: each if each in in_source else _SAME_CASE.get(each, each) for key, each in ours.items()}
        shown = _shown(old, source, {argument: theirs[argument] for argument in like_source})
        is_angular = any(argument.startswith("{VAR_") for argument in rare)  # its count is a code of another name
        counts = [mark for mark in shown if mark.key in rare or (is_angular and mark.kind not in ("open", "close"))]
        yield Variant(shown, _shown(new, translation, ours), counts, given, f" in the case “{selector}”")


def _shown(marks: list[Mark], side: Side, selectors: dict[str, str]) -> list[Mark]:
    if not side.choices:
        return marks
    hidden = bytearray(len(side.text) + 1)
    for start, end in unselected(side.choices, selectors):
        hidden[start : end + 1] = b"\1" * (end + 1 - start)  # a code may stand at the case's very end
    return [mark for mark in marks if not hidden[mark.span[0]]]


def _of_plural_form(plural: Plural, old: list[Mark], new: list[Mark], source: Side, kinds: Sequence[str]) -> Variant:
    """Every form is given the arguments of the source's plural, whatever its singular shows."""
    if plural.source not in (None, source.text):
        spans = {mark.key: mark.span for mark in old}
        marks = read_markup(plural.source or "", source.dialect).marks
        old = [mark._replace(span=spans.get(mark.key, (0, 0))) for mark in marks if mark.kind in kinds]
    if not (_is_rare(plural.form, source.other.tag) if plural.counts is None else len(plural.counts) < _RARE):
        return Variant(old, new)
    arguments = [mark for mark in old if mark.kind in ("printf", "named") or mark.key.startswith("#")]
    counts = [mark for mark in arguments if len(arguments) == 1 or _COUNT.search(mark.key) or mark.span == (0, 0)]
    return Variant(old, new, counts)


@lru_cache(256)
def plural_forms(tag: str | None, kind: str) -> dict[str, list[int]]:
    """The numbers up to 1,000 that take each form of the language, by CLDR's rules."""
    numbers = defaultdict(list)
    if locale := locale_of(tag):
        rule = locale.ordinal_form if kind == "selectordinal" else locale.plural_form
        for number in range(1001):
            numbers[rule(number)].append(number)
    return dict(numbers)


def _is_rare(selector: str, tag: str | None, kind: str = "plural") -> bool:
    """German's `one` is, and Russian's is not, as it also serves 21. A form for fractions alone serves many."""
    if selector in ("zero", "one", "two") and selector not in plural_forms(tag, kind):
        return True
    return selector[0] == "=" or (selector != "other" and 0 < len(plural_forms(tag, kind).get(selector, ())) < _RARE)


def _inline_marks(side: Side, kinds: Sequence[str]) -> list[Mark]:
    """Those of the text and the codes, in the order of the text."""
    shared = {(code.id, code.kind) for code in side.codes} & {(code.id, code.kind) for code in side.other.codes}
    paired = {id for id, _ in shared}
    marks = [*(_as_mark(code, code.id in paired, len(side.text)) for code in side.codes), *side.marks]
    return sorted((mark for mark in marks if mark.kind in kinds), key=lambda mark: mark.span[0])


def _as_mark(code: Code, paired: bool, length: int) -> Mark:
    """A code goes by its id. If the other side has no such id, it may have what the code stands for, as text."""
    at = min(max(code.position, 0), length)
    if not paired:
        elements = frozenset(filter(None, [code.text.strip("</>").lower()]))
        dialect = Dialect(dialect_of(code.text, "").parser, numbered=True, elements=elements)
        for mark in read_markup(code.text, dialect).marks:
            if mark.text == code.text and mark.kind not in ("address", "other"):
                return mark._replace(span=(at, at))
    label = {"open": "<{}>", "close": "</{}>", "standalone": "<{}/>"}[code.kind].format(code.id)
    return Mark(code.kind, f"#{code.id}", (at, at), code.text or label)


def surplus(marks: Sequence[Mark], others: Sequence[Mark]) -> Iterator[Mark]:
    """The marks that are left when each of the others has taken one like it."""
    left = Counter((mark.kind, mark.key) for mark in others)
    for mark in marks:
        left[mark.kind, mark.key] -= 1
        if left[mark.kind, mark.key] < 0:
            yield mark
