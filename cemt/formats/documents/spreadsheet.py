"""Tables that open correctly in a spreadsheet."""

import codecs
import csv
import re
from collections.abc import Collection, Iterable, Sequence
from typing import IO

_OWN_HEADINGS = ({"verdict", "flags", "doubtful"}, {"verdict", "flags", "findings"}, {"kept", "sample"})
_NUMBER = re.compile(r"-[0-9]+([.,][0-9]+)?")


def write_table(rows: Iterable[Sequence[object]], stream: IO[bytes], delimiter: str = ",") -> None:
    """Write rows, the header first, as CSV, or as TSV with a tab for `delimiter`.

    The byte order mark tells Excel that the text is UTF-8. A string that it would take for a formula gets an
    apostrophe in front; numbers are written as they are, and None as an empty cell.
    """
    writer = csv.writer(codecs.getwriter("utf-8-sig")(stream), delimiter=delimiter)
    writer.writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def is_own_table(header: Collection[str]) -> bool:
    """Whether cemt wrote it, as a table of verdicts, of findings or of a sample."""
    return any(own.issubset(header) for own in _OWN_HEADINGS)


def as_typed(cell: str) -> str:
    """A cell that `write_table` wrote, without the apostrophe that it added."""
    return cell[1:] if cell.startswith("'") and _as_text(cell[1:]) == cell else cell


def _as_text(cell: str) -> str:
    bare = cell.lstrip("'")  # an apostrophe of the user's gets another, so that `as_typed` can tell them apart
    is_formula = bare.startswith(("\t", "\r")) or bare.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{cell}" if is_formula and not _NUMBER.fullmatch(bare) else cell
