"""What the readers of format strings and markup return: the parts of a text that are not prose, and its faults."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, Self

from cemt.corpus.findings import Finding

MASK = "\ufffc"
PLURAL_FORMS = ("zero", "one", "two", "few", "many", "other")  # CLDR's categories
Span = tuple[int, int]


class Mark(NamedTuple):
    """Two marks of one kind stand for the same thing if their keys are equal."""

    kind: Literal["printf", "named", "open", "close", "standalone", "attribute", "address", "other"]
    key: str
    span: Span
    text: str = ""  # as it is written; `read_markup` fills it in


class Choice(NamedTuple):
    """A part of a message that varies with an argument, as in {n, plural, one {# file} other {# files}}."""

    argument: str  # the key of its marks
    kind: str  # plural, selectordinal or select
    cases: dict[str, Span]  # by selector
    default: str
    brace: Span  # the opening one


class Fault(NamedTuple):
    """What a parser or a check objects to. The checker makes it a `Finding`, with the check's name as the flag."""

    message: str
    span: Span | None = None
    side: Literal["source", "translation"] = "translation"

    def finding(self, flag: str) -> Finding:
        return Finding(flag, self.message, self.side, *self.span) if self.span else Finding(flag, self.message)


Part = Mark | Choice | Fault


class Markup(NamedTuple):
    marks: list[Mark]
    choices: list[Choice]
    faults: list[Fault]

    @classmethod
    def of(cls, parts: Iterable[Part]) -> Self:
        by_type: dict[type, list] = {Mark: [], Choice: [], Fault: []}
        for part in parts:
            by_type[type(part)].append(part)
        return cls(*by_type.values())


def masked(text: str, spans: Iterable[Span]) -> str:
    """The text with every character of the spans blanked, so that offsets hold."""
    parts, done = [], 0
    for start, end in sorted(spans):
        if end > done:
            parts += [text[done:start], MASK * (end - max(start, done))]
            done = end
    return "".join(parts) + text[done:]


def unselected(choices: Iterable[Choice], selectors: dict[str, str]) -> list[Span]:
    """The cases that do not show when each argument takes its selector, or else the default."""
    spans = []
    for choice in choices:
        shown = selector if (selector := selectors.get(choice.argument)) in choice.cases else choice.default
        spans += [span for each, span in choice.cases.items() if each != shown]
    return spans
