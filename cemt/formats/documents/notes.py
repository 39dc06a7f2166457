"""A verdict as the line of text that a document carries."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cemt.corpus.records import Segment
from cemt.errors import InputError

AUTHOR = "cemt"
CONFIRMED = "confirmed by cemt"  # ends the note of a segment whose state no person has set


class Note(NamedTuple):
    accept: bool | None  # None where only the checks have run, and have found nothing
    confidence: float | None
    doubtful: Sequence[str] = ()  # spans of the translation
    flags: Sequence[str] = ()
    omitted: Sequence[str] = ()  # spans of the source
    findings: Sequence[str] = ()  # a sentence each
    segment: Segment | None = None  # what was scored

    def line(self, label: str = "", confirmed: bool = False) -> str:
        """Empty if there is nothing to say. `label` tells the segment from others that share the note's place."""
        clauses = [] if self.accept is None else ["accept" if self.accept else "review"]
        if self.confidence is not None:
            clauses.append(f"confidence {self.confidence:.3f}")
        clauses += self.flags
        for heading, spans in (("doubtful", self.doubtful), ("perhaps left out", self.omitted)):
            if spans:
                clauses.append(f"{heading}: " + ", ".join(f'"{span}"' for span in spans))
        if self.findings:
            clauses.append(" ".join(self.findings))
        if confirmed:
            clauses.append(CONFIRMED)
        line = f"{label}: " * bool(label and clauses) + "; ".join(clauses)
        return re.sub(r"[\x00-\x1f\x85\u2028\u2029\ufffe\uffff]", " ", line)


def require_same_text(segments: Sequence[Segment], notes: Sequence[Note], name: str) -> None:
    """A verdict belongs to the text that was scored, so the document's segments must be those of the notes."""
    advice = "it has changed since it was read, or was read with other settings; nothing is written"
    if len(segments) != len(notes):
        raise InputError(f"{name} has {len(segments)} segments, but there are {len(notes)} verdicts: {advice}")
    for segment, note in zip(segments, notes, strict=True):
        if note.segment is not None and _content(segment) != _content(note.segment):
            raise InputError(f"{segment.origin}: this is not the text that was scored: {advice}")


def _content(segment: Segment) -> tuple[object, ...]:
    translation = segment.hypotheses[0]
    return segment.source, segment.source_codes, translation.text, translation.codes
