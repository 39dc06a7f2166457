"""The letters that a language is written in."""

import re
from functools import lru_cache

import regex

from cemt.corpus.languages import language_of, parse_tag

_UNICODE_NAMES = {"Hans": ["Hani"], "Hant": ["Hani"], "Jpan": ["Hani", "Hira", "Kana"], "Kore": ["Hang", "Hani"]}
_SEVERAL = {
    "az", "be", "bs", "crh", "iu", "kk", "kok", "ks", "ku", "mn", "mni", "pa", "sat", "sd", "sr", "tg", "tk", "tt",
    "ug", "uz",
}  # fmt: skip
_ANYWHERE = r"\p{Latin}\p{Greek}\p{Common}\p{Inherited}"  # names and symbols
_NEIGHBOURS = {"ru": regex.compile(r"\b\p{Ll}{0,30}[іїєґ]\p{Ll}*"), "uk": regex.compile(r"\b\p{Ll}{0,30}[ыэъё]\p{Ll}*")}
_SET_OFF = re.compile(r"""[(（\["“„«「《'‘][^()（）"“”«»]{1,200}[)）\]"”“»」》'’]""")
_HAN = re.compile("[\u4e00-\u9fff]")


@lru_cache(256)
def letters_of(tag: str) -> regex.Pattern[str] | None:
    """Matches one letter of the language's script. None for an unknown script, or one of several unstated."""
    parsed = parse_tag(tag)
    script = parsed.script if parsed.language in _SEVERAL else parsed.likely_script
    try:
        names = "".join(rf"\p{{Script={name}}}" for name in _UNICODE_NAMES.get(script, [script])) if script else ""
        return regex.compile(f"[{names}]") if names else None
    except regex.error:  # a script that Unicode does not have by that name
        return None


def foreign_letters(text: str, tag: str, source: str) -> tuple[int, int] | None:
    """The first letters that are of another script or alphabet, where the source has none such."""
    if text.isascii() or not (letters := letters_of(tag)):
        return None
    for pattern in filter(None, (_outside(letters.pattern[1:-1]), _NEIGHBOURS.get(language_of(tag)))):
        if (match := pattern.search(text)) and not pattern.search(source):
            return match.span()
    return None


def left_in_script(text: str, tag: str, source: str) -> tuple[int, int] | None:
    """A word in the script that the source is written in, which the translation neither quotes nor has as a name."""
    if text.isascii() or not (letters := letters_of(tag)):
        return None
    pattern = _outside(letters.pattern[1:-1])
    if 2 * sum(map(len, pattern.findall(source))) < sum(map(str.isalpha, source)):
        return None
    unquoted = _SET_OFF.sub(lambda match: " " * len(match[0]), text)
    return next((word.span() for word in pattern.finditer(unquoted) if not word[0][0].isupper()), None)


@lru_cache(256)
def _outside(letters: str) -> regex.Pattern[str]:
    return regex.compile(rf"[^\P{{L}}{_ANYWHERE}{letters}][^\P{{L}}{_ANYWHERE}{letters}]+")


def other_chinese(text: str, tag: str) -> str | None:
    """Names the kind of characters, if the tag states one and the text is in the other. Big5 and GB 2312 tell."""
    parsed = parse_tag(tag)
    if parsed.language != "zh" or not (parsed.script or parsed.region):
        return None
    characters = set(_HAN.findall(text))
    in_big5, in_gb = ({c for c in characters if c.encode(code, "ignore")} for code in ("big5", "gb2312"))
    traditional, simplified = len(in_big5 - in_gb), len(in_gb - in_big5)
    if parsed.likely_script == "Hans":
        return "traditional" if traditional >= 2 + 2 * simplified else None
    return "simplified" if simplified >= 2 + 2 * traditional else None
