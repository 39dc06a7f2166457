"""One way out for records, tables and pages: the format and name of an output, and its writing."""

import gzip
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

import msgspec

from cemt.errors import InputError
from cemt.files import StrPath, output
from cemt.formats.inputs import Input
from cemt.formats.lines import extension, name_of
from cemt.formats.overwriting import is_own, record_as_own, refuse_replacing
from cemt.formats.reading import EXTENSIONS

logger = logging.getLogger(__name__)

TABLES = ("csv", "tsv", "xlsx")
WRITTEN_BACK = ("xliff", "po")  # these hold all of their input, so they may replace it
MARKED = (*WRITTEN_BACK, "xlsx")  # these come back as a copy with the verdicts added
FORMATS = ("jsonl", *TABLES, *WRITTEN_BACK)

PAGE = ("html",)
_OTHER_FORMATS = "html pdf doc docx md xls xlsm ods parquet yaml yml tbx mo ts zip tar bz2 xz zst"
_PROMISED = {  # the format that each extension promises
    **{suffix: suffix for suffix in _OTHER_FORMATS.split()},
    **{"json": "jsonl", "ndjson": "jsonl", "xml": "xliff", "htm": "html"},
    **EXTENSIONS,
}


def is_file_name(path: StrPath) -> bool:
    """Whether the extension promises a format."""
    return extension(path) in _PROMISED


def is_page(path: StrPath | None) -> bool:
    return _PROMISED.get(extension(path or "")) in PAGE


def format_for(path: StrPath | None, choices: Sequence[str]) -> str:
    """The format that the name promises, which must be among the choices; the first, where it promises none."""
    format = _PROMISED.get(extension(path or ""), choices[0])
    if path is not None and format not in choices:
        hint = "; `cemt report` writes a page" if format == "html" and len(choices) > 1 else ""
        allowed = " or ".join(filter(None, [", ".join(choices[:-1]), choices[-1]]))
        raise InputError(f"{name_of(path)}: this output is written as {allowed}, not as .{extension(path)}{hint}")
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


def check_output(path: StrPath | None, formats: Sequence[str] = ("jsonl",), overwrite: bool = False) -> None:
    """Refuse, before any work, a name that promises none of the formats, or a file that holds a reviewer's marks."""
    format_for(path, formats)
    if not overwrite:
        refuse_replacing(path, marks_only=True)


def write_records(records: Iterable[object], path: StrPath | None, overwrite: bool = False) -> None:
    """JSON Lines in constant memory, gzipped if `path` ends in .gz, or to stdout for None."""
    check_output(path, overwrite=overwrite)
    write_bytes(json_lines(records), path, overwrite, marks_only=True)


def json_lines(records: Iterable[object]) -> Iterator[bytes]:
    return (msgspec.json.encode(record) + b"\n" for record in records)


def write_text(parts: Iterable[str], path: StrPath | None) -> None:
    """Plain text. Under a format's extension, it replaces only what cemt wrote."""
    write_bytes(map(str.encode, parts), path, marks_only=not is_file_name(path or ""))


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
    becomes_own = not keeps_content or is_own(path)
    with output(path) as raw:
        is_gzip = str(path).lower().endswith(".gz")
        with gzip.GzipFile("", "wb", 6, raw, mtime=0) if is_gzip else nullcontext(raw) as stream:
            stream.writelines([content] if isinstance(content, bytes) else content)
        if not overwrite and not keeps_content:
            refuse_replacing(path, marks_only=marks_only)  # only now, since a reviewer may have saved it during the run
    try:
        if becomes_own:
            record_as_own(path)
    except (OSError, InputError) as error:
        if not marks_only:
            logger.warning(f"{path} is written, but replacing it will take --overwrite: the cache failed ({error})")
