"""The parts of a text that are not prose: placeholders, tags and addresses.

A format with a grammar is read by its parser. Patterns find the rest; every repetition in them is bounded or cannot be
entered twice, so that scanning takes linear time.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cemt.checks.text.braces import Parser, parser_for, read_fluent, read_icu
from cemt.checks.text.marks import MASK, Mark, Markup, Part, Span, masked
from cemt.checks.text.printf import GRAMMARS, read_printf


class Dialect(NamedTuple):
    """How to read both texts of a segment: by what the file states, or else by what the texts show."""

    parser: Parser | None = None  # of what stands in braces
    printf: str | None = "any"  # the grammar of what follows a percent sign
    is_format: bool = False  # the text goes through printf, so every percent sign counts
    numbered: bool = False  # %1 is a placeholder, and not a Turkish percentage
    date_format: bool = False  # %d is strftime's, which each language arranges in its own way
    elements: frozenset[str] = frozenset()  # <b> is a tag, but the <file> of a usage line is a word; so [b]
    colon_names: bool = False  # :name is a placeholder, and not a colon with its space on the wrong side


_MARK = re.compile(
    r"""
      (?P<other> &\#?\w{1,10}; | &\#\d{1,7} | \\[nrt] | \([_&]\w\) )
    | (?P<named> %\{\w{1,64}\} | %<\w{1,64}>[-\d.]{0,6}[a-z] | %[A-Za-z]\w{2,64}%(?![a-z(\d])
        | \{\{[^{}]{1,80}\}\} | \{%[^{}]{1,200}%\} | \$t\([^()]{1,200}\) | \$\(\w{1,64}\)
        | \[\[\w{1,64}\]\] | \b__[A-Z][A-Z\d_]{0,64}__\b | <%[-=]?\ [^<>]{1,80}%>
        | [$\#]?\{\ ?\w[\w.\[\]-]{0,64}(?:[:!,][^{}\s]{1,30})?\ ?\} | \{\} | (?<![\w)])\^[1-9]\b
        | (?<![A-Z])\$(?!(?:US|CAN?|AU|NZ|HK|[A-Z]{2}D)\b)[A-Za-z_]\w{0,64} )
    | (?P<numbered> %L?(?:[1-9](?!\d)|n) )
    | (?P<colon_name> (?<![^\s(]):[a-z][a-z_]{2,64}\b )
    | \[/?(?P<bracketed>[a-z]{1,12})(?:=[^\]]{1,200})?\]
    | </?(?P<element>[A-Za-z\d][\w:.-]{0,40})(?P<attributes>[\s=][^<>]{0,2000})?/?> | </>
    """,
    re.ASCII | re.VERBOSE,
)
_SIGNS = re.compile(r"[%&\\({}$<\[:^]|__")
_COLON_NAME = re.compile(r"(?:^|[\s(]):[a-z][a-z_]{2,64}\b")
_FIXED_ATTRIBUTE = re.compile(r"""\s(href|src|id|rid|class|name|style)\s?=\s?["']([^"'\ufffc]{1,300})["']""")
_NUMBERED = re.compile(r"%L?[1-9](?![\d$.]?[\d$a-zA-Z])")
_PERCENTAGE = re.compile(r"(?<![%\d])\d+\s?%(?![\w(])")
_DIRECTIVE = re.compile(r"%[-_0^]?[EO]?[A-Za-z]")
_OF_DATES = re.compile(r"(?<!\d)%[-_0^]?O?(?:[AaBbDHIkMRTYyZ]|l(?=:)|m(?=[-/.]%)|(?<=[-/.]%)m)(?![A-Za-z])")
_CLOSED = re.compile(r"</([\w:.-]{0,41})\s?>|(\[)/([a-z]{1,12})\]")
_VOID = frozenset(("br", "hr", "img", "wbr"))
_HTML = _VOID | {"a", "b", "i", "u", "p", "em", "strong", "span", "div", "li"}
_SAME_FORMAT = {"android": "java-printf", "javapropertyresourcebundle": "java", "qt-plural": "qt", "kde": "qt"}

_URL = r"""(?:(?:https?|ftps?)://|www\.(?=\w))[^\s<>"'`{}|\\^\x80-\U0010ffff]+"""
_MAIL = r"[\w.+-]{1,64}@[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63}){0,8}\.[a-z]{2,24}"
_ENDINGS = "com|org|net|edu|gov|io|app|dev|info|eu|uk|de|fr|nl|ch|ru|cn|jp|br"
_DOMAIN = rf"[a-z0-9-]{{2,63}}\.(?:[a-z0-9-]{{1,63}}\.){{0,4}}(?-i:{_ENDINGS})\b(?:/[\w./?=&%#-]*)?"
_LINK_TARGET = r"(?<=\]\()[\w.#/-]{1,200}(?=\))"
_SIGNS_OF_ADDRESS = re.compile(rf"@|://|www\.|\]\(|\.(?:{_ENDINGS})")
_ADDRESS = re.compile(
    rf"(?<![a-z0-9])(?:{_URL}|(?<![\w.+-])(?:{_MAIL}|{_DOMAIN})|{_LINK_TARGET})", re.ASCII | re.IGNORECASE
)


def dialect_of(source: str, translation: str, formats: Sequence[str] = ()) -> Dialect:
    """`formats` are PO's flags, such as c-format, or XLIFF's datatype."""
    names = (name.lower().removeprefix("x-").removesuffix("-format") for name in formats)
    stated = {_SAME_FORMAT.get(name, name) for name in names}
    dialect = Dialect(
        parser=parser_for(source, translation, stated),
        elements=frozenset("".join(name).lower() for name in _CLOSED.findall(f"{source} {translation}")),
        colon_names=bool(_COLON_NAME.search(source)),
    )
    if grammar := min(stated & GRAMMARS.keys(), default=None):
        return dialect._replace(printf=grammar, is_format=True)
    if "qt" in stated:
        return dialect._replace(printf=None, numbered=True)
    if "%" not in source:
        return dialect
    if (_OF_DATES.search(source) or len(_OF_DATES.findall(translation)) > 1) and "%s" not in source:
        return dialect._replace(printf=None, date_format=True)
    numbered = _NUMBERED.search(source) and (_NUMBERED.search(translation) or not _PERCENTAGE.search(translation))
    is_format = _is_printf(source) and not any(name.startswith("no-") for name in stated)
    return dialect._replace(numbered=bool(numbered), is_format=is_format)


def _is_printf(source: str) -> bool:
    """Whether it has directives, and no other percent sign."""
    text = _without(source, _addresses(source))
    marks = Markup.of(read_printf(text, "any", is_format=False)).marks
    has_directive = any(mark.key not in ("", "%n") or text[slice(*mark.span)] == "%%" for mark in marks)
    return has_directive and "%" not in _without(text, marks)


def read_markup(text: str, dialect: Dialect) -> Markup:
    """Each reader gets the text without what those before it have read. A mark may lie within another."""
    parts: list[Part] = list(_addresses(text))
    if _SIGNS.search(text):
        braces = list(dialect.parser(text)) if dialect.parser else []
        parts += braces
        rest = _without(text, parts)
        if dialect.date_format:
            parts += [Mark("other", "", match.span()) for match in _DIRECTIVE.finditer(rest)]
        elif dialect.printf:
            parts += read_printf(rest if dialect.printf == "any" else text, dialect.printf, dialect.is_format)
        rest = _without(text, parts)
        if dialect.parser in (read_icu, read_fluent) and Markup.of(braces).marks:  # any brace that is left is quoted
            rest = re.sub("[{}]", MASK, rest)
        parts += _closed_by_name(_scan(rest, (0, len(rest)), dialect))
    marks, choices, faults = Markup.of(parts)
    return Markup([mark._replace(text=mark.text or text[slice(*mark.span)]) for mark in marks], choices, faults)


def _without(text: str, parts: Iterable[Part]) -> str:
    return masked(text, (part.span for part in parts if isinstance(part, Mark)))


def _addresses(text: str) -> Iterator[Mark]:
    """URLs, bare domains, e-mail addresses and the targets of Markdown links.

    A key has no "http(s)://", "www." or last slash, and its host is in lower case.
    """
    for match in _ADDRESS.finditer(text) if _SIGNS_OF_ADDRESS.search(text) else ():
        address = match[0].partition("%s")[0].rstrip(".,;:!?)]*")
        host, _, path = re.sub(r"^(https?://)?(www\.)?", "", address).partition("/")
        yield Mark("address", f"{host.lower()}/{path}".rstrip("/"), (match.start(), match.start() + len(address)))


def _scan(text: str, within: Span, dialect: Dialect) -> Iterator[Mark]:
    for match in _MARK.finditer(text, *within):
        found, span = match[0], match.span()
        if match["other"]:
            yield Mark("other", "", span)
        elif match["named"] or (match["colon_name"] and dialect.colon_names):
            yield Mark("named", found.replace(" ", ""), span)
        elif match["numbered"] and dialect.numbered:
            yield Mark("named", found.replace("L", ""), span)
        elif match["bracketed"] and (name := f"[{match['bracketed']}") in dialect.elements:
            yield Mark("close" if found[1] == "/" else "open", name, span)
        elif match["element"]:
            yield from _element(text, match, dialect)
        elif found == "</>":
            yield Mark("close", "/", span)


def _element(text: str, match: re.Match[str], dialect: Dialect) -> Iterator[Mark]:
    """An HTML or XML tag, the attributes that no translator changes, and the placeholders in the others."""
    name, attributes = match["element"].lower(), match["attributes"] or ""
    if match[0].endswith("/>") or name in _VOID:
        yield Mark("standalone", name, match.span())
    elif dialect.elements & {name, ""} or (name in _HTML and not attributes) or '="' in attributes:
        yield Mark("close" if match[0][1] == "/" else "open", name, match.span())
    if attributes:
        for each in _FIXED_ATTRIBUTE.finditer(text, *match.span("attributes")):
            yield Mark("attribute", f"{each[1]}={''.join(each[2].split())}", (each.start(1), each.end()))
        yield from _scan(text, match.span("attributes"), dialect)


def _closed_by_name(marks: Iterable[Mark]) -> Iterator[Mark]:
    """</> closes the tag that was opened last."""
    opened: list[str] = []
    for mark in marks:
        if mark.kind == "open":
            opened.append(mark.key)
        last = opened.pop() if mark.kind == "close" and opened else None
        yield mark._replace(key=last) if last and mark.key == "/" else mark


def placeholder_spans(text: str) -> list[Span]:
    """Where a text on its own has placeholders and tags: sorted, and not overlapping."""
    marks = read_markup(text, dialect_of(text, text)).marks
    spans: list[Span] = []
    for start, end in sorted(mark.span for mark in marks if mark.key and mark.kind != "address"):
        if not spans or start >= spans[-1][1]:
            spans.append((start, end))
    return spans
