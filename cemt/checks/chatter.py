"""What a chat model says besides, or in place of, the translation."""

import re
from collections.abc import Iterator
from functools import cache

from cemt.checks.text.languages import english_name, locale_of
from cemt.checks.text.negatives import covered, may_negate
from cemt.checks.text.pair import Side, sides
from cemt.checks.text.words import size, stem, word_lists
from cemt.corpus.findings import Finding
from cemt.corpus.records import Segment

_REACH = 400  # characters at either end of a text, where such remarks stand
_MARKUP = re.compile(
    r"</?think(?:ing)?>|<\|\w{1,30}\|>|\[/?INST\]|<(?:start|end)_of_turn>|```|^\s{0,9}\{\s{0,9}\"\w{1,30}\"\s?:"
)
_LEAD = re.compile(r"\s{0,9}([^:：\n]{1,160}?)[\s*]{0,4}(?:[:：]|\n)[\s*]{0,9}(?=\S)")
_SENTENCE = re.compile(r'.{4,120}?(?:[.!] |[。！]| (?=["“„«]))(?=.)')
_AGREEMENT = re.compile(r"(?:sure|certainly|of course|absolutely)[,!]")
_ASIDE = re.compile(r"(?:\n|[(（\[]|(?<=[.!?。！？\"”])\s?)[\s*_(（]{0,6}(?=\w)")
_SET_OFF = re.compile(r"[\n(（\[]")
_QUOTE = re.compile('["“”„«»「」『』]')
_QUOTED = re.compile('["“„«「]([^"“”„«»「」]{4,400})["”“»」]')
_GLOSS = re.compile(r"[.!?。！？]\s?[(（][^()（）]{12,400}[)）]\s{0,9}\Z")
_COLON = re.compile("[:：]")


def chatter(segment: Segment) -> Iterator[Finding]:
    """A chat model's preamble, note, refusal or markup, which the source does not account for."""
    source, translation = sides(segment)
    text = translation.text
    if (markup := _MARKUP.search(text)) and not _MARKUP.search(source.text):
        message = f"The translation has a chat model's markup: {translation.quote(*markup.span())}."
        yield translation.finding("chatter", message, *markup.span())
    elif segment.source is None:
        return
    elif span := _preamble(source, translation):
        yield translation.finding(
            "chatter", f"The translation starts with a preamble: {translation.quote(*span)}.", *span
        )
    elif _refuses(source, text[:_REACH]):
        yield translation.finding(
            "chatter", "The system seems to answer or refuse, and not to translate.", 0, len(text)
        )
    elif span := _note(source, translation):
        yield translation.finding("chatter", f"The translation ends with a note: {translation.quote(*span)}.", *span)
    elif span := _framed(source, translation):
        message = f"The translation seems to be {translation.quote(*span)}, with remarks or alternatives around it."
        yield translation.finding("chatter", message, *span)
    elif translation.language not in ("en", None) and _new("failure", text, source):
        yield translation.finding("chatter", "The translation seems to be an error message.", 0, len(text))


@cache
def _pattern(name: str) -> re.Pattern[str]:
    choices = "|".join(word_lists("chatter")[name].split())
    ends = {"opening": r"(?![a-zа-я])", "note": r"[\s*]{0,3}[:：]"}
    return re.compile(f"(?:{choices}){ends.get(name, '')}")


def _has(name: str, text: str) -> bool:
    return bool(_pattern(name).search(text.lower()))


def _new(name: str, text: str, source: Side) -> bool:
    return _has(name, text) and not _has(name, source.text)


def _preamble(source: Side, translation: Side) -> tuple[int, int] | None:
    return _lead_in(source, translation) or _opening_sentence(source, translation)


def _opening_sentence(source: Side, translation: Side) -> tuple[int, int] | None:
    """One that speaks of the translation, or an English "Sure!" before another language."""
    if not (first := _SENTENCE.match(translation.text)) or not _rest_suffices(source, translation, first.end()):
        return None
    text = first[0].lower()
    announces = _pattern("opening").match(text) or not text.rstrip().endswith((".", "!", "。", "！"))
    agrees = _AGREEMENT.match(text) and translation.language not in ("en", None) and not _has("opening", source.text)
    return (0, len(first[0].rstrip())) if (announces and _new("translating", text, source)) or agrees else None


def _rest_suffices(source: Side, translation: Side, start: int) -> bool:
    return translation.size * (1 - start / len(translation.text)) > 0.75 * source.size


def _lead_in(source: Side, translation: Side) -> tuple[int, int] | None:
    """One that ends in a colon or a line break."""
    if not (lead := _LEAD.match(translation.text)):
        return None
    text, words = lead[1], lead[1].strip("*#[] ").lower()
    own = _LEAD.match(source.text)
    breaks = [len(re.findall(r"[:：](?!\d|//)|\n\n", side.text.strip())) for side in (source, translation)]
    if breaks[1] <= breaks[0] and (own or "\n" in source.text.strip()):  # the source has a lead-in of its own
        return None
    opens = (
        _pattern("opening").match(words) and breaks[1] > breaks[0] and _rest_suffices(source, translation, lead.end())
    )
    names = _has("label", words) or any(name in words for name in _language_names(translation))
    labels = (
        names and not own and lead[0].strip("* \n")[-1] in ":：" and _rest_suffices(source, translation, lead.end())
    )
    if _new("translating", text, source) or opens or (labels and translation.size > source.size + size(words) / 2):
        return lead.start(1), len(lead[0].rstrip())
    return None


def _language_names(side: Side) -> set[str]:
    if side.language is None:
        return set()
    locale = locale_of(side.language)
    return {stem(name.lower()) for name in (english_name(side.language), locale and locale.language_name) if name}


def _refuses(source: Side, text: str) -> bool:
    if _has("machine", text) and _has("speaker", text) and _has("unable", text) and not _has("unable", source.text):
        return not _has("machine", source.text)
    if _has("unable", source.text) and _has("speaker", source.text):
        return False
    if _new("sorry", text, source) and (_new("policy", text, source) or _declines(source, text)):
        return True
    if _new("translating", text, source):
        return _has("asking", text) or (_has("unable", text) and (_has("sorry", text) or _has("speaker", text)))
    if (
        not (_has("unable", text) and _has("speaker", text))
        or _has("sorry", source.text)
        or _has("unable", source.text)
    ):
        return False
    if covered(source) and not may_negate(source):
        return (_has("sorry", text) and _has("help", text)) or _has("request", text)
    return _has("request", text) and (_has("sorry", text) or source.language in (None, "en"))


def _declines(source: Side, text: str) -> bool:
    """As in "I cannot help", where the source is in a known language and speaks of no help."""
    return covered(source) and _has("unable", text) and _has("speaker", text) and _new("help", text, source)


def _note(source: Side, translation: Side) -> tuple[int, int] | None:
    text = translation.text
    if translation.size < source.size + 8:
        return None
    for aside in _ASIDE.finditer(text, max(len(text) - 2 * _REACH, 1)):
        remark = text[aside.end() :].lower()
        if translation.size * aside.start() / len(text) < 0.6 * source.size:  # what is left would be no translation
            continue
        labelled = _pattern("note").match(remark) and len(_COLON.findall(text)) > len(_COLON.findall(source.text))
        set_off = _SET_OFF.search(aside[0]) and not _SET_OFF.search(source.text.strip())
        paragraph = aside[0].count("\n") > 1 and "\n" not in source.text.strip() and size(remark) > 12
        paragraph &= size(text[: aside.start()]) > 0.8 * source.size
        gloss = set_off and _GLOSS.match(text, aside.start() - 1) and size(text[: aside.start()]) > 0.8 * source.size
        remarks = _new("offer", remark, source) or (set_off and _new("translating", remark, source))
        if labelled or paragraph or gloss or remarks:
            return aside.end() - len(aside[0].lstrip()), len(text.rstrip())
    return None


def _framed(source: Side, translation: Side) -> tuple[int, int] | None:
    """A quotation of the source's length, where the source quotes nothing."""
    if source.size < 12 or translation.size < 1.5 * source.size or _QUOTE.search(source.text):
        return None
    for quotation in _QUOTED.finditer(translation.text):
        text, inner = quotation[1], size(quotation[1])
        is_label = not (source.text.rstrip()[-1] in ".!?。！？" and text[-1] in ".!?。！？")
        if text == text.strip() and inner > 0.8 * source.size and translation.size - inner >= (30 if is_label else 12):
            return quotation.span(1)
    return None
