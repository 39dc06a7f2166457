"""Numbers written in digits, with every value that each may have by its language's conventions."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache

from cemt.checks.text.clock import read_clock
from cemt.checks.text.languages import locale_of
from cemt.checks.text.measures import FOOT, INCH, Unit, currency_signs, scale_names, unit_names
from cemt.checks.text.pair import Side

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


@dataclass
class Figure:
    start: int
    end: int
    digits: str  # in ASCII, with the separators; none for a number in words
    values: set[Decimal]  # before any scale; none for a date, a time or a version, which go by their parts
    parts: list["Figure"] = field(default_factory=list)
    scales: frozenset[Decimal] = frozenset()
    units: frozenset[Unit] = frozenset()
    unit_span: tuple[int, int] = (0, 0)  # of the figure with its unit
    in_name: bool = False  # as in COVID-19, which a translation may well do without
    negative: bool = False
    relation: str | None = None  # the <, >, ≤ or ≥ before it
    sign_start: int | None = None  # of that, or of its minus
    is_hour: bool = False
    is_minutes: bool = False
    afternoon: bool | None = None  # where the text says
    in_decimal: bool = False  # a part of what may be one decimal number

    @property
    def span(self) -> tuple[int, int]:
        """To quote it by: with its sign and its unit."""
        start, end = self.unit_span if self.units else (self.start, self.end)
        return start if self.sign_start is None else min(start, self.sign_start), end

    @property
    def is_time(self) -> bool:
        return self.is_hour or self.is_minutes

    @property
    def states_half_of_day(self) -> bool:
        return any(each.afternoon is not None for each in (self, *self.parts[:1]))

    @property
    def amounts(self) -> set[Decimal]:
        """With the scale. An "m" may be a million or a metre, and then both count."""
        scaled = {value * scale for value in self.values for scale in self.scales}
        return scaled | self.values if self.units and self.unit_span[1] == self.end else scaled or self.values


@lru_cache(8)
def read_figures(side: Side) -> list[Figure]:
    figures: list[Figure] = []
    for match in _FIGURE.finditer(side.prose):
        figure = _figure(match, side)
        _read_context(figure, side)
        last = figures[-1] if figures else None
        if last and last.scales and figure.values and _continues(last, figure, side.prose):
            total = {a + b for a in last.amounts for b in figure.amounts}
            figure = Figure(last.start, figure.end, "", total, [last, figure], units=figure.units)
            figure.scales, figure.unit_span = frozenset([Decimal(1)]), (last.start, figure.parts[1].unit_span[1])
            figures.pop()
        elif last and figure.is_hour and _RANGE.fullmatch(side.prose, last.end, figure.start):  # from 1 to 5 pm
            last.is_hour |= last.digits.isdigit() and len(last.digits) <= 2
        elif last and figure.scales and not last.scales and _RANGE.fullmatch(side.prose, last.end, figure.start):
            last.values |= {value * scale for value in last.values for scale in figure.scales}  # 4 to 6 million
        elif last and _FEET_AND_INCHES.match(side.prose, last.start):
            last.units, last.unit_span = frozenset([FOOT]), (last.start, figure.start)
            figure.units = frozenset([INCH])
        figures.append(figure)
    return figures


def _continues(last: Figure, figure: Figure, text: str) -> bool:
    """1亿2000万 is one number, and so is 2 lakh 50 thousand."""
    adjacent = figure.start - last.end < 2 and not text[last.end : figure.start].strip()
    return adjacent and not last.units and len(last.values) == 1 and max(figure.amounts) < min(last.amounts)


def _figure(match: re.Match[str], side: Side) -> Figure:
    if not _DIGITS.search(match[0]):
        return Figure(*match.span(), match[0], {Decimal(str(round(unicodedata.numeric(match[0]), 3)))}, in_name=True)
    digits = match[0] if match[0].isascii() else "".join(str(unicodedata.decimal(c, c)) for c in match[0])
    digits = re.sub(" , +", "'", digits).translate(_SIGNS)
    is_decimal = "٫" in match[0] and re.fullmatch(r"\d+\.\d+", digits)  # this sign never groups, in any country
    figure = Figure(*match.span(), digits, {Decimal(digits)} if is_decimal else set(_values(digits, side)))
    runs = list(_DIGITS.finditer(side.prose, *match.span()))
    if len(runs) > 1:
        figure.parts = [Figure(*run.span(), str(int(run[0])), {Decimal(int(run[0]))}) for run in runs]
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


@lru_cache(1024)
def _separators(tag: str | None) -> tuple[str, str]:
    """The decimal and the group sign. Spanish and Arabic use either, from country to country."""
    locale = locale_of(tag) if tag else None
    if locale is None or (locale.language in ("es", "ar") and not locale.territory):
        return "", ""
    return locale.number_symbols["latn"]["decimal"], locale.number_symbols["latn"]["group"]


def _read_context(figure: Figure, side: Side) -> None:
    before, digits_end = side.prose[max(figure.start - 14, 0) : figure.start], figure.end
    figure.in_name |= bool(_IN_NAME.search(before))
    if minus := _MINUS.search(before):
        figure.negative, figure.sign_start = True, figure.start - len(before) + minus.start(1)
    written = side.text[figure.start - len(before) : figure.start]  # where &lt; is not blanked
    if (sign := _COMPARISON.search(written)) and (sign[1][0] == "&" or before[sign.start()] == sign[1][0]):
        figure.relation, figure.sign_start = _RELATIONS[sign[1]], figure.start - len(before) + sign.start()
    _read_time(figure, side)
    if figure.values:
        _read_measure(figure, side)
        figure.values |= set(_other_readings(figure, before, side.prose[digits_end : digits_end + 2], side.language))
    if figure.units and before in ("-", "–"):  # before other numbers it may be a dash
        figure.negative, figure.sign_start = True, 0


def _read_time(figure: Figure, side: Side) -> None:
    hour = figure.parts[0] if figure.parts else figure
    if hour.values and max(hour.values) <= 24:
        is_hour, hour.afternoon = read_clock(side, figure.start, figure.end)
        hour.is_hour |= is_hour
    if len(figure.parts) == 2 and hour.is_hour:
        figure.parts[1].is_minutes = len(figure.digits) - len(hour.digits) >= 3


def _read_measure(figure: Figure, side: Side) -> None:
    text, language, digits_end = side.prose, side.variety, figure.end
    figure.scales, figure.end = scale_names(language).after(text, digits_end)
    start = figure.start
    if side.language in ("si", "sw") and not figure.scales:  # the scale comes first
        figure.scales, start = scale_names(language).before(text, start)
    units, end = unit_names(language).after(text, digits_end)
    if figure.scales and end != figure.end:
        units, end = unit_names(language).after(text, figure.end) if end < figure.end else (units, end)
        if units and end > figure.end and unit_names(language).after(text, digits_end)[1] == end:
            figure.scales, figure.end = frozenset(), digits_end  # 千米 is a kilometre
    currency, currency_start = currency_signs().before(text, start)
    if currency and not (units and figure.start - currency_start > 1 and not figure.scales):
        units, start, end = currency, currency_start, digits_end
    figure.units, figure.unit_span = units, (start, end)


def _other_readings(figure: Figure, before: str, after: str, language: str | None) -> Iterator[Decimal]:
    """Years of other calendars, and tenths."""
    if figure.digits.isdigit():
        year = int(figure.digits)
        yield from (Decimal(year + first) for era, first in _ERAS.items() if before.rstrip().endswith(era))
        years, offsets = _CALENDARS.get(language or "", ((), ()))
        yield from (Decimal(year + offset) for offset in offsets if year in years)
    if after.lstrip().startswith("折"):  # 8折 is 20% off
        yield from (v for value in figure.values for paid in (value, 10 * value) for v in (paid, 100 - paid))
    if after.startswith(("成", "割")):
        yield from (10 * value for value in figure.values)
