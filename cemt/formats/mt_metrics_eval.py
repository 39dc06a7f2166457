"""The layout of Google's mt-metrics-eval: each system has a block of lines, with one line for each source."""

from cemt.errors import InputError
from cemt.formats.lines import ENCODING, StrPath, name_of, read_lines


def read_blocks(path: StrPath, encoding: str = ENCODING) -> dict[str, list[str | None]]:
    """Each system's values, as text. They are None where the file says so."""
    blocks: dict[str, list[str | None]] = {}
    for number, line in enumerate(read_lines(path, encoding), 1):
        cells = line.strip().split("\t" if "\t" in line else None, 1)
        if len(cells) != 2:
            raise InputError(f"{name_of(path)}, line {number}: expected a system's name and a value")
        blocks.setdefault(cells[0], []).append(None if cells[1] == "None" else cells[1])
    return blocks
