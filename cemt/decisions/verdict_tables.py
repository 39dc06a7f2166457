"""Verdicts as the rows of a table, beside the columns that the input had."""

import json
import logging
from collections.abc import Sequence
from typing import Any

from cemt.corpus.records import Segment
from cemt.formats.documents.notes import Note
from cemt.formats.documents.spreadsheet import is_own_table

logger = logging.getLogger(__name__)

ADDED = ("verdict", "confidence", "flags", "doubtful", "findings", "omitted")  # to a workbook that is written back
_FIRST = ("id", "verdict", "confidence", "flags", "source", "translation", "doubtful")
_FIRST_WITHOUT_MODEL = ("id", "verdict", "flags", "source", "translation")
_WHERE_FILLED = ("omitted", "file", "key")


def cells_of(note: Note) -> dict[str, object]:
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
    ours = [cells_of(note) for note in notes]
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
    if segment.row is not None:
        cells = segment.row.cells
    else:
        cells = (
            segment.meta if isinstance(segment.meta, dict) else {} if segment.meta is None else {"meta": segment.meta}
        )
    if cells.get("verdict") in ("accept", "review", "") and is_own_table(cells):
        return {heading: cell for heading, cell in cells.items() if heading not in ADDED}
    return cells


def _free(heading: str, suffix: str, taken: Sequence[str]) -> str:
    return _free(heading + suffix, suffix, taken) if heading in taken else heading


def _cell(value: Any) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value
