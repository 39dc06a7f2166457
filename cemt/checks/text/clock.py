"""Whether a number is an hour of the day, and of which half."""

import re
from functools import lru_cache

from cemt.checks.text.languages import locale_of, locales_of
from cemt.checks.text.measures import Names
from cemt.checks.text.pair import Side
from cemt.checks.text.words import phrase, stem

_AM_OR_PM = re.compile(r"\s{0,3}(?:(p)|a)\.?\s?m\b", re.IGNORECASE)
_PERIOD_BEFORE = re.compile(r"(?:(下午|晚上|傍晚|晚|午後|오후|저녁)|上午|早上|凌晨|早晨|午前|오전)\s{0,3}\Z")
_HOUR_AFTER = re.compile(
    r"\s{0,3}(?:[点點時时시]|(?:uhr|h|hs|hrs?|heures?|horas?|uur|u|o.clock|ч|час\w{0,2}|hod\w{0,3}|ór\w{1,5}|बजे)\b)",
    re.IGNORECASE,
)
_HOUR_BEFORE = re.compile(r"\b(?:past|kell|kl|klo|klockan|ora|orele|ore|alle|las|às|godz\w*|saat|pukul)\.?\s\Z", re.I)
_LATE = re.compile(r"(?i)(?<![a-z])p\.?\s?m\b|night|dinner|supper|[晚夜夕]")
_AFTERNOON = {"morning": False, "afternoon": True, "evening": True}  # by CLDR's day period; a night is both


def read_clock(side: Side, start: int, end: int) -> tuple[bool, bool | None]:
    """Whether the words around side.prose[start:end] make it an hour, and whether after noon, if they say."""
    text, before = side.prose, side.prose[max(start - 14, 0) : start]
    after = _AM_OR_PM.match(text, end)
    if after and side.language == "de" and after[0].strip() == "am":  # um 5 am Montag
        after = None
    if period := after or _PERIOD_BEFORE.search(before):
        return True, bool(period[1])
    hour = _HOUR_AFTER.match(text, end)
    halves, _ = _periods(side.language).after(text, hour.end() if hour else end)
    if len(halves) == 1:
        return True, min(halves)
    return bool(hour or _HOUR_BEFORE.search(before)), None


@lru_cache(256)
def _periods(language: str | None) -> Names[bool]:
    """Those that follow the hour: "in the morning", "du soir", "вечера"."""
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
