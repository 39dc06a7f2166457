"""A sample as a table to mark, and back."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from cemt.corpus.records import Segment, fault, validate
from cemt.decisions.draws import HEADING, Draw
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.destinations import format_for
from cemt.formats.languages import parse_pair
from cemt.formats.replacing import refuse_replacing
from cemt.formats.writing import write_records, write_rows

RECORD = "record"  # the column with all that the model, the checks and a judge read, such as tags and log-probabilities
_CELL_LIMIT = 32_767  # characters, in Excel


def check_sample_path(path: StrPath, overwrite: bool) -> str:
    """The format. It refuses a file that reviewers may have marked."""
    if not overwrite:
        refuse_replacing(path)
    return format_for(path, ["csv", "xlsx", "jsonl"])


def write_sample(segments: Sequence[Segment], path: StrPath, overwrite: bool) -> None:
    if check_sample_path(path, overwrite) == "jsonl":
        write_records(segments, path, overwrite)
        return
    cells = [_cells(segment) for segment in segments]
    if any(len(str(row[RECORD])) > _CELL_LIMIT for row in cells):
        raise InputError(f"{path}: these records are too long for a table's cells; write .html or .jsonl")
    header = [heading for heading in cells[0] if heading == "kept" or any(row[heading] is not None for row in cells)]
    write_rows([header, *([row[heading] for heading in header] for row in cells)], path, overwrite)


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
        RECORD: msgspec.json.encode(segment).decode(),
    }


def _written(languages: tuple[str, str]) -> str:
    short = "-".join(languages)
    return short if parse_pair(short) == languages else " > ".join(languages)


def restored(row: Segment) -> Segment:
    """For a row of a sample's table, the record that was drawn, with the row's labels. Any other segment as it is."""
    if not (Draw.of(row) and row.row and (cell := row.meta.get(RECORD))):
        return row
    try:
        segment = msgspec.json.decode(cell, type=Segment)
    except msgspec.DecodeError as error:
        raise fault(row, f"the column {RECORD} is damaged ({error})") from None
    segment.origin, segment.row = row.origin, row.row
    if Draw.of(validate(segment)) != Draw.of(row):
        raise fault(row, f"the columns {HEADING} and {RECORD} belong to different rows; sort whole rows only")
    segment.references, segment.languages = row.references, segment.languages or row.languages
    segment.hypotheses[0] = replace(segment.hypotheses[0], quality=row.hypotheses[0].quality)
    return segment
