"""Two numbers that have changed places."""

import re

from cemt.checks.text.calendar import named
from cemt.checks.text.figures import Figure
from cemt.checks.text.pair import Pair

_SHORT = 100  # letters; a longer text is often rearranged
_SHIFT = 0.3  # the share of the text by which a number's place may move
# Between these languages, a short text keeps the order of its numbers.
_SAME_ORDER = {
    "bg", "ca", "cs", "da", "de", "el", "en", "es", "fr", "hr", "it", "nb", "nl", "pl", "pt", "ro", "ru", "sk", "sl",
    "sr", "sv", "uk",
}  # fmt: skip
_RANGE = re.compile(r"\d\s?(?:[-–~～至到]|to|から)\s?\Z")  # what stands before the end of one
_YEAR = re.compile(r"(19|20)\d\d")


def swapped_figures(pair: Pair, old: list[Figure], new: list[Figure]) -> tuple[Figure, Figure] | None:
    """The first of the two in the source, and the figure that the translation has in its place."""
    source, translation = pair
    if source.size > _SHORT or sorted(each.digits for each in old) != sorted(each.digits for each in new):
        return None
    moved = [(a, b) for a, b in zip(old, new, strict=True) if a.digits != b.digits]
    if len(moved) != 2 or any(named(side, "month") for side in pair):
        return None
    ends_range = any(
        _RANGE.search(source.prose[: a.start]) and _RANGE.search(translation.prose[: b.start]) for a, b in moved
    )
    keeps_order = all(side.language in _SAME_ORDER for side in pair)
    if not (ends_range or keeps_order) or source.prose[: moved[1][0].start].endswith("from "):  # to 20 from 10
        return None
    for (a, b), (_, twin) in zip(moved, moved[::-1], strict=True):
        shift = abs(a.start / len(source.text) - b.start / len(translation.text))
        # A unit of its own has moved with the number, or is a matter for `unit`.
        has_own_unit = a.units and twin.units and not a.units & b.units & twin.units
        if a.in_name or _YEAR.fullmatch(a.digits) or not a.values or has_own_unit or shift > _SHIFT:
            return None
    return moved[0]
