"""The parts of a text that are not prose: placeholders, tags and addresses.

A format with a grammar is read by its parser. Patterns find the rest; every repetition in them is bounded or cannot be
entered twice, so that scanning takes linear time.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from cemt.checks.text.addresses import read_addresses
from cemt.checks.text.braces import read_braces
from cemt.checks.text.fluent import read_fluent
from cemt.checks.text.icu import read_icu
from cemt.checks.text.marks import MASK, Fault, Mark, Markup, masked, spans_of
from cemt.checks.text.printf import GRAMMARS, read_printf

Parser = Callable[[str], Markup]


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
_ICU = re.compile(r"\{\s{0,9}\w{1,64}\s{0,9},\s{0,9}(?:plural|select|selectordinal|number|date|time)\s{0,9}[,}]")
_FLUENT = re.compile(r"\{\s{0,9}(?:[A-Z]{1,20}\(\s?)?[$-][A-Za-z]")
_FIELD = re.compile(r"\{[\w.\[\]-]*(?:[:!][^\"']*)?\}")
_COLON_NAME = re.compile(r"(?:^|[\s(]):[a-z][a-z_]{2,64}\b")
_FIXED_ATTRIBUTE = re.compile(r"""\s(href|src|id|rid|class|name|style)\s?=\s?["']([^"'\ufffc]{1,300})["']""")
_NUMBERED = re.compile(r"%L?[1-9](?![\d$.]?[\d$a-zA-Z])")
_PERCENTAGE = re.compile(r"(?<![%\d])\d+\s?%(?![\w(])")
_DIRECTIVE = re.compile(r"%[-_0^]?[EO]?[A-Za-z]")
_OF_DATES = re.compile(r"(?<!\d)%[-_0^]?O?(?:[AaBbDHIkMRTYyZ]|l(?=:)|m(?=[-/.]%)|(?<=[-/.]%)m)(?![A-Za-z])")
_CLOSED = re.compile(r"</([\w:.-]{0,41})\s?>|(\[)/([a-z]{1,12})\]")
_VOID = frozenset(("br", "hr", "img", "wbr"))
_HTML = _VOID | {"a", "b", "i", "u", "p", "em", "strong", "span", "div", "li"}
_JAVA_FAULTS = (
    (re.compile("(?<!')'(?!')"), "Java drops a lone apostrophe, and takes what follows it for text; write two."),
    (re.compile(r"\{\d{0,9}\s|,\w{0,9}\s[,}]|(?<=\{\d,)\s*\n"), "Java allows no space here within a placeholder."),
)
_SAME_FORMAT = {"android": "java-printf", "javapropertyresourcebundle": "java", "qt-plural": "qt", "kde": "qt"}


def dialect_of(source: str, translation: str, formats: Sequence[str] = ()) -> Dialect:
    """`formats` are PO's flags, such as c-format, or XLIFF's datatype."""
    names = (name.lower().removeprefix("x-").removesuffix("-format") for name in formats)
    stated = {_SAME_FORMAT.get(name, name) for name in names}
    dialect = Dialect(
        parser=_parser(source, translation, stated),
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


def _parser(source: str, translation: str, stated: set[str]) -> Parser | None:
    """The stated format's, or else the first that the texts have a sign of, if it reads the source."""
    if "{" not in source:
        return read_braces if "python-brace" in stated else None
    for parser, names, is_likely in (
        (_read_java, {"java"}, False),
        (read_icu, {"icu"}, _ICU.search(source) or _ICU.search(translation)),
        (read_fluent, {"fluent", "ftl"}, _FLUENT.search(source)),
        (read_braces, {"python-brace"}, not re.search(r"[$#%]\{", source)),
    ):
        if stated & names or is_likely:
            marks, _, faults = parser(source)
            has_fields = parser is not read_braces or all(_FIELD.fullmatch(mark.text) for mark in marks)
            if (marks and has_fields) or (stated & names and not faults):
                return parser
    return None


def _read_java(text: str) -> Markup:
    """java.text.MessageFormat is ICU's ancestor, and stricter about apostrophes and spaces."""
    markup = read_icu(text)
    faults = [Fault(message, *match.span()) for pattern, message in _JAVA_FAULTS if (match := pattern.search(text))]
    return markup._replace(faults=[*faults, *markup.faults])


def _is_printf(source: str) -> bool:
    """Whether it has directives, and no other percent sign."""
    text = masked(source, ((start, end) for _, start, end in read_addresses(source)))
    marks = read_printf(text, "any", is_format=False).marks
    return any(mark.key != "%n" and (mark.key or mark.text == "%%") for mark in marks) and "%" not in masked(
        text, spans_of(marks)
    )


def read_markup(text: str, dialect: Dialect) -> Markup:
    """Each reader gets the text without what those before it have read. A mark may lie within another."""
    addresses = [Mark("address", key, start, end, text[start:end]) for key, start, end in read_addresses(text)]
    if not _SIGNS.search(text):
        return Markup(addresses)
    braces = dialect.parser(text) if dialect.parser else Markup()
    rest = masked(text, spans_of([*addresses, *braces.marks]))
    percents = Markup()
    if dialect.date_format:
        percents = Markup([Mark("other", "", *match.span(), match[0]) for match in _DIRECTIVE.finditer(rest)])
    elif dialect.printf:
        percents = read_printf(rest if dialect.printf == "any" else text, dialect.printf, dialect.is_format)
    rest = masked(rest, spans_of(percents.marks))
    if dialect.parser in (read_icu, read_fluent) and braces.marks:  # any brace that is left is quoted
        rest = re.sub("[{}]", MASK, rest)
    marks = [*addresses, *braces.marks, *percents.marks, *_scan(rest, 0, len(rest), dialect)]
    marks = [mark._replace(text=text[mark.start : mark.end]) if MASK in mark.text else mark for mark in marks]
    return Markup(list(_closed_by_name(marks)), braces.choices, [*braces.faults, *percents.faults])


def _scan(text: str, start: int, end: int, dialect: Dialect) -> Iterator[Mark]:
    for match in _MARK.finditer(text, start, end):
        found, place = match[0], (*match.span(), match[0])
        if match["other"]:
            yield Mark("other", "", *place)
        elif match["named"]:
            yield Mark("named", found.replace(" ", ""), *place)
        elif match["numbered"]:
            if dialect.numbered:
                yield Mark("named", found.replace("L", ""), *place)
        elif match["colon_name"]:
            if dialect.colon_names:
                yield Mark("named", found, *place)
        elif match["bracketed"]:
            if (name := f"[{match['bracketed']}") in dialect.elements:
                yield Mark("close" if found[1] == "/" else "open", name, *place)
        elif match["element"]:
            yield from _element(text, match, dialect)
        else:
            yield Mark("close", "/", *place)


def _element(text: str, match: re.Match[str], dialect: Dialect) -> Iterator[Mark]:
    """An HTML or XML tag, the attributes that no translator changes, and the placeholders in the others."""
    name, attributes, place = match["element"].lower(), match["attributes"] or "", (*match.span(), match[0])
    if match[0].endswith("/>") or name in _VOID:
        yield Mark("standalone", name, *place)
    elif dialect.elements & {name, ""} or (name in _HTML and not attributes) or '="' in attributes:
        yield Mark("close" if match[0][1] == "/" else "open", name, *place)
    if attributes:
        for each in _FIXED_ATTRIBUTE.finditer(text, *match.span("attributes")):
            key = f"{each[1]}={''.join(each[2].split())}"
            yield Mark("attribute", key, each.start(1), each.end(), each[0].lstrip())
        yield from _scan(text, *match.span("attributes"), dialect)


def _closed_by_name(marks: list[Mark]) -> Iterator[Mark]:
    """</> closes the tag that was opened last."""
    opened: list[str] = []
    for mark in marks:
        if mark.kind == "open":
            opened.append(mark.key)
        last = opened.pop() if mark.kind == "close" and opened else None
        yield mark._replace(key=last) if last and mark.key == "/" else mark


def placeholder_spans(text: str) -> list[tuple[int, int]]:
    """Where a text on its own has placeholders and tags: sorted, and not overlapping."""
    marks = read_markup(text, dialect_of(text, text)).marks
    spans: list[tuple[int, int]] = []
    for start, end in sorted(spans_of(mark for mark in marks if mark.key and mark.kind != "address")):
        if not spans or start >= spans[-1][1]:
            spans.append((start, end))
    return spans
