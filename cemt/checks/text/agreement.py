"""Whether two figures, one from each text, stand for the same value."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import product

from cemt.checks.text.calendar import named
from cemt.checks.text.figures import Figure
from cemt.checks.text.languages import locale_of
from cemt.checks.text.measures import Unit, scale_names
from cemt.checks.text.pair import Side

_JOINED_DIGITS = re.compile(r"\d\s?[-.,:/月]\s?\d")


def agree(a: Figure, a_side: Side, b: Figure, b_side: Side) -> bool:
    if a.in_decimal and b.in_decimal and not (a.is_time or b.is_time):
        return False
    if not (a.values and b.values):  # a date, a time or a version
        return a.digits == b.digits and {a.parts[0].afternoon, b.parts[0].afternoon} != {True, False}
    if (a.in_decimal and b.scales) or (b.in_decimal and not (b.is_time or _may_be_part(a, a_side))):
        return False
    if a.is_hour or b.is_hour:
        if hours(a) & hours(b):
            return True
        if None not in (a.afternoon, b.afternoon):
            return False
    if a.amounts & b.amounts:
        return True
    if a.values & b.values and bool(a.scales) != bool(b.scales):
        return _scale_is_implied(a, a_side, b_side) if a.scales else _scale_is_implied(b, b_side, a_side)
    return converted(a, b) or _rounded(a, b) or _rounded(b, a) or _short_year(a, b, b_side) or _short_year(b, a, a_side)


def hours(figure: Figure) -> set[Decimal]:
    """The hours of the day that the figure may mean."""
    stated = {value for value in figure.values if value <= 24 and value % 1 == 0}
    if figure.afternoon is not None:
        return {hour % 12 + 12 * figure.afternoon if hour <= 12 else hour for hour in stated}
    return {each % 24 for hour in stated for each in (hour, hour + 12 * (1 <= hour <= 12))}


@lru_cache(8)
def scales_in(side: Side) -> set[Decimal]:
    """The values of words such as "million", wherever they stand."""
    words = (word.folded for word in side.words if len(word.folded) > 2 or not word.folded.isascii())
    return scale_names(side.variety).within(words)


def converted(a: Figure, b: Figure) -> bool:
    """The same quantity in another unit. Between systems of units, it may be rounded."""
    for (x, first, a_step), (y, second, b_step) in product(_in_base_units(a), _in_base_units(b)):
        if x.dimension != y.dimension or x == y:
            continue
        rounding, size = max(a_step, b_step) / 2, max(abs(first), abs(second))
        if f"{x.factor / y.factor:e}".startswith("1.000000"):  # g and mg
            slack = 1e-9 * size
        elif x.dimension == "temperature":
            slack = min(rounding, 3) + 0.3
        else:
            slack = max(min(rounding, 0.12 * size), 0.02 * size)
        if abs(first - second) <= slack:
            return True
    return False


def _in_base_units(figure: Figure) -> Iterator[tuple[Unit, float, float]]:
    """Each reading's unit, its value, and the size of its last digit."""
    for unit, amount in product(figure.units, figure.amounts):
        value = float(-amount if figure.negative else amount) * unit.factor + unit.offset
        yield unit, value, float(_step(amount)) * unit.factor


def _step(value: Decimal) -> Decimal:
    """The place of the last digit that is not zero."""
    return Decimal(10) ** int(value.normalize().as_tuple().exponent)


def _may_be_part(figure: Figure, side: Side) -> bool:
    """Whether the figure may be half of a decimal number that a space has split, or of a date such as 3.4."""
    around = side.prose[max(figure.start - 4, 0) : figure.end + 4]
    return figure.digits.isdigit() and bool(_JOINED_DIGITS.search(around) or named(side, "month"))


def _scale_is_implied(scaled: Figure, side: Side, other: Side) -> bool:
    """Whether the other text may do without the scale: "5 to 6 million", an "m" that is none, an unknown language."""
    text = side.prose[scaled.start : scaled.end]
    is_letter = sum(map(str.isalpha, text)) == 1 and text[-1].isascii() and scaled.span[0] == scaled.start  # not $5m
    return is_letter or bool(scaled.scales & scales_in(other)) or not (other.language and locale_of(other.language))


def _rounded(short: Figure, full: Figure) -> bool:
    """1.2 million for 1,234,567."""
    return bool(short.scales) and any(
        abs(a - b) <= min(_step(a) / 2, a / 20) and _step(b) < _step(a) for a in short.amounts for b in full.amounts
    )


def _short_year(year: Figure, short: Figure, side: Side) -> bool:
    """The 95 of 1990–95, 3/4/95 and '95, the 90 of "the 90s", and the 17th century of the 1600s."""
    if re.fullmatch(r"1\d00", year.digits) and short.values == {int(year.digits[:2]) + 1}:
        return not (year.units and short.units)
    if not (len(year.digits) == 4 and year.digits.isdigit() and short.values == {int(year.digits[2:])}):
        return False
    before = side.prose[max(short.start - 4, 0) : short.start].rstrip()
    if side.language == "zh" and not short.digits:  # 九二, digit by digit
        return True
    return year.digits.endswith("0") or before.endswith(tuple("-–—/.'’‘~至")) or side.prose[short.end :][:1] == "年"
