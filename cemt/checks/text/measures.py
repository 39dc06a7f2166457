"""What stands beside a number: a scale such as "million", a unit or a currency. The names are CLDR's."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from functools import cache, lru_cache
from typing import Generic, NamedTuple, TypeVar

from babel import Locale
from babel.core import get_global
from babel.localedata import LocaleDataDict, load
from babel.numbers import get_territory_currencies

from cemt.checks.text.languages import locale_of, locales_of
from cemt.checks.text.words import TOKEN, fold, stem, word_lists
from cemt.corpus.tokens import has_unspaced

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
        """A name that `is_cased` has to keep its capitals, as the ampere's A and the lek's ALL are words without."""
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
                if meanings := self._cased.get(text[start : token.end()]) or self.meanings(name):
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

    def meanings(self, name: str) -> set[T]:
        """The meanings of a folded name, in any form."""
        if whole := self._whole.get(name) or self._whole.get(_KOREAN_PARTICLE.sub("", name)):
            return whole
        if not name or unicodedata.category(name[-1])[0] in "PS":  # a sign is no ending
            return set()
        stems = (name[:end] for end in range(len(name), max(len(name) - 5, name.rfind(" "), 2), -1))
        return next((self._stems[each] for each in stems if each in self._stems), set())


def _normal(name: str) -> str:
    return " ".join(fold(name).replace("-", " ").split())


@lru_cache(256)
def unit_names(tag: str | None) -> Names[Unit]:
    """The units and currencies."""
    names: Names[Unit] = Names()
    data = LocaleDataDict(load(str(locale_of(tag or "en") or "en")))  # type: ignore[arg-type]
    patterns = data["unit_patterns"]
    for dimension, units in word_lists("measures")["units"].items():
        for name, (factor, symbols) in units.items():
            unit = Unit(dimension, factor, -32 * 5 / 9 if name == "fahrenheit" else 0)
            forms = _forms(patterns.get(f"{dimension}-{name}", {}))
            if dimension == "temperature":  # plain degrees may be either
                forms |= _forms(patterns.get("angle-degree", {}))
            forms |= {form.replace("meter", "metre") for form in forms}
            for form in (forms - {"in"}) | set(symbols.split()):
                names.add(form, unit, is_cased=form in ("A", "Ah", "mA"))
    local = (each for locale in locales_of(tag or "en") for each in _local_currencies(locale))
    for name, codes, size in (*_common_currencies(), *local):
        names.add(name, *(Unit(code, size) for code in codes), is_cased=name in codes)
        if "GBP" in codes and len(codes) > 1 and name.isalpha():
            names.add(name, _POUND)
    names.add("斤", _CHINESE_POUND)
    return names


def _forms(by_length: LocaleDataDict) -> set[str]:
    """CLDR's long and short names for a unit, in each grammatical number."""
    patterns = (each for length in ("long", "short") if length in by_length for each in by_length[length].values())
    return {pattern.replace("{0}", "").strip() for pattern in patterns if "{0}" in pattern}


@cache
def currency_signs() -> Names[Unit]:
    """The signs and codes that may stand before the amount."""
    names: Names[Unit] = Names()
    for name, codes, size in _common_currencies():
        if size == 1 and (name[0].isupper() or any(unicodedata.category(sign) == "Sc" for sign in name)):
            names.add(name, *map(Unit, codes), is_cased=name.isalpha())
    return names


@lru_cache(256)
def scale_names(tag: str | None) -> Names[Decimal]:
    """Words such as "million". An unknown language gets those of several: "billion" then has two meanings."""
    names: Names[Decimal] = Names()
    scales = word_lists("measures")["scales"]
    known = {fold(word) for words in scales.values() for word in words.split() if not word.isascii()}
    for locale in filter(None, map(locale_of, [tag] if tag else _SEVERAL)):
        for by_plural in locale.compact_decimal_formats.values():
            for patterns in by_plural.values():
                for magnitude, pattern in patterns.items():
                    positive = pattern.pattern.partition(";")[0]
                    name = re.sub("[0']", "", positive).strip()
                    if "0" in positive and len(name) > 1 and fold(name) not in known:
                        names.add(name, Decimal(magnitude) / 10 ** (positive.count("0") - 1))
    for power, words in scales.items():
        for word in words.split():
            if word not in names:
                names.add(word, Decimal(10) ** int(power))
    return names


@cache
def _common_currencies() -> list[tuple[str, set[str], float]]:
    """Codes, signs and English nouns, which any language may use, each with its codes and its size: a cent is 0.01."""
    english = Locale("en")
    by_noun = _currency_nouns(english)
    names = [(code, {code}, 1.0) for code in map(str, english.currencies)]
    names += [(sign, {str(code)}, 1.0) for code, sign in english.currency_symbols.items() if not sign.isalpha()]
    names += [(noun, codes, 1.0) for noun, codes in by_noun.items()]
    for table, size in (("currencies", 1), ("hundredths", 0.01)):
        for currency, words in word_lists("measures")[table].items():
            names += [(name, by_noun.get(currency, {currency}), size) for name in words.split()]
    return names


def _local_currencies(locale: Locale) -> Iterator[tuple[str, set[str], float]]:
    """The locale's names for the currencies in use, each with the codes that it may mean: "dollar" is any dollar."""
    yield from ((noun, codes, 1) for noun, codes in _currency_nouns(locale).items())
    yield from ((name, {code}, 1) for code in _in_use() for name in _currency_names(locale, code))


def _currency_names(locale: Locale, code: str) -> set[str]:
    """In each grammatical number."""
    plurals = locale._data["currency_names_plural"]  # Babel has no property for these
    return {locale.currencies[code], *plurals.get(code, {}).values()} if code in locale.currencies else set()


@cache
def _currency_nouns(locale: Locale) -> dict[str, set[str]]:
    """The currencies in use, by what is left of their names without the country: the "dirham" of "UAE dirham"."""
    nouns = defaultdict(set)
    canadian, australian = ({_words(name)[0] for name in _currency_names(locale, code)} for code in ("CAD", "AUD"))
    for code, countries in _in_use().items():
        for name in _currency_names(locale, code):
            if is_unspaced := has_unspaced(name):
                noun = min((name.replace(locale.territories.get(each, ""), "") for each in countries), key=len)
            else:
                noun = _words(name)[0 if canadian & australian else -1]
            if len(noun := noun.strip("・ ")) > (1 if is_unspaced else 2):
                nouns[noun].add(code)
    return nouns


def _words(name: str) -> list[str]:
    """In lower case, and without an abbreviation such as US, which may stand on the other side."""
    words = re.split(r"[\s-]+", re.sub(r"\(.*\)", "", name).strip())
    return [word.lower() for word in words if not word.isupper()] or [name.lower()]


@cache
def _in_use() -> dict[str, list[str]]:
    """The countries of each currency that has been legal tender since 2025."""
    countries = defaultdict(list)
    for country in get_global("territory_currencies"):
        for code in get_territory_currencies(country, date(2025, 1, 1), date.max):
            countries[code].append(country)
    return countries
