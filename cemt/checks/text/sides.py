"""A segment's source and translation, read once for all checks."""

from functools import cached_property
from typing import Literal

from cemt.checks.text import words
from cemt.checks.text.languages import identify
from cemt.checks.text.marks import Fault, Span, masked, unselected
from cemt.checks.text.markup import Dialect, dialect_of, read_markup
from cemt.corpus.languages import UNKNOWN, language_of
from cemt.corpus.records import Segment


class Side:
    """One of the two texts. `prose` is `text` with its marks blanked, so an offset in one holds in the other.

    Of a choice between plural forms, the prose has only the default: each language has its own number of forms.
    """

    other: "Side"

    def __init__(self, name: Literal["source", "translation"], segment: Segment, dialect: Dialect) -> None:
        is_source, hypothesis = name == "source", segment.hypotheses[0]
        self.name, self.segment, self.dialect = name, segment, dialect
        self.text = (segment.source or "") if is_source else hypothesis.text
        self.is_given, self.is_blank = not is_source or segment.source is not None, not self.text.strip()
        self.codes = (segment.source_codes if is_source else hypothesis.codes) or []
        self.protected = segment.protected or []  # what is not to be translated
        tag = segment.languages and segment.languages[0 if is_source else 1]
        self.tag = tag if tag and language_of(tag) != UNKNOWN else None
        self.marks, self.choices, self.faults = read_markup(self.text, dialect)
        self.prose = masked(self.text, [*(mark.span for mark in self.marks), *unselected(self.choices, {})])

    @cached_property
    def language(self) -> str | None:
        """The stated language, or else the one that the text is clearly in."""
        return language_of(self.tag) if self.tag else identify(self.prose)

    @property
    def variety(self) -> str | None:
        """The language with its region and script, as far as they are stated."""
        return self.tag or self.language

    @cached_property
    def words(self) -> list[words.Word]:
        return words.split(self.prose)

    @cached_property
    def folded(self) -> str:
        """The folded words, with a space before and after each."""
        return f" {' '.join(word.folded for word in self.words)} "

    @cached_property
    def size(self) -> float:
        return words.size(self.prose)

    def before(self, at: int, length: int) -> str:
        """The prose that precedes an offset, up to that length."""
        return self.prose[max(at - length, 0) : at]

    def quote(self, start: int, end: int) -> str:
        return words.quoted(self.text[start:end])


def sides(segment: Segment) -> tuple[Side, Side]:
    """The source and the first hypothesis. A source that is not given reads as empty."""
    model = (segment.plural and segment.plural.source) or segment.source or ""
    dialect = dialect_of(model, segment.hypotheses[0].text, segment.string_formats or ())
    source, translation = Side("source", segment, dialect), Side("translation", segment, dialect)
    source.other, translation.other = translation, source
    return source, translation


def changed(source: Side, old: Span, new: Span, reason: str = "") -> Fault:
    """The translation has one thing where the source has another."""
    return Fault(
        f"The source has {source.quote(*old)}, but the translation has {source.other.quote(*new)}{reason}.", new
    )
