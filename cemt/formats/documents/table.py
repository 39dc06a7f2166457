"""From a table to segments, for CSV, TSV and workbooks alike: which column holds what, and what each row gives."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from cemt.corpus.records import Hypothesis, Row, Segment
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.documents.spreadsheet import Table, find_tables
from cemt.formats.inputs import Options, report_left_out, warn_once
from cemt.formats.lines import ENCODING
from cemt.formats.values import is_tag, pair, parse_kept, parse_pair, parse_score

logger = logging.getLogger(__name__)

_TEXTS = ("id", "source", "translation", "reference")
_FEATURE = "features."  # begins the role of an outside score; any other role is the name of a human score
_DETAILS = {  # the usual headings of the roles that are neither text nor score
    "languages": "languages|lang(uage)?pair|lp",
    "source_language": "(source|src)(lang|language|locale)",
    "target_language": "(target|tgt|trg)(lang|language|locale)|locale",
    "key": "key|string(id|key)|resname",
    "max_length": "max(imum)?(length|chars|characters)|char(acter)?limit",
    "note": "notes?|dev(elopers?)?(note|comment)s?|description|context",
    "system": "(mt)?(system|engine)",
    "severity": "(error)?severity(level)?",
    "file": "file(name)?|document",
}
_HEADINGS = {
    "id": "id|segmentid|segid",
    "source": "(source|src|original)(text|segment|sentence)?",
    "translation": "(translation|machinetranslation|mt|rawmt|target|tgt|hypothesis|hyp)(text|segment|output)?",
    "reference": r"(postedit(ed|ing)?|pe|mtpe|reference|ref)(text|translation)?\d*",
    "da": "da|zmean",
    "hter": "hter",
    "mqm": "mqm",
    "kept": "(meaning)?kept",
    "score": "score",
    "quality": "quality",
    **_DETAILS,
}
_WHOLE = re.compile(r"(\d{1,9}|\d{1,3}[.,\s]\d{3})([.,]0)?")
_TOTALS = re.compile("(grand total|totals?|sum|average|mean)?:?", re.IGNORECASE)
_MISSING = ("na", "n/a", "#n/a", "nan", "none", "null", "-")  # in place of an outside score


def read(path: StrPath, options: Options, format: str) -> Iterator[Segment]:
    """`format` is csv, tsv or xlsx. In TSV, quotes are text, unless the header itself is quoted."""
    columns = _Columns(options.columns)
    tables = find_tables(path, columns.rank, columns.expected, format, options.encoding, bool(columns.by_position))
    for table in tables:
        for segment in _RowReader(table, columns, options.labelled).segments():
            segment.file = table.sheet if len(tables) > 1 else None
            yield segment


def read_list(
    path: StrPath, needs: Sequence[set[str]], expected: str, encoding: str = ENCODING, own_roles: Mapping[str, str] = {}
) -> Iterator[tuple[str, dict[str, str]]]:
    """A table that lists errors or findings: each row's place, and its filled cells by their roles.

    The header has a role from each set of `needs`. `own_roles` gives those of further headings, in lower case.
    """

    def roles_of(header: Sequence[str]) -> list[str | None]:
        return [usual_role(heading) or own_roles.get(_fold(heading)) for heading in header]

    def rank(header: Sequence[str]) -> int:
        roles = set(roles_of(header)) - {None}
        return len(roles) if all(roles & need for need in needs) else 0

    for table in find_tables(path, rank, expected, encoding=encoding):
        roles = roles_of(table.header)
        for number, cells in table.rows():
            if filled := [(role, cell) for role, cell in zip(roles, cells, strict=False) if role and cell.strip()]:
                yield table.origin(number), dict(reversed(filled))  # of two columns with one role, the first serves


class _Columns:
    """The `columns` setting: roles by position (`source,translation`), or `role:Heading` pairs, or nothing."""

    def __init__(self, setting: Sequence[str]) -> None:
        pairs = [re.split("[:=]", entry, maxsplit=1) for entry in setting]
        if len({len(pair) for pair in pairs}) > 1:
            raise InputError(f"columns are all roles or all ROLE:HEADING pairs, not {','.join(setting)}")
        self.by_position = [_role(pair[0]) for pair in pairs if len(pair) == 1]
        self.by_heading = {pair[1]: _role(*pair) for pair in pairs if len(pair) == 2}
        self.named = {*self.by_position, *self.by_heading.values()}  # the roles that the user has given
        if self.by_position and "translation" not in self.by_position:
            raise InputError(f"none of the columns {','.join(setting)} is the translation (or target)")

    @property
    def expected(self) -> str:
        """What a header must have, and what to do if there is none."""
        if self.by_position:
            return f"the {len(self.by_position)} columns that were named: the first row has fewer fields"
        named = [heading for heading, role in self.by_heading.items() if role == "translation"]
        return (
            f"a column {f'{named[0]!r} ' if named else ''}for the translation; name the columns, as in --columns "
            "source:English,translation:German, or where there is no header, --columns source,translation,post-edit "
            "(data.columns, or data.extra_columns)"
        )

    def rank(self, cells: Sequence[str]) -> int:
        """For `find_tables`: the header is the row with the translation and the most other roles.

        With roles by position, the first row ranks 2 if it holds usual headings, and 1 if it holds texts.
        """
        roles = self.roles(cells)
        if not self.by_position:
            return len(set(roles) - {None}) if "translation" in roles else 0
        if len(cells) < len(roles):
            return 0
        texts = [cell for cell, role in zip(cells, roles, strict=True) if role in _TEXTS]
        return 2 if len(cells) > 1 and all(map(usual_role, texts)) else 1

    def roles(self, header: Sequence[str]) -> list[str | None]:
        """The role of each heading. A role that the setting assigns goes to no other column."""
        if self.by_position:
            return [*self.by_position, *[None] * (len(header) - len(self.by_position))]
        assigned = {_fold(heading): role for heading, role in self.by_heading.items()}
        usual = [usual_role(heading) for heading in header]
        return [
            assigned.get(_fold(heading), None if role in assigned.values() else role)
            for heading, role in zip(header, usual, strict=True)
        ]

    def check(self, header: Sequence[str], origin: str) -> None:
        """Refuse a header that lacks a named column, or has two for one role."""
        present = {_fold(heading) for heading in header}
        if missing := [heading for heading in self.by_heading if _fold(heading) not in present]:
            raise InputError(f"{origin}: no column {missing[0]!r} among {', '.join(header)}")
        roles = self.roles(header)
        for role in dict.fromkeys(roles):
            if role not in (None, "reference", *_DETAILS) and roles.count(role) > 1:
                rivals = [heading for heading, each in zip(header, roles, strict=True) if each == role]
                raise InputError(
                    f"{origin}: the columns {' and '.join(rivals)} could each be the {role}; "
                    f"choose with --columns {role}:{rivals[0]} (data.columns)"
                )


def usual_role(heading: str) -> str | None:
    """What a heading commonly means, whatever its case, punctuation and note in brackets, as in `Source (en)`."""
    if heading.strip().lower().startswith(_FEATURE):
        return _FEATURE + heading.strip()[len(_FEATURE) :]
    folded = _fold(re.sub(r"[(\[].*", "", heading))
    return next((role for role, pattern in _HEADINGS.items() if re.fullmatch(pattern, folded)), None)


def _role(name: str, heading: str = "") -> str | None:
    if f"{name.strip()}." == _FEATURE and heading:
        return _FEATURE + heading.strip()
    return None if name.strip() in ("", "-", "skip") else usual_role(name) or name.strip()


def _fold(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


class _RowReader:
    """Makes a segment of each row."""

    def __init__(self, table: Table, columns: _Columns, labelled: bool | None) -> None:
        if not columns.by_position:
            columns.check(table.header, table.origin(table.header_row))
        self._table, self._labelled, self._named_roles = table, labelled, columns.named
        self._headings, self._roles = [heading.strip() for heading in table.header], columns.roles(table.header)
        self._names = _distinct(self._headings, self._roles)
        self._warned: set[str] = set()

    def segments(self) -> Iterator[Segment]:
        table, roles = self._table, self._roles
        needed = max(i for i, role in enumerate(roles) if role or self._headings[i]) + 1
        self._say_roles()
        for number, cells in table.rows():
            origin = table.origin(number)
            if len(cells) < needed:
                raise InputError(f"{origin}: {len(cells)} fields, but the table has {len(roles)} columns")
            segment = self._segment(cells, number, origin)
            if _is_totals(segment):
                report_left_out(f"{origin}: left out as a row of totals, since it has scores but no translation")
            else:
                yield segment

    def _say_roles(self) -> None:
        """A column "Reference" before the texts is often an article number."""
        taken = [(heading, role) for heading, role in zip(self._headings, self._roles, strict=True) if heading and role]
        said = [(heading, role.replace("reference", "post-edit")) for heading, role in taken]
        if any(heading.lower() != role for heading, role in said):
            logger.info(f"{self._table.name}: reading " + ", ".join(f"{heading!r} as {role}" for heading, role in said))
        for heading, role in takewhile(lambda column: column[1] not in ("source", "translation"), taken):
            if role == "reference" and role not in self._named_roles and heading.lower().startswith("ref"):
                logger.warning(
                    f"{self._table.name}: the column {heading!r} is read as a post-edit; if it is none, as with an "
                    f"article number, {_how_to_skip(heading)}"
                )

    def _segment(self, cells: list[str], number: int, origin: str) -> Segment:
        hypothesis = Hypothesis("")
        segment = Segment(hypotheses=[hypothesis])
        others, meta, by_role = {}, {}, {}
        columns = zip(cells, self._names, self._headings, self._roles, strict=False)  # blank ends may differ
        for cell, name, heading, role in columns:
            if role not in ("id", "source", "translation") and (heading or role or cell.strip()):
                others[name] = cell
            if role and (cell.strip() or role not in by_role):
                by_role[role] = cell.strip()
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
            elif role and role.startswith(_FEATURE):
                if cell.strip().lower() not in _MISSING:
                    outside = {role.removeprefix(_FEATURE): parse_score(cell, f"{origin}, column {name}")}
                    hypothesis.features = (hypothesis.features or {}) | outside
            elif role and role not in _DETAILS and (score := self._score(cell, role, heading, origin)) is not None:
                hypothesis.quality = (hypothesis.quality or {}) | {role: score}
            elif heading:
                meta[name] = cell
        segment.meta, segment.origin = meta or None, origin
        header = self._table.header_row if any(self._headings) else None
        segment.row = Row(others, self._table.sheet, number, header, cells, by_role)
        self._add_details(segment, {role: cell for role, cell in by_role.items() if cell})
        return segment

    def _score(self, cell: str, role: str, heading: str, origin: str) -> float | None:
        """Words in a column that is only presumed to hold scores stop nothing, unless labels are needed."""
        try:
            return (parse_kept if role == "kept" else parse_score)(cell, f"{origin}, column {role}")
        except InputError as error:
            if role in self._named_roles:
                raise
            if self._labelled or (self._labelled is None and role not in ("score", "quality")):
                raise InputError(f"{error}; if the column holds no scores, {_how_to_skip(heading)}") from None
            warn_once(self._warned, role, f"{error}; such cells are kept as text")
            return None

    def _add_details(self, segment: Segment, details: dict[str, str]) -> None:
        tags = [details.get(role, "") for role in ("source_language", "target_language")]
        segment.languages = parse_pair(details.get("languages", "")) or pair(*(t if is_tag(t) else None for t in tags))
        if not segment.languages and (stated := details.get("languages") or tags[0] or tags[1]):
            advice = "write languages as in en-de"
            warn_once(self._warned, "languages", f"{segment.origin}: {stated!r} is not read; {advice}")
        segment.key, segment.note = details.get("key"), details.get("note")
        segment.hypotheses[0].system = details.get("system")
        if whole := _WHOLE.fullmatch(limit := details.get("max_length", "0")):
            segment.max_length = int(re.sub(r"\D", "", whole[1])) or None
        else:
            warn_once(self._warned, "max_length", f"{segment.origin}: {limit!r} is not read as a length limit")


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
    has_scores = bool(hypothesis.quality or hypothesis.features)
    return untranslated and has_scores and bool(_TOTALS.fullmatch(segment.source or ""))
