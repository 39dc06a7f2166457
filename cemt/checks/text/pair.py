"""A segment's source and translation, read once for all checks."""

from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from cemt.checks.text import words
from cemt.checks.text.languages import identify
from cemt.checks.text.marks import masked, spans_of, unselected
from cemt.checks.text.markup import Dialect, dialect_of, read_markup
from cemt.corpus.findings import Finding
from cemt.corpus.languages import UNKNOWN, language_of
from cemt.corpus.records import Segment


class Side:
    """One of the two texts. `prose` is `text` with its marks blanked, so an offset in one holds in the other.

    Of a choice between plural forms, the prose has only the default: each language has its own number of forms.
    """

    def __init__(self, name: Literal["source", "translation"], text: str, tag: str | None, dialect: Dialect) -> None:
        self.name, self.text, self.dialect = name, text, dialect
        self.tag = tag if tag and language_of(tag) != UNKNOWN else None
        self.marks, self.choices, self.faults = read_markup(text, dialect)
        self.prose = masked(text, spans_of(self.marks) + unselected(self.choices, {})) if self.marks else text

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

    def quote(self, start: int, end: int) -> str:
        return words.quoted(self.text[start:end])

    def finding(self, flag: str, message: str, start: int, end: int) -> Finding:
        return Finding(flag, message, self.name, start, end)


class Pair(NamedTuple):
    source: Side
    translation: Side


def sides(segment: Segment) -> Pair:
    """A source that is not given reads as empty."""
    plural = segment.plural.source if segment.plural else None
    tags, formats = tuple(segment.languages or (None, None)), tuple(segment.string_formats or ())
    return _read(segment.source or "", segment.hypotheses[0].text, tags, formats, plural)


def comparable(segment: Segment) -> Pair | None:
    """The sides, unless one of them is blank: `empty` and `empty_source` have then said all that there is to say."""
    return sides(segment) if (segment.source or "").strip() and segment.hypotheses[0].text.strip() else None


@lru_cache(8)
def _read(source: str, text: str, tags: tuple[str | None, ...], formats: tuple[str, ...], plural: str | None) -> Pair:
    dialect = dialect_of(plural or source, text, formats)
    return Pair(Side("source", source, tags[0], dialect), Side("translation", text, tags[1], dialect))
