"""One table, written for the terminal, Markdown, a spreadsheet or LaTeX. Text in a cell stays text in each."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.cells import cell_len

from cemt.formats.documents.spreadsheet import write_table


class Estimate(NamedTuple):
    """A number for a cell that needs an interval, or a format other than three decimals."""

    value: float
    interval: tuple[float, float] | None = None
    form: str = "z.3f"  # as `format` takes it: "+.3f" for a difference, ".1%" for a share, "," for a count
    deviation: float | None = None  # of several runs, whose mean `value` is; it is shown in place of the interval


Cell = str | int | float | Estimate | None


@dataclass
class Table:
    """Columns that hold numbers are aligned to the right. None is an empty cell."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()  # printed under the table; CSV has no place for them

    def render(self, style: str = "text") -> str:
        return STYLES[style](self)


def shown(cell: Cell) -> str:
    """On one line, and without the characters that a terminal would obey."""
    if isinstance(cell, Estimate):
        form = cell.form
        if cell.deviation is not None:
            return f"{cell.value:{form}} ± {cell.deviation:.3f}"
        bounds = f" [{cell.interval[0]:{form}}, {cell.interval[1]:{form}}]" if cell.interval else ""
        return f"{cell.value:{form}}{bounds}"
    if isinstance(cell, float):
        return f"{cell:z.3f}"
    text = "" if cell is None else " ".join(str(cell).split())
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", lambda match: ascii(match[0])[1:-1], text)


def _numeric(table: Table) -> list[bool]:
    return [any(isinstance(row[n], int | float | Estimate) for row in table.rows) for n in range(len(table.header))]


def _text(table: Table) -> str:
    header, *rows = ([shown(cell) for cell in row] for row in (table.header, *table.rows))
    widths, numeric = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)], _numeric(table)

    def line(cells: Sequence[str]) -> str:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=True)]
        padded = [gap + cell if right else cell + gap for cell, gap, right in zip(cells, gaps, numeric, strict=True)]
        return "  ".join(padded).rstrip()

    rule = ["-" * width for width in widths]
    if not numeric[-1]:  # a last column of long messages should not stretch every line
        rule[-1] = "-" * cell_len(header[-1])
    lines = map(line, [header, rule, *rows])
    return _paragraphs("\n".join(lines), "\n".join(map(shown, table.notes)))


def _markdown(table: Table) -> str:
    def escaped(cell: Cell) -> str:
        special = r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])"  # an underscore inside a word is plain
        return re.sub(special, r"\\\g<0>", shown(cell)) if isinstance(cell, str) else shown(cell)

    header, *rows = (f"| {' | '.join(map(escaped, row))} |" for row in (table.header, *table.rows))
    rule = "".join("|--:" if right else "|---" for right in _numeric(table)) + "|"
    return _paragraphs("\n".join([header, rule, *rows]), "\n".join(f"- {escaped(note)}" for note in table.notes))


_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "[": "{[}",  # at the start of a row, these two would be read as arguments of the line break before them
    "*": "{*}",
}


def _latex(table: Table) -> str:
    def escaped(cell: Cell) -> str:
        if isinstance(cell, str):
            return shown(cell).translate(str.maketrans(_LATEX))
        return shown(cell).replace("-", "$-$").replace("±", _LATEX["±"])

    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in (table.header, *table.rows))
    columns = "".join("r" if right else "l" for right in _numeric(table))
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    return _paragraphs("\n".join(lines), *map(escaped, table.notes))


def _csv(table: Table) -> str:
    """Numbers in full. An interval takes two more columns, and a deviation a third."""

    def endings(column: Sequence[Cell]) -> list[str]:
        estimates = [cell for cell in column if isinstance(cell, Estimate)]
        if any(estimate.deviation is not None for estimate in estimates):
            return ["", " low", " high", " sd"]
        return ["", " low", " high"] if any(estimate.interval for estimate in estimates) else [""]

    def parts(cell: Cell, count: int) -> list[object]:
        if isinstance(cell, Estimate):
            return [cell.value, *(cell.interval or (None, None)), cell.deviation][:count]
        return [cell, *[None] * (count - 1)]

    columns = [endings([row[n] for row in table.rows]) for n in range(len(table.header))]
    header = [name + ending for name, column in zip(table.header, columns, strict=True) for ending in column]
    rows = (
        [part for cell, column in zip(row, columns, strict=True) for part in parts(cell, len(column))]
        for row in table.rows
    )
    stream = io.BytesIO()
    write_table([header, *rows], stream)
    return stream.getvalue().decode()


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


STYLES: dict[str, Callable[[Table], str]] = {"text": _text, "markdown": _markdown, "csv": _csv, "latex": _latex}
