"""From a table's rows to segments, for CSV, TSV and workbooks alike."""

import logging
import re
from collections.abc import Iterator, Sequence

from cemt.corpus.records import Hypothesis, Row, Segment
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.documents.columns import DETAILS, FEATURE, Columns
from cemt.formats.documents.entries import report_left_out
from cemt.formats.documents.headers import Table, find_tables
from cemt.formats.documents.spreadsheet import as_typed, is_own_table
from cemt.formats.languages import is_tag, pair, parse_pair
from cemt.formats.marks import parse_kept
from cemt.formats.options import Options
from cemt.formats.parallel import parse_score

logger = logging.getLogger(__name__)

_WHOLE = re.compile(r"(\d{1,9}|\d{1,3}[.,\s]\d{3})([.,]0)?")
_TOTALS = re.compile("(grand total|totals?|sum|average|mean)?:?", re.IGNORECASE)
_MISSING = ("na", "n/a", "#n/a", "nan", "none", "null", "-")  # in place of an outside score


def read(path: StrPath, options: Options, format: str) -> Iterator[Segment]:
    """`format` is csv, tsv or xlsx. In TSV, quotes are text, unless the header itself is quoted."""
    columns = Columns(options.columns)
    tables = find_tables(path, columns.rank, columns.expected, format, options.encoding, bool(columns.by_position))
    for table in tables:
        for segment in _RowReader(table, columns, options).segments():
            segment.file = table.sheet if len(tables) > 1 else None
            yield segment


class _RowReader:
    """Makes a segment of each row."""

    def __init__(self, table: Table, columns: Columns, options: Options) -> None:
        columns.check(table.header, table.origin(table.header_row))
        self._table, self._name, self._options = table, table.name, options
        self._headings, self._roles = [heading.strip() for heading in table.header], columns.roles(table.header)
        self._names = _distinct(self._headings, self._roles)
        self._named_roles = columns.named
        self._warned: set[str] = set()

    def segments(self) -> Iterator[Segment]:
        table, roles = self._table, self._roles
        needed = max(i for i, role in enumerate(roles) if role or self._headings[i]) + 1
        is_escaped = table.sheet is None and is_own_table(self._headings)
        self._say_roles()
        for number, cells in table.rows():
            origin = table.origin(number)
            if len(cells) < needed:
                raise InputError(f"{origin}: {len(cells)} fields, but the table has {len(roles)} columns")
            segment = self._segment(list(map(as_typed, cells)) if is_escaped else cells, number, origin)
            if _is_totals(segment):
                report_left_out(f"{origin}: left out as a row of totals, since it has scores but no translation")
            else:
                yield segment

    def _say_roles(self) -> None:
        roles, headings = self._roles, self._headings
        taken = [(each, role) for each, role in zip(headings, roles, strict=True) if each and role]
        said = [(heading, role.replace("reference", "post-edit")) for heading, role in taken]
        if any(heading.lower() != role for heading, role in said):
            logger.info(f"{self._name}: reading " + ", ".join(f"{heading!r} as {role}" for heading, role in said))
        leading = taken[: min((i for i, (_, role) in enumerate(taken) if role in ("source", "translation")), default=0)]
        for heading, role in leading:
            if role == "reference" and role not in self._named_roles and heading.lower().startswith("ref"):
                logger.warning(
                    f"{self._name}: the column {heading!r} is read as a post-edit; if it is none, as with an article "
                    f"number, {_how_to_skip(heading)}"
                )

    def _segment(self, cells: list[str], number: int, origin: str) -> Segment:
        hypothesis = Hypothesis("")
        segment = Segment(hypotheses=[hypothesis])
        others, meta, details = {}, {}, {}
        columns = zip(cells, self._names, self._headings, self._roles, strict=False)  # blank ends may differ
        for cell, name, heading, role in columns:
            if role not in ("id", "source", "translation") and (heading or role or cell.strip()):
                others[name] = cell
            if role == "translation":
                hypothesis.text = cell
            elif role == "source":
                segment.source = cell
            elif not cell.strip():
                continue
            elif role == "id":
                segment.id = cell.strip()
            elif role == "reference":
                segment.references.append(cell)
            elif role and role.startswith(FEATURE):
                if cell.strip().lower() not in _MISSING:
                    outside = {role.removeprefix(FEATURE): parse_score(cell, f"{origin}, column {name}")}
                    hypothesis.features = (hypothesis.features or {}) | outside
            elif role and role not in DETAILS and (score := self._score(cell, role, heading, origin)) is not None:
                hypothesis.quality = (hypothesis.quality or {}) | {role: score}
            else:
                if role in DETAILS:
                    details[role] = cell.strip()
                if heading:
                    meta[name] = cell
        segment.meta, segment.origin = meta or None, origin
        header = self._table.header_row if any(self._headings) else None
        segment.row = Row(others, self._table.sheet, number, header, cells, details)
        self._add_details(segment, details)
        return segment

    def _score(self, cell: str, role: str, heading: str, origin: str) -> float | None:
        """Words in a column that is only presumed to hold scores stop nothing, unless labels are needed."""
        try:
            return (parse_kept if role == "kept" else parse_score)(cell, f"{origin}, column {role}")
        except InputError as error:
            if role in self._named_roles:
                raise
            labelled = self._options.labelled
            if labelled or (labelled is None and role not in ("score", "quality")):
                raise InputError(f"{error}; if the column holds no scores, {_how_to_skip(heading)}") from None
            self._warn_once(role, f"{error}; such cells are kept as text")
            return None

    def _add_details(self, segment: Segment, details: dict[str, str]) -> None:
        tags = [details.get(role, "") for role in ("source_language", "target_language")]
        segment.languages = parse_pair(details.get("languages", "")) or pair(*(t if is_tag(t) else None for t in tags))
        if not segment.languages and (stated := details.get("languages") or tags[0] or tags[1]):
            self._warn_once("languages", f"{segment.origin}: {stated!r} is not read; write languages as in en-de")
        segment.key, segment.note = details.get("key"), details.get("note")
        segment.hypotheses[0].system = details.get("system")
        if limit := _WHOLE.fullmatch(details.get("max_length", "0")):
            segment.max_length = int(re.sub(r"\D", "", limit[1])) or None
        else:
            self._warn_once("max_length", f"{segment.origin}: {details['max_length']!r} is not read as a length limit")

    def _warn_once(self, role: str, message: str) -> None:
        if role not in self._warned:
            self._warned.add(role)
            logger.warning(message)


def _how_to_skip(heading: str) -> str:
    return f"skip it with --columns 'skip:{heading}' ('data.columns=[skip:{heading}]')"


def _distinct(headings: Sequence[str], roles: Sequence[str | None]) -> list[str]:
    """A name for each column. A repeated heading is numbered, as in `note (2)`."""
    names: dict[str, None] = {}
    for position, (heading, role) in enumerate(zip(headings, roles, strict=True), 1):
        name = stem = heading or (role or f"column {position}").replace("reference", "post-edit")
        repeat = 1
        while name in names or (name != heading and name in headings):
            repeat += 1
            name = f"{stem} ({repeat})"
        names[name] = None
    return list(names)


def _is_totals(segment: Segment) -> bool:
    (hypothesis,) = segment.hypotheses
    untranslated = not hypothesis.text and not segment.references and segment.source is not None
    return untranslated and bool(
        (hypothesis.quality or hypothesis.features) and _TOTALS.fullmatch(segment.source or "")
    )
