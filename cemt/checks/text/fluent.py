"""The value of a Fluent message, as Mozilla's parser reads it."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any

from cemt.checks.text.marks import PLURAL_FORMS, Choice, Fault, Mark, Markup

_PREFIX = "m = "
_Span = Callable[[Any], tuple[int, int]]


def read_fluent(text: str) -> Markup:
    from fluent.syntax import ast, parse  # here, so that other text is checked sooner

    resource = _PREFIX + text.replace("\n", "\n ")  # a value's later lines are indented
    breaks = [match.start() for match in re.finditer("\n", resource)]

    def span(node: Any) -> tuple[int, int]:
        start, end = (at - len(_PREFIX) - bisect_left(breaks, at) for at in (node.span.start, node.span.end))
        return min(max(start, 0), len(text)), min(max(end, 0), len(text))

    try:
        entries = parse(resource).body
    except RecursionError:
        return Markup(faults=[Fault("The message is nested too deeply for Fluent.", 0, len(text))])
    for junk in (entry for entry in entries if isinstance(entry, ast.Junk)):
        note = junk.annotations[0]
        return Markup(faults=[Fault(f"The message is not valid Fluent: {str(note.message).rstrip('.')}.", *span(note))])
    parts = list(_parts(getattr(entries[0], "value", None), text, span))
    return Markup([each for each in parts if isinstance(each, Mark)], [e for e in parts if isinstance(e, Choice)])


def _parts(pattern: Any, text: str, span: _Span) -> Iterator[Mark | Choice]:
    for placeable in (each for each in (pattern.elements if pattern else ()) if hasattr(each, "expression")):
        expression, (start, end) = placeable.expression, span(placeable)
        if not hasattr(expression, "variants"):
            key = _key(expression)
            yield Mark("named" if key else "other", key, start, end, text[start:end])
            continue
        selectors = [getattr(each.key, "name", None) or f"={each.key.value}" for each in expression.variants]
        cases = {selector: span(each.value) for selector, each in zip(selectors, expression.variants, strict=True)}
        default = next(selector for selector, each in zip(selectors, expression.variants, strict=True) if each.default)
        is_plural = all(selector in PLURAL_FORMS or selector[0] == "=" for selector in selectors)
        is_ordinal = '"ordinal"' in text[slice(*span(expression.selector))]
        kind = "selectordinal" if is_ordinal else "plural" if is_plural else "select"
        yield Choice(_key(expression.selector), kind, cases, default, start)
        bounds = [start, *(at for case in cases.values() for at in case), end]
        yield from (Mark("other", "", *syntax, "") for syntax in zip(bounds[::2], bounds[1::2], strict=True))
        for variant in expression.variants:
            yield from _parts(variant.value, text, span)


def _key(expression: Any) -> str:
    """A function such as NUMBER stands for its argument, and a term's case or gender is the translator's to choose."""
    kind = type(expression).__name__
    if kind == "FunctionReference" and expression.arguments.positional:
        return _key(expression.arguments.positional[0]) if expression.id.name in ("NUMBER", "DATETIME") else "{?}"
    sign = {"VariableReference": "$", "TermReference": "-", "MessageReference": "", "FunctionReference": ""}.get(kind)
    return "" if sign is None else f"{{{sign}{expression.id.name}}}"
