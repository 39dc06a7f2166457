"""The segments of a bilingual document with what it says of each, and which are read: for review, or as post-edits."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from cemt.corpus.languages import UNKNOWN, language_of
from cemt.corpus.records import Hypothesis, Segment
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.documents.markup import Element
from cemt.formats.inputs import Input, report_left_out
from cemt.formats.lines import name_of

_NEEDS_PROPOSAL = (
    "a post-edit needs the machine's proposal beside a confirmed target. Where the MT is in an earlier copy of the "
    "file, read that copy with --references (data.files.references); plain parallel text can serve as data.extra"
)


@dataclass
class Status:
    """What a document says of a translation."""

    state: str | None = None  # in the tool's own words
    confirmed: bool | None = None  # by a person; None where the file does not say
    origin: str | None = None  # "mt", "tm", or the tool's own word
    match: float | None = None  # in percent
    locked: bool = False
    rejected: bool = False  # by a person
    # In XLIFF, the element that holds the state, and the attributes that each verdict gives it
    element: Element | None = None
    on_accept: dict[str, str] | None = None
    on_review: dict[str, str] | None = None

    def meta(self) -> dict[str, str | float] | None:
        stated = {"origin": self.origin, "match": self.match, "state": self.state}
        return {key: value for key, value in stated.items() if value} or None


@dataclass
class Entry:
    segment: Segment  # its one hypothesis is the target
    status: Status
    identity: Hashable  # the same in every copy of the document
    label: str = ""  # tells it from the other segments of its unit or message, if there are any
    confirmed_by_cemt: bool = False
    translatable: bool = True
    proposal: Hypothesis | None = None  # the machine's, where the document keeps it beside the target
    has_match: bool = False  # whether it keeps a match from a memory there

    def reason_to_leave_out(self, leave_out: Collection[str] = ()) -> str | None:
        status = self.status
        if status.locked:
            return "locked"
        if not self.translatable:
            return "not to be translated"
        if "confirmed" in leave_out and status.confirmed and not self.confirmed_by_cemt:
            return "confirmed"
        if "matches" in leave_out and status.origin == "tm" and (status.match or 0) >= 100:
            return "an exact memory match"
        return None


class NoPostEdits(InputError):
    """A document has none. Among several, that stops nothing."""


def open_entries(entries: Iterable[Entry], name: str, leave_out: Collection[str] = ()) -> Iterator[Entry]:
    """Those that are open to review."""
    return _kept(((entry, entry.reason_to_leave_out(leave_out)) for entry in entries), name)


def post_edits(entries: Iterable[Entry], name: str) -> Iterator[Segment]:
    """The machine's proposal is the translation, and the target is its post-edit."""
    judged = ((entry, _why_no_post_edit(entry, entry.proposal)) for entry in open_entries(entries, name))
    for entry in _kept(judged, name, _NEEDS_PROPOSAL):
        assert entry.proposal is not None
        segment = entry.segment
        segment.hypotheses, segment.references = [entry.proposal], [segment.hypotheses[0].text]
        yield segment


def _kept(judged: Iterable[tuple[Entry, str | None]], name: str, advice: str = "") -> Iterator[Entry]:
    """The entries that have no reason to be left out. The others are counted. With `advice`, one must be kept."""
    reasons = Counter[str | None]()
    for entry, reason in judged:
        reasons[reason] += 1
        if reason is None:
            yield entry
    total, kept = reasons.total(), reasons.pop(None, 0)
    counts = ", ".join(f"{reason}: {count:,}" for reason, count in reasons.most_common())
    summary = f"{total - kept:,} of {total:,} segments are left out ({counts})"
    if reasons:
        report_left_out(f"{name}: {summary}")
    if advice and not kept:
        raise NoPostEdits(f"{name}: no post-edits, since {summary}; {advice}")


class Copies:
    """The post-edited copies of documents, which give each segment its references."""

    def __init__(self, files: Sequence[Input], entries: Callable[[StrPath], Iterable[Entry]]) -> None:
        self._files, self._entries = files, entries
        self._index_of_all = cache(lambda: [self._index(file) for file in files])

    def pair(self, document: Input) -> Iterator[Segment]:
        kept = _kept(self._paired(document), name_of(document.path), "segments are paired by their file, id and source")
        return (entry.segment for entry in kept)

    def _paired(self, document: Input) -> Iterator[tuple[Entry, str | None]]:
        """The copy of the document's own name serves, or else any that has the same file, id and source."""
        indexes = [self._index(file) for file in self._files if file.name == document.name] or self._index_of_all()
        seen = Counter[Hashable]()
        for entry in open_entries(self._entries(document.path), name_of(document.path)):
            segment, key, reasons = entry.segment, _key(entry), []
            repeat = seen[segment.file, key]  # ids may repeat
            seen[segment.file, key] += 1
            for index in indexes:
                for twin in _twins(entry, index.get(key, []), len(indexes) == 1)[repeat : repeat + 1]:
                    if reason := twin.reason_to_leave_out() or _why_no_post_edit(twin, segment.hypotheses[0]):
                        reasons.append(reason)
                    else:
                        segment.references.append(twin.segment.hypotheses[0].text)
            missing = None if segment.references else next(iter(reasons), "not in the post-edited copy")
            yield entry, _why_no_mt(entry) or missing

    def _index(self, file: Input) -> dict[Hashable, list[Entry]]:
        index = defaultdict(list)
        for entry in self._entries(file.path):
            index[_key(entry)].append(entry)
        return index


def _key(entry: Entry) -> Hashable:
    return entry.identity, *(entry.segment.source or "").split()


def _twins(entry: Entry, others: list[Entry], is_sole_copy: bool) -> list[Entry]:
    """Tools rename a document's one file, so in a sole copy another name will do if it leaves no doubt."""
    others = [other for other in others if len({_language(entry), _language(other)} - {UNKNOWN}) < 2]
    same_file = [other for other in others if other.segment.file == entry.segment.file]
    return same_file or (others if is_sole_copy and len({other.segment.file for other in others}) == 1 else [])


def _language(entry: Entry) -> str:
    return language_of(entry.segment.languages[1]) if entry.segment.languages else UNKNOWN


def _why_no_mt(entry: Entry) -> str | None:
    if entry.status.origin == "tm":
        return "a memory match"
    return None if entry.segment.hypotheses[0].text.strip() and entry.status.origin in (None, "mt") else "no MT"


def _why_no_post_edit(edited: Entry, machine: Hypothesis | None) -> str | None:
    if machine is None:
        return "a memory match" if edited.has_match else "no MT"
    text, status = edited.segment.hypotheses[0].text, edited.status
    if not text.strip():
        return "no target"
    if status.origin == "tm":
        return "a memory match"
    if text == machine.text and edited.confirmed_by_cemt:
        return "confirmed by cemt alone"
    is_edited_since = status.state == "translated" and text != machine.text  # an engine had set that state
    return "never confirmed" if status.confirmed is False and not is_edited_since else None
