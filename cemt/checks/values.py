"""Dates and measures that differ in what their numbers alone do not show."""

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from cemt.checks.text.figures import Figure, digit_figures, implied_figures, stated_figures
from cemt.checks.text.languages import locale_of
from cemt.checks.text.marks import Fault, Span
from cemt.checks.text.measures import Unit
from cemt.checks.text.sides import Side, changed
from cemt.checks.text.times import KINDS, Kind, may_name, named, probably_named

_YEAR_LAST = re.compile(r"(\d\d?)[./](\d\d?)[./]\d{2,4}")
_YEAR_FIRST = re.compile(r"(?<!\d)\d{4}[-./](\d\d?)[-./](\d\d?)(?!\d)")
_DAY_BEFORE = re.compile(r"(?<![\d:])(\d\d?)(?:st|nd|rd|th|er|[.º])?\s(?:of |de )?\Z")
_DAY_AFTER = re.compile(r"\s?(\d\d?)(?![\d:])")
_Units = dict[Decimal, set[Unit | None]]  # by amount; None where it stands without a known unit


def date(source: Side, translation: Side) -> Iterator[Fault]:
    """A month or a weekday is changed, or day and month have changed places."""
    for kind in KINDS:
        if (lost := _unmatched_name(source, kind)) and (added := _unmatched_name(translation, kind)):
            yield changed(source, lost, added)
            return
    old = {day: span for span, days in _dates(source) for day in days}
    for span, days in _dates(translation) if old else ():
        if old.keys().isdisjoint(days) and (swapped := old.get(days[0][::-1])):
            yield changed(source, swapped, span, ": day and month have changed places")


def _unmatched_name(side: Side, kind: Kind) -> Span | None:
    """A month or a weekday that the other text has neither by name nor, if a month, by number."""
    for value, start, end in {each.value: each for each in reversed(probably_named(side, kind))}.values():
        figures = (each for figure in digit_figures(side.other) for each in (figure, *figure.parts))
        by_number = kind == "month" and not named(side.other, kind) and any(value in each.values for each in figures)
        if not (by_number or may_name(side.other, kind, value)):
            return start, end
    return None


def _dates(side: Side) -> Iterator[tuple[Span, list[tuple[int, int]]]]:
    """Each date, with every (day, month) that it may mean. English without a country may put either first."""
    for match in _YEAR_FIRST.finditer(side.prose):
        yield match.span(), [(int(match[2]), int(match[1]))]
    for figure in digit_figures(side):
        if digits := _YEAR_LAST.fullmatch(figure.digits):
            first, second = int(digits[1]), int(digits[2])
            days, locale = [(first, second), (second, first)], locale_of(side.tag)
            if locale and (locale.language != "en" or locale.territory) and max(first, second) <= 12:
                days = days[:1] if re.search("d.*M", locale.date_formats["short"].pattern) else days[1:]
            yield (figure.start, figure.end), days
    for month, start, end in named(side, "month"):
        if day := _DAY_BEFORE.search(side.prose, max(start - 12, 0), start) or _DAY_AFTER.match(side.prose, end):
            yield (min(start, day.start()), max(end, day.end())), [(int(day[1]), month)]


def unit(source: Side, translation: Side) -> Iterator[Fault]:
    """A number keeps its value and changes its unit or currency."""
    if not any(figure.units for figure in stated_figures(source)):
        return
    old, new = _units(source), _units(translation)
    first = {amount: figure for figure in reversed(_quantities(source)) for amount in figure.amounts}
    for figure in _quantities(translation):
        amounts = figure.amounts & first.keys()
        if not (figure.units and amounts) or any(old[amount] & figure.units for amount in amounts):
            continue
        twin = first[min(amounts)]
        if any(None in old[amount] for amount in amounts):  # the source's unit may be one that is not known
            # It counts if the unit has left the other amount: "2 tablets every 8 hours" for "8 ... every 2 hours".
            bare = (amount for amount in old if old[amount] & figure.units and new.get(amount) == {None})
            if not (figure.digits.isdigit() and len(old) == len(new) == 2 and (moved := next(bare, None))):
                continue
            twin = first.get(moved, twin)
        # Another amount may have the two units the other way round: "10 mg every 6 hours", "6 mg every 10 hours".
        swaps = (old[amount] & figure.units and new[amount] & twin.units for amount in old.keys() & new.keys())
        if not _are_interchangeable(twin, figure) or any(swaps):
            yield changed(source, twin.span, figure.span)


def _quantities(side: Side) -> list[Figure]:
    """The figures, but for a "one" that may be an article."""
    return [each for each in stated_figures(side) if each.digits or each.units or each.amounts != {1}]


def _units(side: Side) -> _Units:
    units: _Units = defaultdict(set)
    for figure in (*_quantities(side), *implied_figures(side)):
        for amount in figure.amounts:
            units[amount].update(figure.units or [None])
    return units


def _are_interchangeable(a: Figure, b: Figure) -> bool:
    """The "per hour" of a speed may stand anywhere, and a time, a date or an age often reads like a duration."""
    first, second = ({unit.dimension for unit in figure.units} for figure in (a, b))
    return first | second == {"speed", "length"} or ("duration" in first) != ("duration" in second)
