"""XLIFF 1.2 and 2.x, the format of translation tools."""

import re
from collections import ChainMap
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

from cemt.corpus.records import Hypothesis, Plural, Segment
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.documents.dialects import Dialect, Standard2, Trados, dialect_1_2
from cemt.formats.documents.entries import Entry, open_entries
from cemt.formats.documents.inline import Inline, Kind, Style, read_inline
from cemt.formats.documents.markup import Document, Element
from cemt.formats.documents.notes import AUTHOR, CONFIRMED
from cemt.formats.documents.proposals import Candidate, candidates_1_2, candidates_2_0
from cemt.formats.languages import pair
from cemt.formats.lines import extension, name_of, open_bytes
from cemt.formats.options import Options

_Originals = dict[tuple[str, Kind], str]
_KINDS: tuple[Kind, ...] = ("open", "close", "standalone")
_TRADOS_KINDS: dict[str, Kind] = {"bpt": "open", "ept": "close", "ph": "standalone"}
_KEY, _KEY_NOTE = ("x-key", "x-mmq-context"), ("x-key-note",)  # types of <context>, in Phrase and memoQ
_PLURAL = re.compile(r"(?:\|==\|.*plural\.|:dict/)(zero|one|two|few|many|other)(?:$|:dict/:string$)")  # Xcode's ids


class Part(NamedTuple):
    """One segment of a unit. `label` tells it from the unit's others, and is empty where it is the only one."""

    label: str
    entry: Entry
    dialect: Dialect


class _Place(NamedTuple):
    """Where a segment stands in its unit."""

    label: str
    source: Element | None
    target: Element | None
    dialect: Dialect
    candidates: Iterable[Candidate]


def read(path: StrPath, options: Options) -> Iterator[Segment]:
    """Each target is the translation; one that is missing counts as empty."""
    return (entry.segment for entry in open_entries(entries(path, options), name_of(path), options.leave_out))


def entries(path: StrPath, options: Options) -> Iterator[Entry]:
    with open_bytes(path) as stream:
        yield from (part.entry for _, parts in Units(stream, name_of(path)) for part in parts)


def own_notes(unit: Element) -> list[Element]:
    """The notes that hold cemt's verdicts."""
    return [note for note in _notes(unit) if _is_own(note)]


def _notes(unit: Element) -> list[Element]:
    return [note for holder in (unit, *unit.children("notes")) for note in holder.children("note")]


def _is_own(note: Element) -> bool:
    return AUTHOR in (note.attributes.get("from"), note.attributes.get("category"))


class Units:
    """Iterates over the units of a file, each with its segments."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self.document = Document(stream, name, "xliff", ("trans-unit", "unit", "tag", "context-group", "profiles"))
        self._name = name
        self._tags: _Originals = {}  # Trados says in a file's header what its codes stand for
        self._contexts: list[Element] = []  # of the latest group, where Phrase keeps a unit's key and note
        self._counts_characters: Element | None = None  # the 2.x file whose size limits are in code points

    def __iter__(self) -> Iterator[tuple[Element, list[Part]]]:
        for element in self.document:
            if element.name == "tag":
                for code in element.children(*_TRADOS_KINDS):
                    self._tags[element.attributes.get("id", ""), _TRADOS_KINDS[code.name]] = code.own_text()
            elif element.name == "context-group":
                self._contexts = [*(each for each in self._contexts if each.parent is element.parent), element]
            elif element.name == "profiles":
                if element.attributes.get("generalProfile") == "xliff:codepoints":
                    self._counts_characters = element.parent
            else:
                yield element, list(self._parts(element))

    def _parts(self, unit: Element) -> Iterator[Part]:
        translate = unit.inherited("translate") != "no"
        holders = [unit] if unit.name == "trans-unit" else unit.children("segment")
        if translate and any(holder.child("source") is None for holder in holders):
            raise InputError(f"{self._name}, line {unit.line}: a <{unit.name}> without a <source>")
        is_phrase = extension(self._name) == "mxliff" or any(name.startswith("m:") for name in unit.attributes)
        style = Style(ChainMap(_originals(unit), self._tags), is_phrase)
        places = list(_places_1_2(unit) if unit.name == "trans-unit" else _places_2_0(unit))
        notes = [note.own_text() for note in own_notes(unit)]
        confirmed = [note for note in notes if note.endswith(CONFIRMED)]
        for place in places:
            is_excepted = not translate and bool(read_inline(place.source, style._replace(translate=False)).text)
            label = place.label if len(places) > 1 else ""
            entry = self._entry(unit, place._replace(label=label), style._replace(translate=not is_excepted))
            if translate or is_excepted or entry.segment.source:  # the rest is a document's structure, and no segment
                by_cemt = any(note.startswith(f"segment {label}: " if label else "") for note in confirmed)
                if isinstance(place.dialect, Trados):
                    entry.segment.number = place.dialect.element.attributes.get("id")
                entry = entry._replace(translatable=translate or is_excepted, confirmed_by_cemt=by_cemt)
                yield Part(label, entry, place.dialect)

    def _entry(self, unit: Element, place: _Place, style: Style) -> Entry:
        source = read_inline(place.source, style)
        target = _hypothesis(read_inline(place.target, style, source))
        status, get, file = place.dialect.status(), unit.inherited, _file_of(unit)
        contexts = unit.children("context-group") + [each for each in self._contexts if each.parent is unit.parent]
        own, datatype = unit.attributes.get, get("datatype") or "plaintext"
        plural = _PLURAL.search(own("id", ""))
        segment = Segment(
            id="/".join(filter(None, (own("id"), place.label))) or None,
            source=source.text,
            hypotheses=[target],
            meta=status.meta(),
            languages=pair(
                get("source-language") or get("srcLang") or _language(place.source),
                get("target-language") or get("trgLang") or _language(place.target),
            ),
            source_codes=source.codes or None,
            protected=source.protected or None,
            max_length=_max_length(unit, file is self._counts_characters),
            file=file.attributes.get("original") or file.attributes.get("id"),
            key=own("resname") or own("name") or _context(contexts, _KEY),
            note=_developer_note(unit) or _context(contexts, _KEY_NOTE),
            string_formats=None if datatype == "plaintext" else [datatype],
            plural=Plural(plural[1]) if plural else None,
        )
        segment.origin = f"{self._name}, line {unit.line}"
        proposal, has_match = _proposal(place.candidates, source, style)
        if proposal is not None and status.state == "translated" and proposal.text != target.text:
            status = status._replace(confirmed=True)  # whatever its qualifier still says, a person has been here
        return Entry(segment, status, segment.id, proposal=proposal, has_match=has_match)


def _hypothesis(inline: Inline) -> Hypothesis:
    return Hypothesis(inline.text, codes=inline.codes or None)


def _proposal(candidates: Iterable[Candidate], source: Inline, style: Style) -> tuple[Hypothesis | None, bool]:
    """The first translation of this very source that is marked as MT, or else unmarked; and if a memory has one."""
    found: dict[str | None, Hypothesis] = {}
    for candidate in candidates:
        element = candidate.element
        own_style = style._replace(originals=_originals(element) or style.originals)
        target, own_source = read_inline(element.child("target"), own_style, source), element.child("source")
        fits = own_source is None or read_inline(own_source, own_style).text.split() == source.text.split()
        if target.text.strip() and (fits or candidate.is_addressed or candidate.origin == "tm"):
            found.setdefault(candidate.origin, _hypothesis(target))
    return found.get("mt", found.get(None)), "tm" in found


def _places_1_2(unit: Element) -> Iterator[_Place]:
    """The unit is one segment, unless `seg-source` marks several and the target follows it."""
    target = unit.child("target")
    sources, targets = _marked(unit.child("seg-source")), _marked(target)
    if sources and (targets or not read_inline(target, Style()).text.strip()):
        for mid, source in sources.items():
            candidates = candidates_1_2(unit, mid, len(sources) == 1)
            yield _Place(mid, source, targets.get(mid), dialect_1_2(unit, mid), candidates)
    else:
        yield _Place("", unit.child("source"), target, dialect_1_2(unit, None), candidates_1_2(unit, None, True))


def _marked(element: Element | None) -> dict[str, Element]:
    found = {}
    for child in element.children("mrk", "g") if element else ():
        if child.attributes.get("mtype") == "seg":
            found[child.attributes.get("mid", str(child.start))] = child
        else:
            found.update(_marked(child))
    return found


def _places_2_0(unit: Element) -> Iterator[_Place]:
    for number, segment in enumerate(unit.children("segment"), 1):
        label, candidates = segment.attributes.get("id", str(number)), candidates_2_0(unit, segment)
        yield _Place(label, segment.child("source"), segment.child("target"), Standard2(segment), candidates)


def _originals(unit: Element) -> _Originals:
    """What codes stand for, by 2.x's `originalData` or Phrase's marks."""
    found: _Originals = {}
    for group in unit.children("originalData", "tunit-metadata"):
        for item in group.children("data", "mark"):
            text = (item.child("content") or item).own_text()
            kinds = _KINDS if item.name == "data" else _KINDS[::2]  # a mark describes its opening half
            found.update({(item.attributes.get("id", ""), kind): text for kind in kinds if text.strip()})
    return found


def _file_of(unit: Element) -> Element:
    return unit if unit.name == "file" or unit.parent is None else _file_of(unit.parent)


def _language(element: Element | None) -> str | None:
    return element.inherited("xml:lang") if element else None


def _context(groups: list[Element], types: tuple[str, ...]) -> str | None:
    contexts = (context for group in groups for context in group.children("context"))
    return (
        next((each.own_text().strip() for each in contexts if each.attributes.get("context-type") in types), None)
        or None
    )


def _developer_note(unit: Element) -> str | None:
    """All notes but cemt's, and those in which Angular lists where the text is used."""
    notes = [note for note in _notes(unit) if not _is_own(note) and note.attributes.get("category") != "location"]
    return "\n".join(note.own_text().strip() for note in notes).strip() or None


def _max_length(unit: Element, counts_characters: bool) -> int | None:
    """1.2 measures in pixels, unless it says otherwise. A limit on several segments bounds each of them."""
    limit = unit.attributes.get("mq:maxlengthchars")
    if unit.inherited("size-unit") == "char":
        limit = unit.inherited("maxwidth")
    elif counts_characters:
        limit = unit.attributes.get("slr:sizeRestriction", "").rpartition(",")[2]
    return int(limit) or None if limit and re.fullmatch(r"[0-9]{1,9}", limit) else None
