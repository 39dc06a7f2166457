"""A translation in the wrong language or script."""

import re
from collections import Counter, deque
from collections.abc import Iterator
from functools import lru_cache

import regex

from cemt.checks.text.languages import COMMON, KANA, english_name, evidence, identify
from cemt.checks.text.marks import Fault, Span, masked
from cemt.checks.text.sides import Side
from cemt.checks.text.words import size
from cemt.corpus.languages import parse_tag

_LEAST, _LEAST_OWN = 18, 12  # letters, in all and in the words that are not the source's
_SURE = 60  # letters from which any language counts; before, only the common ones
# The lead in `evidence` that another language needs over the expected one. It needs more in a short text, and more
# again over a language that is not common, which the identifier knows less well.
_LEAD, _MORE, _SHORT = 1.6, 1.0, 30
# A language is the usual one if at least 3, and 75%, of the last 8 translations are in it.
_NEIGHBOURS, _AGREEING, _AGREEMENT = 8, 3, 0.75
# Technical words in any language pass for English, so it takes one of these as well.
_ENGLISH = {"the", "of", "and", "is", "are", "was", "were", "has", "have", "with", "this", "that", "you", "not", "it"}
_FAMILIES = (  # too alike for the identifier to tell apart
    "bs hr sr cnr sl", "cs sk", "da nb nn", "id ms jv su", "es gl ast an", "pt gl", "ca oc", "af nl", "de lb",
    "hi mr ne bh sa mai", "bn as", "fa ps ur", "xh zu", "rw rn", "bg mk sr", "dz bo", "en sco", "he yi", "am ti",
    "ky kk ru",
)  # fmt: skip

_UNICODE_NAMES = {"Hans": ["Hani"], "Hant": ["Hani"], "Jpan": ["Hani", "Hira", "Kana"], "Kore": ["Hang", "Hani"]}
_SEVERAL_SCRIPTS = {
    "az", "be", "bs", "crh", "iu", "kk", "kok", "ks", "ku", "mn", "mni", "pa", "sat", "sd", "sr", "tg", "tk", "tt",
    "ug", "uz",
}  # fmt: skip
_ANYWHERE = r"\p{Latin}\p{Greek}\p{Common}\p{Inherited}"  # names and symbols
# Words with a letter of the other Cyrillic alphabet
_STRAYS = {"ru": regex.compile(r"\b\p{Ll}{0,30}[іїєґ]\p{Ll}*"), "uk": regex.compile(r"\b\p{Ll}{0,30}[ыэъё]\p{Ll}*")}
_SET_OFF = re.compile(r"""[(（\["“„«「《'‘][^()（）"“”«»]{1,200}[)）\]"”“»」》'’]""")
_HAN = re.compile("[\u4e00-\u9fff]")


def language(source: Side, translation: Side) -> Iterator[Fault]:
    """The translation is not in the stated language, or not in its script."""
    if not (translation.tag and translation.language) or source.folded == translation.folded:  # see `copied`
        return
    expected, (letter, foreign) = english_name(translation.language), _script_patterns(translation.tag)
    if guess := _other_language(translation, translation.language):
        yield Fault(f"The translation seems to be in {english_name(guess)}, not {expected}.")
    elif not (letter and foreign):
        return
    elif span := _new_match(translation, foreign) or _new_match(translation, _STRAYS.get(translation.language)):
        letters = translation.quote(*span)
        yield Fault(f"The translation has {letters}, which is not in the alphabet of {expected}.", span)
    elif span := _left_in_script(source.prose, translation.prose, foreign):
        yield Fault(f"The translation has {translation.quote(*span)}, untranslated.", span)
    elif not letter.search(translation.prose) and size(_own_words(translation)) >= _LEAST:
        yield Fault(f"The translation is not in the script of {expected}.")
    elif kind := _other_chinese(translation.prose, translation.tag):
        yield Fault(f"The translation is in {kind} characters, which {translation.tag} does not use.")


class Neighbours:
    """Where no language is stated, it expects that of the file's earlier translations. It never reads ahead."""

    def __init__(self) -> None:
        self._last: deque[str] = deque(maxlen=_NEIGHBOURS)
        self._file: str | None = None

    def __call__(self, source: Side, translation: Side) -> Iterator[Fault]:
        if source.segment.file != self._file:
            self._file = source.segment.file
            self._last.clear()
        if translation.tag or translation.size < _LEAST or source.folded == translation.folded:
            return
        for usual, count in Counter(self._last).most_common(1):
            settled = count >= max(_AGREEING, _AGREEMENT * len(self._last))
            if settled and (guess := _other_language(translation, usual)):
                here, before = english_name(guess), english_name(usual)
                yield Fault(f"The translation seems to be in {here}, and those before it in {before}.")
        if own := identify(translation.prose):
            self._last.append(own)


def _own_words(translation: Side) -> str:
    """The translation without the words that it takes over from the source: names and terms, as a rule."""
    shared = {word.folded for word in translation.other.words if len(word.folded) > 1}
    return masked(translation.prose, ((word.start, word.end) for word in translation.words if word.folded in shared))


def _other_language(translation: Side, expected: str) -> str | None:
    """The text must lean to one other language, and so must the words that it does not take from the source."""
    if translation.size < _LEAST or not (guess := _rival(translation.prose, translation.size, expected)):
        return None
    if guess == "en" and _ENGLISH.isdisjoint(word.folded for word in translation.words):
        return None
    own = _own_words(translation)
    plain = sum(translation.prose[word.start : word.end].islower() for word in translation.words)
    if guess == translation.other.language and plain >= 6 and size(own) < 0.2 * translation.size:
        return guess  # nearly all of it is the source's, and is prose and not names
    return guess if size(own) >= _LEAST_OWN and _rival(own, size(own), expected) else None


def _rival(text: str, length: float, expected: str) -> str | None:
    """The language that clearly leads the expected one, if there is one."""
    scores = evidence(text)
    if expected not in scores:
        return None
    alike = {expected, *(each for family in map(str.split, _FAMILIES) if expected in family for each in family)}
    rival = max(sorted((scores.keys() if length >= _SURE else COMMON) - alike, reverse=True), key=scores.__getitem__)
    lead = scores[rival] - max(scores[each] for each in ({expected} if expected in COMMON else alike & scores.keys()))
    if {rival, expected} == {"ja", "zh"} and not KANA.search(text):
        in_japanese = all(letter.encode("cp932", "ignore") for letter in text if letter.isalpha())
        if rival == "ja" or in_japanese:  # most Chinese has letters that Japanese lacks
            return None
    return rival if lead > _LEAD + _MORE * ((length < _SHORT) + 2 * (expected not in COMMON)) else None


@lru_cache(256)
def _script_patterns(tag: str) -> tuple[regex.Pattern[str], regex.Pattern[str]] | tuple[None, None]:
    """For a letter of the language's script, and for a word in another. None if the tag does not settle the script."""
    parsed = parse_tag(tag)
    if not (script := parsed.script if parsed.language in _SEVERAL_SCRIPTS else parsed.likely_script):
        return None, None
    letters = "".join(rf"\p{{Script={name}}}" for name in _UNICODE_NAMES.get(script, [script]))
    try:
        return regex.compile(f"[{letters}]"), regex.compile(rf"[^\P{{L}}{_ANYWHERE}{letters}]{{2,}}")
    except regex.error:  # a script that Unicode does not have by that name
        return None, None


def _new_match(translation: Side, pattern: regex.Pattern[str] | None) -> Span | None:
    """The first match in the translation, unless the source has one too."""
    match = pattern and pattern.search(translation.prose)
    return match.span() if pattern and match and not pattern.search(translation.other.text) else None


def _left_in_script(source: str, text: str, foreign: regex.Pattern[str]) -> Span | None:
    """A word in the script that the source is written in, which the translation neither quotes nor has as a name."""
    if text.isascii() or 2 * sum(map(len, foreign.findall(source))) < sum(map(str.isalpha, source)):
        return None
    unquoted = masked(text, (match.span() for match in _SET_OFF.finditer(text)))
    return next((word.span() for word in foreign.finditer(unquoted) if not word[0][0].isupper()), None)


def _other_chinese(text: str, tag: str) -> str | None:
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
