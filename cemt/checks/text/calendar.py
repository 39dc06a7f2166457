"""Months and weekdays, by CLDR's names."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal

from cemt.checks.text.languages import locales_of
from cemt.checks.text.numerals import HAN_DIGITS, han_value
from cemt.checks.text.pair import Side
from cemt.checks.text.words import Mention, fold, phrase, stem
from cemt.corpus.languages import language_of

Kind = Literal["month", "weekday"]
KINDS: tuple[Kind, ...] = ("month", "weekday")

_VALUES = {"month": range(1, 13), "weekday": range(7)}
_HAN_WEEKDAY = re.compile("(?:星期|礼拜|禮拜|周|週) ?([一二三四五六日天])")
_WEEKDAY_BY_NUMBER = {"pt": re.compile(r"\b([2-6])\.?[ªa][ -]feira"), "vi": re.compile(r"\b[Tt]hứ ([2-7])\b")}
_MONTH_BY_NUMBER = re.compile(r"(?<![\d十])(\d\d?|十[一二]?|[一二三四五六七八九]) {0,3}[月월]")


@lru_cache(16)
def named(side: Side, kind: Kind) -> list[Mention]:
    """The words that are, beyond doubt, a month or a weekday."""
    if side.language in ("zh", "ja", "ko") and kind == "month":
        return [Mention(han_value(m[1]), *m.span()) for m in _MONTH_BY_NUMBER.finditer(side.prose)]
    if side.language == "zh" and kind == "weekday":
        return [Mention(HAN_DIGITS.get(m[1], 7) - 1, *m.span()) for m in _HAN_WEEKDAY.finditer(side.prose)]
    values = _exact(side.variety, kind) if side.variety else {}
    found = (Mention(values[word.folded], word.start, word.end) for word in side.words if word.folded in values)
    mentions = [each for each in found if not (side.language == "en" and side.text[each.start].islower())]  # "may"
    if kind == "weekday" and (pattern := _WEEKDAY_BY_NUMBER.get(side.language or "")):  # Sunday is the first
        mentions += [Mention(int(match[1]) - 2, *match.span()) for match in pattern.finditer(side.prose)]
    return mentions


def probably_named(side: Side, kind: Kind) -> list[Mention]:
    """Also those that are abbreviated, of several words, or inflected. Some of them are other words: Sun, среда."""
    if side.variety is None:
        return []
    pattern = _likely(side.variety, kind)
    return named(side, kind) + [Mention(int(str(m.lastgroup)[1:]), *m.span()) for m in pattern.finditer(side.prose)]


def may_name(side: Side, kind: Kind, value: int) -> bool:
    """Whether some word may be that month or weekday: inflected, abbreviated or left in English."""
    forms = _stems(side.variety or "en", kind, value) | _stems("en", kind, value)
    return any(each.value == value for each in named(side, kind)) or any(form in side.folded for form in forms)


def _names(tag: str, kind: Kind, value: int, widths: Iterable[str]) -> Iterator[str]:
    for locale in locales_of(tag):
        for context in (locale.months if kind == "month" else locale.days).values():
            yield from (context[width][value] for width in widths if value in context[width])


@lru_cache(512)
def _exact(tag: str, kind: Kind) -> dict[str, int]:
    names = {fold(name): value for value in _VALUES[kind] for name in _names(tag, kind, value, ["wide"])}
    return {name: value for name, value in names.items() if len(name) > 2}


@lru_cache(512)
def _likely(tag: str, kind: Kind) -> re.Pattern[str]:
    """With a group _N for the value N."""

    def forms(value: int) -> Iterator[str]:
        for name in _names(tag, kind, value, ["wide"]):
            if language_of(tag) != "en" and len(name) > 4:
                yield f"(?i:{re.escape(name[:-1])})\\w{{1,{4 if len(name) > 5 or name[-1] in 'aiая' else 1}}}"
        for name in _names(tag, kind, value, ["abbreviated"]):
            if name[0].isupper() and name.rstrip(".").isalpha():
                yield name.rstrip(".")

    groups = (f"(?P<_{value}>{'|'.join(dict.fromkeys(forms(value))) or '(?!)'})" for value in _VALUES[kind])
    return re.compile(rf"\b(?:{'|'.join(groups)})\b")


@lru_cache(2**12)
def _stems(tag: str, kind: Kind, value: int) -> frozenset[str]:
    """To be looked for in `Side.folded`. A short one has to start a word, and an abbreviation to be all of it."""
    stems, is_english = set(), language_of(tag) == "en"
    for width in ("wide", "abbreviated"):
        for name in filter(None, (" ".join(phrase(each)) for each in _names(tag, kind, value, [width]))):
            base = name if is_english else stem(name)
            whole = len(name) < 4 and (is_english or (width, kind) == ("abbreviated", "weekday"))  # Di, Die
            stems.add(base if len(base) > 4 or base[0] > "ԯ" else f" {base}{' ' * whole}")
    return frozenset(each for each in stems if not re.search(r"\d", each))
