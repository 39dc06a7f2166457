"""Language tags, however files write them: de-AT, DE_at, deu_Latn, sr@latin."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from babel.core import get_global

UNKNOWN = "und"  # BCP 47's tag for a language that is not stated

_ALIASES = {"no": "nb", "nor": "nb", "": UNKNOWN, "mul": UNKNOWN, "zxx": UNKNOWN}  # beyond CLDR's
_MODIFIERS = {"latin": "Latn", "cyrillic": "Cyrl", "devanagari": "Deva"}  # gettext's names for scripts


class LanguageTag(NamedTuple):
    """What a tag states. Two spellings of one tag are equal."""

    language: str  # by its shortest code
    script: str | None = None  # ISO 15924
    region: str | None = None

    @property
    def likely_script(self) -> str | None:
        """The stated script, or else the usual one for the language in that region: Hant for zh-TW."""
        likely = get_global("likely_subtags")
        full = likely.get(f"{self.language}_{self.region}") or likely.get(self.language)
        return self.script or (full.split("_")[1] if full and self.language != UNKNOWN else None)

    def covers(self, other: "LanguageTag") -> bool:
        """Whether the other tag is this one or a variety of it: `pt` covers `pt-BR`, and `pt-PT` does not."""
        return (
            self.language == other.language
            and self.script in (None, other.likely_script)
            and self.region in (None, other.region)
        )


@lru_cache(1024)
def parse_tag(tag: str) -> LanguageTag:
    """Reads BCP 47, POSIX and gettext locales, NLLB's codes and Android's `pt-rBR`. Variants are dropped."""
    code, *subtags = re.split("[-_@]", re.sub(r"\.[\w-]+", "", tag.strip().lower()))
    language, *implied = (_ALIASES.get(code) or get_global("language_aliases").get(code, code)).split("_")
    script = region = None
    for subtag in (_MODIFIERS.get(each, each) for each in (*subtags, *implied)):
        if len(subtag) == 1:  # an extension follows
            break
        if len(subtag) == 4 and subtag.isalpha() and subtag != "euro":
            script = script or subtag.title()
        elif found := re.fullmatch(r"r?([A-Za-z]{2})|(\d{3})", subtag):
            region = region or (found[1] or found[2]).upper()
    return LanguageTag(language, script, region)


def language_of(tag: str) -> str:
    """The language alone, by its shortest code: "de" for de-AT, DE_de and deu_Latn."""
    return parse_tag(tag).language


def pair_name(languages: Sequence[str] | None) -> str:
    """One name for each language pair: "en-de" for en-US to de-AT, and for eng_Latn to deu_Latn.

    A script other than the language's usual one is kept, as in "en-zh-Hant". What is not stated is "und".
    """
    return "-".join(_with_unusual_script(parse_tag(tag)) for tag in languages or (UNKNOWN, UNKNOWN))


def _with_unusual_script(tag: LanguageTag) -> str:
    usual = LanguageTag(tag.language).likely_script
    return tag.language if tag.likely_script == usual else f"{tag.language}-{tag.likely_script}"
