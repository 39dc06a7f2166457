"""XLIFF 1.2 and 2.x: reading its segments, and adding verdicts as notes and states while every other byte stays."""

import io
import logging
import re
from collections import ChainMap
from collections.abc import Collection, Iterable, Iterator, Sequence
from html import escape
from itertools import groupby
from typing import IO

from cemt.corpus.records import Hypothesis, Plural, Segment
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.documents.dialects import Candidate, Place, places_of
from cemt.formats.documents.entries import Entry, open_entries, post_edits
from cemt.formats.documents.inline import Inline, Kind, Style, read_inline
from cemt.formats.documents.markup import Document, Element, with_attributes
from cemt.formats.documents.notes import AUTHOR, CONFIRMED, Edit, Note, edited, require_same_text
from cemt.formats.inputs import Options
from cemt.formats.lines import extension, name_of, open_bytes
from cemt.formats.values import pair

logger = logging.getLogger(__name__)

_Originals = dict[tuple[str, Kind], str]
_KINDS: tuple[Kind, ...] = ("open", "close", "standalone")
_TRADOS_KINDS: dict[str, Kind] = {"bpt": "open", "ept": "close", "ph": "standalone"}
_KEY, _KEY_NOTE = ("x-key", "x-mmq-context"), ("x-key-note",)  # types of <context>, in Phrase and memoQ
_PLURAL = re.compile(r"(?:\|==\|.*plural\.|:dict/)(zero|one|two|few|many|other)(?:$|:dict/:string$)")  # Xcode's ids


def read(path: StrPath, options: Options) -> Iterator[Segment]:
    """Each target is the translation; one that is missing counts as empty."""
    return (entry.segment for entry in open_entries(entries(path, options), name_of(path), options.leave_out))


def read_edits(path: StrPath, options: Options) -> Iterator[Segment]:
    return post_edits(entries(path, options), name_of(path))


def entries(path: StrPath, options: Options) -> Iterator[Entry]:
    with open_bytes(path) as stream:
        yield from (entry for _, in_unit in _Units(stream, name_of(path)) for entry in in_unit)


def _notes(unit: Element, by_cemt: bool) -> list[Element]:
    notes = [note for holder in (unit, *unit.children("notes")) for note in holder.children("note")]
    return [note for note in notes if (AUTHOR in (note.get("from"), note.get("category"))) == by_cemt]


class _Units:
    """Iterates over the units of a file, each with its segments."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self.document = Document(stream, name, "xliff", ("trans-unit", "unit", "tag", "context-group", "profiles"))
        self._name = name
        self._tags: _Originals = {}  # Trados says in a file's header what its codes stand for
        self._contexts: list[Element] = []  # of the latest group, where Phrase keeps a unit's key and note
        self._counts_characters: Element | None = None  # the 2.x file whose size limits are in code points

    def __iter__(self) -> Iterator[tuple[Element, list[Entry]]]:
        for element in self.document:
            if element.name == "tag":
                for code in element.children(*_TRADOS_KINDS):
                    self._tags[element.get("id"), _TRADOS_KINDS[code.name]] = code.own_text()
            elif element.name == "context-group":
                self._contexts = [*(each for each in self._contexts if each.parent is element.parent), element]
            elif element.name == "profiles":
                if element.get("generalProfile") == "xliff:codepoints":
                    self._counts_characters = element.parent
            else:
                yield element, list(self._entries(element))

    def _entries(self, unit: Element) -> Iterator[Entry]:
        translate = unit.inherited("translate") != "no"
        holders = [unit] if unit.name == "trans-unit" else unit.children("segment")
        if translate and any(holder.child("source") is None for holder in holders):
            raise InputError(f"{self._name}, line {unit.line}: a <{unit.name}> without a <source>")
        is_phrase = extension(self._name) == "mxliff" or any(name.startswith("m:") for name in unit.attributes)
        style = Style(ChainMap(_originals(unit), self._tags), is_phrase)
        confirmed = [text for note in _notes(unit, by_cemt=True) if (text := note.own_text()).endswith(CONFIRMED)]
        for place in places_of(unit):
            # Under translate="no", what is marked translate="yes" is an exception, and only that is read.
            is_excepted = not translate and bool(read_inline(place.source, style._replace(translate=False)).text)
            own_style, status = style._replace(translate=not is_excepted), place.status
            source = read_inline(place.source, own_style)
            if not translate and not source.text:
                continue  # a document's structure, and no segment
            target = read_inline(place.target, own_style, source)
            proposal, has_match = _proposal(place.candidates, source, own_style)
            if proposal is not None and status.state == "translated" and proposal.text != target.text:
                status.confirmed = True  # whatever its qualifier still says, a person has been here
            segment, label = self._segment(unit, place, source, target), place.name and f"segment {place.name}"
            by_cemt = any(note.startswith(label and f"{label}: ") for note in confirmed)
            yield Entry(segment, status, segment.id, label, by_cemt, translate or is_excepted, proposal, has_match)

    def _segment(self, unit: Element, place: Place, source: Inline, target: Inline) -> Segment:
        file, datatype, plural = _file_of(unit), unit.inherited("datatype"), _PLURAL.search(unit.get("id"))
        contexts = unit.children("context-group") + [each for each in self._contexts if each.parent is unit.parent]
        # Angular adds notes of the category "location", which only list where the text is used.
        notes = [note for note in _notes(unit, by_cemt=False) if note.get("category") != "location"]
        segment = Segment(
            id="/".join(filter(None, (unit.get("id"), place.name))) or None,
            source=source.text,
            hypotheses=[target.hypothesis()],
            meta=place.status.meta(),
            languages=pair(
                unit.inherited("source-language") or unit.inherited("srcLang") or _language(place.source),
                unit.inherited("target-language") or unit.inherited("trgLang") or _language(place.target),
            ),
            source_codes=source.codes or None,
            protected=source.protected or None,
            max_length=_max_length(unit, file is self._counts_characters),
            file=file.get("original") or file.attributes.get("id"),
            key=unit.get("resname") or unit.get("name") or _context(contexts, _KEY),
            note="\n".join(note.own_text().strip() for note in notes).strip() or _context(contexts, _KEY_NOTE),
            string_formats=None if datatype in ("", "plaintext") else [datatype],
            plural=Plural(plural[1]) if plural else None,
        )
        segment.origin = f"{self._name}, line {unit.line}"
        if (holder := place.status.element) and holder.name == "seg":  # Trados numbers its segments
            segment.number = holder.attributes.get("id")
        return segment


def _proposal(candidates: Iterable[Candidate], source: Inline, style: Style) -> tuple[Hypothesis | None, bool]:
    """The first translation of this source that is marked as MT, or else unmarked, and whether a memory has one."""
    found: dict[str | None, Hypothesis] = {}
    for element, origin, is_addressed in candidates:
        own_style = style._replace(originals=_originals(element) or style.originals)
        target, own_source = read_inline(element.child("target"), own_style, source), element.child("source")
        fits = own_source is None or read_inline(own_source, own_style).text.split() == source.text.split()
        if target.text.strip() and (fits or is_addressed or origin == "tm"):
            found.setdefault(origin, target.hypothesis())
    return found.get("mt", found.get(None)), "tm" in found


def _originals(unit: Element) -> _Originals:
    """What codes stand for, by 2.x's `originalData` or Phrase's marks."""
    found: _Originals = {}
    for group in unit.children("originalData", "tunit-metadata"):
        for item in group.children("data", "mark"):
            text = (item.child("content") or item).own_text()
            kinds = _KINDS if item.name == "data" else _KINDS[::2]  # a mark describes its opening half
            found.update({(item.get("id"), kind): text for kind in kinds if text.strip()})
    return found


def _file_of(unit: Element) -> Element:
    return unit if unit.name == "file" or unit.parent is None else _file_of(unit.parent)


def _language(element: Element | None) -> str | None:
    return element.inherited("xml:lang") if element else None


def _context(groups: list[Element], types: tuple[str, ...]) -> str | None:
    contexts = [each for group in groups for each in group.children("context") if each.get("context-type") in types]
    return (contexts[0].own_text().strip() or None) if contexts else None


def _max_length(unit: Element, counts_characters: bool) -> int | None:
    """1.2 measures in pixels, unless it says otherwise. A limit on several segments bounds each of them."""
    limit = unit.get("mq:maxlengthchars")
    if unit.inherited("size-unit") == "char":
        limit = unit.inherited("maxwidth")
    elif counts_characters:
        limit = unit.get("slr:sizeRestriction").rpartition(",")[2]
    return int(limit) or None if re.fullmatch(r"[0-9]{1,9}", limit) else None


def with_verdicts(
    xliff: bytes,
    verdicts: Sequence[Note],
    name: str = "the XLIFF file",
    set_state: bool = False,
    leave_out: Collection[str] = (),
) -> bytes:
    """The file with a note for each segment that the `xliff` reader yields, in place of any earlier verdicts."""
    reader = _Units(io.BytesIO(xliff), name)
    units = [(unit, [entry for entry in own if not entry.reason_to_leave_out(leave_out)]) for unit, own in reader]
    require_same_text([entry.segment for _, entries in units for entry in entries], verdicts, name)
    encoding, remaining, held = reader.document.encoding, iter(verdicts), 0
    edits: list[Edit[bytes]] = []
    for unit, entries in units:
        judged = [(entry, next(remaining)) for entry in entries]
        if set_state:
            held += sum(bool(entry.status.confirmed) and not verdict.accept for entry, verdict in judged)
            edits += _with_states(xliff, judged, encoding)
        notes = (verdict.line(entry.label, entry.confirmed_by_cemt) for entry, verdict in judged)
        edits += _with_notes(xliff, unit, list(filter(None, notes)), encoding)
    if held:
        logger.warning(f"{name}: {held:,} of the segments to review are confirmed, and keep that state")
    return edited(xliff, edits)


def _with_states(xliff: bytes, judged: list[tuple[Entry, Note]], encoding: str) -> Iterator[Edit[bytes]]:
    """Segments that share one state, as in a plain 1.2 unit, are accepted together or not at all."""
    for _, group in groupby(judged, key=lambda pair: pair[0].status.element):
        entries, verdicts = zip(*group, strict=True)
        state, accept = entries[0].status, all(verdict.accept for verdict in verdicts)
        attributes = state.on_accept if accept else state.on_review
        is_decided = any(entry.status.confirmed or entry.status.rejected for entry in entries)
        targets = [entry.segment.hypotheses[0] for entry in entries]
        if attributes and not is_decided and any(target.text or target.codes for target in targets):
            yield with_attributes(xliff, state.element, attributes, encoding)
            for entry in entries:
                entry.confirmed_by_cemt = accept


def _with_notes(xliff: bytes, unit: Element, texts: list[str], encoding: str) -> list[Edit[bytes]]:
    """Earlier verdicts go. The new ones stand where the schema wants notes, indented like their neighbour."""
    old, holder = _notes(unit, by_cemt=True), unit.child("notes")
    others = [note for note in (holder or unit).children("note") if note not in old]
    if holder is not None and not others and (old or texts):
        old = [holder]
    edits = [(element.indent, element.end, b"") for element in old]
    if not texts:
        return edits
    marks = f'from="{AUTHOR}" annotates' if unit.name == "trans-unit" else f'category="{AUTHOR}" appliesTo'
    notes = [f'<{unit.prefix}note {marks}="target">{escape(text, quote=False)}</{unit.prefix}note>' for text in texts]
    if unit.name == "trans-unit" or others:
        neighbour = max([*unit.children("source", "seg-source", "target"), *others], key=lambda each: each.start)
        at = neighbour.end
    else:
        neighbour = unit.children("originalData", "segment", "ignorable")[0]
        at, notes = neighbour.indent, [f"<{unit.prefix}notes>{''.join(notes)}</{unit.prefix}notes>"]
    indent = xliff[neighbour.indent : neighbour.start]
    return [*edits, (at, at, b"".join(indent + note.encode(encoding, "xmlcharrefreplace") for note in notes))]
