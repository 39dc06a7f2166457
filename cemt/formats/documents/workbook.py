"""Excel's workbooks (.xlsx), as the text of their cells."""

import datetime
import io
import logging
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from cemt.errors import InputError

logger = logging.getLogger(__name__)

MAX_UNPACKED_BYTES = 2**29
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, OSError, SyntaxError, TypeError, ValueError)


class Sheet(NamedTuple):
    title: str
    part: str  # its file in the package
    is_visible: bool
    rows: list[tuple[int, list[str]]]  # the number and the cells of each that is not blank, all of one width


def sheets(data: bytes, name: str) -> Iterator[Sheet]:
    """Those that are not blank."""
    values, formulas = (_load(data, name, values_only) for values_only in (True, False))
    for sheet in values.worksheets:
        every_row = _rows(sheet, formulas[sheet.title], f"{name}, sheet {sheet.title}")
        if rows := [(number, cells) for number, cells in enumerate(every_row, 1) if cells]:
            width = max(len(cells) for _, cells in rows)
            padded = [(number, cells + [""] * (width - len(cells))) for number, cells in rows]
            yield Sheet(sheet.title, sheet._worksheet_path, sheet.sheet_state == "visible", padded)


def read_part(package: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> bytes:
    with _parsing(name):
        return package.read(member)


def _load(data: bytes, name: str, values_only: bool) -> Any:
    import openpyxl

    with _parsing(name):
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{name}: unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes; save it as CSV")
        return openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=values_only)


@contextmanager
def _parsing(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles and Excel's extensions
            yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{name}: not an .xlsx workbook, or one that is damaged or has a password ({error})") from None


def _rows(values: Any, formulas: Any, name: str) -> Iterator[list[str]]:
    """A formula gives the value that was saved with it. Programs save none, and mean text that starts with `=`."""
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs state too few
    pairs, warned = zip(values.iter_rows(), formulas.iter_rows(values_only=True), strict=True), False
    while True:
        with _parsing(name):
            pair = next(pairs, None)
        if pair is None:
            return
        cells = []
        for cell, written in zip(*pair, strict=True):
            is_unsaved = cell.value is None and cell.data_type != "str" and isinstance(written, str)
            if is_unsaved and not warned:
                warned = True
                logger.warning(f"{name}, cell {cell.coordinate}: a formula without a saved value is read as text")
            cells.append(_text(written if is_unsaved else cell.value))
        while cells and not cells[-1]:
            cells.pop()
        yield cells


def _text(value: object) -> str:
    if isinstance(value, str):  # Excel writes a control character as _x000D_
        return re.sub(r"_x(00[01][0-9A-F]|005F)_", lambda found: chr(int(found[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)
