"""The records that every reader yields: a source segment and its hypotheses."""

import math
import os
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple, cast

import msgspec
import xxhash

from cemt.corpus.findings import Span
from cemt.corpus.limits import MAX_LIST_READ, MAX_MARKS, too_many_hypotheses, unreadable
from cemt.corpus.normalizing import composed
from cemt.errors import InputError

_ROUNDING = 1e-3  # decoders print log-probabilities that rounding has pushed just above zero


class Code(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, frozen=True):
    """An inline tag or placeholder of a document, which is no part of the text."""

    position: int  # it stands before text[position]
    id: str  # the same in source and translation, and for both halves of a pair
    kind: Literal["open", "close", "standalone"] = "standalone"
    text: str = ""  # what it stands for, such as <b>, where the file says
    space_before: bool | None = None  # whether the document has white space directly there; None if that is unknown
    space_after: bool | None = None


class Plural(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, frozen=True):
    """Which of a message's plural forms a segment is."""

    form: str  # its index in PO, as "0", or its CLDR category, as "one"
    counts: list[int] | None = None  # the first five numbers from 0 to 1,000 that take this form
    source: str | None = None  # the source's plural (msgid_plural), whose arguments every form is given


class Row(NamedTuple):
    """The row of a table that a segment was read from."""

    cells: dict[str, str]  # by heading; all but the id, the source and the translation
    sheet: str | None
    number: int  # from 1
    header: int | None  # the number of the header's row
    values: list[str]  # every cell, in order
    by_role: dict[str, str]  # the cells of the columns that have a role, such as "severity"


class Hypothesis(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """One translation, with whatever the system printed about it. Logs are natural; indices start at 0."""

    text: str
    score: float | None = None
    features: dict[str, float] | None = None
    pieces: list[str] | None = None
    logprobs: list[float] | None = None  # one a piece, and perhaps one more for the end of the sentence
    top_logprobs: list[list[float]] | None = None  # for each of `logprobs`, those of the likeliest pieces
    words: list[str] | None = None
    alignment: list[tuple[int, int]] | None = None  # (source word, target word)
    phrases: list[tuple[int, int, int, int]] | None = None  # first and last source word, first and last target word
    tags: list[Literal["OK", "BAD"]] | None = None
    quality: dict[str, float] | None = None
    system: str | None = None
    meta: Any = None
    source_tags: list[Literal["OK", "BAD"]] | None = None  # BAD for a source word that is mistranslated or left out
    codes: list[Code] | None = None
    finish_reason: str | None = None  # as a chat API gives it: "length" if the system was cut off
    errors: list[Span] | None = None  # as a rater or a judge marked them; empty for none, and None if nobody looked
    errors_by: str | None = None  # the name of the judge that marked `errors`; None if a rater did

    @property
    def rater_errors(self) -> list[Span] | None:
        """The errors that may serve as labels. A judge's never do."""
        return self.errors if self.errors_by is None else None


class Segment(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True, dict=True):
    """A source text with its hypotheses, best first."""

    id: str | int | None = None
    source: str | None = None
    source_words: list[str] | None = None
    references: list[str] = []
    reference_words: list[list[str]] | None = None
    hypotheses: list[Hypothesis]
    ranked: bool = True  # False where the order says nothing, as among pooled systems
    sparse: bool = False  # True where the decoder leaves out `features` that are zero
    meta: Any = None
    languages: tuple[str, str] | None = None  # of source and translation, as BCP 47 tags
    source_codes: list[Code] | None = None
    protected: list[str] | None = None  # parts of the source that are marked as not to be translated
    max_length: int | None = None  # of the translation, in characters
    file: str | None = None  # the document, or the file within one, that the segment belongs to
    key: str | None = None  # the user's own name for it, such as a resname or a msgctxt
    dataset: str | None = None  # the data set that it belongs to, where several are pooled
    note: str | None = None  # what the developer tells translators about it
    context: tuple[str, str] | None = None  # the sources before and after it, or "", which a judge is shown
    string_formats: list[str] | None = None  # as the file states them: PO's flags ("c-format"), or XLIFF's datatype
    plural: Plural | None = None

    # Readers also set these, which are no part of the record.
    origin = ""  # "file, line 7", for messages
    row = cast(Row | None, None)  # so that a table of verdicts can keep the user's columns
    has_own_id = True  # False where the file has no ids, and `id` is the segment's position
    has_own_source = True  # False where the source came from a file beside it
    number = cast(str | None, None)  # what the translation tool calls it, where that is not its id

    def to_dict(self) -> dict[str, Any]:
        """The record as it stands in a JSON Lines file."""
        return msgspec.json.decode(msgspec.json.encode(self))


def changed(segment: Segment, **fields: Any) -> Segment:
    """A copy with other fields, which keeps what its reader noted, such as its `origin`."""
    copy = msgspec.structs.replace(segment, **fields)
    vars(copy).update(vars(segment))
    return copy


def fault(segment: Segment, cause: str) -> InputError:
    """An error that says where the segment came from."""
    return InputError(f"{segment.origin or f'segment {segment.id}'}: {cause}")


def source_key(segment: Segment) -> int:
    """A 63-bit hash of the source text, whatever its case, spacing and accents' encoding.

    Splits, folds and bootstrap samples group by it. Without a source, the first reference stands in for it, or else the
    first hypothesis; an id may be no more than a line number. Model folders store these values.
    """
    if segment.source is None:
        return stand_in_key(segment.references[0] if segment.references else segment.hypotheses[0].text)
    return _key(segment.source)


def stand_in_key(text: str) -> int:
    """The key of a text that stands in for a missing source."""
    return _key(f"\0{text}")


def _key(text: str) -> int:
    return xxhash.xxh3_64_intdigest("".join(composed(text).lower().split()).encode()) >> 1


def validate(segment: Segment) -> Segment:
    """Check what the field types cannot say. A segment may pass, and still be `limits.too_long` to score."""
    if not isinstance(segment.references, list | tuple) or not isinstance(segment.hypotheses, list | tuple):
        raise fault(segment, "references and hypotheses must be lists")
    if not segment.hypotheses:
        raise fault(segment, "no hypotheses")
    if cause := too_many_hypotheses(len(segment.hypotheses), MAX_LIST_READ):
        raise fault(segment, cause)
    if segment.reference_words is not None and len(segment.reference_words) != len(segment.references):
        raise fault(segment, f"{len(segment.reference_words)} reference_words for {len(segment.references)} references")
    for hypothesis in segment.hypotheses:
        if not isinstance(hypothesis, Hypothesis):
            raise fault(segment, f"hypotheses must be Hypothesis records, not {type(hypothesis).__name__}")
        if cause := _numbers_fault(hypothesis) or _errors_fault(segment.source or "", hypothesis):
            raise fault(segment, cause)
    spelt = ["".join(h.pieces) for h in segment.hypotheses if h.pieces]
    for text in (segment.source or "", *segment.references, *(h.text for h in segment.hypotheses), *spelt):
        if len(text) > MAX_MARKS and (cause := unreadable(text)):
            raise fault(segment, cause)
    return segment


def _errors_fault(source: str, h: Hypothesis) -> str | None:
    for error in h.errors or ():
        length = len(source if error.side == "source" else h.text)
        if not 0 <= error.start <= error.end <= length:
            return f"an error at {error.start} to {error.end} is outside the {length} characters of the {error.side}"
        if error.severity not in ("minor", "major"):
            return "each error needs a severity, minor or major"
    return None


def _numbers_fault(h: Hypothesis) -> str | None:
    if h.score is not None and not math.isfinite(h.score):
        return f"the score is {h.score}; it must be a finite number"
    for field, values in (("features", h.features), ("quality", h.quality)):
        if values and not math.isfinite(sum(values.values())):
            return f"{field} must be finite numbers: {values}"
    if h.logprobs is None:
        return "top_logprobs without logprobs" if h.top_logprobs else None
    if h.pieces is not None and len(h.logprobs) - len(h.pieces) not in (0, 1):
        return f"{len(h.logprobs)} logprobs for {len(h.pieces)} pieces"
    if h.top_logprobs is not None and len(h.top_logprobs) != len(h.logprobs):
        return f"{len(h.top_logprobs)} top_logprobs for {len(h.logprobs)} logprobs"
    for logs in (h.logprobs, *(h.top_logprobs or ())):
        if not math.isfinite(sum(logs)):
            return "a log-probability is infinite or not a number"
        if max(logs, default=0) > _ROUNDING:
            return f"the log-probability {max(logs)} is above 0; give natural logs, not probabilities or costs"
    return None


def checked(segments: Iterable[Segment]) -> Iterator[Segment]:
    """What a caller gave as segments, or an error that says what it is instead."""
    if isinstance(segments, str | os.PathLike | Segment) or not isinstance(segments, Iterable):
        raise InputError(f"expected segments, as cemt.read yields them, not one {type(segments).__name__}")
    for segment in segments:
        if not isinstance(segment, Segment):
            raise InputError(f"expected Segment records, as cemt.read yields them, not {type(segment).__name__}")
        yield validate(segment)
