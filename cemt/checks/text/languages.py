"""Languages: their conventions (CLDR, by Babel), and which one a text is in (py3langid)."""

import math
from functools import lru_cache

import regex
from babel import Locale, UnknownLocaleError

from cemt.corpus.languages import UNKNOWN, language_of, parse_tag
from cemt.corpus.normalizing import composed

KANA, _HAN = regex.compile(r"[\p{Hiragana}\p{Katakana}]"), regex.compile(r"\p{Han}")
_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}'’]+")
_LEAST, _ENOUGH = 20, 400  # characters to tell a language by; the first is for Latin script
_CLEAR = 1.2  # the lead, in `evidence`, from which a text is clearly in one language
# The languages that systems stray into. Short text is told only among these, as the identifier has many more.
COMMON = {
    "ar", "cs", "da", "de", "en", "es", "fa", "fr", "hi", "it", "ja", "ko", "nl", "pl", "pt", "ro", "ru", "sv", "tr",
    "uk", "zh",
}  # fmt: skip


@lru_cache(1024)
def locale_of(tag: str | None) -> Locale | None:
    """CLDR's conventions for the tag, or else for its script or language. None if it has none of these."""
    language, script, region = parse_tag(tag or UNKNOWN)
    for parts in ((script, region), (script,), ()) if language != UNKNOWN else ():
        try:
            return Locale.parse("_".join(filter(None, (language, *parts))))
        except (UnknownLocaleError, ValueError):
            continue
    return None


def locales_of(tag: str | None) -> list[Locale]:
    """The tag's and its language's: a Belgian says "septante", and reads "soixante-dix" too."""
    return list(dict.fromkeys(filter(None, map(locale_of, (tag, language_of(tag)))))) if tag else []


def english_name(language: str) -> str:
    return Locale("en").languages.get(language, language)


@lru_cache(16)
def evidence(text: str) -> dict[str, float]:
    """Each language's log-likelihood over the root of the text's length, so that one margin suits every length."""
    import py3langid  # here, as text that states its language and is short does without it

    letters = _NOT_LETTERS.sub(" ", composed(text[:_ENOUGH]))
    letters = letters.lower() if letters.isupper() else letters
    scale = math.sqrt(len(letters.encode()) or 1)
    return {language_of(code): float(score) / scale for code, score in reversed(py3langid.rank(letters))}


def identify(text: str) -> str | None:
    """The text's language, if clear. A rare one has to beat all others, and a common one the other common ones."""
    if len(text) < _LEAST and max(text, default="") < "\u0370":
        return None
    scores = evidence(text)
    best = max(scores, key=scores.__getitem__)
    if best in ("ja", "zh") and _HAN.search(text):  # Chinese in traditional characters is often taken for Japanese
        return "ja" if KANA.search(text) else "zh"
    rivals = (COMMON if best in COMMON else scores.keys()) - {best}
    return best if scores[best] - max(scores[rival] for rival in rivals) > _CLEAR else None
