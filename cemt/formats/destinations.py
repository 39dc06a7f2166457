"""In which format an output is written, and under which name."""

from collections.abc import Sequence
from pathlib import Path

from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.inputs import Input
from cemt.formats.lines import extension, name_of
from cemt.formats.reading import format_of, is_known

TABLES = ("csv", "tsv", "xlsx")
WRITTEN_BACK = ("xliff", "po")  # these hold all of their input, so they may replace it
MARKED = (*WRITTEN_BACK, "xlsx")  # these come back as a copy with the verdicts added
FORMATS = ("jsonl", *TABLES, *WRITTEN_BACK)

_EXTENSIONS = {"json": "jsonl", "ndjson": "jsonl", "xml": "xliff"}  # besides those that are read
_NEVER_WRITTEN = "html htm pdf doc docx md xls xlsm ods parquet yaml yml tbx mo ts zip tar bz2 xz zst"


def is_file_name(path: StrPath) -> bool:
    """Whether the extension promises a format."""
    return _promised(path) is not None


def _promised(path: StrPath) -> str | None:
    suffix = extension(path)
    return (
        format_of(path) if is_known(path) else suffix if suffix in _NEVER_WRITTEN.split() else _EXTENSIONS.get(suffix)
    )


def format_for(path: StrPath | None, choices: Sequence[str]) -> str:
    """The format that the name promises, which must be among the choices; the first, where it promises none."""
    format = _promised(path or "") or choices[0]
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

    def names(keep_suffix: bool) -> list[Path]:
        return [
            Path(file.name)
            if new == old == (_promised(file.name) or new)
            else Path(f"{file.name if keep_suffix else _stem(file.name)}.{new}")
            for file, old, new in zip(files, formats, chosen, strict=True)
        ]

    short = names(keep_suffix=False)
    found = short if len(set(short)) == len(short) else names(keep_suffix=True)  # as for a.xlf and a.po
    if len(set(found)) < len(found):
        raise InputError(f"two files would both be written as {max(found, key=found.count)}; rename one")
    return [(Path(folder).expanduser() / name, format) for name, format in zip(found, chosen, strict=True)]


def _stem(name: str) -> str:
    return str(Path(name.removesuffix(".gz")).with_suffix(""))
