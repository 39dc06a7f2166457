"""A job that was reviewed in full, with the errors that were found in a list beside it, such as an LQA sheet."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from cemt.corpus.languages import language_of
from cemt.corpus.normalizing import single_spaced
from cemt.corpus.records import Segment, checked
from cemt.decisions.marks import MAJOR_ERRORS, unlabelled
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.documents.table import read_list
from cemt.formats.lines import ENCODING, extension, filled_lines, name_of
from cemt.formats.values import parse_kept, parse_pair, parse_severity

_NAMES = ("id", "key", "translation", "source")  # any of these columns can name a segment


def with_errors(job: Iterable[Segment], path: StrPath, *, encoding: str = ENCODING) -> list[Segment]:
    """The job's segments, marked by a list of their errors. What is not listed is correct.

    Args:
        path: a table with a row for each error or wrong segment, or a .txt file with one id a line. A row names its
            segment by `id`, `key`, `source` or `translation`, and where needed by `file` or `languages`. If it has a
            `severity`, only a major or critical one makes the segment wrong.
    """
    segments = [unlabelled(segment) for segment in checked(job)]
    index: dict[tuple[str, str], set[int]] = defaultdict(set)
    for number, segment in enumerate(segments):
        values = segment.id, segment.key, segment.hypotheses[0].text, segment.source
        for name, value in zip(_NAMES, values, strict=True):
            if value is not None:
                index[name, single_spaced(str(value))].add(number)
    if extension(path) == "txt":
        rows = [(origin, {"id": line}) for origin, line in filled_lines(path, encoding)]
    else:
        rows = list(read_list(path, [set(_NAMES)], "a column named id, key, source or translation", encoding))
    if not rows:  # as a failed export leaves it
        raise InputError(f"{name_of(path)} lists nothing; if no segment was wrong, say so in a column kept")
    errors: Counter[int] = Counter()
    for origin, cells in rows:
        if _is_major(cells, origin):
            errors.update(_named(cells, index, segments, origin))
    for number, segment in enumerate(segments):
        segment.hypotheses[0].quality = {MAJOR_ERRORS: errors[number]}
    return segments


def _is_major(cells: dict[str, str], origin: str) -> bool:
    """A listed error is major unless its row says otherwise. Where it has both columns, a no outweighs a yes."""
    kept = parse_kept(cells["kept"], origin) if "kept" in cells else None
    if "severity" in cells:
        return parse_severity(cells["severity"], origin) == "major" or kept == 0
    return not kept


def _named(
    cells: dict[str, str], index: dict[tuple[str, str], set[int]], segments: Sequence[Segment], origin: str
) -> set[int]:
    """The segments that agree with all that the row says: one, or several with the same text."""
    matches = [index[name, single_spaced(cells[name])] for name in _NAMES if name in cells]
    found = {n for n in set.intersection(*matches or [set()]) if _is_in(segments[n], cells)}
    if not found:
        names = (name for name in (*_NAMES, "file", "languages", "target_language") if name in cells)
        given = " and ".join(f"{name} ({cells[name][:60]!r})" for name in names)
        raise InputError(f"{origin}: " + (f"no segment of the job has this {given}" if matches else "names no segment"))
    if len({(segments[n].source, segments[n].hypotheses[0].text) for n in found}) > 1:
        raise InputError(f"{origin}: {len(found):,} segments fit; add a column file, languages or translation")
    return found


def _is_in(segment: Segment, cells: dict[str, str]) -> bool:
    """Whether it is in the row's file and language, as far as both state them."""
    pair = parse_pair(cells.get("languages", ""))
    target = pair[1] if pair else cells.get("target_language")
    if target and segment.languages and language_of(target) != language_of(segment.languages[1]):
        return False
    file = PurePosixPath(cells.get("file", "").strip().replace("\\", "/")).parts
    places = [PurePosixPath(part).parts for part in (segment.file or "").split(": ")]
    return not (file and segment.file) or any(place[-len(file) :] == file[-len(place) :] for place in places)
