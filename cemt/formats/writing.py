"""One way out for records and tables: the output's extension says what is written."""

import io
from collections.abc import Iterable, Sequence

from cemt.files import StrPath
from cemt.formats import jsonl
from cemt.formats.destinations import TABLES, format_for, is_file_name
from cemt.formats.documents.spreadsheet import write_table
from cemt.formats.documents.workbook_writing import write_workbook
from cemt.formats.replacing import guarded_output, refuse_replacing


def check_records_path(path: StrPath | None, overwrite: bool = False) -> None:
    """Refuse, before any work, an output that `write_records` would refuse."""
    format_for(path, ["jsonl"])
    if not overwrite:
        refuse_replacing(path, marks_only=True)


def write_records(records: Iterable[object], path: StrPath | None, overwrite: bool = False) -> None:
    """JSON Lines in constant memory, gzipped if `path` ends in .gz, or to stdout for None."""
    check_records_path(path, overwrite)
    with guarded_output(path, overwrite, marks_only=True) as stream:
        jsonl.write(records, stream)


def write_text(parts: Iterable[str], path: StrPath | None) -> None:
    """Plain text. Under a format's extension, it replaces only what cemt wrote."""
    with guarded_output(path, marks_only=not is_file_name(path or "")) as stream:
        stream.writelines(part.encode() for part in parts)


def write_rows(rows: Sequence[Sequence[object]], path: StrPath | None, overwrite: bool = False) -> None:
    """A table, the header first, as CSV, or as TSV, a workbook or JSON Lines where the extension says so."""
    format = format_for(path, [*TABLES, "jsonl"])
    if format == "jsonl":
        write_records((dict(zip(map(str, rows[0]), row, strict=True)) for row in rows[1:]), path, overwrite)
    else:
        write_bytes(table_bytes(rows, format), path, overwrite)


def write_bytes(content: bytes, path: StrPath | None, overwrite: bool, keeps_content: bool = False) -> None:
    with guarded_output(path, overwrite, keeps_content=keeps_content) as stream:
        stream.write(content)


def table_bytes(rows: Sequence[Sequence[object]], format: str) -> bytes:
    stream = io.BytesIO()
    if format == "xlsx":
        write_workbook(rows, stream)
    else:
        write_table(rows, stream, "," if format == "csv" else "\t")
    return stream.getvalue()
