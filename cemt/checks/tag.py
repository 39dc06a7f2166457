"""Inline tags that are lost, added or wrongly nested."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

from cemt.checks.text.inline import Variant, surplus, variants
from cemt.checks.text.marks import Mark
from cemt.checks.text.pair import Pair, Side, sides
from cemt.checks.text.words import quoted
from cemt.corpus.findings import Finding
from cemt.corpus.records import Segment

_MARKDOWN = {"link_open": "link", "image": "image", "strong_open": "bold text"}  # by the parser's name
_LONGEST_MARKDOWN = 20_000  # characters that are parsed


def tag(segment: Segment) -> Iterator[Finding]:
    """An inline tag, a document's code or a Markdown link is lost, added, changed, emptied or wrongly nested."""
    source, translation = pair = sides(segment)
    if (segment.source is None and not segment.source_codes) or (source.text.strip() and not translation.text.strip()):
        return
    if "](" in source.text or "**" in source.text:
        yield from _markdown(source, translation)
    for variant in variants(segment, ("open", "close", "standalone", "attribute")):
        if findings := list(_differences(pair, variant)):
            yield from findings
            return


def _markdown(source: Side, translation: Side) -> Iterator[Finding]:
    old, new = (_markdown_elements(side.text) for side in (source, translation))
    for kind in old - new:
        yield Finding("tag", f"The translation lacks the source's {_MARKDOWN[kind]}, or Markdown cannot read it.")


def _markdown_elements(text: str) -> Counter[str]:
    (line,) = _markdown_parser().parseInline(text[:_LONGEST_MARKDOWN])
    return Counter(token.type for token in line.children or () if token.type in _MARKDOWN)


@cache
def _markdown_parser() -> Any:
    from markdown_it import MarkdownIt  # here, so that other text is checked sooner

    return MarkdownIt("commonmark")


def _differences(pair: Pair, variant: Variant) -> Iterator[Finding]:
    source, translation = pair
    lost = list(surplus(variant.old, variant.new))
    if len(lost) == 1 and lost[0] in variant.counts:
        lost = []
    tags = [mark for mark in lost if mark.kind != "attribute"]
    for mark in tags or lost:
        message = f"The translation lacks the {'tag' if tags else 'attribute'} {quoted(mark.text)}{variant.where}."
        yield source.finding("tag", message, mark.start, mark.end)
    old, new = ([mark for mark in marks if mark.kind != "attribute"] for marks in (variant.old, variant.new))
    added = [mark for mark in surplus(new, old) if mark.kind != "standalone" or mark.key not in variant.in_other_cases]
    for mark in added:
        yield translation.finding("tag", f"The translation adds the tag {quoted(mark.text)}.", mark.start, mark.end)
    if new and not (lost or added):
        yield from _misplaced(translation, old, new)


def _misplaced(translation: Side, old: list[Mark], new: list[Mark]) -> Iterator[Finding]:
    """What can be wrong although each tag is there."""
    if len(emptied := _around_nothing(new)) > len(_around_nothing(old)):
        message = f"The tag {quoted(emptied[0].text)} has text within it in the source, and none here."
        yield translation.finding("tag", message, emptied[0].start, emptied[0].end)
    if len(wrong := _misnested(new)) > len(_misnested(old)):
        message = f"The tag {quoted(wrong[0].text)} does not close the tag that was opened last."
        yield translation.finding("tag", message, wrong[0].start, wrong[0].end)


def _around_nothing(marks: list[Mark]) -> list[Mark]:
    """Among tags in the text only: a document's pair of codes may hold a code that is no tag."""
    adjacent = (pair for pair in pairwise(marks) if pair[0].start < pair[0].end == pair[1].start)
    return [first for first, second in adjacent if (first.kind, second.kind) == ("open", "close")]


def _misnested(marks: list[Mark]) -> list[Mark]:
    """A pair may open in one segment and close in the next, so a source can have some of these too."""
    closed = {mark.key for mark in marks if mark.kind == "close"}
    stack, wrong = [], []
    for mark in marks:
        if mark.kind == "open" and mark.key in closed:
            stack.append(mark.key)
        elif mark.kind == "close":
            if stack and stack[-1] == mark.key:
                stack.pop()
            else:
                wrong.append(mark)
    return wrong
