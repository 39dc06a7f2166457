"""Verdicts written into XLIFF as notes and states. Every other byte of the file stays as it was."""

import io
import logging
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from xml.sax.saxutils import escape

from cemt.formats.documents.edits import Edit, edited, with_attributes
from cemt.formats.documents.markup import Element
from cemt.formats.documents.notes import AUTHOR, Note, require_same_text
from cemt.formats.documents.xliff import Part, Units, own_notes

logger = logging.getLogger(__name__)


def with_verdicts(
    xliff: bytes,
    verdicts: Sequence[Note],
    name: str = "the XLIFF file",
    set_state: bool = False,
    leave_out: Collection[str] = (),
) -> bytes:
    """The file with a note for each segment that the `xliff` reader yields, in place of any earlier verdicts."""
    reader = Units(io.BytesIO(xliff), name)
    units = [
        (unit, [part for part in parts if not part.entry.reason_to_leave_out(leave_out)]) for unit, parts in reader
    ]
    require_same_text([part.entry.segment for _, parts in units for part in parts], verdicts, name)
    encoding, remaining = reader.document.encoding, iter(verdicts)
    edits: list[Edit[bytes]] = []
    held = 0
    for unit, parts in units:
        judged = [(part, next(remaining)) for part in parts]
        confirmed = {part.label for part in parts if part.entry.confirmed_by_cemt}
        if set_state:
            held += sum(bool(part.entry.status.confirmed) and not verdict.accept for part, verdict in judged)
            for sharers, accept, attributes in _new_states(judged):
                edits.append(with_attributes(xliff, sharers[0].dialect.element, attributes, encoding))
                labels = {part.label for part in sharers}
                confirmed = confirmed | labels if accept else confirmed - labels
        notes = [each.line(part.label and f"segment {part.label}", part.label in confirmed) for part, each in judged]
        edits += _with_notes(xliff, unit, list(filter(None, notes)), encoding)
    if held:
        logger.warning(f"{name}: {held:,} of the segments to review are confirmed, and keep that state")
    return edited(xliff, edits)


def _new_states(judged: list[tuple[Part, Note]]) -> Iterator[tuple[list[Part], bool, dict[str, str]]]:
    """Segments that share one state, as in a plain 1.2 unit, are accepted together or not at all."""
    for _, group in groupby(judged, key=lambda pair: pair[0].dialect.element.start):
        parts, verdicts = zip(*group, strict=True)
        is_decided = any(part.entry.status.confirmed or part.entry.status.rejected for part in parts)
        targets = [part.entry.segment.hypotheses[0] for part in parts]
        if not is_decided and any(target.text or target.codes for target in targets):
            accept = all(verdict.accept for verdict in verdicts)
            if attributes := parts[0].dialect.attributes(accept):
                yield list(parts), accept, attributes


def _with_notes(xliff: bytes, unit: Element, texts: list[str], encoding: str) -> list[Edit[bytes]]:
    """Earlier verdicts go. The new ones stand where the schema wants notes, indented like their neighbour."""
    old, holder = own_notes(unit), unit.child("notes")
    gone = {note.start for note in old}
    others = [note for note in (holder or unit).children("note") if note.start not in gone]
    if holder is not None and not others and (old or texts):
        old = [holder]
    edits = [(element.indent, element.end, b"") for element in old]
    if not texts:
        return edits
    prefix = f"{unit.prefix}:" if unit.prefix else ""
    marks = f'from="{AUTHOR}" annotates' if unit.name == "trans-unit" else f'category="{AUTHOR}" appliesTo'
    notes = [f'<{prefix}note {marks}="target">{escape(text)}</{prefix}note>' for text in texts]
    if unit.name == "trans-unit" or others:
        neighbour = max([*unit.children("source", "seg-source", "target"), *others], key=lambda each: each.start)
        at = neighbour.end
    else:
        neighbour = unit.children("originalData", "segment", "ignorable")[0]
        at, notes = neighbour.indent, [f"<{prefix}notes>{''.join(notes)}</{prefix}notes>"]
    indent = xliff[neighbour.indent : neighbour.start]
    return [*edits, (at, at, b"".join(indent + note.encode(encoding, "xmlcharrefreplace") for note in notes))]
