"""One way out for records and tables: the format and name of an output, and what it may replace.

Reviewers work in tables and documents, so one is replaced only if cemt wrote it and nobody has changed it since. The
cache keeps a checksum of each, under a hash of its path, and none of its text. JSON Lines and plain text are written
with `marks_only`: such a file is guarded only if it holds a reviewer's marks.
"""

import gzip
import hashlib
import logging
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any, cast

import msgspec
import xxhash

from cemt.cache import cache_folder, cache_root
from cemt.errors import InputError
from cemt.files import StrPath, output
from cemt.formats.documents.spreadsheet import table_bytes
from cemt.formats.inputs import Input
from cemt.formats.lines import extension, name_of, open_bytes
from cemt.formats.reading import EXTENSIONS

logger = logging.getLogger(__name__)

TABLES = ("csv", "tsv", "xlsx")
WRITTEN_BACK = ("xliff", "po")  # these hold all of their input, so they may replace it
MARKED = (*WRITTEN_BACK, "xlsx")  # these come back as a copy with the verdicts added
FORMATS = ("jsonl", *TABLES, *WRITTEN_BACK)

_NEVER_WRITTEN = "html htm pdf doc docx md xls xlsm ods parquet yaml yml tbx mo ts zip tar bz2 xz zst"
_PROMISED = {  # the format that each extension promises
    **{suffix: suffix for suffix in _NEVER_WRITTEN.split()},
    **{"json": "jsonl", "ndjson": "jsonl", "xml": "xliff"},
    **EXTENSIONS,
}
_PART = "written"  # of the cache
_MARKS = re.compile(rb'"quality"\s*:\s*\{\s*"|"tags"\s*:\s*\[\s*"(?:OK|BAD)"')


def is_file_name(path: StrPath) -> bool:
    """Whether the extension promises a format."""
    return extension(path) in _PROMISED


def format_for(path: StrPath | None, choices: Sequence[str]) -> str:
    """The format that the name promises, which must be among the choices; the first, where it promises none."""
    format = _PROMISED.get(extension(path or ""), choices[0])
    if path is not None and format not in choices:
        hint = "; `cemt report` writes a page" if format.startswith("htm") and len(choices) > 1 else ""
        raise InputError(
            f"{name_of(path)}: this output is written as {' or '.join(choices)}, not as .{extension(path)}{hint}"
        )
    return format


def output_format(
    path: StrPath | None, named: str | None, input_format: str | None, set_state: bool = False, marks: bool = True
) -> str:
    """For verdicts: the format that is named, or the path's, or that of a document that it `marks`, or else jsonl."""
    if named is not None and named not in FORMATS:
        raise InputError(f"verdicts are written as {', '.join(FORMATS)}, not as {named}")
    default = input_format if marks and input_format in WRITTEN_BACK else "jsonl"
    format = format_for(path, [named] if named else list(dict.fromkeys([default, *FORMATS])))
    if format in WRITTEN_BACK and input_format != format:
        kind = format.upper()
        raise InputError(f"{kind} is only written back: the input must be {kind} too, read as the format {format}")
    if set_state and format not in WRITTEN_BACK:
        raise InputError(f"states are set in XLIFF and PO, and this output is {format}")
    return format


def destinations(
    files: Sequence[Input], formats: Sequence[str], folder: StrPath, to: str | None
) -> list[tuple[Path, str]]:
    """Where in the folder each file's verdicts go, and in which format: its own, if verdicts can be written in that."""
    chosen = [to or (format if format in FORMATS else "jsonl") for format in formats]
    short, long = [], []
    for file, old, new in zip(files, formats, chosen, strict=True):
        keeps_name = new == old == _PROMISED.get(extension(file.name), new)
        stem = Path(file.name.removesuffix(".gz")).with_suffix("")
        short.append(file.name if keeps_name else f"{stem.as_posix()}.{new}")
        long.append(file.name if keeps_name else f"{file.name}.{new}")
    names = short if len(set(short)) == len(short) else long  # as for a.xlf and a.po
    if len(set(names)) < len(names):
        raise InputError(f"two files would both be written as {max(names, key=names.count)}; rename one")
    return [(Path(folder).expanduser() / name, format) for name, format in zip(names, chosen, strict=True)]


def check_records_path(path: StrPath | None, overwrite: bool = False) -> None:
    """Refuse, before any work, an output that `write_records` would refuse."""
    format_for(path, ["jsonl"])
    if not overwrite:
        refuse_replacing(path, marks_only=True)


def write_records(records: Iterable[object], path: StrPath | None, overwrite: bool = False) -> None:
    """JSON Lines in constant memory, gzipped if `path` ends in .gz, or to stdout for None."""
    check_records_path(path, overwrite)
    write_bytes((msgspec.json.encode(record) + b"\n" for record in records), path, overwrite, marks_only=True)


def write_text(parts: Iterable[str], path: StrPath | None) -> None:
    """Plain text. Under a format's extension, it replaces only what cemt wrote."""
    write_bytes(map(str.encode, parts), path, marks_only=not is_file_name(path or ""))


def write_rows(rows: Sequence[Sequence[object]], path: StrPath | None, overwrite: bool = False) -> None:
    """A table, the header first, as CSV, or as TSV, a workbook or JSON Lines where the extension says so."""
    format = format_for(path, [*TABLES, "jsonl"])
    if format == "jsonl":
        write_records((dict(zip(map(str, rows[0]), row, strict=True)) for row in rows[1:]), path, overwrite)
    else:
        write_bytes(table_bytes(rows, format), path, overwrite)


def write_bytes(
    content: bytes | Iterable[bytes],
    path: StrPath | None,
    overwrite: bool = False,
    keeps_content: bool = False,
    marks_only: bool = False,
) -> None:
    """Write to `files.output`, gzipped if `path` ends in .gz. It refuses as `refuse_replacing` does.

    `keeps_content` is for a document that is marked in place. If it held someone's work it still does, so it does not
    become cemt's to replace.
    """
    is_own = not keeps_content or all(map(_is_own, _files([path])))
    with output(path) as raw:
        is_gzip = str(path).lower().endswith(".gz")
        with gzip.GzipFile("", "wb", 6, raw, mtime=0) if is_gzip else nullcontext(raw) as stream:
            stream.writelines([content] if isinstance(content, bytes) else content)
        if not overwrite and not keeps_content:
            refuse_replacing(path, marks_only=marks_only)  # only now, since a reviewer may have saved it during the run
    for file in _files([path]) if is_own else ():
        try:
            (cache_folder(_PART) / _key(file)).write_text(_checksum(file))
        except (OSError, InputError) as error:
            if not marks_only:
                logger.warning(f"{file} is written, but replacing it will take --overwrite: the cache failed ({error})")


def refuse_replacing(*paths: StrPath | None, marks_only: bool = False) -> None:
    """Raise InputError if any of these files holds what cemt did not write there."""
    if changed := [file for file in _files(paths) if not _is_own(file) and (not marks_only or _has_marks(file))]:
        others = f" (and {len(changed) - 1:,} more)" if changed[1:] else ""
        raise InputError(
            f"{changed[0]}{others} was changed after cemt wrote it, or is not known to be cemt's, and writing would "
            "destroy it; name another output, or delete it (triage, check and sample also take --overwrite)"
        )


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
