"""What is wrong with a translation, and where."""

from typing import Literal

import msgspec

Side = Literal["source", "translation"]
Severity = Literal["minor", "major"]


class Span(msgspec.Struct, omit_defaults=True, frozen=True, forbid_unknown_fields=True):
    """An error at a place in the text, as a rater, a judge or a model marks it."""

    start: int  # text[start:end] is the place; an empty one lies between two characters
    end: int
    side: Side  # the text that it lies in; an omission lies in the source
    severity: Severity | None = None  # None only from a model that has not learned it
    category: str | None = None
    reason: str | None = None
    text: str | None = None  # text[start:end], in results
    confidence: float | None = None  # from a model: that of its least confident word


class Finding(msgspec.Struct, omit_defaults=True, frozen=True):
    """A fault that sends a segment to review, whatever its confidence."""

    flag: str  # its kind, such as "number"
    message: str  # a sentence for the reviewer
    side: Side | None = None  # where there is a span: the text that it lies in
    start: int | None = None  # that text[start:end] is the span
    end: int | None = None
