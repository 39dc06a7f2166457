"""What a chat model says besides, or in place of, the translation."""

import re
from collections.abc import Iterator
from functools import cache

from cemt.checks.negation import knows_negations, may_negate
from cemt.checks.text.languages import english_name, locale_of
from cemt.checks.text.marks import Fault, Span
from cemt.checks.text.sides import Side
from cemt.checks.text.words import size, stem, word_lists

_REACH = 400  # characters at either end of a text, where such remarks stand
_OF_REFUSALS = ("unable", "sorry", "translating", "speaker", "machine", "policy", "help", "asking", "request")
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
_ASKS = re.compile(r"[^.,。，]*+(?<=[?？؟])")  # after a clause or a sentence, a question is often rhetorical
# Greek asks with a semicolon, and Japanese and Chinese may do so with a word alone.
_MAY_ASK = re.compile(r"[?？؟;\u037e՞፧吗嗎呢么麼哪谁誰]|(.)不\1|[かの]。|\bwonder")
_STATES = re.compile(r"[.。।]\s{0,9}\Z")


def chatter(source: Side, translation: Side) -> Iterator[Fault]:
    """A chat model's preamble, note, refusal or markup, which the source does not account for."""
    text, quote = translation.text, translation.quote
    if (markup := _MARKUP.search(text)) and not _MARKUP.search(source.text):
        yield Fault(f"The translation has a chat model's markup: {quote(*markup.span())}.", markup.span())
    elif not source.is_given:
        return
    elif span := _lead_in(source, translation) or _opening_sentence(source, translation):
        yield Fault(f"The translation starts with a preamble: {quote(*span)}.", span)
    elif _refuses(source, text[:_REACH]):
        yield Fault("The system seems to answer or refuse, and not to translate.", (0, len(text)))
    elif span := _note(source, translation):
        yield Fault(f"The translation ends with a note: {quote(*span)}.", span)
    elif span := _framed(source, translation):
        yield Fault(f"The translation seems to be {quote(*span)}, with remarks or alternatives around it.", span)
    elif translation.language not in ("en", None) and _adds("failure", text, source):
        yield Fault("The translation seems to be an error message.", (0, len(text)))


def question(source: Side, translation: Side) -> Iterator[Fault]:
    """The source is a question, and the translation is a statement."""
    text = translation.prose
    if _ASKS.fullmatch(source.prose.rstrip()) and _STATES.search(text[-10:]) and not _MAY_ASK.search(text):
        yield Fault("The source asks a question, and the translation does not: it may be an answer.")


@cache
def _pattern(topic: str) -> re.Pattern[str]:
    choices = "|".join(word_lists("chatter")[topic].split())
    ends = {"opening": r"(?![a-zа-я])", "note": r"[\s*]{0,3}[:：]"}
    return re.compile(f"(?:{choices}){ends.get(topic, '')}")


def _topics(text: str, *topics: str) -> set[str]:
    """Those of the lists in chatter.toml that have a word of the text."""
    return {topic for topic in topics if _pattern(topic).search(text.lower())}


def _adds(topic: str, text: str, source: Side) -> bool:
    return bool(_topics(text, topic)) and not _topics(source.text, topic)


def _lead_in(source: Side, translation: Side) -> Span | None:
    """A preamble that ends in a colon or a line break."""
    if not (lead := _LEAD.match(translation.text)):
        return None
    words, in_source = lead[1].strip("*#[] ").lower(), _LEAD.match(source.text)
    old, new = (len(re.findall(r"[:：](?!\d|//)|\n\n", side.text.strip())) for side in (source, translation))
    if new <= old and (in_source or "\n" in source.text.strip()):
        return None
    locale = locale_of(translation.language)
    names = (english_name(translation.language), locale and locale.language_name) if translation.language else ()
    is_label = _topics(words, "label") or any(stem(name.lower()) in words for name in names if name)
    has_colon = lead[0].strip("* \n").endswith((":", "："))
    is_extra = has_colon and not in_source and translation.size > source.size + size(words) / 2
    announces = (new > old and _pattern("opening").match(words)) or (is_label and is_extra)
    if _adds("translating", lead[1], source) or (announces and _rest_suffices(translation, lead.end())):
        return lead.start(1), len(lead[0].rstrip())
    return None


def _opening_sentence(source: Side, translation: Side) -> Span | None:
    """A first sentence that speaks of the translation, or an English "Sure!" before another language."""
    if not (first := _SENTENCE.match(translation.text)) or not _rest_suffices(translation, first.end()):
        return None
    text = first[0].lower()
    announces = _pattern("opening").match(text) or not text.rstrip().endswith((".", "!", "。", "！"))
    agrees = _AGREEMENT.match(text) and translation.language not in ("en", None) and not _topics(source.text, "opening")
    return (0, len(first[0].rstrip())) if (announces and _adds("translating", text, source)) or agrees else None


def _rest_suffices(translation: Side, start: int) -> bool:
    return translation.size * (1 - start / len(translation.text)) > 0.75 * translation.other.size


def _refuses(source: Side, text: str) -> bool:
    if not _topics(text, "unable", "sorry", "translating"):
        return False
    said, given = (_topics(each, *_OF_REFUSALS) for each in (text, source.text))
    added, declines = said - given, {"speaker", "unable"} <= said  # "I cannot"
    if declines and "machine" in said and "unable" in added:
        return "machine" in added
    if {"speaker", "unable"} <= given:
        return False
    if "sorry" in added and ("policy" in added or (declines and "help" in added and knows_negations(source))):
        return True
    if "translating" in added:
        return declines or "asking" in said or {"sorry", "unable"} <= said
    if not declines or given & {"sorry", "unable"}:
        return False
    if not may_negate(source):
        return "request" in said or {"sorry", "help"} <= said
    return "request" in said and ("sorry" in said or source.language in (None, "en"))


def _note(source: Side, translation: Side) -> Span | None:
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
        gloss = set_off and _GLOSS.match(text, aside.start() - 1)
        remarks = _adds("offer", remark, source) or (set_off and _adds("translating", remark, source))
        if labelled or remarks or ((paragraph or gloss) and size(text[: aside.start()]) > 0.8 * source.size):
            return aside.end() - len(aside[0].lstrip()), len(text.rstrip())
    return None


def _framed(source: Side, translation: Side) -> Span | None:
    """A quotation of the source's length, where the source quotes nothing."""
    if source.size < 12 or translation.size < 1.5 * source.size or _QUOTE.search(source.text):
        return None
    for quotation in _QUOTED.finditer(translation.text):
        text, inner = quotation[1], size(quotation[1])
        is_label = not (source.text.rstrip()[-1] in ".!?。！？" and text[-1] in ".!?。！？")
        if text == text.strip() and inner > 0.8 * source.size and translation.size - inner >= (30 if is_label else 12):
            return quotation.span(1)
    return None
