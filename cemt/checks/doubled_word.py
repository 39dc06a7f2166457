"""A word that is typed twice."""

from collections.abc import Iterator

import regex

from cemt.checks.text.pair import comparable
from cemt.corpus.findings import Finding
from cemt.corpus.records import Segment

_DOUBLED = regex.compile(r"(?<![\w'’-])(\p{L}{1,40}+) ((?i:\1))(?![\w'’-])")
_RELATIVE = regex.compile(r"[,(–] ?(?:\w+ )?(?:die|der|das|den|dem)\Z")  # German's "..., die die"
# The languages in which a doubled word is a slip, each with the words that its grammar does double.
_ALLOWED = {
    "en": "had that is do in as very so no",
    "de": "sie es ihr sein",
    "fr": "nous vous en a faire très",
    "nl": "je die dat het zijn ze er haar u in op aan voor",
    "sv": "om det för till på i var en",
    "da": "om det for til på i er der de",
    "nb": "om det for til på i er de",
    "pt": "a se para como",
    "es": "a la como para",
    "ro": "mai a",
    "cs": "se",
    "it": "a",
    "ca": "a",
    **dict.fromkeys(("bg", "el", "et", "fi", "hr", "lt", "lv", "pl", "ru", "sk", "sl", "uk"), ""),
}


def doubled_word(segment: Segment) -> Iterator[Finding]:
    """A word stands twice in a row, and none does in the source."""
    if not (pair := comparable(segment)) or pair.translation.language not in _ALLOWED:
        return
    source, translation = pair
    for match in _DOUBLED.finditer(translation.prose):
        is_name = match[2][0].isupper() and (translation.language != "de" or match[1] != match[2])
        is_relative = _RELATIVE.search(translation.prose[max(match.start() - 16, 0) : match.end(1)])
        if not is_name and not is_relative and match[2].lower() not in _ALLOWED[translation.language or ""].split():
            if not _DOUBLED.search(source.prose.replace(",", "")):
                message = f"The translation has {translation.quote(*match.span(2))} twice in a row."
                yield translation.finding("doubled_word", message, *match.span(2))
            return
