"""A sample as a table to mark, and back."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from cemt.corpus.records import Segment, fault, validate
from cemt.decisions.draws import HEADING, Draw
from cemt.errors import InputError
from cemt.files import StrPath, output
from cemt.formats import jsonl
from cemt.formats.documents.spreadsheet import write_table
from cemt.formats.documents.workbook_writing import write_workbook
from cemt.formats.languages import parse_pair
from cemt.formats.lines import extension
from cemt.formats.reading import read

_RECORD = (
    "record"  # the column with all that the model, the checks and a judge read, such as tags and log-probabilities
)
_CELL_LIMIT = 32_767  # characters, in Excel
_SUFFIXES = (".csv", ".xlsx", ".jsonl")


def check_sample_path(path: StrPath, overwrite: bool) -> None:
    """Refuse an unknown format, and a file that holds anything but an unmarked sample."""
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: a sample is written as {', '.join(_SUFFIXES)}, or by cemt sample as .html")
    if overwrite or not Path(path).expanduser().is_file():
        return
    try:
        untouched = all(map(_is_untouched, read(path)))
    except InputError:
        untouched = False
    if not untouched:
        raise InputError(f"{path} may hold marks, and writing would destroy them; name another output")


def _is_untouched(segment: Segment) -> bool:
    first, cells = segment.hypotheses[0], segment.row.cells if segment.row else {}
    added = any(cell.strip() for heading, cell in cells.items() if heading not in _cells(segment))
    return bool(Draw.of(segment)) and not (first.quality or first.errors or segment.references or added)


def write_sample(segments: Sequence[Segment], path: StrPath, overwrite: bool) -> None:
    check_sample_path(path, overwrite)
    if extension(path) == "jsonl":
        with output(path) as file:
            jsonl.write(segments, file)
        return
    cells = [_cells(segment) for segment in segments]
    if any(len(str(row[_RECORD])) > _CELL_LIMIT for row in cells):
        raise InputError(f"{path}: these records are too long for a table's cells; write .html or .jsonl")
    header = [heading for heading in cells[0] if heading == "kept" or any(row[heading] is not None for row in cells)]
    rows = [header, *([row[heading] for heading in header] for row in cells)]
    with output(path) as file:
        if extension(path) == "xlsx":
            write_workbook(rows, file)
        else:
            write_table(rows, file)


def _cells(segment: Segment) -> dict[str, object]:
    return {
        "id": segment.id,
        "source": segment.source,
        "translation": segment.hypotheses[0].text,
        "kept": None,
        "languages": segment.languages and _written(segment.languages),
        "file": segment.file,
        "key": segment.key,
        HEADING: segment.meta[HEADING],
        _RECORD: msgspec.json.encode(segment).decode(),
    }


def _written(languages: tuple[str, str]) -> str:
    short = "-".join(languages)
    return short if parse_pair(short) == languages else " > ".join(languages)


def restored(row: Segment) -> Segment:
    """For a row of a sample's table, the record that was drawn, with the row's labels. Any other segment as it is."""
    if not (Draw.of(row) and row.row and (cell := row.meta.get(_RECORD))):
        return row
    try:
        segment = msgspec.json.decode(cell, type=Segment)
    except msgspec.DecodeError as error:
        raise fault(row, f"the column {_RECORD} is damaged ({error})") from None
    segment.origin, segment.row = row.origin, row.row
    if Draw.of(validate(segment)) != Draw.of(row):
        raise fault(row, f"the columns {HEADING} and {_RECORD} belong to different rows; sort whole rows only")
    segment.references, segment.languages = row.references, segment.languages or row.languages
    segment.hypotheses[0] = replace(segment.hypotheses[0], quality=row.hypotheses[0].quality)
    return segment
