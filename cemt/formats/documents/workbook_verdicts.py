"""Verdicts written into the user's workbook as more columns. Every other part and cell stays as it was."""

import io
import logging
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from cemt.corpus.records import Row
from cemt.errors import InputError
from cemt.formats.documents.markup import Document, Element, with_attributes
from cemt.formats.documents.notes import CHANGED, Edit, edited
from cemt.formats.documents.workbook import MAX_CELL, address, cell_xml, column_xml, reading, sheets

logger = logging.getLogger(__name__)

_RANGES = ("mergeCell", "dataValidation", "hyperlink", "sparkline")  # what takes up cells that may look empty
_WHOLE_ROW = 1_000  # a range that reaches this column is meant for whole rows, and takes up none
_MAX_COLUMNS = 16_384


class _Cell(NamedTuple):
    start: int
    end: int
    style: str | None


def with_columns(
    original: bytes, name: str, headings: Sequence[str], rows: Sequence[tuple[Row, Sequence[object]]]
) -> bytes:
    """The workbook with the values to the right of their rows, or in the columns that an earlier call added."""
    by_title = {sheet.title: sheet for sheet in sheets(original, name)}
    by_sheet = defaultdict(list)
    for row, values in rows:
        by_sheet[row.sheet].append((row, values))
    package, marked = zipfile.ZipFile(io.BytesIO(original)), {}
    for title, own_rows in by_sheet.items():
        texts = dict(by_title[title].rows) if title in by_title else {}
        if changed := [row for row, _ in own_rows if texts.get(row.number) != row.values]:
            raise InputError(f"{name}, sheet {title}, row {changed[0].number}: {CHANGED}")
        part, header = by_title[str(title)].part, own_rows[0][0].header
        sheet = _Worksheet(package.read(part), f"{name}, sheet {title}")
        values_by_row = {row.number: list(map(_fitted, values)) for row, values in own_rows}
        marked[part] = sheet.with_columns(header, texts.get(header or 0, []), headings, values_by_row)
    with reading(name), zipfile.ZipFile(packed := io.BytesIO(), "w") as copy:
        copy.comment = package.comment
        for member in package.infolist():
            copy.writestr(member, marked.get(member.filename) or package.read(member))
    return packed.getvalue()


def _fitted(value: object) -> object:
    return value[: MAX_CELL - 1] + "…" if isinstance(value, str) and len(value) > MAX_CELL else value


class _Worksheet:
    """Where the rows, cells and columns stand in a sheet's XML."""

    def __init__(self, xml: bytes, name: str) -> None:
        self._xml, self._name = xml, name
        self._rows: dict[int, tuple[Element, dict[int, _Cell]]] = {}
        self._elements: dict[str, list[Element]] = defaultdict(list)
        self._last_used = 0  # column
        document, number = Document(io.BytesIO(xml), name, "worksheet", ("dimension", "col", "row", *_RANGES)), 0
        for element in document:
            if element.name == "row" and element.parent and element.parent.name == "sheetData":
                number = int(float(element.get("r", str(number + 1))))
                self._rows[number] = element, dict(self._cells(element))
                self._sheet_data, element.content = element.parent, []
            elif element.name in _RANGES:
                get, inner = element.get, element.child("sqref")
                columns = _columns_in(inner.own_text() if inner else get("sqref") or get("ref"))
                self._last_used = max([self._last_used, *(each for each in columns if each < _WHOLE_ROW)])
            elif element.parent and element.parent.name in ("worksheet", "cols"):
                self._elements[element.name].append(element)
        self._encoding = document.encoding
        self._prefix = self._sheet_data.prefix

    def _cells(self, row: Element) -> Iterator[tuple[int, _Cell]]:
        column = 0
        for cell in row.children("c"):
            column = max(_columns_in(cell.get("r")), default=column + 1)
            if cell.children("v", "f", "is"):
                self._last_used = max(self._last_used, column)
            yield column, _Cell(cell.start, cell.end, cell.attributes.get("s"))

    def with_columns(
        self, header: int | None, present: list[str], headings: Sequence[str], rows: Mapping[int, Sequence[object]]
    ) -> bytes:
        """`present` are the cells of the `header` row. The user's own headings stay, so the new ones give way."""
        plain = [heading.removesuffix(" (cemt)") for heading in present]
        for start in range(1, len(present)):
            if plain[start : start + len(headings)] == list(headings):
                return edited(self._xml, self._new_cells(start + 1, rows, header))
        first, last = self._last_used + 1, self._last_used + len(headings)
        if last > _MAX_COLUMNS:
            raise InputError(f"{self._name}: there is no room for {len(headings)} more columns; write CSV")
        if taken := [heading for heading in headings if heading in map(str.lower, present)]:
            logger.warning(f'{self._name} has its own {", ".join(taken)}, so cemt\'s end in "(cemt)"')
        if header:
            rows = {header: [f"{each} (cemt)" if each in taken else each for each in headings], **rows}
        widths = [column_xml(*each, self._prefix) for each in enumerate(zip(*rows.values(), strict=True), first)]
        edits = [*self._new_cells(first, rows, header), *self._new_extents(last, rows)]
        return edited(self._xml, [*edits, self._new_columns(first, widths)])

    def _new_cells(self, first: int, rows: Mapping[int, Sequence[object]], header: int | None) -> Iterator[Edit[bytes]]:
        """A heading looks like the one before it. Any other cell keeps the style that its place had."""
        for number, values in rows.items():
            _, cells = self._rows[number]
            previous = cells[max(column for column in cells if column < first)]
            at = previous.end
            for column, value in enumerate(values, first):
                start, at, style = cells.get(column, _Cell(at, at, None))
                style = previous.style if number == header else style
                xml = cell_xml(column, number, value, style, self._prefix)
                yield start, at, xml.encode(self._encoding, "xmlcharrefreplace")

    def _new_extents(self, last: int, rows: Mapping[int, object]) -> Iterator[Edit[bytes]]:
        """The sheet and its rows may state how far they reach, and some programs read no further."""
        for dimension in self._elements["dimension"]:
            area = dimension.get("ref", "A1")
            corner = address(max([last, *_columns_in(area)]), max(self._rows))
            yield with_attributes(self._xml, dimension, {"ref": f"{area.partition(':')[0]}:{corner}"}, self._encoding)
        for row, cells in map(self._rows.__getitem__, rows):
            if "spans" in row.attributes:
                spans = f"{row.attributes['spans'].partition(':')[0]}:{max(last, *cells)}"
                yield with_attributes(self._xml, row, {"spans": spans}, self._encoding)

    def _new_columns(self, first: int, widths: list[str]) -> Edit[bytes]:
        """A range of columns that covers the new ones, perhaps to hide them, is cut in two around them."""
        old, last = self._elements["col"], first + len(widths) - 1
        if not old:
            at = self._sheet_data.start
            return at, at, f"<{self._prefix}cols>{''.join(widths)}</{self._prefix}cols>".encode(self._encoding)
        ranges = [(first, "".join(widths).encode(self._encoding))]
        for each in old:
            low, high = (int(each.attributes[key]) for key in ("min", "max"))
            for start, stop in ((low, min(high, first - 1)), (max(low, last + 1), high)):
                if start <= stop:
                    bounds = {"min": str(start), "max": str(stop)}
                    _, end, tag = with_attributes(self._xml, each, bounds, self._encoding)
                    ranges.append((start, tag + self._xml[end : each.end]))
        return old[0].start, old[-1].end, b"".join(xml for _, xml in sorted(ranges))


def _columns_in(references: str) -> list[int]:
    """The columns that are named in references such as `B2:C9 E1`, from 1."""
    names = re.findall("[A-Z]{1,3}", references.upper())
    return [sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(name[::-1])) for name in names]
