"""Months, weekdays and the halves of the day, by CLDR's names."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from cemt.checks.text.languages import locale_of, locales_of
from cemt.checks.text.measures import Names
from cemt.checks.text.number_words import HAN_DIGITS, han_value
from cemt.checks.text.sides import Side
from cemt.checks.text.words import Mention, fold, phrase, stem
from cemt.corpus.languages import language_of

Kind = Literal["month", "weekday"]
KINDS: tuple[Kind, ...] = ("month", "weekday")

_VALUES = {"month": range(1, 13), "weekday": range(7)}
_HAN_WEEKDAY = re.compile("(?:星期|礼拜|禮拜|周|週) ?([一二三四五六日天])")
_WEEKDAY_BY_NUMBER = {"pt": re.compile(r"\b([2-6])\.?[ªa][ -]feira"), "vi": re.compile(r"\b[Tt]hứ ([2-7])\b")}
_MONTH_BY_NUMBER = re.compile(r"(?<![\d十])(\d\d?|十[一二]?|[一二三四五六七八九]) {0,3}[月월]")
_AM_OR_PM = re.compile(r"\s{0,3}(?:(p)|a)\.?\s?m\b", re.IGNORECASE)
_PERIOD_BEFORE = re.compile(r"(?:(下午|晚上|傍晚|晚|午後|오후|저녁)|上午|早上|凌晨|早晨|午前|오전)\s{0,3}\Z")
_HOUR_AFTER = re.compile(
    r"\s{0,3}(?:[点點時时시]|(?:uhr|h|hs|hrs?|heures?|horas?|uur|u|o.clock|ч|час\w{0,2}|hod\w{0,3}|ór\w{1,5}|बजे)\b)",
    re.IGNORECASE,
)
_HOUR_BEFORE = re.compile(r"\b(?:past|kell|kl|klo|klockan|ora|orele|ore|alle|las|às|godz\w*|saat|pukul)\.?\s\Z", re.I)
_LATE = re.compile(r"(?i)(?<![a-z])p\.?\s?m\b|night|dinner|supper|[晚夜夕]")
_AFTERNOON = {"morning": False, "afternoon": True, "evening": True}  # by CLDR's day period; a night is both


@lru_cache(16)
def named(side: Side, kind: Kind) -> list[Mention]:
    """The words that are, beyond doubt, a month or a weekday."""
    if side.language in ("zh", "ja", "ko") and kind == "month":
        return [Mention(han_value(m[1]), *m.span()) for m in _MONTH_BY_NUMBER.finditer(side.prose)]
    if side.language == "zh" and kind == "weekday":
        return [Mention(HAN_DIGITS.get(m[1], 7) - 1, *m.span()) for m in _HAN_WEEKDAY.finditer(side.prose)]
    values = _exact(side.variety, kind)
    found = (Mention(values[word.folded], word.start, word.end) for word in side.words if word.folded in values)
    mentions = [each for each in found if not (side.language == "en" and side.text[each.start].islower())]  # "may"
    if kind == "weekday" and (pattern := _WEEKDAY_BY_NUMBER.get(side.language or "")):  # Sunday is the first
        mentions += [Mention(int(match[1]) - 2, *match.span()) for match in pattern.finditer(side.prose)]
    return mentions


def probably_named(side: Side, kind: Kind) -> list[Mention]:
    """`named`, and the abbreviated, compound or inflected names, some of which are other words: Sun, среда."""
    matches = _likely(side.variety, kind).finditer(side.prose) if side.variety else ()
    return named(side, kind) + [Mention(int(str(match.lastgroup)[1:]), *match.span()) for match in matches]


def may_name(side: Side, kind: Kind, value: int) -> bool:
    """Whether some word may be that month or weekday: inflected, abbreviated or left in English."""
    forms = _stems(side.variety or "en", kind, value) | _stems("en", kind, value)
    return any(each.value == value for each in named(side, kind)) or any(form in side.folded for form in forms)


def _names(tag: str | None, kind: Kind, value: int, width: str) -> Iterator[str]:
    for locale in locales_of(tag):
        for context in (locale.months if kind == "month" else locale.days).values():
            if value in context[width]:
                yield context[width][value]


@lru_cache(512)
def _exact(tag: str | None, kind: Kind) -> dict[str, int]:
    names = {fold(name): value for value in _VALUES[kind] for name in _names(tag, kind, value, "wide")}
    return {name: value for name, value in names.items() if len(name) > 2}


@lru_cache(512)
def _likely(tag: str, kind: Kind) -> re.Pattern[str]:
    """A pattern of the inflected and abbreviated names, with the group _N for the value N."""

    def forms(value: int) -> Iterator[str]:
        for name in _names(tag, kind, value, "wide"):
            if language_of(tag) != "en" and len(name) > 4:
                yield f"(?i:{re.escape(name[:-1])})\\w{{1,{4 if len(name) > 5 or name[-1] in 'aiая' else 1}}}"
        for name in _names(tag, kind, value, "abbreviated"):
            if name[0].isupper() and name.rstrip(".").isalpha():
                yield name.rstrip(".")

    groups = (f"(?P<_{value}>{'|'.join(dict.fromkeys(forms(value))) or '(?!)'})" for value in _VALUES[kind])
    return re.compile(rf"\b(?:{'|'.join(groups)})\b")


@lru_cache(2**12)
def _stems(tag: str, kind: Kind, value: int) -> frozenset[str]:
    """What to look for in `Side.folded`. A short one has to start a word, and an abbreviation to be all of it."""
    stems, is_english = set(), language_of(tag) == "en"
    for width in ("wide", "abbreviated"):
        for name in filter(None, (" ".join(phrase(each)) for each in _names(tag, kind, value, width))):
            base = name if is_english else stem(name)
            whole = len(name) < 4 and (is_english or (width, kind) == ("abbreviated", "weekday"))  # Di, Die
            stems.add(base if len(base) > 4 or base[0] > "ԯ" else f" {base}{' ' * whole}")
    return frozenset(each for each in stems if not re.search(r"\d", each))


def read_clock(side: Side, start: int, end: int) -> tuple[bool, bool | None]:
    """Whether the words around side.prose[start:end] make it an hour, and whether after noon, if they say."""
    before, after = side.before(start, 14), _AM_OR_PM.match(side.prose, end)
    if after and side.language == "de" and after[0].strip() == "am":  # um 5 am Montag
        after = None
    if period := after or _PERIOD_BEFORE.search(before):
        return True, bool(period[1])
    hour = _HOUR_AFTER.match(side.prose, end)
    halves, _ = _periods(side.language).after(side.prose, hour.end() if hour else end)
    if len(halves) == 1:
        return True, min(halves)
    return bool(hour or _HOUR_BEFORE.search(before)), None


@lru_cache(256)
def _periods(language: str | None) -> Names[bool]:
    """The day periods that follow an hour: "in the morning", "du soir", "вечера"."""
    names: Names[bool] = Names()
    if language not in (None, "zh", "ja", "ko") and (locale := locale_of(language)):
        for period, name in locale.day_periods["format"]["wide"].items():
            if period[:-1] in _AFTERNOON:
                names.add(name, _AFTERNOON[period[:-1]])
    return names


def names_time_of_day(side: Side) -> bool:
    """Whether some word, in any form and place, may say that an hour lies after noon."""
    locales = locales_of(side.variety)
    if not locales or _LATE.search(side.prose):
        return True
    for widths in (each for locale in locales for each in locale.day_periods.values()):
        for period, name in (each for names in widths.values() for each in names.items()):
            word = max(phrase(name) or [""], key=len)
            is_late = not period.startswith(("am", "morning"))
            if is_late and (len(word) > 2 or not word.isascii()) and stem(word) in side.folded:
                return True
    return False
