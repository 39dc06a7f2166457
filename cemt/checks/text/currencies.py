"""The names, codes and signs of currencies, from CLDR."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import cache

from babel import Locale
from babel.core import get_global
from babel.numbers import get_territory_currencies

from cemt.checks.text.languages import locales_of
from cemt.checks.text.words import UNSPACED, word_lists


def local_names(tag: str | None) -> Iterator[tuple[str, set[str]]]:
    """The language's names for the currencies in use, each with the codes that it may mean: "dollar" is any dollar."""
    for locale in locales_of(tag or "en"):
        yield from _nouns(locale).items()
        yield from ((name, {code}) for code, names in _names(locale).items() for name in names)


@cache
def common_names() -> list[tuple[str, set[str], float]]:
    """Codes, signs and English nouns, which any language may use, each with its codes and its size: a cent is 0.01."""
    english = Locale("en")
    by_noun = _nouns(english)
    names = [(code, {code}, 1.0) for code in map(str, english.currencies)]
    names += [(sign, {str(code)}, 1.0) for code, sign in english.currency_symbols.items() if not sign.isalpha()]
    names += [(noun, codes, 1.0) for noun, codes in by_noun.items()]
    for table, size in (("currencies", 1), ("hundredths", 0.01)):
        for currency, words in word_lists("measures")[table].items():
            names += [(name, by_noun.get(currency, {currency}), size) for name in words.split()]
    return names


@cache
def _names(locale: Locale) -> dict[str, set[str]]:
    """In each grammatical number."""
    names, plurals = locale.currencies, locale._data["currency_names_plural"]  # Babel has no property for these
    return {code: {names[code], *plurals.get(code, {}).values()} for code in _in_use() if code in names}


@cache
def _nouns(locale: Locale) -> dict[str, set[str]]:
    """The currencies in use, by what is left of their names without the country: the "dirham" of "UAE dirham"."""
    nouns = defaultdict(set)
    names = _names(locale)
    first = [{_words(name)[0] for name in names.get(code, ())} for code in ("CAD", "AUD")]
    comes_first = bool(first[0] & first[1])
    for code, countries in _in_use().items():
        for name in names.get(code, ()):
            if is_unspaced := UNSPACED.search(name):
                noun = min((name.replace(locale.territories.get(each, ""), "") for each in countries), key=len)
            else:
                noun = _words(name)[0 if comes_first else -1]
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
