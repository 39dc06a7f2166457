"""Writing over a table or a document only if it is one that cemt wrote, and nobody has changed since.

Reviewers work in those files. The cache keeps a checksum of each, under a hash of its path, and none of its text.
JSON Lines and plain text are written with `marks_only`: such a file is guarded only if it holds a reviewer's marks.
"""

import gzip
import hashlib
import logging
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any, cast

import xxhash

from cemt.cache import cache_folder, cache_root
from cemt.errors import InputError
from cemt.files import StrPath, output
from cemt.formats.lines import open_bytes

logger = logging.getLogger(__name__)

_PART = "written"
_MARKS = re.compile(rb'"quality"\s*:\s*\{\s*"|"tags"\s*:\s*\[\s*"(?:OK|BAD)"')


def refuse_replacing(*paths: StrPath | None, marks_only: bool = False) -> None:
    """Raise InputError if any of these files holds what cemt did not write there."""
    if changed := [file for file in _files(paths) if not _is_own(file) and (not marks_only or _has_marks(file))]:
        others = f" (and {len(changed) - 1:,} more)" if changed[1:] else ""
        raise InputError(
            f"{changed[0]}{others} was changed after cemt wrote it, or is not known to be cemt's, and writing would "
            "destroy it; name another output, or delete it (triage, check and sample also take --overwrite)"
        )


@contextmanager
def guarded_output(
    path: StrPath | None, overwrite: bool = False, marks_only: bool = False, keeps_content: bool = False
) -> Iterator[IO[bytes]]:
    """`files.output`, gzipped if `path` ends in .gz. It refuses as `refuse_replacing` does.

    `keeps_content` is for a document that is marked in place. If it held someone's work it still does, so it does not
    become cemt's to replace.
    """
    is_own = not keeps_content or all(map(_is_own, _files([path])))
    with output(path) as raw:
        is_gzip = str(path).lower().endswith(".gz")
        with gzip.GzipFile("", "wb", 6, raw, mtime=0) if is_gzip else nullcontext(raw) as stream:
            yield cast(IO[bytes], stream)
        if not overwrite and not keeps_content:
            refuse_replacing(path, marks_only=marks_only)  # only now, since a reviewer may have saved it during the run
    for file in _files([path]) if is_own else ():
        try:
            (cache_folder(_PART) / _key(file)).write_text(_checksum(file))
        except (OSError, InputError) as error:
            if not marks_only:
                logger.warning(f"{file} is written, but replacing it will take --overwrite: the cache failed ({error})")


def _files(paths: Iterable[StrPath | None]) -> list[Path]:
    """Those that are regular files with something in them."""
    files = (Path(path).expanduser() for path in paths if path is not None and path != "-")
    return [file for file in files if file.is_file() and file.stat().st_size]


def _is_own(file: Path) -> bool:
    record = cache_root() / _PART / _key(file)
    return os.path.isfile(record) and record.read_text() == _checksum(file)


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
