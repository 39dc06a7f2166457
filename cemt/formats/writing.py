"""One way out for records and tables: the output's extension says what is written."""

import gzip
import io
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import Any

import msgspec

from cemt.files import StrPath, output
from cemt.formats.destinations import TABLES, format_for
from cemt.formats.documents.spreadsheet import write_table
from cemt.formats.documents.workbook_writing import write_workbook
from cemt.formats.replacing import replace


def check_records_path(path: StrPath | None) -> None:
    """Refuse, before any work, a name that `write_records` would refuse."""
    format_for(path, ["jsonl"])


def write_records(records: Iterable[msgspec.Struct | dict[str, Any]], path: StrPath | None) -> None:
    """JSON Lines in constant memory, gzipped if `path` ends in .gz, or to stdout for None."""
    check_records_path(path)
    encode = msgspec.json.Encoder().encode
    with output(path) as file, gzip.GzipFile("", "wb", 6, file, mtime=0) if _is_gzip(path) else nullcontext(file) as to:
        for record in records:
            to.write(encode(record) + b"\n")


def write_rows(rows: Sequence[Sequence[object]], path: StrPath | None, overwrite: bool = False) -> None:
    """A table, the header first, as CSV, or as TSV, a workbook or JSON Lines where the extension says so."""
    format = format_for(path, [*TABLES, "jsonl"])
    if format == "jsonl":
        write_records((dict(zip(map(str, rows[0]), row, strict=True)) for row in rows[1:]), path)
    else:
        replace(path, packed(table_bytes(rows, format), path), overwrite)


def table_bytes(rows: Sequence[Sequence[object]], format: str) -> bytes:
    stream = io.BytesIO()
    if format == "xlsx":
        write_workbook(rows, stream)
    else:
        write_table(rows, stream, "," if format == "csv" else "\t")
    return stream.getvalue()


def packed(content: bytes, path: StrPath | None) -> bytes:
    """Gzipped, if the name says so."""
    return gzip.compress(content, 6, mtime=0) if _is_gzip(path) else content


def _is_gzip(path: StrPath | None) -> bool:
    return str(path).lower().endswith(".gz")
