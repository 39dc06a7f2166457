"""Whether the other text accounts for a figure: in digits or in words, converted, rounded or in parts."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import product

from cemt.checks.text.figures import Figure, digit_figures, implied_figures, spelled_figures
from cemt.checks.text.languages import locale_of
from cemt.checks.text.marks import Span
from cemt.checks.text.measures import Unit, scale_names
from cemt.checks.text.number_words import says_number
from cemt.checks.text.sides import Side
from cemt.checks.text.times import may_name, named

_MOST = 30  # figures without an exact match that get a closer look; it bounds the work that is quadratic
_FRACTION = re.compile(
    r"hal[fbv]|semi|demi|medi[ao]|mezz|meia|moiti|mitad|meta|hälf|jumătate|pool|puol|p[oó][lł]|půl|пол|пів|半|반|आधा|साढे|डेढ"
    r"|quart|viertel|cuart|kwart|четверт|刻|third|分之|分の",
    re.IGNORECASE,
)
_BELOW_ZERO = re.compile(
    r"[-−–—－]\s?\D?\d|\d[-−]|\(\D?\d|minus|below|negat|unter|moins|sous|menos|bajo|meno|sotto|минус|ниже|отрицат"
    r"|零下|负|負|マイナス|영하",
    re.IGNORECASE,
)
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.(\d\d){1,2}|\d{4}\.\d\d?\.\d\d?")
_PHONE = re.compile(r"\d(?:[-\s().\u2011/]{0,3}\d){6,19}")
_JOINED_DIGITS = re.compile(r"\d\s?[-.,:/月]\s?\d")


def unmatched(figures: list[Figure]) -> list[Figure]:
    """Those of one text's figures that the other text has in no form."""
    if not figures:
        return []
    exact = {key for each in _all_figures(figures[0].side.other) if not each.in_decimal for key in _keys(each)}
    absent = [figure for figure in figures[_MOST:] if exact.isdisjoint(_keys(figure))]
    doubtful = [f for f in figures[:_MOST] if exact.isdisjoint(_keys(f)) or f.negative or f.head.afternoon is not None]
    return [figure for figure in (doubtful + absent)[:_MOST] if not _is_matched(figure)]


@lru_cache(8)
def _all_figures(side: Side) -> list[Figure]:
    digits = [each for figure in digit_figures(side) for each in (figure, *figure.parts)]
    return [*digits, *spelled_figures(side), *implied_figures(side)]


def _keys(figure: Figure) -> set[Decimal | str]:
    return {*figure.amounts} or {figure.digits}


def _is_matched(figure: Figure) -> bool:
    """Whole, in its parts, or as a part: the 11 of 5 ft 11 in, where the other text has 1.80 m."""
    wholes = (total for total in implied_figures(figure.side)[:_MOST] if figure in total.parts)
    if _has_counterpart(figure) or any(map(_has_counterpart, wholes)):
        return True
    theirs = _phone_numbers(figure.side.other).values()  # each country groups the digits in its own way
    if any(a <= figure.start < b and digits in theirs for (a, b), digits in _phone_numbers(figure.side).items()):
        return True
    if not figure.parts or (_is_version(figure) and any(map(_is_version, digit_figures(figure.side.other)))):
        return False
    return figure.digits == "24/7" or all(map(_has_counterpart, figure.parts))


@lru_cache(8)
def _phone_numbers(side: Side) -> dict[Span, str]:
    found = (match for match in _PHONE.finditer(side.prose) if match[0].count(".") != 1)  # else it is a decimal number
    return {match.span(): re.sub(r"\D", "", match[0]) for match in found}


def _is_version(figure: Figure) -> bool:
    """The parts of a version or an IP address have to keep their order."""
    return figure.digits.count(".") > 1 and not figure.values and not _DOTTED_DATE.fullmatch(figure.digits)


def _has_counterpart(figure: Figure) -> bool:
    other = figure.side.other
    if figure.negative and not _BELOW_ZERO.search(other.prose):
        return any(_is_converted(figure, each) for each in _all_figures(other))
    if any(_agree(figure, each) for each in _all_figures(other)) or (figure.is_minutes and figure.values == {0}):
        return True
    if (figure.is_time or not figure.in_decimal) and (_is_in_words(figure, other) or _is_fraction(figure, other)):
        return True
    if figure.side.prose[figure.end : figure.end + 6].replace(" ", "").startswith(("世纪", "世紀", "세기")):
        years = (value for each in digit_figures(other) for value in each.values if value < 10**4)
        if any(year // 100 + 1 in figure.values for year in years):  # 20世纪90年代 is the 1990s
            return True
    return _is_next_hour(figure, other)


def _is_in_words(figure: Figure, other: Side) -> bool:
    values = figure.amounts | (figure.values if figure.scales & _scales_in(other) else set())
    for whole in (int(value) for value in values if value < 10**15 and value % 1 == 0):
        readings = [whole]
        readings += [whole - 12] if figure.is_hour and whole > 12 else []
        readings += [whole - 1900] if whole in range(1910, 2000, 10) else []  # the nineties
        if any(says_number(other, each) for each in readings):
            return True
        if 1 <= whole <= 12 and not figure.scales and may_name(other, "month", whole):
            return True
    return False


def _is_fraction(figure: Figure, other: Side) -> bool:
    """0.5, 50%, 30 minutes, 18 months and 1.5 million, where the other text has a word such as "half"."""
    fits = (
        figure.is_minutes
        or "/" in figure.digits
        or (figure.units and figure.values & {6, 15, 18, 30, 45, 90})
        or any(value == 50 or (value < 100 and value % 1 in (0.25, 0.5, 0.75)) for value in figure.values)
        or any(2 * amount in _scales_in(other) for amount in figure.amounts)
    )
    return bool(fits and _FRACTION.search(other.prose))


def _is_next_hour(figure: Figure, other: Side) -> bool:
    """5:30 is "halb sechs", and "a quarter to 6" is 5:45."""
    if len(figure.values) != 1 or (value := min(figure.values)) > 24:
        return False
    hour, others = int(value) % 12, _all_figures(other)
    if figure.is_hour and _FRACTION.search(other.prose):
        return says_number(other, hour + 1) or any(hour + 1 in each.values for each in others)
    earlier = any(each.is_hour and (hour - 1) % 12 in {h % 12 for h in hours(each)} for each in others)
    return earlier and bool(_FRACTION.search(figure.side.prose))


def _agree(a: Figure, b: Figure) -> bool:
    """Whether `b`, of the other text, stands for the value of `a`."""
    if a.in_decimal and b.in_decimal and not (a.is_time or b.is_time):
        return False
    if not (a.values and b.values):  # a date, a time or a version
        return a.digits == b.digits and {a.head.afternoon, b.head.afternoon} != {True, False}
    if (a.in_decimal and b.scales) or (b.in_decimal and not (b.is_time or _may_be_part(a))):
        return False
    if a.is_hour or b.is_hour:
        if hours(a) & hours(b):
            return True
        if None not in (a.afternoon, b.afternoon):
            return False
    if a.amounts & b.amounts:
        return True
    if a.values & b.values and bool(a.scales) != bool(b.scales):
        return _scale_is_implied(a if a.scales else b)
    return _is_converted(a, b) or _is_rounded(a, b) or _is_rounded(b, a) or _is_short_year(a, b) or _is_short_year(b, a)


def hours(figure: Figure) -> set[Decimal]:
    """The hours of the day that the figure may mean."""
    stated = {value for value in figure.values if value <= 24 and value % 1 == 0}
    if figure.afternoon is not None:
        return {hour % 12 + 12 * figure.afternoon if hour <= 12 else hour for hour in stated}
    return {each % 24 for hour in stated for each in (hour, hour + 12 * (1 <= hour <= 12))}


@lru_cache(8)
def _scales_in(side: Side) -> set[Decimal]:
    """The values of words such as "million", wherever they stand."""
    words = (word.folded for word in side.words if len(word.folded) > 2 or not word.folded.isascii())
    return {scale for word in words for scale in scale_names(side.variety).meanings(word)}


def _is_converted(a: Figure, b: Figure) -> bool:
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


def _may_be_part(figure: Figure) -> bool:
    """Whether the figure may be half of a decimal number that a space has split, or of a date such as 3.4."""
    around = figure.side.prose[max(figure.start - 4, 0) : figure.end + 4]
    return figure.digits.isdigit() and bool(_JOINED_DIGITS.search(around) or named(figure.side, "month"))


def _scale_is_implied(scaled: Figure) -> bool:
    """Whether the other text may do without the scale: "5 to 6 million", an "m" that is none, an unknown language."""
    text, other = scaled.side.prose[scaled.start : scaled.end], scaled.side.other
    is_letter = sum(map(str.isalpha, text)) == 1 and text[-1].isascii() and scaled.span[0] == scaled.start  # not $5m
    return is_letter or bool(scaled.scales & _scales_in(other)) or not locale_of(other.language)


def _is_rounded(short: Figure, full: Figure) -> bool:
    """1.2 million for 1,234,567."""
    return bool(short.scales) and any(
        abs(a - b) <= min(_step(a) / 2, a / 20) and _step(b) < _step(a) for a in short.amounts for b in full.amounts
    )


def _is_short_year(year: Figure, short: Figure) -> bool:
    """The 95 of 1990–95, 3/4/95 and '95, the 90 of "the 90s", and the 17th century of the 1600s."""
    if re.fullmatch(r"1\d00", year.digits) and short.values == {int(year.digits[:2]) + 1}:
        return not (year.units and short.units)
    if not (len(year.digits) == 4 and year.digits.isdigit() and short.values == {int(year.digits[2:])}):
        return False
    before, after = short.side.before(short.start, 4).rstrip(), short.side.prose[short.end : short.end + 1]
    if short.side.language == "zh" and not short.digits:  # 九二, digit by digit
        return True
    return year.digits.endswith("0") or before.endswith(tuple("-–—/.'’‘~至")) or after == "年"
