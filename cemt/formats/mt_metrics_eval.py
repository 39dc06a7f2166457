"""The layout of Google's mt-metrics-eval: each system has a block of lines, with one line for each source."""

from collections.abc import Iterable

from cemt.errors import InputError


def parse_blocks(lines: Iterable[str], name: str) -> dict[str, list[str | None]]:
    """Each system's values, as text. They are None where the file says so."""
    blocks: dict[str, list[str | None]] = {}
    for number, line in enumerate(lines, 1):
        cells = line.strip().split("\t" if "\t" in line else None, 1)
        if len(cells) == 1:
            raise InputError(f"{name}, line {number}: expected a system's name and a value")
        if cells:
            blocks.setdefault(cells[0], []).append(None if cells[1] == "None" else cells[1])
    return blocks
