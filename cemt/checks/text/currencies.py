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


def currency_names(tag: str | None) -> Iterator[tuple[str, set[str], float]]:
    """Each name, the codes that it may mean, and its size: "dollar" may mean any dollar, and a cent is 0.01."""
    english = Locale("en")
    for code in english.currencies:
        yield code, {code}, 1
    for locale in locales_of(tag) or [english]:
        meanings = _nouns(locale)
        for code, names in _names(locale).items():
            for name in names:
                meanings[name.lower()].add(code)
        yield from ((name, codes, 1) for name, codes in meanings.items())
    yield from ((sign, {code}, 1) for code, sign in english.currency_symbols.items() if not sign.isalpha())
    by_noun = _nouns(english)
    yield from ((noun, codes, 1) for noun, codes in by_noun.items())  # as other languages borrow them
    for table, size in (("currencies", 1), ("hundredths", 0.01)):
        for currency, names in word_lists("measures")[table].items():
            yield from ((name, by_noun.get(currency, {currency}), size) for name in names.split())


def _names(locale: Locale) -> dict[str, set[str]]:
    """In each grammatical number."""
    plurals = locale._data["currency_names_plural"]  # Babel gives them only one count at a time
    return {code: {name, *plurals.get(code, {}).values()} for code, name in locale.currencies.items()}


def _nouns(locale: Locale) -> dict[str, set[str]]:
    """The currencies in use, by what is left of their names without the country: the "dirham" of "UAE dirham"."""
    nouns = defaultdict(set)
    names = _names(locale)
    first = [{_words(name)[0] for name in names.get(code, ())} for code in ("CAD", "AUD")]
    comes_first = bool(first[0] & first[1])
    for code, countries in _in_use().items():
        for name in names.get(code, ()):
            if UNSPACED.search(name):
                noun = min((name.replace(locale.territories.get(each, ""), "") for each in countries), key=len)
            else:
                noun = _words(name)[0 if comes_first else -1]
            if len(noun := noun.strip("・ ")) > (1 if UNSPACED.search(name) else 2):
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
