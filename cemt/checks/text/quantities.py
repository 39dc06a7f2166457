"""A text's numbers in words, and the sums of its compound measures, as figures like those in digits."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise

from cemt.checks.text.clock import read_clock
from cemt.checks.text.figures import Figure, read_figures
from cemt.checks.text.measures import FOOT, INCH, scale_names, unit_names
from cemt.checks.text.number_words import number_words
from cemt.checks.text.pair import Side

_AND = re.compile(r"[\s,]{0,3}(?:(?:and|und|et|y|e|en|och|og|и)\s)?")
_ONE = re.compile(r"\b(half an?|an?(?: half)?)\b(?= )", re.IGNORECASE)
_OTHERS = re.compile(r"(?<= and )\S{1,20} others?\b")


@lru_cache(8)
def spelled_figures(side: Side) -> list[Figure]:
    """The numbers in words, each with its scale and unit: "two hundred and five km", "three million"."""
    figures: list[Figure] = []
    for value, start, end in number_words(side):
        last = figures[-1] if figures else None
        if last and start < last.end:  # the "thousand" of "twenty thousand"
            continue
        figure = _measured(side, Decimal(value), start, end)
        if last and _continues(last, figure, side):
            figures.pop()
            total = min(last.amounts) + (value if _share_scale(last, figure) else min(figure.amounts))
            scales = figure.scales if _share_scale(last, figure) else frozenset()
            figure = replace(figure, start=last.start, values={total}, scales=scales)
        figures.append(figure)
    return figures


@lru_cache(8)
def implied_figures(side: Side) -> list[Figure]:
    """What the text says without one number of its own: "an hour", "half a million", the 71 inches of 5 ft 11 in."""
    articles = _ONE.finditer(side.prose) if side.language == "en" else ()
    ones = (_measured(side, Decimal("0.5" if "alf" in match[0] else 1), *match.span()) for match in articles)
    figures = sorted([*read_figures(side), *spelled_figures(side)], key=lambda figure: figure.start)
    sums = (total for first, second in pairwise(figures) for total in _sums(first, second, side))
    return [*(one for one in ones if one.units or one.scales), *sums, *_with_the_one_named(figures, side)]


def _with_the_one_named(figures: list[Figure], side: Side) -> Iterator[Figure]:
    """The three of "Yale and two other universities"."""
    for figure in figures:
        if figure.values and _OTHERS.match(side.prose, figure.start):
            yield Figure(figure.start, figure.end, "", {min(figure.amounts) + 1}, [figure])


def _measured(side: Side, value: Decimal, start: int, end: int) -> Figure:
    scales, scale_end = scale_names(side.variety).after(side.prose, end)
    is_unit = unit_names(side.variety).after(side.prose, end)[1] == scale_end  # Swedish "mil"
    if scale_end - end > 3 and not is_unit:  # a letter is a scale only after digits
        end = scale_end
    else:
        scales = frozenset()
    units, unit_end = unit_names(side.variety).after(side.prose, end)
    figure = Figure(start, end, "", {value}, scales=scales, units=units, unit_span=(start, unit_end))
    if value <= 24:
        figure.is_hour, figure.afternoon = read_clock(side, start, end)
    return figure


def _continues(last: Figure, figure: Figure, side: Side) -> bool:
    whole = min(last.amounts)
    adjacent = _AND.fullmatch(side.prose, last.end, figure.start)
    return bool(adjacent) and whole % 100 == 0 and min(figure.values) < whole and "," not in side.prose[last.end :][:1]


def _share_scale(last: Figure, figure: Figure) -> bool:
    """As in "two hundred fifty thousand"."""
    return bool(figure.scales) and min(figure.scales) > min(last.amounts)


def _sums(first: Figure, second: Figure, side: Side) -> Iterator[Figure]:
    """In the smaller unit, with both figures as parts."""
    if not (first.values and second.values and _AND.fullmatch(side.prose, first.unit_span[1], second.start)):
        return
    for large in first.units:
        for small in second.units or ([INCH] if large == FOOT else []):  # 6 foot 2
            if large.dimension == small.dimension and large.factor > small.factor:
                total = min(first.values) * round(Decimal(large.factor / small.factor), 3) + min(second.values)
                span = first.start, second.unit_span[1]
                yield Figure(*span, "", {total}, [first, second], units=frozenset([small]), unit_span=span)
