"""What is read: the files that paths and folders stand for, the options of reading, and warnings about the rest."""

import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from cemt.errors import InputError, first_few
from cemt.files import StrPath
from cemt.formats.lines import ENCODING, extension

logger = logging.getLogger(__name__)

Paths = StrPath | Sequence[StrPath]


@dataclass(frozen=True)
class Options:
    """As `cemt.read` describes them."""

    encoding: str = ENCODING
    source: StrPath | None = None
    references: Sequence[StrPath] = ()
    tags: StrPath | None = None
    quality: Mapping[str, StrPath] = field(default_factory=dict)
    scores: Mapping[str, StrPath] = field(default_factory=dict)
    systems: Sequence[StrPath] = ()
    list_size: int | None = None
    columns: Sequence[str] = ()
    languages: Sequence[str] = ()
    leave_out: Sequence[str] = ()
    labelled: bool | None = None  # whether the segments will need their labels, where that is known

    def __post_init__(self) -> None:
        for name in ("references", "systems", "columns", "languages", "leave_out"):
            if isinstance(value := getattr(self, name), str | os.PathLike):
                raise InputError(f"{name} must be a list, such as [{os.fspath(value)!r}]")
        for name, example in (("quality", "hter"), ("scores", "comet")):
            if not isinstance(getattr(self, name), Mapping):
                raise InputError(f"{name} must map names to files, such as {{'{example}': 'dev.{example}'}}")
        if self.list_size is not None and self.list_size < 1:
            raise InputError(f"the list size must be at least 1, not {self.list_size}")
        if len(self.languages) not in (0, 2):
            raise InputError(f"give two languages, source and target, not {', '.join(self.languages)}")
        if unknown := set(self.leave_out) - {"confirmed", "matches"}:
            raise InputError(f"what can be left out is confirmed and matches, not {min(unknown)!r}")

    @property
    def side_files(self) -> list[StrPath]:
        """The files that add to the segments of the main file."""
        files = [self.source, *self.references, self.tags, *self.quality.values(), *self.scores.values()]
        return [path for path in files if path is not None]


def named_files(entries: Sequence[str]) -> dict[str, str]:
    """Score files by name, from `NAME:FILE`, or from `FILE` alone, which its extension names (`dev.hter`)."""
    files: dict[str, str] = {}
    for entry in entries:
        named = re.fullmatch(r"([\w.+-]+)[:=](.+)", entry)
        name, path = named.groups() if named else (extension(entry), entry)
        if not name or name in files:
            raise InputError(f"{entry}: each score file needs a name of its own, as in da:{path}")
        files[name] = path
    return files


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
        chosen = list(filter(wanted, _visible(place))) if place.is_dir() else [place]
        if not chosen:
            raise InputError(
                f"{place}: no file in this folder has the format's extension; name the files, or their format with "
                "--format (data.files.hypotheses, data.format)"
            )
        for file in chosen:
            files.setdefault(file.resolve(), file)
    shared = os.path.commonpath(folders)
    return [Input(file, Path(os.path.relpath(file, shared)).as_posix()) for file in files.values()]


def report_skipped(paths: Paths, files: Sequence[Input]) -> None:
    """Say which files of the folders are not among the inputs."""
    for folder in filter(is_folder, listed(paths)):
        taken = {Path(file.path).resolve() for file in files}
        if names := [file.name for file in _visible(Path(folder).expanduser()) if file.resolve() not in taken]:
            report_left_out(f"{folder}: not read: {first_few(names, 3)}")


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


def report_left_out(message: str) -> None:
    """Warn that a part of the input gives no segments. The review page repeats the warnings that are marked so."""
    logger.warning(message, extra={"left_out": True})


def warn_once(warned: set[str], kind: str, message: str) -> None:
    """Warn of the first fault of each kind in a file. `warned` holds the kinds so far."""
    if kind not in warned:
        warned.add(kind)
        logger.warning(message)
