"""Finding a term in a text, in whatever form it is inflected.

Where finding a term raises a flag, it has to be there with at most an ending. Where finding it clears the translation,
its stem will do, also inside a compound.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Generic, TypeVar

from cemt.checks.text.sides import Side
from cemt.checks.text.words import phrase, stem
from cemt.corpus.tokens import has_unspaced

T = TypeVar("T")

_VOWELS = "aeiouyаеиоуыэюяьіαεηιουωاوي"
_NO_VOWELS = str.maketrans("ךםןףץ", "כמנפצ", _VOWELS)  # and Hebrew's final letters as the others
_ENDINGS = {
    "de": re.compile("e?[mnrs]?|e[nr][ns]|e?s?t(?:e[mnrs]?)?"),
    **dict.fromkeys(("fr", "es", "pt", "it", "ca"), re.compile("[aeio]?[sx]?")),
    **dict.fromkeys(("fi", "et", "hu", "tr", "eu", "ko", "ta"), re.compile(r".{0,6}")),
}
_ANY_ENDING = re.compile(f"s|[{_VOWELS}].{{0,2}}|[^\0-ԯ]{{1,3}}")
_FEW_FORMS = {  # languages where a stem with just any ending is another word: Konto and Kontakt
    "de": re.compile("(?:e[mnrs]?|s)? |en"),
    "en": re.compile("(?:ed|ing|ies|ied) "),
    **dict.fromkeys(("fr", "es", "pt", "it"), re.compile("h?[aeio]?[sx]? ")),
}
_CHANGING_PLURALS = {"es": ("z$", "ces"), "fr": ("ai?l$", "aux"), "pt": ("ao$|[ei]?l$|m$", "(?:[aoe]?[ei]|n)s")}
_INFINITIVE = re.compile("(?:e?n|[aei]re?|[аеия]т[ьи](?:ся)?|(?:[oy]wa|ova|ува)(?:[tc]|ти)|m[ae]k)$")
_SEPARABLE = re.compile("(herunter|hoch|zuruck|sicher|a[bn]|au[fs]|ein|aan|op|uit|weer)(.{3,})")


class Index(Generic[T]):
    """Terms by their first letters, so that the work on a text hardly grows with their number."""

    def __init__(self) -> None:
        self._terms: dict[str, list[tuple[tuple[str, ...], T]]] = defaultdict(list)

    def add(self, term: str, value: T) -> None:
        if words := phrase(term):
            self._terms[_root(words[0])[:5]].append((words, value))

    def values(self) -> list[T]:
        return [value for terms in self._terms.values() for _, value in terms]

    def find(self, side: Side) -> Iterator[tuple[int, int, T]]:
        """The span and the value of each occurrence."""
        for at, word in enumerate(side.words if self._terms else ()):
            for length in range(1, min(len(word.folded), 5) + 1):
                for words, value in self._terms.get(word.folded[:length], ()):
                    found = side.words[at : at + len(words)]
                    if len(found) == len(words) and all(
                        _is_form(each.folded, term, side.language) for each, term in zip(found, words, strict=True)
                    ):
                        yield word.start, found[-1].end, value


def _root(word: str) -> str:
    return word[:-1] if len(word) > 3 and word[-1] in _VOWELS else word


def _is_form(word: str, term: str, language: str | None) -> bool:
    if word == term or (len(term) < 3 and term[0] < "ᄀ"):
        return word == term
    if language == "en" or (language is None and term.isascii()):
        bases = [term, term[:-1]] if term[-1] == "y" else [term, term + term[-1]]
        regular = (f"{base}{ending}" for base in bases for ending in ("ed", "ing", "ies", "ied"))
        if word in (f"{term}s", f"{term}es", *regular, *((f"{term}d", f"{term[:-1]}ing") if term[-1] == "e" else ())):
            return True
        if language == "en" or len(term) < 5:
            return False
    ending = _ENDINGS.get(language or "", _ANY_ENDING)
    return any(word.startswith(base) and ending.fullmatch(word, len(base)) for base in (term, _root(term)))


def has_some_form(side: Side, term: str) -> bool:
    """Whether each word of the term is there, in any order: many languages put other words between them."""
    words = phrase(term)
    if has_unspaced(term):
        return re.sub("(?<=[^ぁ-ゖ])(?:する|[ぁ-ゖ])$|ー$", "", "".join(words)) in side.folded.replace(" ", "")
    content = [word for at, word in enumerate(words) if len(word) > 3 or at in (0, len(words) - 1)]  # not "of the"
    return all(_has_word(side, word) for word in content) if words else term in side.text


def _has_word(side: Side, term: str) -> bool:
    if len(term) <= 3 and term[0] < "\u0590":
        found = f" {term}" in side.folded or f"{term} " in side.folded
    else:
        found = term in side.folded or _has_stem(side, term) or _has_verb(side, term)
    if found:
        return True
    return side.language not in _FEW_FORMS and any(_same_consonants(word.folded, term) for word in side.words)


def _has_stem(side: Side, term: str) -> bool:
    singular, plural = _CHANGING_PLURALS.get(side.language or "", ("(?!)", ""))
    if (last := re.search(singular, term)) and re.search(re.escape(term[: last.start()]) + plural, side.folded):
        return True
    if ending := _FEW_FORMS.get(side.language or ""):
        root = re.sub("(?<![aeiou])[aeioy]$", "", term)
        compound = side.language == "de" and term.endswith("e") and len(root) > 4  # Schule and Schulhof
        return any(compound or ending.match(side.folded, at.end()) for at in re.finditer(re.escape(root), side.folded))
    if "\uac00" <= term[0] <= "\ud7a3":
        return (term.removesuffix("하다").removesuffix("다") or term) in side.folded
    return (len(term) > 4 or term[-1] in _VOWELS) and stem(term.removeprefix("ال")) in side.folded


def _same_consonants(word: str, term: str) -> bool:
    """окно and окон, كتاب and الكتب."""
    if term[0] >= "\u0590":
        word, term = (re.sub("^(?:[وفبلك]?ال|لل|[ובלש]?ה)(?=...)", "", each) for each in (word, term))
    consonants, found = term.translate(_NO_VOWELS), word.translate(_NO_VOWELS)
    if word[:1] != term[0] or abs(len(word) - len(term)) > 4 or len(consonants) < 2:
        return False
    if found == consonants or (len(consonants) > 2 and found.startswith(consonants)):
        return True
    return len(_root(term)) > 3 and word.startswith(_root(term)[:-1]) and not term.isascii()


def _has_verb(side: Side, term: str) -> bool:
    """A verb loses its infinitive's ending, and in German or Dutch its prefix may stand apart: "meldet sich an"."""
    base = _INFINITIVE.sub("", term)
    if base == term or len(base) < 3 or side.language == "en":
        return False
    if side.language in ("de", "nl", None) and (verb := _SEPARABLE.fullmatch(base)) and verb[1] in side.folded:
        return verb[2] in side.folded or any(_same_consonants(w.folded.split("ge", 1)[-1], verb[2]) for w in side.words)
    return base in side.folded
