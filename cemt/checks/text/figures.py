"""A text's numbers, in digits or in words, with every value that each may have by its language's conventions."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise

from cemt.checks.text.languages import locale_of
from cemt.checks.text.marks import Span
from cemt.checks.text.measures import FOOT, INCH, Unit, currency_signs, scale_names, unit_names
from cemt.checks.text.number_words import number_words
from cemt.checks.text.sides import Side
from cemt.checks.text.times import read_clock

_SPACES = " \xa0\u202f\u2009"
_FIGURE = re.compile(
    rf"\d{{1,3}}(?:[{_SPACES}'’]\d{{3}}){{1,6}}(?!\d)(?:[.,]\d{{1,20}})?"
    r"|\d{1,3}(?: , {1,3}\d{2,3}){0,5} , {1,3}\d{3}(?!\d)"  # as a tokeniser leaves it
    r"|[０-９]{1,3}(?:，[０-９]{3}){1,6}(?!\d)(?:．\d{1,20})?"  # after other digits, this comma parts a list
    r"|\d{1,2}\s?h\s?\d\d(?!\d)|\d{1,40}(?:[.,:/٫٬．：·]\d{1,40}){0,9}|(?<![^\s(])\.\d{1,20}|[¼-¾⅐-⅞]"
)
_DIGITS = re.compile(r"\d+")
_SIGNS = str.maketrans(f"٫·．：’٬，{_SPACES}", "...:" + "'" * (3 + len(_SPACES)))
_IN_NAME = re.compile(r"(?:[A-Za-z]|[A-Z][A-Za-z]{1,9}(?:-|\s?-\s))\Z")
_MINUS = re.compile(r"(?:[^\d\s%°]\s|[(:=]|^(?=−))([-−–])[$€£¥]?\Z")
_COMPARISON = re.compile(r"(?<![-=<>])(<=|>=|[<>≤≥＜＞≦≧⩽⩾]|&[lg]t;)\s{0,2}[-−$€£¥]?\Z")
_RELATIONS = {"<": "<", "＜": "<", "&lt;": "<", ">": ">", "＞": ">", "&gt;": ">"}
_RELATIONS |= dict.fromkeys(("<=", *"≤≦⩽"), "≤") | dict.fromkeys((">=", *"≥≧⩾"), "≥")
_FEET_AND_INCHES = re.compile(r"""\d\s?['’′]\s?\d\d?\s?(?:["”″]|'')""")
_RANGE = re.compile(r"\s?(?:[-–~～]|\w{1,5})\s?")
_CALENDARS = {
    "th": (range(2300, 2700), [-543]),
    "ne": (range(1700, 2200), [-57, -56]),
    "fa": (range(1200, 1500), [621, 622]),
}
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "民国": 1911, "民國": 1911}
_AND = re.compile(r"[\s,]{0,3}(?:(?:and|und|et|y|e|en|och|og|и)\s)?")
_ARTICLE = re.compile(r"\b(half an?|an?(?: half)?)\b(?= )", re.IGNORECASE)
_OTHERS = re.compile(r"(?<= and )\S{1,20} others?\b")


@dataclass
class Figure:
    side: Side
    start: int
    end: int
    digits: str  # in ASCII, with the separators; none for a number in words
    values: set[Decimal]  # before any scale; none for a date, a time or a version, which go by their parts
    parts: list["Figure"] = field(default_factory=list)
    scales: frozenset[Decimal] = frozenset()
    units: frozenset[Unit] = frozenset()
    unit_span: Span = (0, 0)  # of the figure with its unit
    in_name: bool = False  # as in COVID-19, which a translation may well do without
    negative: bool = False
    relation: str | None = None  # the <, >, ≤ or ≥ before it
    sign_start: int | None = None  # where that sign or its minus stands
    is_hour: bool = False
    is_minutes: bool = False
    afternoon: bool | None = None  # where the text says
    in_decimal: bool = False  # a part of what may be one decimal number

    @property
    def span(self) -> Span:
        """With its sign and its unit."""
        start, end = self.unit_span if self.units else (self.start, self.end)
        return start if self.sign_start is None else min(start, self.sign_start), end

    @property
    def is_time(self) -> bool:
        return self.is_hour or self.is_minutes

    @property
    def head(self) -> "Figure":
        """The first part, such as the hour of a time, or else the figure itself."""
        return self.parts[0] if self.parts else self

    @property
    def amounts(self) -> set[Decimal]:
        """With the scale. An "m" may be a million or a metre, and then both count."""
        scaled = {value * scale for value in self.values for scale in self.scales}
        return scaled | self.values if self.units and self.unit_span[1] == self.end else scaled or self.values


@lru_cache(8)
def digit_figures(side: Side) -> list[Figure]:
    """The numbers in digits."""
    figures: list[Figure] = []
    for match in _FIGURE.finditer(side.prose):
        figure = _parsed(match, side)
        _read_context(figure)
        if figures and _is_continued(figures[-1], figure):
            last = figures.pop()
            total = {a + b for a in last.amounts for b in figure.amounts}
            figure = Figure(side, last.start, figure.end, "", total, [last, figure], units=figure.units)
            figure.scales, figure.unit_span = frozenset([Decimal(1)]), (last.start, figure.parts[1].unit_span[1])
        elif figures:
            _share_context(figures[-1], figure)
        figures.append(figure)
    return figures


def _is_continued(last: Figure, figure: Figure) -> bool:
    """1亿2000万 is one number, and so is 2 lakh 50 thousand."""
    adjacent = figure.start - last.end < 2 and not figure.side.prose[last.end : figure.start].strip()
    is_open = last.scales and not last.units and len(last.values) == 1
    return bool(adjacent and is_open and figure.values) and max(figure.amounts) < min(last.amounts)


def _share_context(last: Figure, figure: Figure) -> None:
    """What two neighbours say of each other."""
    is_range = _RANGE.fullmatch(figure.side.prose, last.end, figure.start)
    if is_range and figure.is_hour:  # from 1 to 5 pm
        last.is_hour |= last.digits.isdigit() and len(last.digits) <= 2
    elif is_range and figure.scales and not last.scales:  # 4 to 6 million
        last.values |= {value * scale for value in last.values for scale in figure.scales}
    elif _FEET_AND_INCHES.match(figure.side.prose, last.start):
        last.units, last.unit_span = frozenset([FOOT]), (last.start, figure.start)
        figure.units = frozenset([INCH])


def _parsed(match: re.Match[str], side: Side) -> Figure:
    if not _DIGITS.search(match[0]):
        fraction = Decimal(str(round(unicodedata.numeric(match[0]), 3)))
        return Figure(side, *match.span(), match[0], {fraction}, in_name=True)
    digits = match[0] if match[0].isascii() else "".join(str(unicodedata.decimal(c, c)) for c in match[0])
    digits = re.sub(" , +", "'", digits).translate(_SIGNS)
    is_decimal = "٫" in match[0] and re.fullmatch(r"\d+\.\d+", digits)  # this sign never groups, in any country
    figure = Figure(side, *match.span(), digits, {Decimal(digits)} if is_decimal else set(_values(digits, side)))
    runs = list(_DIGITS.finditer(side.prose, *match.span()))
    if len(runs) > 1:
        figure.parts = [Figure(side, *run.span(), str(int(run[0])), {Decimal(int(run[0]))}) for run in runs]
        is_clock = re.fullmatch(r"[012]?\d(?::|'?h'?)[0-5]\d(?::\d\d)?", digits)
        for index, part in enumerate(figure.parts):
            part.in_decimal = bool(figure.values) and "'" not in digits and "/" not in digits
            part.is_hour, part.is_minutes = bool(is_clock and not index), bool(is_clock and index)
    return figure


def _values(digits: str, side: Side) -> Iterator[Decimal]:
    if digits.isdigit():
        yield Decimal(digits)
    elif fraction := re.fullmatch(r"([1-7])/([2-8])", digits):
        yield round(Decimal(fraction[1]) / Decimal(fraction[2]), 3)
    elif re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):  # a thousand times more in one language than in another
        decimal, group = _separators(side.tag)
        sign, is_round = digits[-4], digits.endswith("000") and side.name == "source"
        if sign != group:
            yield Decimal(digits.replace(",", "."))
        if sign != decimal or is_round:
            yield Decimal(digits.replace(sign, ""))
    elif re.fullmatch(r"\d*[.,]\d+", digits):
        yield Decimal(digits.replace(",", "."))
    elif grouped := re.fullmatch(r"([1-9]\d{0,2}([.,'])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,](\d+))?", digits):
        yield Decimal(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}")


def _separators(tag: str | None) -> tuple[str, str]:
    """The decimal and the group sign. Spanish and Arabic use either, from country to country."""
    locale = locale_of(tag)
    if locale is None or (locale.language in ("es", "ar") and not locale.territory):
        return "", ""
    return locale.number_symbols["latn"]["decimal"], locale.number_symbols["latn"]["group"]


def _read_context(figure: Figure) -> None:
    """Sets what the text around the digits says: a sign, a time of day, a scale and a unit."""
    side, before = figure.side, figure.side.before(figure.start, 14)
    offset, after = figure.start - len(before), side.prose[figure.end : figure.end + 2]
    figure.in_name |= bool(_IN_NAME.search(before))
    if minus := _MINUS.search(before):
        figure.negative, figure.sign_start = True, offset + minus.start(1)
    sign = _COMPARISON.search(side.text[offset : figure.start])  # in the prose, &lt; is blanked
    if sign and (sign[1][0] == "&" or before[sign.start()] == sign[1][0]):
        figure.relation, figure.sign_start = _RELATIONS[sign[1]], offset + sign.start()
    hour = figure.head
    if hour.values and max(hour.values) <= 24:
        is_hour, hour.afternoon = read_clock(side, figure.start, figure.end)
        hour.is_hour |= is_hour
    if len(figure.parts) == 2 and hour.is_hour:
        figure.parts[1].is_minutes = len(figure.digits) - len(hour.digits) >= 3
    if figure.values:
        _read_measure(figure)
        figure.values |= set(_other_readings(figure, before, after))
    if figure.units and before in ("-", "–"):  # before other numbers it may be a dash
        figure.negative, figure.sign_start = True, 0


def _read_measure(figure: Figure) -> None:
    text, tag, start, digits_end = figure.side.prose, figure.side.variety, figure.start, figure.end
    figure.scales, figure.end = scale_names(tag).after(text, digits_end)
    if figure.side.language in ("si", "sw") and not figure.scales:  # the scale comes first
        figure.scales, start = scale_names(tag).before(text, start)
    units, end = unit_names(tag).after(text, digits_end)
    if end < figure.end:  # any unit follows the scale
        units, end = unit_names(tag).after(text, figure.end)
    elif end > figure.end:  # 千米 is a kilometre, and has no scale
        figure.scales, figure.end = frozenset(), digits_end
    currency, currency_start = currency_signs().before(text, start)
    if currency and not (units and figure.start - currency_start > 1 and not figure.scales):
        units, start, end = currency, currency_start, digits_end
    figure.units, figure.unit_span = units, (start, end)


def _other_readings(figure: Figure, before: str, after: str) -> Iterator[Decimal]:
    """Years of other calendars, and tenths."""
    if figure.digits.isdigit():
        year = int(figure.digits)
        yield from (Decimal(year + first) for era, first in _ERAS.items() if before.rstrip().endswith(era))
        years, offsets = _CALENDARS.get(figure.side.language or "", ((), ()))
        yield from (Decimal(year + offset) for offset in offsets if year in years)
    if after.lstrip().startswith("折"):  # 8折 is 20% off
        yield from (v for value in figure.values for paid in (value, 10 * value) for v in (paid, 100 - paid))
    if after.startswith(("成", "割")):
        yield from (10 * value for value in figure.values)


@lru_cache(8)
def spelled_figures(side: Side) -> list[Figure]:
    """The numbers in words, each with its scale and unit: "two hundred and five km", "three million"."""
    figures: list[Figure] = []
    for value, start, end in number_words(side):
        if figures and start < figures[-1].end:  # the "thousand" of "twenty thousand"
            continue
        figure = _spelled(side, Decimal(value), start, end)
        if figures and _AND.fullmatch(side.prose, figures[-1].end, start) and side.prose[figures[-1].end] != ",":
            hundreds = min(figures[-1].amounts)
            if hundreds % 100 == 0 and value < hundreds:
                if not figure.scales or min(figure.scales) <= hundreds:  # unlike "two hundred fifty thousand"
                    figure.values, figure.scales = figure.amounts, frozenset()
                figure.start, figure.values = figures.pop().start, {hundreds + min(figure.values)}
        figures.append(figure)
    return figures


def _spelled(side: Side, value: Decimal, start: int, end: int) -> Figure:
    scales, scale_end = scale_names(side.variety).after(side.prose, end)
    is_unit = unit_names(side.variety).after(side.prose, end)[1] == scale_end  # Swedish "mil"
    if scale_end - end > 3 and not is_unit:  # a letter is a scale only after digits
        end = scale_end
    else:
        scales = frozenset()
    units, unit_end = unit_names(side.variety).after(side.prose, end)
    figure = Figure(side, start, end, "", {value}, scales=scales, units=units, unit_span=(start, unit_end))
    if value <= 24:
        figure.is_hour, figure.afternoon = read_clock(side, start, end)
    return figure


def stated_figures(side: Side) -> list[Figure]:
    return [*digit_figures(side), *spelled_figures(side)]


@lru_cache(8)
def implied_figures(side: Side) -> list[Figure]:
    """What the text says without a number for it: "an hour", "half a million", the 71 inches of 5 ft 11 in."""
    articles = _ARTICLE.finditer(side.prose) if side.language == "en" else ()
    ones = (_spelled(side, Decimal("0.5" if "alf" in match[0] else 1), *match.span()) for match in articles)
    implied = [one for one in ones if one.units or one.scales]
    figures = sorted(stated_figures(side), key=lambda figure: figure.start)
    for first, second in pairwise(figures):
        if first.values and second.values and _AND.fullmatch(side.prose, first.unit_span[1], second.start):
            implied += _sums(first, second)
    for figure in figures:
        if figure.values and _OTHERS.match(side.prose, figure.start):  # "Yale and two other universities" are three
            implied.append(Figure(side, figure.start, figure.end, "", {min(figure.amounts) + 1}, [figure]))
    return implied


def _sums(first: Figure, second: Figure) -> Iterator[Figure]:
    """A compound measure in its smaller unit, with both figures as parts."""
    for large in first.units:
        for small in second.units or ([INCH] if large == FOOT else []):  # 6 foot 2
            if large.dimension == small.dimension and large.factor > small.factor:
                total = min(first.values) * round(Decimal(large.factor / small.factor), 3) + min(second.values)
                span = first.start, second.unit_span[1]
                yield Figure(first.side, *span, "", {total}, [first, second], units=frozenset([small]), unit_span=span)
