"""Machine translations with their post-edits: from one document, or from a document and its post-edited copy."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache

from cemt.corpus.languages import UNKNOWN, language_of
from cemt.corpus.records import Hypothesis, Segment
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.documents import xliff
from cemt.formats.documents.entries import Entry, LeftOutCount, open_entries
from cemt.formats.inputs import Input
from cemt.formats.lines import name_of
from cemt.formats.options import Options

_Index = dict[Hashable, list[Entry]]


class NoPostEdits(InputError):
    """A document has none. Among several, that stops nothing."""


def read_xliff(path: StrPath, options: Options) -> Iterator[Segment]:
    """The machine's proposal is the translation, and the target is its post-edit."""
    count = LeftOutCount()
    for entry in open_entries(xliff.entries(path, options), name_of(path)):
        if entry.proposal is None:
            count.keeps("a memory match" if entry.has_match else "no MT")
        elif count.keeps(_why_no_post_edit(entry, entry.proposal)):
            segment = entry.segment
            segment.hypotheses, segment.references = [entry.proposal], [segment.hypotheses[0].text]
            yield segment
    _close(
        count,
        name_of(path),
        "a post-edit needs the machine's proposal beside a confirmed target. Where the MT is in an earlier copy of the "
        "file, read that copy with --references (data.files.references); plain parallel text can serve as data.extra",
    )


class Copies:
    """The post-edited copies of documents, which give each segment its references."""

    def __init__(self, files: Sequence[Input], entries: Callable[[StrPath], Iterable[Entry]]) -> None:
        self._files, self._entries = files, entries
        self._index_of_all = cache(lambda: [self._index(file) for file in files])

    def pair(self, document: Input) -> Iterator[Segment]:
        """The copy of the document's own name serves, or else any that has the same file, id and source."""
        namesakes = [file for file in self._files if file.name == document.name]
        indexes = [self._index(file) for file in namesakes] or self._index_of_all()
        count, seen = LeftOutCount(), Counter[Hashable]()
        for entry in open_entries(self._entries(document.path), name_of(document.path)):
            segment, key = entry.segment, _key(entry)
            place = seen[segment.file, key]  # ids may repeat
            seen[segment.file, key] += 1
            twins = [
                twin for index in indexes for twin in _twins(entry, index.get(key, []), len(indexes) == 1)[place:][:1]
            ]
            reasons = [twin.reason_to_leave_out() or _why_no_post_edit(twin, segment.hypotheses[0]) for twin in twins]
            segment.references = [
                twin.segment.hypotheses[0].text for twin, reason in zip(twins, reasons, strict=True) if not reason
            ]
            missing = None if segment.references else next(iter(reasons), "not in the post-edited copy")
            if count.keeps(_why_no_mt(entry) or missing):
                yield segment
        _close(count, name_of(document.path), "segments are paired by their file, id and source")

    def _index(self, file: Input) -> _Index:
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


def _why_no_post_edit(edited: Entry, machine: Hypothesis) -> str | None:
    text, status = edited.segment.hypotheses[0].text, edited.status
    if not text.strip():
        return "no target"
    if status.origin == "tm":
        return "a memory match"
    if text == machine.text and edited.confirmed_by_cemt:
        return "confirmed by cemt alone"
    is_edited_since = status.state == "translated" and text != machine.text  # an engine had set that state
    return "never confirmed" if status.confirmed is False and not is_edited_since else None


def _close(count: LeftOutCount, name: str, advice: str) -> None:
    count.report(name)
    if not count.kept:
        raise NoPostEdits(f"{name}: no post-edits, since {count}; {advice}")
