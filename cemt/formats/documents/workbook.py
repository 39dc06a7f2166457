"""Excel's workbooks (.xlsx): reading the text of their cells, and writing new ones, where text is never a formula.

openpyxl only reads here: in writing, it drops what it does not know, and goes through temporary files.
"""

import datetime
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any, NamedTuple

from cemt.errors import InputError
from cemt.formats.inputs import warn_once

MAX_UNPACKED_BYTES = 2**29
MAX_CELL = 32_767  # characters
_MAX_ROWS = 1_048_576
_WIDEST = 60  # characters
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, OSError, SyntaxError, TypeError, ValueError)

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_BOLD, _WRAPPED = "1", "2"  # places in cellXfs
_FIXED_PARTS = {
    "[Content_Types].xml": f"""<Types xmlns="{_SCHEMAS}/package/2006/content-types">
        <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
        <Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>
        <Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/>
        <Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/></Types>""",
    "_rels/.rels": f"""<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">
        <Relationship Id="rId1" Type="{_RELATION}/officeDocument" Target="xl/workbook.xml"/></Relationships>""",
    "xl/_rels/workbook.xml.rels": f"""<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">
        <Relationship Id="rId1" Type="{_RELATION}/worksheet" Target="worksheets/sheet1.xml"/>
        <Relationship Id="rId2" Type="{_RELATION}/styles" Target="styles.xml"/></Relationships>""",
    "xl/workbook.xml": f"""<workbook {_MAIN} xmlns:r="{_RELATION}"><bookViews><workbookView/></bookViews>
        <sheets><sheet name="triage" sheetId="1" r:id="rId1"/></sheets></workbook>""",
    "xl/styles.xml": f"""<styleSheet {_MAIN}>
        <fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>
        <font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
        <fills count="2"><fill><patternFill patternType="none"/></fill>
        <fill><patternFill patternType="gray125"/></fill></fills>
        <borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>
        <cellXfs count="3"><xf xfId="0"/><xf xfId="0" fontId="1" applyFont="1"/>
        <xf xfId="0" applyAlignment="1"><alignment vertical="top" wrapText="1"/></xf></cellXfs>
        <cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>""",
}


class Sheet(NamedTuple):
    title: str
    part: str  # its file in the package
    is_visible: bool
    rows: list[tuple[int, list[str]]]  # the number and the cells of each that is not blank, all of one width


def sheets(data: bytes, name: str) -> Iterator[Sheet]:
    """Those that are not blank."""
    import openpyxl

    with reading(name):
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{name}: unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes; save it as CSV")
        values = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        formulas = openpyxl.load_workbook(io.BytesIO(data), read_only=True)
    for sheet in values.worksheets:
        with reading(place := f"{name}, sheet {sheet.title}"):
            rows = list(_rows(sheet, formulas[sheet.title], place))
        if rows:
            width = max(len(cells) for _, cells in rows)
            padded = [(number, cells + [""] * (width - len(cells))) for number, cells in rows]
            yield Sheet(sheet.title, sheet._worksheet_path, sheet.sheet_state == "visible", padded)


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles and Excel's extensions
            yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{name}: not an .xlsx workbook, or one that is damaged or has a password ({error})") from None


def _rows(values: Any, formulas: Any, name: str) -> Iterator[tuple[int, list[str]]]:
    """A formula gives the value that was saved with it. Programs save none, and mean text that starts with `=`."""
    values.reset_dimensions()  # some programs state too few
    formulas.reset_dimensions()
    warned: set[str] = set()
    for number, pair in enumerate(zip(values.iter_rows(), formulas.iter_rows(values_only=True), strict=True), 1):
        cells = []
        for cell, written in zip(*pair, strict=True):
            is_unsaved = cell.value is None and cell.data_type != "str" and isinstance(written, str)
            if is_unsaved:
                place = f"{name}, cell {cell.coordinate}"
                warn_once(warned, "formula", f"{place}: a formula without a saved value is read as text")
            cells.append(_text(written if is_unsaved else cell.value))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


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


def new_workbook(rows: Sequence[Sequence[object]]) -> bytes:
    """One sheet, whose first row is a header that stays in view and filters the rest."""
    if len(rows) > _MAX_ROWS:
        raise InputError(f"{len(rows):,} rows, but a sheet holds {_MAX_ROWS:,}; write CSV")
    area, lines = f"A1:{address(len(rows[0]), len(rows))}", []
    for number, row in enumerate(rows, 1):
        style = _BOLD if number == 1 else _WRAPPED
        cells = (cell_xml(column, number, value, style) for column, value in enumerate(row, 1))
        lines.append(f'<row r="{number}">{"".join(cells)}</row>')
    sheet = f"""<worksheet {_MAIN}><dimension ref="{area}"/><sheetViews><sheetView workbookViewId="0">
        <pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>
        <cols>{"".join(column_xml(*each) for each in enumerate(zip(*rows, strict=True), 1))}</cols>
        <sheetData>{"".join(lines)}</sheetData><autoFilter ref="{area}"/></worksheet>"""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as package:
        for part, content in {**_FIXED_PARTS, "xl/worksheets/sheet1.xml": sheet}.items():
            package.writestr(zipfile.ZipInfo(part), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def address(column: int, row: int) -> str:
    from openpyxl.utils import get_column_letter

    return f"{get_column_letter(column)}{row}"


def cell_xml(column: int, row: int, value: object, style: str | None, prefix: str = "") -> str:
    """`prefix` is that of the sheet's namespace, with its colon."""
    start = f'<{prefix}c r="{address(column, row)}"' + (f' s="{style}"' if style else "")
    if value is None or value == "":
        return f"{start}/>"
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e15:  # Excel keeps 15 digits
        return f"{start}><{prefix}v>{value}</{prefix}v></{prefix}c>"
    if len(text := str(value)) > MAX_CELL:
        raise InputError(f"row {row}: {len(text):,} characters, but a cell holds {MAX_CELL:,}; write CSV")
    text = re.sub(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-F]{4}_)", lambda found: f"_x{ord(found[0]):04X}_", text)
    string = f'<{prefix}is><{prefix}t xml:space="preserve">{escape(text, quote=False)}</{prefix}t></{prefix}is>'
    return f'{start} t="inlineStr">{string}</{prefix}c>'


def column_xml(column: int, values: Iterable[object], prefix: str = "") -> str:
    """As wide as its values, up to a limit."""
    width = min(max(len(str(value)) for value in values) + 4, _WIDEST)
    return f'<{prefix}col min="{column}" max="{column}" width="{width}" customWidth="1"/>'
