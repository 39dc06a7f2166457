"""Writing over a table or a document only if it is one that cemt wrote, and nobody has changed since.

Reviewers work in those files. The cache keeps a checksum of each, under a hash of its path, and none of its text.
"""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

import xxhash

from cemt.cache import cache_folder, cache_root
from cemt.errors import InputError
from cemt.files import StrPath, output

logger = logging.getLogger(__name__)

_PART = "written"


def refuse_replacing(*paths: StrPath | None) -> None:
    """Raise InputError if any of these files holds what cemt did not write there."""
    if changed := [os.fspath(path) for path in _files(paths) if not _is_own(path)]:
        others = f" (and {len(changed) - 1:,} more)" if changed[1:] else ""
        raise InputError(
            f"{changed[0]}{others} was changed after cemt wrote it, or is not known to be cemt's, and writing would "
            "destroy it; name another output, or give --overwrite"
        )


def replace(path: StrPath | None, content: bytes, overwrite: bool = False, keeps_content: bool = False) -> None:
    """Write the file whole or not at all, or to stdout for None.

    `keeps_content` is for a document that is marked in place. If it held someone's work it still does, so it does not
    become cemt's to replace.
    """
    is_own = not keeps_content or all(map(_is_own, _files([path])))
    with output(path) as stream:
        stream.write(content)
        if not overwrite and not keeps_content:
            refuse_replacing(path)  # at the last moment, since a reviewer may have saved it during the run
    for file in _files([path]) if is_own else ():
        try:
            (cache_folder(_PART) / _key(file)).write_text(xxhash.xxh3_128_hexdigest(content))
        except (OSError, InputError) as error:
            logger.warning(f"{file} is written, but replacing it will take --overwrite: the cache failed ({error})")


def _files(paths: Iterable[StrPath | None]) -> list[Path]:
    """Those that are regular files with something in them."""
    files = (Path(path).expanduser() for path in paths if path is not None and path != "-")
    return [file for file in files if file.is_file() and file.stat().st_size]


def _is_own(file: Path) -> bool:
    record = cache_root() / _PART / _key(file)
    return os.path.isfile(record) and record.read_text() == xxhash.xxh3_128_hexdigest(file.read_bytes())


def _key(file: Path) -> str:
    return xxhash.xxh3_128_hexdigest(os.fsencode(file.resolve()))
