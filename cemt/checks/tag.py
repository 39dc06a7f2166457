"""Inline tags that are lost, added or wrongly nested."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

from cemt.checks.text.marks import Fault, Mark
from cemt.checks.text.sides import Side
from cemt.checks.text.variants import Variant, surplus, variants
from cemt.checks.text.words import quoted

_MARKDOWN = {"link_open": "link", "image": "image", "strong_open": "bold text"}  # by the parser's name
_LONGEST_MARKDOWN = 20_000  # characters that are parsed


def tag(source: Side, translation: Side) -> Iterator[Fault]:
    """An inline tag, a document's code or a Markdown link is lost, added, changed, emptied or wrongly nested."""
    if not (source.is_given or source.codes) or (translation.is_blank and not source.is_blank):
        return
    if "](" in source.text or "**" in source.text:
        for kind in _markdown_elements(source.text) - _markdown_elements(translation.text):
            yield Fault(f"The translation lacks the source's {_MARKDOWN[kind]}, or Markdown cannot read it.")
    for variant in variants(source, translation, ("open", "close", "standalone", "attribute")):
        if faults := list(_differences(variant)):
            yield from faults
            return


def _markdown_elements(text: str) -> Counter[str]:
    (line,) = _markdown_parser().parseInline(text[:_LONGEST_MARKDOWN])
    return Counter(token.type for token in line.children or () if token.type in _MARKDOWN)


@cache
def _markdown_parser() -> Any:
    from markdown_it import MarkdownIt  # here, so that other text is checked sooner

    return MarkdownIt("commonmark")


def _differences(variant: Variant) -> Iterator[Fault]:
    lost = list(surplus(variant.old, variant.new))
    if len(lost) == 1 and lost[0] in variant.counts:
        lost = []
    tags = [mark for mark in lost if mark.kind != "attribute"]
    for mark in tags or lost:
        message = f"The translation lacks the {'tag' if tags else 'attribute'} {quoted(mark.text)}{variant.where}."
        yield Fault(message, mark.span, "source")
    old, new = ([mark for mark in marks if mark.kind != "attribute"] for marks in (variant.old, variant.new))
    added = [mark for mark in surplus(new, old) if mark.kind != "standalone" or mark.key not in variant.in_other_cases]
    for mark in added:
        yield Fault(f"The translation adds the tag {quoted(mark.text)}.", mark.span)
    if lost or added:
        return
    if len(emptied := _around_nothing(new)) > len(_around_nothing(old)):
        mark = emptied[0]
        yield Fault(f"The tag {quoted(mark.text)} has text within it in the source, and none here.", mark.span)
    if len(wrong := _misnested(new)) > len(_misnested(old)):
        yield Fault(f"The tag {quoted(wrong[0].text)} does not close the tag that was opened last.", wrong[0].span)


def _around_nothing(marks: list[Mark]) -> list[Mark]:
    """Among tags in the text only: a document's pair of codes may hold a code that is no tag."""
    adjacent = ((a, b) for a, b in pairwise(marks) if a.span[0] < a.span[1] == b.span[0])
    return [first for first, second in adjacent if (first.kind, second.kind) == ("open", "close")]


def _misnested(marks: list[Mark]) -> list[Mark]:
    """A pair may open in one segment and close in the next, so a source can have some of these too."""
    closed = {mark.key for mark in marks if mark.kind == "close"}
    stack: list[str] = []
    wrong = []
    for mark in marks:
        if mark.kind == "open" and mark.key in closed:
            stack.append(mark.key)
        elif mark.kind == "close" and stack[-1:] == [mark.key]:
            stack.pop()
        elif mark.kind == "close":
            wrong.append(mark)
    return wrong
