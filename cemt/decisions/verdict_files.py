"""Verdicts as JSON Lines, as a table for spreadsheets, or within the document that they are about.

The results of the checks alone are written in the same way, so nothing here imports a model.
"""

import json
import logging
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cemt.checks import Checked
from cemt.corpus.records import Hypothesis, Segment
from cemt.errors import InputError
from cemt.files import StrPath, identity
from cemt.formats.documents import po, workbook_verdicts, xliff
from cemt.formats.documents.notes import Note, require_same_text
from cemt.formats.documents.spreadsheet import is_own_table, table_bytes
from cemt.formats.lines import ENCODING, name_of, open_bytes
from cemt.formats.overwriting import refuse_inputs
from cemt.formats.reading import format_of, read
from cemt.formats.writing import MARKED, TABLES, WRITTEN_BACK, output_format, write_bytes, write_records
from cemt.judge.reply import finding_of

if TYPE_CHECKING:
    from cemt.decisions.triage import Verdict

logger = logging.getLogger(__name__)

ADDED = ("verdict", "confidence", "flags", "doubtful", "findings", "omitted")  # to a workbook that is written back
_FIRST = ("id", "verdict", "confidence", "flags", "source", "translation", "doubtful")
_FIRST_WITHOUT_MODEL = ("id", "verdict", "flags", "source", "translation")
_WHERE_FILLED = ("omitted", "file", "key")


def write_verdicts(
    verdicts: Iterable["Verdict"],
    path: StrPath | None,
    format: str | None = None,
    *,
    document: StrPath | None = None,
    segments: Sequence[Segment] | None = None,
    set_state: bool = False,
    leave_out: Collection[str] = (),
    encoding: str = ENCODING,
    overwrite: bool = False,
) -> None:
    """Write to `path`, gzipped if it ends in .gz, or to stdout for None. The file appears whole or not at all.

    Args:
        format: jsonl, csv, tsv, xlsx, xliff or po. By default the extension decides, and then `document`.
        document: the file that the segments were read from. XLIFF, PO and a workbook are written as a copy of it with
            the verdicts added. It is refused if its text is no longer that of the verdicts.
        segments: those that the verdicts are about, where the verdicts do not come straight from `cemt.triage`.
        set_state: in XLIFF and PO, also set each segment's state.
        leave_out, encoding: as the document was read.
        overwrite: replace the file even if cemt did not write it, or someone has changed it since.
    """
    own = None if document is None else format_of(document, default=format or "")
    format = output_format(path, format, own, set_state)
    if document is not None and path is not None and format not in WRITTEN_BACK:
        refuse_inputs([path], [document])
    if format == "jsonl":
        write_records(verdicts, path, overwrite)
        return
    original = Original(document, format) if document is not None and format == own and format in MARKED else None
    notes = [note_of(verdict, _segment_of(verdict)) for verdict in verdicts]
    if segments is None and own in TABLES and not all(note.segment and note.segment.row for note in notes):
        segments = list(read(document or "", own, encoding=encoding))
    if segments is not None:
        require_same_text(segments, notes, name_of(document or "the input"))
        notes = [note._replace(segment=segment) for note, segment in zip(notes, segments, strict=True)]
    if original is None:
        write_bytes(table_bytes(table_of(notes), format), path, overwrite)
    else:
        original.write(original.marked(notes, set_state, leave_out, encoding), path, overwrite)


class Original:
    """A document's bytes at one moment, to be written back with verdicts."""

    def __init__(self, path: StrPath, format: str) -> None:
        self._path, self._name, self._format = path, name_of(path), format
        if path == "-" or ((file := Path(path).expanduser()).exists() and not file.is_file()):
            raise InputError(f"{self._name}: a document that is written back is read twice, so it must be a file")
        self._content = self._read()

    def _read(self) -> bytes:
        with open_bytes(self._path) as stream:
            return stream.read()

    def require_unchanged(self) -> None:
        if self._read() != self._content:
            raise InputError(f"{self._name} has changed during the run, so it gets no verdicts; run the command again")

    def marked(self, notes: Sequence[Note], set_state: bool, leave_out: Collection[str], encoding: str) -> bytes:
        if self._format == "xliff":
            return xliff.with_verdicts(self._content, notes, self._name, set_state, leave_out)
        if self._format == "po":
            return po.with_verdicts(self._content, notes, self._name, set_state, encoding)
        rows = [
            (note.segment.row, [*map(_cells_of(note).get, ADDED)])
            for note in notes
            if note.segment and note.segment.row
        ]
        return workbook_verdicts.with_columns(self._content, self._name, ADDED, rows)

    def write(self, marked: bytes, path: StrPath | None, overwrite: bool) -> None:
        self.require_unchanged()
        write_bytes(marked, path, overwrite, keeps_content=path is not None and identity(self._path) == identity(path))


def note_of(result: "Verdict | Checked", segment: Segment) -> Note:
    """The checks alone accept nothing: they send a segment to review, or have nothing to say."""
    findings = [finding.message for finding in result.findings]
    if isinstance(result, Checked):
        return Note(False if result.flags else None, None, flags=result.flags, findings=findings, segment=segment)
    if result.verdict == "review" and result.judge:  # its minor errors too may have decided
        findings = list(dict.fromkeys([*findings, *(finding_of(error).message for error in result.judge.errors)]))
    doubtful, omitted = ([span.text or "" for span in spans] for spans in (result.doubtful, result.omitted))
    return Note(result.verdict == "accept", result.confidence, doubtful, result.flags, omitted, findings, segment)


def _segment_of(verdict: "Verdict") -> Segment:
    """What was scored, as far as the verdict knows it."""
    return verdict.segment or Segment(
        id=verdict.id,
        source=verdict.source,
        hypotheses=[Hypothesis(verdict.text)],
        meta=verdict.meta,
        file=verdict.file,
        key=verdict.key,
    )


def _cells_of(note: Note) -> dict[str, object]:
    assert note.segment is not None
    return {
        "id": note.segment.id,
        "verdict": note.verdict,
        "confidence": None if note.confidence is None else round(note.confidence, 4),
        "flags": " ".join(note.flags),
        "source": note.segment.source,
        "translation": note.segment.hypotheses[0].text,
        "doubtful": " | ".join(note.doubtful),
        "findings": " ".join(note.findings),
        "omitted": " | ".join(note.omitted),
        "file": note.segment.file,
        "key": note.segment.key,
    }


def table_of(notes: Sequence[Note]) -> list[list[object]]:
    """The header, and a row for each verdict: its first columns, the input's others, and then the findings."""
    first = _FIRST_WITHOUT_MODEL if notes and notes[0].confidence is None else _FIRST
    ours = [_cells_of(note) for note in notes]
    theirs = [_input_cells(note.segment) for note in notes if note.segment]
    others = list(dict.fromkeys(heading for cells in theirs for heading in cells))
    last = ["findings"]
    for heading in _WHERE_FILLED:
        if any(own[heading] and own[heading] != given.get(heading) for own, given in zip(ours, theirs, strict=True)):
            last.append(heading)
    header = list(first)
    for heading in others:
        header.append(_free(heading, " (input)", [*header, *others]) if heading in first else heading)
    for heading in last:
        header.append(_free(heading, " (cemt)", header))
    if renamed := [new for new, old in zip(header, [*first, *others, *last], strict=True) if new != old]:
        logger.warning(
            f"the input has headings that verdicts have too, so the table has {', '.join(map(repr, renamed))}"
        )
    return [
        list(header),
        *(
            [*map(own.get, first), *(_cell(given.get(heading)) for heading in others), *map(own.get, last)]
            for own, given in zip(ours, theirs, strict=True)
        ),
    ]


def _input_cells(segment: Segment) -> dict[str, Any]:
    """A table's other columns, or else `meta`. An earlier verdict among them is replaced."""
    cells = meta_cells(segment) if segment.row is None else segment.row.cells
    if cells.get("verdict") in ("accept", "review", "") and is_own_table(cells):
        return {heading: cell for heading, cell in cells.items() if heading not in ADDED}
    return cells


def meta_cells(segment: Segment) -> dict[str, Any]:
    return segment.meta if isinstance(segment.meta, dict) else {} if segment.meta is None else {"meta": segment.meta}


def _free(heading: str, suffix: str, taken: Sequence[str]) -> str:
    return _free(heading + suffix, suffix, taken) if heading in taken else heading


def _cell(value: Any) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value
