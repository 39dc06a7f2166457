"""A verdict as a line of text, and how it gets into a document while all the rest stays as it was."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, AnyStr, NamedTuple

from cemt.corpus.records import Segment
from cemt.errors import InputError

Edit = tuple[int, int, AnyStr]  # start, end, and what replaces the part between them

AUTHOR = "cemt"
CONFIRMED = "confirmed by cemt"  # ends the note of a segment whose state no person has set
CHANGED = "this is not the text that was scored: the file has changed since, or was read with other settings"


class Note(NamedTuple):
    accept: bool | None  # None where only the checks have run, and have found nothing
    confidence: float | None
    doubtful: Sequence[str] = ()  # spans of the translation
    flags: Sequence[str] = ()
    omitted: Sequence[str] = ()  # spans of the source
    findings: Sequence[str] = ()  # a sentence each
    segment: Segment | None = None  # what was scored

    @property
    def verdict(self) -> str:
        return {True: "accept", False: "review", None: ""}[self.accept]

    def line(self, label: str = "", confirmed: bool = False) -> str:
        """Empty if there is nothing to say. `label` tells the segment from others that share the note's place."""
        clauses = [self.verdict] if self.verdict else []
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
    if len(segments) != len(notes):
        raise InputError(f"{name} has {len(segments)} segments, but there are {len(notes)} verdicts; {CHANGED}")
    for segment, note in zip(segments, notes, strict=True):
        scored = note.segment or segment
        now, then = segment.hypotheses[0], scored.hypotheses[0]
        # Only a segment that a reader made has its codes, and its source may have come from another file.
        same_codes = (segment.source_codes, now.codes) == (scored.source_codes, then.codes) or not scored.origin
        same_source = segment.source == scored.source or not scored.has_own_source
        if not (now.text == then.text and same_codes and same_source):
            raise InputError(f"{segment.origin or name}: {CHANGED}")


def edited(document: AnyStr, edits: Iterable[Edit[AnyStr]]) -> AnyStr:
    """The edits must not overlap. Insertions at one place keep their order."""
    pieces: list[Any] = []
    done = 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [document[done:start], replacement]
        done = end
    return document[:0].join([*pieces, document[done:]])
