"""Which files a folder, or several paths, stand for, and what each is called."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.documents.entries import report_left_out

Paths = StrPath | Sequence[StrPath]


class Input(NamedTuple):
    path: StrPath
    name: str  # tells it from the others: its path below the folder that they share


def listed(paths: Paths) -> list[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def is_folder(path: StrPath) -> bool:
    return path != "-" and Path(path).expanduser().is_dir()


def is_several(paths: Paths) -> bool:
    """Whether the input is a folder or more than one path."""
    places = listed(paths)
    return len(places) != 1 or is_folder(places[0])


def identity(path: StrPath) -> tuple[int, int] | None:
    """What all names of one regular file share. None where there is no such file."""
    file = Path(path).expanduser()
    return (file.stat().st_dev, file.stat().st_ino) if path != "-" and file.is_file() else None


def find(paths: Paths, wanted: Callable[[Path], bool]) -> list[Input]:
    """The files that are named, and the wanted ones in the folders that are, in order. Each file comes once."""
    places = listed(paths)
    if not places:
        raise InputError("no input is named")
    if not is_several(places):
        return [Input(places[0], os.path.basename(places[0]))]
    if "-" in places:
        raise InputError("stdin cannot be one of several inputs")
    files: dict[Path, Path] = {}
    folders = []
    for place in (Path(place).expanduser() for place in places):
        if not place.exists():
            raise InputError(f"{place}: No such file or directory")
        folders.append(os.path.abspath(place if place.is_dir() else place.parent))
        for file in _within(place, wanted) if place.is_dir() else [place]:
            files.setdefault(file.resolve(), file)
    shared = os.path.commonpath(folders)
    return [Input(file, Path(os.path.relpath(file, shared)).as_posix()) for file in files.values()]


def report_skipped(paths: Paths, files: Sequence[Input]) -> None:
    """Say which files of the folders are not among the inputs."""
    for folder in filter(is_folder, listed(paths)):
        taken = {Path(file.path).resolve() for file in files}
        if names := [file.name for file in _visible(Path(folder).expanduser()) if file.resolve() not in taken]:
            more = f" and {len(names) - 3:,} more" if names[3:] else ""
            report_left_out(f"{folder}: not read: {', '.join(names[:3])}{more}")


def _within(folder: Path, wanted: Callable[[Path], bool]) -> list[Path]:
    chosen = [file for file in _visible(folder) if wanted(file)]
    if not chosen:
        raise InputError(
            f"{folder}: no file in this folder has the format's extension; name the files, or their format with "
            "--format (data.files.hypotheses, data.format)"
        )
    return chosen


def _visible(folder: Path) -> Iterator[Path]:
    """All files below the folder, but hidden ones and what Office and zip programs leave there."""
    for entry in sorted(folder.iterdir(), key=lambda entry: natural_order(entry.name)):
        if entry.name.startswith((".", "~$", "__MACOSX")):
            continue
        if not entry.is_dir():
            yield entry
        elif not folder.resolve().is_relative_to(entry.resolve()):  # a link upwards would never end
            yield from _visible(entry)


def natural_order(name: str) -> list[Any]:
    """Text and numbers in turn, so that 2 comes before 10."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split("([0-9]{1,18})", name))]
