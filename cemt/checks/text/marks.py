"""What the readers of format strings and markup return: the parts of a text that are not prose."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

MASK = "\ufffc"
PLURAL_FORMS = ("zero", "one", "two", "few", "many", "other")  # CLDR's categories


class Mark(NamedTuple):
    """Two marks of one kind stand for the same thing if their keys are equal."""

    kind: Literal["printf", "named", "open", "close", "standalone", "attribute", "address", "other"]
    key: str
    start: int
    end: int
    text: str


class Choice(NamedTuple):
    """A part of a message that varies with an argument, as in {n, plural, one {# file} other {# files}}."""

    argument: str  # the key of its marks
    kind: str  # plural, selectordinal or select
    cases: dict[str, tuple[int, int]]  # the span of each, by its selector
    default: str
    start: int


class Fault(NamedTuple):
    """What a format's parser rejects, or reads in a way that is seldom meant."""

    message: str
    start: int
    end: int


class Markup(NamedTuple):
    marks: Sequence[Mark] = ()
    choices: Sequence[Choice] = ()
    faults: Sequence[Fault] = ()


def masked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text with every character of the spans blanked, so that offsets hold."""
    parts, done = [], 0
    for start, end in sorted(spans):
        if end > done:
            parts += [text[done:start], MASK * (end - max(start, done))]
            done = end
    return "".join(parts) + text[done:]


def spans_of(marks: Iterable[Mark]) -> list[tuple[int, int]]:
    return [(mark.start, mark.end) for mark in marks]


def unselected(choices: Iterable[Choice], selectors: dict[str, str]) -> list[tuple[int, int]]:
    """The cases that do not show when each argument takes its selector, or else the default."""
    spans = []
    for choice in choices:
        shown = selector if (selector := selectors.get(choice.argument)) in choice.cases else choice.default
        spans += [span for each, span in choice.cases.items() if each != shown]
    return spans
