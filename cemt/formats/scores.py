"""Files of human or outside scores, which join the segments of any input."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import PurePath
from typing import Any, Literal

from cemt.corpus.records import Hypothesis, Segment
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.lines import name_of, read_lines
from cemt.formats.options import Options
from cemt.formats.parallel import in_step, parse_score

_Field = Literal["features", "quality"]
_MISSING = ("", "none", "null", "na", "n/a", "#n/a")
_EXTENSION = re.compile(r"\.[a-zA-Z]\w*$")  # which the end of "Llama-3.1" is not
_SYSTEM_AND_SCORE = re.compile(r"\s*(\S[^\t]*\t|\S*[^\W\d_]\S* +)([-+.\d][-+.\deE]*|None)\s*")


def with_scores(segments: Iterator[Segment], name: str, options: Options) -> Iterator[Segment]:
    """Add the files of human and of outside scores. `name` is that of the segments."""
    fields: dict[_Field, Mapping[str, StrPath]] = {"quality": options.quality, "features": options.scores}
    for field, files in fields.items():
        for key, path in files.items():
            segments = _from_file(segments, name, read_lines(path, options.encoding), name_of(path), field, key)
    return segments


def parse_blocks(lines: Iterable[str], name: str) -> dict[str, list[str | None]]:
    """mt-metrics-eval's layout: each system's values, one for each source. They are text, or None where it says so."""
    blocks: dict[str, list[str | None]] = {}
    for number, line in enumerate(lines, 1):
        cells = line.strip().split("\t" if "\t" in line else None, 1)
        if len(cells) == 1:
            raise InputError(f"{name}, line {number}: expected a system's name and a value")
        if cells:
            blocks.setdefault(cells[0], []).append(None if cells[1] == "None" else cells[1])
    return blocks


def _from_file(
    segments: Iterator[Segment], name: str, lines: Iterator[str], file: str, field: _Field, key: str
) -> Iterator[Segment]:
    """The file has a line for each translation, or mt-metrics-eval's block of lines for each system."""
    first = list(islice(lines, 1))
    if first and _SYSTEM_AND_SCORE.fullmatch(first[0]):
        listed, blocks = list(segments), parse_blocks(chain(first, lines), file)
        for hypothesis, line, value in _by_system(listed, name, blocks, file):
            _set(hypothesis, field, key, value, f"{file}, line {line + 1} of {hypothesis.system}")
        yield from listed
        return
    rows = ((segment, n) for segment in segments for n in range(len(segment.hypotheses)))
    streams: list[tuple[str, Iterable[Any]]] = [(name, rows), (file, chain(first, lines))]
    for number, ((segment, n), value) in enumerate(in_step(streams, "translations"), 1):
        _set(segment.hypotheses[n], field, key, value, f"{file}, line {number}")
        if n == len(segment.hypotheses) - 1:
            yield segment


def _by_system(
    segments: Sequence[Segment], name: str, blocks: dict[str, list[str | None]], file: str
) -> Iterator[tuple[Hypothesis, int, str]]:
    """Each translation whose system has a block, with its line there. `A.txt` is the system `A`."""
    systems = {h.system for segment in segments for h in segment.hypotheses if h.system}
    found = {s: block for s in systems if (block := blocks.get(s) or blocks.get(_EXTENSION.sub("", PurePath(s).name)))}
    if not found:
        has = f"has the systems {', '.join(sorted(systems))}" if systems else "names no system"
        raise InputError(f"{file} has scores of {', '.join(islice(blocks, 20))}, but {name} {has}")
    lengths = {len(block) for block in blocks.values()}
    if len(lengths) > 1:
        raise InputError(f"{file}: one system has {min(lengths)} lines, and another {max(lengths)}")
    for segment, line in zip(segments, _lines(segments, name, lengths.pop(), file), strict=True):
        for hypothesis in segment.hypotheses:
            if hypothesis.system in found and (value := found[hypothesis.system][line]) is not None:
                yield hypothesis, line, value


def _lines(segments: Sequence[Segment], name: str, length: int, file: str) -> Sequence[int]:
    """The segments are the lines in order, or else a selection of them whose ids are their lines, as in `wmt23`."""
    if length == len(segments):
        return range(length)
    ids = [int(segment.id or 0) for segment in segments if str(segment.id).isdecimal()]
    if len(set(ids)) == len(segments) <= max(ids) - min(ids) and max(ids) < length:
        return ids
    raise InputError(f"{name} has {len(segments)} segments, but {file} has {length} lines for each system")


def _set(hypothesis: Hypothesis, field: _Field, key: str, value: str, origin: str) -> None:
    """The file replaces what the record had. An outside score may be missing."""
    numbers = {name: number for name, number in (getattr(hypothesis, field) or {}).items() if name != key}
    if field == "quality" or value.strip().lower() not in _MISSING:
        numbers[key] = parse_score(value, origin)
    setattr(hypothesis, field, numbers or None)
