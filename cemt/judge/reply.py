"""From a judge's reply to errors at places in the text, and a score."""

from collections.abc import Iterator
from typing import Any, Self

import msgspec
import regex

from cemt.corpus.findings import Finding, Severity, Side, Span
from cemt.corpus.normalizing import composed, decomposed

_PENALTIES = {"minor": 1, "major": 5}  # MQM's
_WORST = 25
_SEVERITIES: dict[str, Severity] = {"minor": "minor", "major": "major", "critical": "major"}
_THOUGHTS = r"(?s)\A\s*<think>.*?</think>"
_FENCED = r"(?si)\A[^`{]*```(?:json)?(.*)```[^`}]*\Z"
_QUOTES = "\"'„“”‚‘’«»「」"


class Judgement(msgspec.Struct, omit_defaults=True, frozen=True):
    """What a judge says of one translation, or why it says nothing."""

    score: float | None = None  # MQM: -1 for each minor error and -5 for each major one, down to -25
    errors: list[Span] = []  # one whose words are not in the text is empty, at the start
    failure: str | None = None  # in place of both: completes "The judge gave no verdict: ..."

    def findings(self) -> list[Finding]:
        """One for each major error, or one for the failure."""
        if self.failure:
            return [Finding("judge_failed", f"The judge gave no verdict: {self.failure}.")]
        return [finding_of(error) for error in self.errors if error.severity == "major"]


def finding_of(error: Span) -> Finding:
    kind = f" ({error.category})" if error.category else ""
    message = f"The judge sees a {error.severity} error{kind}{': ' + error.reason if error.reason else '.'}"
    return Finding("judge", message, *((error.side, error.start, error.end) if error.text else ()))


class Reply(msgspec.Struct, omit_defaults=True, frozen=True):
    """The part of a chat completion that is stored."""

    content: str | None = None
    finish_reason: str | None = None
    refused: bool = False
    input_tokens: int = 0
    output_tokens: int = 0

    @classmethod
    def from_completion(cls, completion: Any) -> Self:
        """From decoded JSON. Raises msgspec.DecodeError if that is no chat completion."""
        try:
            choice, usage = completion["choices"][0], completion.get("usage") or {}
            fields = {
                "content": choice["message"].get("content"),
                "finish_reason": choice.get("finish_reason"),
                "refused": bool(choice["message"].get("refusal")),
                "input_tokens": usage.get("prompt_tokens") or 0,
                "output_tokens": usage.get("completion_tokens") or 0,
            }
        except (LookupError, TypeError, AttributeError):
            raise msgspec.DecodeError("it has no chat completion") from None
        return msgspec.convert(fields, cls)

    def judgement(self, source: str, translation: str) -> Judgement:
        """Anything but a whole list of errors is a failure, and never taken for an empty list."""
        if self.refused or self.finish_reason == "content_filter":
            return Judgement(failure="it refused")
        if self.finish_reason in ("length", "max_tokens", "error", "abort"):
            return Judgement(failure="its reply was cut off")
        text = regex.sub(_FENCED, r"\1", regex.sub(_THOUGHTS, "", self.content or ""))
        try:
            listed = msgspec.json.decode(text, type=_Errors).errors
        except (msgspec.DecodeError, RecursionError):
            return Judgement(failure="its reply is not the JSON that was asked for")
        if not all(error.severity.strip().lower() in _SEVERITIES for error in listed):
            return Judgement(failure="its reply has a severity other than minor or major")
        errors: list[Span] = []
        for error in listed:
            errors.append(_placed(error, {"source": source, "translation": translation}, errors))
        errors = list(dict.fromkeys(errors))
        if errors and not any(error.text or error.severity == "major" for error in errors):
            return Judgement(failure="its reply quotes no words that are in the text")
        penalty = sum(_PENALTIES[error.severity or "major"] for error in errors)
        return Judgement(float(-min(penalty, _WORST)), errors)


class _Error(msgspec.Struct):
    severity: str
    text: str | None = None
    side: str | None = None
    category: str | None = None
    reason: str | None = None


class _Errors(msgspec.Struct):
    errors: list[_Error]


def _placed(error: _Error, texts: dict[Side, str], earlier: list[Span]) -> Span:
    """At its words: on the side that it names if they are there, and where no earlier error lies if they repeat."""
    sides: list[Side] = (
        ["source", "translation"] if (error.side or "").lower() == "source" else ["translation", "source"]
    )
    severity, words = _SEVERITIES[error.severity.strip().lower()], (error.text or "").strip()
    for side in sides:
        if places := next(filter(None, _occurrences(words, texts[side])), None):
            taken = {(span.start, span.end) for span in earlier if span.side == side}
            start, end = next((place for place in places if place not in taken), places[0])
            return Span(start, end, side, severity, error.category, error.reason, texts[side][start:end])
    reason = f'{error.reason or ""} (It quotes "{words}", which is not in the text.)'.strip() if words else error.reason
    return Span(0, 0, sides[0], severity, error.category, reason)


def _occurrences(words: str, text: str) -> Iterator[list[tuple[int, int]]]:
    """The places of `words` by ever looser readings: whole words first, and at last in any case or without quotes."""
    for quoted in filter(str.strip, (words, words.strip(_QUOTES))):
        spellings = ("".join(map(_either_form, regex.findall(r"\X", word))) for word in quoted.split())
        pattern = r"\s+".join(spellings)
        for reading in (rf"(?<!\w){pattern}(?!\w)", rf"(?i)(?<!\w){pattern}(?!\w)", pattern, f"(?i){pattern}"):
            yield [match.span() for match in regex.finditer(reading, text)]


def _either_form(letter: str) -> str:
    """A pattern for a letter whose accents may be composed or not."""
    forms = dict.fromkeys((letter, composed(letter), decomposed(letter)))
    return f"(?:{'|'.join(map(regex.escape, forms))})"
