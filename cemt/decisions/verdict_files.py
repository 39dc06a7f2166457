"""Verdicts as JSON Lines, as a table for spreadsheets, or within the document that they are about."""

import gzip
from collections.abc import Collection, Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import IO, cast

from cemt.corpus.records import Segment
from cemt.decisions.verdict_destinations import TABLES, WRITTEN_BACK, output_format
from cemt.decisions.verdict_tables import ADDED, cells_of, table_of
from cemt.decisions.verdicts import Verdict
from cemt.errors import InputError
from cemt.files import StrPath, output, same_file
from cemt.formats import jsonl
from cemt.formats.documents import notes, po_verdicts, xliff_verdicts
from cemt.formats.documents.spreadsheet import write_table
from cemt.formats.documents.workbook_writing import add_columns, write_workbook
from cemt.formats.lines import ENCODING, name_of, open_bytes
from cemt.formats.reading import format_of, read


def write_verdicts(
    verdicts: Iterable[Verdict],
    path: StrPath | None,
    format: str | None = None,
    *,
    document: StrPath | None = None,
    xliff: StrPath | None = None,
    segments: Sequence[Segment] | None = None,
    set_state: bool = False,
    leave_out: Collection[str] = (),
    encoding: str = ENCODING,
) -> None:
    """Write to `path`, gzipped if it ends in .gz, or to stdout for None. The file appears whole or not at all.

    Args:
        format: jsonl, csv, tsv, xlsx, xliff or po. By default the extension decides, and then `document`.
        document: the file that the segments were read from. XLIFF, PO and a workbook are written as a copy of it with
            the verdicts added, and a table keeps all of its columns.
        xliff: the same, for XLIFF under any name.
        segments: those that the verdicts are about, if a table was read with settings such as `columns`.
        set_state: in XLIFF and PO, also set each segment's state. One that a person set is never lowered.
        leave_out, encoding: as the document was read.
    """
    own = "xliff" if xliff is not None else None if document is None else format_of(document, default=format or "")
    document = document if xliff is None else xliff
    format = output_format(path, format, own, set_state)
    if (
        document is not None
        and path not in (None, "-")
        and format not in WRITTEN_BACK
        and same_file(document, path or "")
    ):
        raise InputError(f"{path} is also the input, and writing would destroy it; name another output")
    original = (
        _bytes(document) if document is not None and format == own and format in ("xlsx", *WRITTEN_BACK) else None
    )
    if format != "jsonl":
        verdicts = list(verdicts)
        if segments is None and document is not None and own in TABLES:
            segments = list(read(document, own, encoding=encoding))
        if segments is not None and len(segments) != len(verdicts):
            raise InputError(f"there are {len(segments)} segments, but {len(verdicts)} verdicts")
    name, compress = name_of(document or ""), str(path).endswith(".gz")
    with output(path) as file, gzip.GzipFile("", "wb", 6, file, mtime=0) if compress else nullcontext(file) as packed:
        stream = cast(IO[bytes], packed)
        if format == "jsonl":
            jsonl.write(verdicts, stream)
        elif original is None and format == "xlsx":
            write_workbook(table_of(list(verdicts), segments), stream)
        elif original is None:
            write_table(table_of(list(verdicts), segments), stream, "," if format == "csv" else "\t")
        elif format == "xliff":
            stream.write(xliff_verdicts.with_verdicts(original, list(map(_note, verdicts)), name, set_state, leave_out))
        elif format == "po":
            stream.write(po_verdicts.with_verdicts(original, list(map(_note, verdicts)), name, set_state, encoding))
        else:
            pairs = zip(segments or (), map(cells_of, verdicts), strict=True)
            rows = [(segment.row, [cells[heading] for heading in ADDED]) for segment, cells in pairs if segment.row]
            add_columns(original, name, ADDED, rows, stream)


def _bytes(document: StrPath) -> bytes:
    if document == "-" or ((file := Path(document).expanduser()).exists() and not file.is_file()):
        raise InputError(f"{name_of(document)}: a document that is written back is read twice, so it must be a file")
    with open_bytes(document) as stream:
        return stream.read()


def _note(verdict: Verdict) -> notes.Note:
    return notes.Note(
        verdict.verdict == "accept",
        verdict.confidence,
        doubtful=[span.text for span in verdict.doubtful],
        flags=verdict.flags,
        omitted=[span.text for span in verdict.omitted],
        findings=[finding.message for finding in verdict.findings],
    )
