"""What an output may replace: never an input, and never someone's work.

Reviewers work in tables and documents, so one is replaced only if cemt wrote it and nobody has changed it since. The
cache keeps a checksum of each, under a hash of its path, and none of its text. JSON Lines, pages and plain text are
written with `marks_only`: such a file is guarded only if it holds a reviewer's marks.
"""

import hashlib
import os
import re
import sys
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import xxhash

from cemt.cache import cache_folder, cache_root
from cemt.errors import InputError
from cemt.files import StrPath, identity
from cemt.formats.lines import name_of, open_bytes

_READ_FROM_FOLDERS = ("model.json", "config.json", "metrics.json", "*.safetensors")
_PART = "written"  # of the cache
_MARKS = re.compile(rb'"quality"\s*:\s*\{\s*"|"tags"\s*:\s*\[\s*"(?:OK|BAD)"')


def refuse_inputs(outputs: Iterable[StrPath], inputs: Iterable[StrPath]) -> None:
    """Raise InputError if an output would replace an input, or another output."""
    written: dict[Hashable, StrPath] = {}
    for output in outputs:
        if (place := identity(output)) in written:
            raise InputError(f"{written[place]} is named for two outputs; give each its own file")
        if place:
            written[place] = output
    for given in inputs:
        for place in written.keys() & _identities_read(given):
            cause = f"is also an input ({name_of(given)}), and writing would destroy it"
            raise InputError(f"{written[place]} {cause}; name another output")


def _identities_read(given: StrPath) -> Iterator[Hashable]:
    path = Path(given).expanduser()
    if given in ("-", "/dev/stdin"):
        with suppress(OSError, ValueError, AttributeError):  # there may be no file behind stdin
            status = os.fstat(sys.stdin.fileno())
            yield status.st_dev, status.st_ino
    elif path.is_dir():  # a model, or a run with its model
        for folder in filter(Path.is_dir, (path, path / "model")):
            yield identity(folder)
            yield from (identity(file) for pattern in _READ_FROM_FOLDERS for file in folder.glob(pattern))
    elif path.exists():
        yield identity(path)


def refuse_replacing(*paths: StrPath | None, marks_only: bool = False) -> None:
    """Raise InputError if any of these files holds what cemt did not write there."""
    if changed := [file for file in _files(*paths) if not is_own(file) and (not marks_only or _has_marks(file))]:
        others = f" (and {len(changed) - 1:,} more)" if changed[1:] else ""
        raise InputError(
            f"{changed[0]}{others} was changed after cemt wrote it, or is not known to be cemt's, and writing would "
            "destroy it; name another output, or delete it (triage, check and sample also take --overwrite)"
        )


def is_own(path: StrPath | None) -> bool:
    """Whether it holds nothing but what cemt last wrote there."""
    for file in _files(path):
        record = cache_root() / _PART / _key(file)
        return os.path.isfile(record) and record.read_text() == _checksum(file)
    return True


def record_as_own(path: StrPath | None) -> None:
    for file in _files(path):
        (cache_folder(_PART) / _key(file)).write_text(_checksum(file))


def _files(*paths: StrPath | None) -> list[Path]:
    """Those that are regular files with something in them."""
    files = (Path(path).expanduser() for path in paths if path is not None and path != "-")
    return [file for file in files if file.is_file() and file.stat().st_size]


def _has_marks(file: Path) -> bool:
    """Human scores or word tags, as records hold them. Without its NUL bytes, UTF-16 is searched too."""
    with suppress(InputError), open_bytes(file) as lines:  # a damaged gzip file is no use to a reviewer
        return any(_MARKS.search(line.replace(b"\0", b"")) for line in lines)
    return False


def _checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, cast(Any, xxhash.xxh3_128)).hexdigest()


def _key(file: Path) -> str:
    return xxhash.xxh3_128_hexdigest(os.fsencode(file.resolve()))
