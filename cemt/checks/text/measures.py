"""What stands beside a number: a scale such as "million", a unit or a currency. The names are CLDR's."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from babel.localedata import LocaleDataDict, load

from cemt.checks.text.currencies import common_names, local_names
from cemt.checks.text.languages import locale_of
from cemt.checks.text.words import TOKEN, fold, stem, word_lists

T = TypeVar("T")


class Unit(NamedTuple):
    dimension: str
    factor: float = 1  # to the dimension's base unit
    offset: float = 0


FOOT, INCH = Unit("length", 0.3048), Unit("length", 0.0254)
_POUND, _CHINESE_POUND = Unit("mass", 0.45359237), Unit("mass", 0.5)
_GAP = re.compile(r"([\s-]{0,3})(?:(?:de|of|d['’]|多|余|餘|个|個)\s{0,3})?")
_KOREAN_PARTICLE = re.compile("(?:입니다|이다|[을를이가은는에의]|으?로|부터|까지)$")
_REACH = 40  # characters
_SEVERAL = ("en", "de", "fr", "es", "it", "pt", "nl", "ru", "pl")


class Names(Generic[T]):
    """Finds the longest name at the start or end of a text. One of five letters or more may be inflected."""

    def __init__(self) -> None:
        self._whole: dict[str, set[T]] = defaultdict(set)
        self._stems: dict[str, set[T]] = defaultdict(set)
        self._cased: dict[str, set[T]] = defaultdict(set)
        self._beginnings: set[str] = set()

    def add(self, name: str, *meanings: T, is_cased: bool = False) -> None:
        """A name that `is_cased` is a word in lower case, as the ampere's A and the lek's ALL are."""
        if is_cased:
            self._cased[name].update(meanings)
        elif name := _normal(name).rstrip("."):
            if name not in self._whole:
                self._beginnings.update(name[:end] for end in range(1, len(name)))
            self._whole[name].update(meanings)
            if len(name) > 4 or (len(name) > 2 and name[0] > "ԯ"):
                self._stems[stem(name) if len(name) > 5 else name].update(meanings)

    def __contains__(self, name: str) -> bool:
        return fold(name) in self._whole

    def after(self, text: str, at: int) -> tuple[frozenset[T], int]:
        """The meanings of the name that follows text[:at], and where it ends."""
        gap = _GAP.match(text, at)
        assert gap
        for start in dict.fromkeys((gap.end(1), gap.end())):
            longest = None
            for token in TOKEN.finditer(text, start, start + _REACH):
                name = _normal(text[start : token.end()])
                if meanings := self._cased.get(text[start : token.end()]) or self._meanings(name):
                    longest = frozenset(meanings), token.end()
                if name not in self._beginnings:
                    break
            if longest:
                return longest
        return frozenset(), at

    def before(self, text: str, at: int) -> tuple[frozenset[T], int]:
        """The meanings of the name that precedes text[at:], and where it starts."""
        for token in list(TOKEN.finditer(text, max(at - 12, 0), at))[-2:]:
            name = text[token.start() : at]
            if meanings := self._cased.get(name.strip()) or self._whole.get(_normal(name)):
                return frozenset(meanings), token.start()
        return frozenset(), at

    def _meanings(self, name: str) -> set[T] | None:
        if whole := self._whole.get(name) or self._whole.get(_KOREAN_PARTICLE.sub("", name)):
            return whole
        if not name or unicodedata.category(name[-1])[0] in "PS":  # a sign is no ending
            return None
        stems = (name[:end] for end in range(len(name), max(len(name) - 5, name.rfind(" "), 2), -1))
        return next((self._stems[each] for each in stems if each in self._stems), None)

    def within(self, words: Iterable[str]) -> set[T]:
        return {meaning for word in words for meaning in self._meanings(word) or ()}


def _normal(name: str) -> str:
    return " ".join(fold(name).replace("-", " ").split())


def _forms(tag: str | None, unit: str) -> set[str]:
    """CLDR's long and short names for the unit, in each grammatical number."""
    lengths = _unit_patterns(tag).get(unit, {})
    patterns = (each for length in ("long", "short") if length in lengths for each in lengths[length].values())
    return {pattern.replace("{0}", "").strip() for pattern in patterns if "{0}" in pattern}


@lru_cache(1)
def _unit_patterns(tag: str | None) -> LocaleDataDict:
    data = load(str(locale_of(tag or "en") or "en"))
    return LocaleDataDict(data)["unit_patterns"]  # type: ignore[arg-type]


@lru_cache(256)
def unit_names(tag: str | None) -> Names[Unit]:
    names: Names[Unit] = Names()
    for dimension, units in word_lists("measures")["units"].items():
        for name, (factor, symbols) in units.items():
            unit = Unit(dimension, factor, -32 * 5 / 9 if name == "fahrenheit" else 0)
            forms = _forms(tag, f"{dimension}-{name}")
            if dimension == "temperature":  # plain degrees may be either
                forms |= _forms(tag, "angle-degree")
            forms |= {form.replace("meter", "metre") for form in forms}
            for form in (forms - {"in"}) | set(symbols.split()):
                names.add(form, unit, is_cased=form in ("A", "Ah", "mA"))
    for name, codes, size in (*common_names(), *((*each, 1) for each in local_names(tag))):
        names.add(name, *(Unit(code, size) for code in codes), is_cased=name in codes)
        if "GBP" in codes and len(codes) > 1 and name.isalpha():
            names.add(name, _POUND)
    names.add("斤", _CHINESE_POUND)
    return names


@lru_cache(1)
def currency_signs() -> Names[Unit]:
    """Those that may stand before the amount."""
    names: Names[Unit] = Names()
    for name, codes, size in common_names():
        if size == 1 and (name[0].isupper() or any(unicodedata.category(sign) == "Sc" for sign in name)):
            names.add(name, *map(Unit, codes), is_cased=name.isalpha())
    return names


@lru_cache(256)
def scale_names(tag: str | None) -> Names[Decimal]:
    """For an unknown language, those of several: "billion" then has two meanings."""
    names: Names[Decimal] = Names()
    scales = word_lists("measures")["scales"]
    known = {fold(word) for words in scales.values() for word in words.split() if not word.isascii()}
    for locale in filter(None, map(locale_of, [tag] if tag else _SEVERAL)):
        for by_plural in locale.compact_decimal_formats.values():
            for patterns in by_plural.values():
                for magnitude, pattern in patterns.items():
                    name = re.sub("[0']", "", pattern.pattern.partition(";")[0]).strip()
                    if "0" in pattern.pattern and len(name) > 1 and fold(name) not in known:
                        names.add(name, Decimal(magnitude) / 10 ** (pattern.pattern.partition(";")[0].count("0") - 1))
    for power, words in scales.items():
        for word in words.split():
            if word not in names:
                names.add(word, Decimal(10) ** int(power))
    return names
