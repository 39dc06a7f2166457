"""Tables as spreadsheets save and open them: finding the header and rows of a CSV, TSV or workbook, and writing one."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from typing import IO, NamedTuple

from cemt.corpus.limits import MAX_TEXT_LINE
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.documents import workbook
from cemt.formats.inputs import report_left_out, warn_once
from cemt.formats.lines import ENCODING, extension, name_of, open_bytes, read_lines

Rank = Callable[[list[str]], int]

_HEADER_WITHIN = 30  # rows; a title and notes may stand above it
_GLANCE = 2**16  # characters of a line that are enough to tell whether it is the header
_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)+"')
_OWN_HEADINGS = ({"verdict", "flags", "doubtful"}, {"verdict", "flags", "findings"}, {"kept", "sample"})
_NUMBER = re.compile(r"-[0-9]+([.,][0-9]+)?")


class Table(NamedTuple):
    name: str  # for messages: the file, and the sheet in a workbook
    sheet: str | None
    header_row: int  # from 1
    header: list[str]
    body: Iterable[tuple[int, list[str]]]

    def origin(self, number: int) -> str:
        return f"{self.name}, {'line' if self.sheet is None else 'row'} {number}"

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The number and the cells of each row below the header, but for blank rows and repeats of the header."""
        header, width = [cell.strip() for cell in self.header], len(self.header)
        is_escaped = self.sheet is None and is_own_table(header)
        for number, cells in self.body:
            if "".join(cells[width:]).strip():
                raise InputError(f"{self.origin(number)}: {len(cells)} fields, but the table has {width} columns")
            if "".join(cells).strip() and not (any(header) and [cell.strip() for cell in cells] == header):
                yield number, list(map(_as_typed, cells[:width])) if is_escaped else cells[:width]


def find_tables(
    path: StrPath,
    rank: Rank,
    expected: str,
    format: str | None = None,
    encoding: str = ENCODING,
    header_is_optional: bool = False,
) -> list[Table]:
    """The table of a CSV or TSV file, or those of a workbook's visible sheets. An empty file has none.

    Args:
        rank: how much a row looks like the header, and 0 if it cannot be. The first of the highest is taken.
        expected: completes the error "no header with ...".
        format: csv, tsv or xlsx. By default a file is CSV, split by commas, semicolons or tabs, unless it is .xlsx.
        header_is_optional: the table starts in the first row. If that ranks 1, it is no header, and `header` is blank.
    """
    name, within = name_of(path), 1 if header_is_optional else _HEADER_WITHIN
    if (format or extension(path)) == "xlsx":
        tables = _in_workbook(path, rank, expected, within)
    else:
        lines = enumerate(read_lines(path, encoding), 1)
        top = list(islice(dropwhile(lambda line: not line[1].strip(), lines), _HEADER_WITHIN))
        if not top:
            return []
        if len(top) == 1 and "\r" in top[0][1]:
            raise InputError(f"{name}, line 1: the lines end in CR alone; save the file with LF or CRLF")
        splits = _splits([line for _, line in top], format == "tsv", within)
        at, delimiter, header = max(splits, key=lambda split: rank(split[2]))
        if not rank(header):
            raise InputError(f"{name}: no header with {expected}")
        written = "" if header_is_optional and rank(header) == 1 else top[at][1]
        if format == "tsv" and '"' not in written and not is_own_table(header):
            body = _plain_rows(chain(top[at:], lines), name)
        else:
            is_padded = written.count(delimiter) == written.count(f"{delimiter} ") > 0  # as in `a, b, c`
            body = _quoted_rows((line for _, line in chain(top[at:], lines)), top[at][0], delimiter, is_padded, name)
        tables = [Table(name, None, *next(body), body)]
    return [_headerless(table) if header_is_optional and rank(table.header) == 1 else table for table in tables]


def _headerless(table: Table) -> Table:
    return table._replace(header=[""] * len(table.header), body=chain([(table.header_row, table.header)], table.body))


def _in_workbook(path: StrPath, rank: Rank, expected: str, within: int) -> list[Table]:
    name, tables, skipped = name_of(path), [], []
    with open_bytes(path) as stream:
        data = stream.read()
    for sheet in workbook.sheets(data, name):
        top = sheet.rows[:within]
        at = max(range(len(top)), key=lambda index: rank(top[index][1]))
        if sheet.is_visible and rank(top[at][1]):
            tables.append(Table(f"{name}, sheet {sheet.title}", sheet.title, *top[at], sheet.rows[at + 1 :]))
        else:
            skipped.append(sheet.title)
    if skipped and not tables:
        raise InputError(f"{name}: no visible sheet has a header with {expected}")
    if skipped:
        report_left_out(f"{name}: sheets that are hidden or have no header are left out: {', '.join(skipped)}")
    return tables


def _splits(top: list[str], is_tsv: bool, within: int) -> list[tuple[int, str, list[str]]]:
    """The first lines, each split leniently by each delimiter. That which gives the evenest rows comes first."""
    glances = [line[:_GLANCE].replace("\r", " ") for line in top]
    if is_tsv:
        return [(at, "\t", line.split("\t")) for at, line in enumerate(glances[:within])]
    rows = {
        each: [next(csv.reader([line], delimiter=each, skipinitialspace=True), []) for line in glances]
        for each in ",;\t"
    }
    delimiters = sorted(rows, key=lambda each: len({len(cells) for cells in rows[each] if cells}))
    return [(at, each, rows[each][at]) for at in range(min(within, len(top))) for each in delimiters]


def _plain_rows(lines: Iterable[tuple[int, str]], name: str) -> Iterator[tuple[int, list[str]]]:
    warned: set[str] = set()
    for number, line in lines:
        cells = line.split("\t")
        if '""' in line and any(map(_QUOTED.fullmatch, cells)):
            advice = "quotes stay text in TSV; if a spreadsheet added them, use --format csv"
            warn_once(warned, "quotes", f"{name}, line {number}: {advice}")
        yield number, cells


def _quoted_rows(
    lines: Iterable[str], first: int, delimiter: str, is_padded: bool, name: str
) -> Iterator[tuple[int, list[str]]]:
    limit = max(csv.field_size_limit(), MAX_TEXT_LINE)  # the module has one limit, for all its readers
    csv.field_size_limit(limit)
    # A lone CR is text, but csv would end the row there. It travels as NUL, which no line holds.
    ended = (line.replace("\r", "\0") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=is_padded, strict=True)
    number = first
    try:
        for cells in reader:
            yield number, [cell.replace("\0", "\r") for cell in cells]
            number = first + reader.line_num
    except csv.Error as error:
        cause = f"a quote is not closed, or not doubled ({error})"
        if "field limit" in str(error):
            cause = f"a cell is longer than the limit of {limit:,} characters, or its quote is not closed"
        raise InputError(f"{name}, line {number}: {cause}") from None


def table_bytes(rows: Sequence[Sequence[object]], format: str) -> bytes:
    """Rows, the header first, as csv, tsv or xlsx."""
    if format == "xlsx":
        return workbook.new_workbook(rows)
    write_table(rows, stream := io.BytesIO(), "," if format == "csv" else "\t")
    return stream.getvalue()


def write_table(rows: Iterable[Sequence[object]], stream: IO[bytes], delimiter: str = ",") -> None:
    """Write rows, the header first, as CSV, or as TSV with a tab for `delimiter`.

    The byte order mark tells Excel that the text is UTF-8. A string that it would take for a formula gets an
    apostrophe in front; numbers are written as they are, and None as an empty cell.
    """
    writer = csv.writer(codecs.getwriter("utf-8-sig")(stream), delimiter=delimiter)
    writer.writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def is_own_table(header: Collection[str]) -> bool:
    """Whether cemt wrote it, as a table of verdicts, of findings or of a sample."""
    return any(own.issubset(header) for own in _OWN_HEADINGS)


def _as_typed(cell: str) -> str:
    """A cell that `write_table` wrote, without the apostrophe that it added."""
    return cell[1:] if cell.startswith("'") and _as_text(cell[1:]) == cell else cell


def _as_text(cell: str) -> str:
    bare = cell.lstrip("'")  # an apostrophe of the user's gets another, so that `_as_typed` can tell them apart
    is_formula = bare.startswith(("\t", "\r")) or bare.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{cell}" if is_formula and not _NUMBER.fullmatch(bare) else cell
