"""The message formats whose syntax is in braces, each read by its own parser: Python's, ICU, Java's and Fluent."""

import re
from bisect import bisect_left
from collections.abc import Callable, Generator, Iterable, Iterator
from string import Formatter
from typing import Any

import pyicumessageformat

from cemt.checks.text.marks import PLURAL_FORMS, Choice, Fault, Mark, Markup, Part, Span

Parser = Callable[[str], Iterable[Part]]
_Token = tuple[str, str, Span]  # the kind, the text and the place of one of ICU's

_SIGN_OF_ICU = re.compile(r"\{\s{0,9}\w{1,64}\s{0,9},\s{0,9}(?:plural|select(?:ordinal)?|number|date|time)\s{0,9}[,}]")
_SIGN_OF_FLUENT = re.compile(r"\{\s{0,9}(?:[A-Z]{1,20}\(\s?)?[$-][A-Za-z]")
_PYTHON_FIELD = re.compile(r"\{[\w.\[\]-]*(?:[:!][^\"']*)?\}")
_ICU_QUOTE = re.compile(r"(?<!')(?:'')*+('[{}#])")
_QUOTED = "In ICU an apostrophe here turns the syntax after it into text; write it as ’ or as two apostrophes."
_PLURAL_SELECTOR = re.compile("|".join([*PLURAL_FORMS, r"=[0-9]+(?:\.[0-9]+)?"]))
_FLUENT_PREFIX = "m = "  # it makes a value a message


def parser_for(source: str, translation: str, stated: set[str]) -> Parser | None:
    """The stated format's, or else the first that the texts have a sign of, if it reads the source."""
    if "{" not in source:
        return read_python if "python-brace" in stated else None
    for parser, names, is_likely in (
        (read_java, {"java"}, False),
        (read_icu, {"icu"}, _SIGN_OF_ICU.search(source) or _SIGN_OF_ICU.search(translation)),
        (read_fluent, {"fluent", "ftl"}, _SIGN_OF_FLUENT.search(source)),
        (read_python, {"python-brace"}, not re.search(r"[$#%]\{", source)),
    ):
        if stated & names or is_likely:
            marks, _, faults = Markup.of(parser(source))
            has_fields = parser is not read_python or all(_PYTHON_FIELD.fullmatch(source, *m.span) for m in marks)
            if (marks and has_fields) or (stated & names and not faults):
                return parser
    return None


def read_python(text: str) -> list[Part]:
    """Python's str.format. The simple messages of C# and Rust read the same. {} has its number as its key."""
    parts: list[Part] = []
    at = automatic = manual = 0
    try:
        for literal, name, specification, conversion in Formatter().parse(text):
            at += len(literal) + literal.count("{") + literal.count("}")  # which the text has doubled
            if name is None:
                continue
            rest = (f"!{conversion}" if conversion else "") + (f":{specification}" if specification else "")
            start, at = at, text.index("}", at + 1 + len(name + rest)) + 1
            parts.append(Mark("named", f"{{{name or automatic}{rest}}}", (start, at)))
            automatic, manual = automatic + (not name), manual + name.isdigit()
    except ValueError:
        at = min(found for brace in "{}" if (found := text.find(brace, at)) >= 0)
        return [Fault("This brace belongs to no placeholder, so formatting fails.", (at, at + 1))]
    if automatic and manual:
        parts.append(Fault("Placeholders with and without a number are mixed, so formatting fails.", (0, len(text))))
    return parts


def read_java(text: str) -> Iterator[Part]:
    """java.text.MessageFormat is ICU's ancestor, and stricter about apostrophes and spaces."""
    if match := re.search("(?<!')'(?!')", text):
        yield Fault("Java drops a lone apostrophe, and takes what follows it for text; write two.", match.span())
    if match := re.search(r"\{\d{0,9}\s|,\w{0,9}\s[,}]|(?<=\{\d,)\s*\n", text):
        yield Fault("Java allows no space here within a placeholder.", match.span())
    yield from read_icu(text)


def read_icu(text: str) -> Iterator[Part]:
    """ICU MessageFormat. All its syntax is marked."""
    yield from (Fault(_QUOTED, match.span(1)) for match in _ICU_QUOTE.finditer(text))
    tokens: list[dict[str, str]] = []
    try:
        pyicumessageformat.Parser().parse(text, tokens)
    except SyntaxError as error:
        at = min(sum(len(token["text"]) for token in tokens), len(text))
        cause = re.sub(r" at position \d+", "", str(error)).replace('"<EOF>"', "the end")
        yield Fault(f"The message is not valid ICU: {cause}.", (at, min(at + 1, len(text))))
        return
    syntax: list[_Token] = []
    end = 0
    for token in tokens:
        start, end = end, end + len(token["text"])
        if token["type"] != "text":
            syntax.append((token["type"], token["text"], (start, end)))
            yield Mark("other", "", (start, end))
    yield from _icu_message(iter(syntax), "")


def _icu_message(tokens: Iterator[_Token], argument: str) -> Generator[Part, None, int]:
    """The parts of the whole message, or of one case of the argument. It returns where the case ends."""
    for kind, written, span in tokens:
        if kind == "hash":  # it shows the argument
            yield Mark("named", f"{{{argument}}}", span)
        elif written == "{":
            yield from _icu_argument(tokens, span)
        elif written == "}":
            return span[0]
    return 0


def _icu_argument(tokens: Iterator[_Token], brace: Span) -> Iterator[Part]:
    """The parts between an opening brace and its partner."""
    words: list[str] = []  # the argument's name, type and style
    cases: dict[str, Span] = {}
    for kind, written, span in tokens:
        if kind in ("name", "type", "style"):
            words.append(written)
        elif kind == "number":
            yield Mark("named", f"offset:{written}", span, f"offset:{written}")
        elif kind == "space" and not written.isascii():
            yield Fault("The message is not valid ICU: its syntax takes only plain spaces.", span)
        elif kind == "selector":
            selector = written
            if selector in cases or not re.fullmatch(r"\w+" if words[1] == "select" else _PLURAL_SELECTOR, selector):
                yield Fault(f"The message is not valid ICU: it cannot have the case “{selector}” here.", span)
        elif written == "{":
            end = yield from _icu_message(tokens, words[0])
            cases[selector] = span[1], end
        elif written == "}":
            break
    if cases:
        yield Choice(f"{{{words[0]}}}", words[1], cases, "other", brace)
    else:
        key = words[0] if words[1:] == ["number"] else ", ".join(words)
        yield Mark("named", f"{{{key}}}", (brace[0], span[1]))


def read_fluent(text: str) -> Iterable[Part]:
    """The value of a Fluent message."""
    from fluent.syntax import ast, parse  # here, so that other text is checked sooner

    resource = _FLUENT_PREFIX + text.replace("\n", "\n ")  # a value's later lines are indented
    breaks = [match.start() for match in re.finditer("\n", resource)]

    def span_of(node: Any) -> Span:
        start, end = (at - len(_FLUENT_PREFIX) - bisect_left(breaks, at) for at in (node.span.start, node.span.end))
        return min(max(start, 0), len(text)), min(max(end, 0), len(text))

    try:
        entries = parse(resource).body
    except RecursionError:
        return [Fault("The message is nested too deeply for Fluent.", (0, len(text)))]
    for junk in (entry for entry in entries if isinstance(entry, ast.Junk)):
        note = junk.annotations[0]
        return [Fault(f"The message is not valid Fluent: {str(note.message).rstrip('.')}.", span_of(note))]
    return _fluent_parts(getattr(entries[0], "value", None), text, span_of)


def _fluent_parts(pattern: Any, text: str, span_of: Callable[[Any], Span]) -> Iterator[Part]:
    for placeable in (each for each in (pattern.elements if pattern else ()) if hasattr(each, "expression")):
        expression, (start, end) = placeable.expression, span_of(placeable)
        if not hasattr(expression, "variants"):
            key = _fluent_key(expression)
            yield Mark("named" if key else "other", key, (start, end))
            continue
        selectors = {each: getattr(each.key, "name", None) or f"={each.key.value}" for each in expression.variants}
        cases = {selector: span_of(each.value) for each, selector in selectors.items()}
        default = next(selector for each, selector in selectors.items() if each.default)
        is_plural = all(selector in PLURAL_FORMS or selector[0] == "=" for selector in cases)
        is_ordinal = '"ordinal"' in text[slice(*span_of(expression.selector))]
        kind = "selectordinal" if is_ordinal else "plural" if is_plural else "select"
        yield Choice(_fluent_key(expression.selector), kind, cases, default, (start, start + 1))
        bounds = [start, *(at for case in cases.values() for at in case), end]
        yield from (Mark("other", "", syntax) for syntax in zip(bounds[::2], bounds[1::2], strict=True))
        for variant in expression.variants:
            yield from _fluent_parts(variant.value, text, span_of)


def _fluent_key(expression: Any) -> str:
    """A function such as NUMBER stands for its argument, and a term's case or gender is the translator's to choose."""
    kind = type(expression).__name__
    if kind == "FunctionReference" and (arguments := expression.arguments.positional):
        return _fluent_key(arguments[0]) if expression.id.name in ("NUMBER", "DATETIME") else "{?}"
    sign = {"VariableReference": "$", "TermReference": "-", "MessageReference": "", "FunctionReference": ""}.get(kind)
    return "" if sign is None else f"{{{sign}{expression.id.name}}}"
