"""Translations that are missing, cut off, or of the wrong length."""

from collections.abc import Iterator

import regex

from cemt.checks.text.marks import Fault
from cemt.checks.text.sides import Side
from cemt.corpus.normalizing import composed

_REASONS = {
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens", "model_length"), "it ran out of tokens"),
    **dict.fromkeys(("content_filter", "safety", "recitation", "refusal"), "a content filter stopped it"),
    **dict.fromkeys(("abort", "error", "incomplete"), "it was interrupted"),
}
_SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}…][\s\p{P}\ufffc]{0,8}\Z")
_SENTENCE_BREAK = regex.compile(r"[\p{Ll}\p{Lo}\p{M}\d]{3}\s?(?:[.!?।؟]\s+[\p{Lu}\p{Lo}]|[。！？]\s?\p{L})")
_ANY_END = regex.compile(r"[\p{P}\p{S}][\s\p{Cf}]{0,8}\Z")
_NO_FULL_STOP = regex.compile(r"[\p{Thai}\p{Lao}\p{Tibetan}]")
_SHORT_SLACK, _LONG_SLACK = 12, 20  # letters that are added to both sides of a ratio, as short texts vary more
_SHORT, _SHORT_IF_UNFINISHED, _SHORT_IF_FEWER = 0.48, 0.75, 0.68
_LONG, _LONG_FROM_CHINESE = 2.1, 2.4  # Chinese titles and idioms are abbreviations, which a translation spells out


def empty(source: Side, translation: Side) -> Iterator[Fault]:
    """The translation is blank, and the source is not."""
    if translation.is_blank and not (source.is_given and source.is_blank):
        yield Fault("The translation is empty.")


def empty_source(source: Side, translation: Side) -> Iterator[Fault]:
    """The source is blank, and the translation is not."""
    if source.is_given and source.is_blank and not translation.is_blank:
        yield Fault("The source is empty, so there was nothing to translate.", (0, len(translation.text)))


def truncated(source: Side, translation: Side) -> Iterator[Fault]:
    """The system says that it was cut off (`finish_reason`)."""
    if reason := _REASONS.get((source.segment.hypotheses[0].finish_reason or "").lower()):
        yield Fault(f"The system did not finish the translation: {reason}.")


def max_length(source: Side, translation: Side) -> Iterator[Fault]:
    """The translation has more characters than the document allows."""
    text, limit = translation.text, source.segment.max_length
    if limit is not None and (length := len(composed(text))) > limit:
        yield Fault(
            f"The translation has {length:,} characters, and the limit is {limit:,}.", (max(limit, 0), len(text))
        )


def too_long(source: Side, translation: Side) -> Iterator[Fault]:
    """The translation is far too long."""
    ratio = (translation.size + _LONG_SLACK) / (source.size + _LONG_SLACK)
    if ratio > _LONG and (ratio > _LONG_FROM_CHINESE or source.language != "zh"):
        times = f": {translation.size / source.size:.1f} times the source's length" if source.size else ""
        yield Fault(f"The translation is far too long{times}.")


def too_short(source: Side, translation: Side) -> Iterator[Fault]:
    """The translation has no words, is far too short, or is short and lacks an end or a sentence."""
    word, is_sentence = translation.text.strip(), _SENTENCE_END.search(source.prose[-20:])
    is_acronym = word.isalpha() and word.isupper() and 3 <= len(word) <= 5 and abs(len(word) - len(source.words)) <= 1
    if is_acronym and not is_sentence:  # FAQ for "Frequently asked questions"
        return
    ratio = (translation.size + _SHORT_SLACK) / (source.size + _SHORT_SLACK)
    if not translation.words and source.size >= 2 and not translation.marks:
        yield Fault("The translation has no words.", (0, len(translation.text)))
    elif ratio < _SHORT:
        yield Fault(f"The translation is far too short: {translation.size / source.size:.0%} of the source's length.")
    elif ratio < _SHORT_IF_UNFINISHED and is_sentence and _is_unfinished(translation.prose[-20:]):
        yield Fault("The translation is short, and seems to stop before the sentence ends.")
    elif ratio < _SHORT_IF_FEWER and not _NO_FULL_STOP.search(translation.prose):
        old, new = (len(_SENTENCE_BREAK.findall(side.prose)) for side in (source, translation))
        if new < old:
            yield Fault("The translation is short, and seems to leave a sentence out.")


def _is_unfinished(end: str) -> bool:
    return not _NO_FULL_STOP.search(end) and (not _ANY_END.search(end) or end.rstrip().endswith((",", "，", "、")))
