"""Line-parallel files: plain translations, and the sources, references, WMT's word tags and scores that join them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import PurePath
from typing import Any, Literal, cast

from cemt.corpus.records import Hypothesis, Segment, fault
from cemt.corpus.tokens import split_spaces
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.inputs import Options
from cemt.formats.lines import name_of, read_lines
from cemt.formats.values import parse_score

_END = re.compile(r"(?:^|(?<![ \t])[ \t]+)<EOS>[ \t]*$")  # WMT's word-level data closes each translation with it
_MISSING = ("", "none", "null", "na", "n/a", "#n/a")
_EXTENSION = re.compile(r"\.[a-zA-Z]\w*$")  # which the end of "Llama-3.1" is not
_SYSTEM_AND_SCORE = re.compile(r"\s*(\S[^\t]*\t|\S*[^\W\d_]\S* +)([-+.\d][-+.\deE]*|None)\s*")


def in_step(streams: Sequence[tuple[str, Iterable[Any]]], first_unit: str = "lines") -> Iterator[tuple[Any, ...]]:
    """Zip named streams. Where their lengths differ, the error gives both counts."""
    rows = zip_longest(*(stream for _, stream in streams))
    for done, row in enumerate(rows):
        if any(item is None for item in row):
            counts, blank = [done] * len(row), True
            for rest in chain([row], rows):
                blank = blank and all(item is None or _is_blank(item) for item in rest)
                counts = [count + (item is not None) for count, item in zip(counts, rest, strict=True)]
            odd = next(i for i, count in enumerate(counts) if count != counts[0])
            raise InputError(
                f"{streams[0][0]} has {counts[0]} {first_unit}, but {streams[odd][0]} has {counts[odd]} lines"
                + ("; the extra lines at the end are blank, and a blank line counts too" if blank else "")
            )
        yield row


def _is_blank(item: object) -> bool:
    if isinstance(item, Segment):
        return item.source is None and all(_is_blank(hypothesis.text) for hypothesis in item.hypotheses)
    return isinstance(item, str) and not item.strip()


def read(path: StrPath, options: Options) -> Iterator[Segment]:
    """One translation a line. Several systems' files make one list without ranks, each named after its file."""
    streams = [(name_of(each), read_lines(each, options.encoding)) for each in (path, *options.systems)]
    systems = [os.path.basename(name) for name, _ in streams]
    if len(set(systems)) < len(systems):
        systems = [name for name, _ in streams]
    for number, lines in enumerate(in_step(streams), 1):
        segment = Segment(hypotheses=[], ranked=not options.systems)
        for line, system in zip(lines, systems, strict=True):
            text = _END.sub("", line) if "<EOS>" in line else line
            segment.hypotheses.append(Hypothesis(text, system=system if options.systems else None))
        segment.origin = f"{name_of(path)}, line {number}"
        yield segment


def with_texts(
    segments: Iterator[Segment], name: str, options: Options, sources: Iterable[str] | None = None
) -> Iterator[Segment]:
    """Add line i of the source, references and tags to segment i. They replace what the segment itself has.

    `name` is that of the segments. `sources` replace the lines of `options.source`, which the caller has read already.
    """
    paths = [path for path in (options.source, *options.references, options.tags) if path is not None]
    streams: list[tuple[str, Iterable[str]]] = [(name_of(path), read_lines(path, options.encoding)) for path in paths]
    if sources is not None and options.source is not None:
        streams[0] = (name_of(options.source), sources)
    tags = None if options.tags is None else TagParser(name_of(options.tags))
    for number, (segment, *lines) in enumerate(in_step([(name, segments), *streams], "segments"), 1):
        if options.source is not None:
            segment.source, segment.source_words, segment.has_own_source = lines.pop(0), None, False
        if options.references:
            segment.references, segment.reference_words = lines[: len(options.references)], None
        if tags is not None:
            if len(segment.hypotheses) != 1:
                raise fault(segment, f"a file of tags labels one translation a segment, not {len(segment.hypotheses)}")
            (hypothesis,) = segment.hypotheses
            hypothesis.words = hypothesis.words or split_spaces(hypothesis.text)
            hypothesis.tags = tags(lines[-1], len(hypothesis.words), number)
        yield segment


class TagParser:
    """Reads the lines of one tag file: n tags for n words, n+1 with the end of the sentence, or 2n+1 with gaps."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._layouts = [(1, 0), (1, 1), (2, 1)]  # (a, b) for a*n + b tags, as long as every line so far fits

    def __call__(self, line: str, words: int, number: int) -> list[Literal["OK", "BAD"]]:
        tags = line.upper().split()
        if unknown := set(tags) - {"OK", "BAD"}:
            raise InputError(f"{self._name}, line {number}: tags are OK or BAD, not {min(unknown)!r}")
        fitting = [(a, b) for a, b in self._layouts if a * words + b == len(tags)]
        if not fitting:
            expected = " or ".join(str(a * words + b) for a, b in self._layouts)
            why = ", as in the lines before" if number > 1 else ""
            raise InputError(
                f"{self._name}, line {number}: {len(tags)} tags for {words} words; expected {expected}{why}"
            )
        self._layouts = fitting
        return cast(list[Literal["OK", "BAD"]], tags[1::2] if fitting[0] == (2, 1) else tags[:words])


def with_scores(segments: Iterator[Segment], name: str, options: Options) -> Iterator[Segment]:
    """Add the files of human and of outside scores. `name` is that of the segments."""
    for field, files in (("quality", options.quality), ("features", options.scores)):
        for key, path in files.items():
            segments = _with_file(segments, name, read_lines(path, options.encoding), name_of(path), field, key)
    return segments


def _with_file(
    segments: Iterator[Segment], name: str, lines: Iterator[str], file: str, field: str, key: str
) -> Iterator[Segment]:
    """The file has a line for each translation, or mt-metrics-eval's block of lines for each system."""

    def put(hypothesis: Hypothesis, value: str, origin: str) -> None:
        numbers = {other: number for other, number in (getattr(hypothesis, field) or {}).items() if other != key}
        if field == "quality" or value.strip().lower() not in _MISSING:  # only an outside score may be missing
            numbers[key] = parse_score(value, origin)
        setattr(hypothesis, field, numbers or None)

    first = list(islice(lines, 1))
    if first and _SYSTEM_AND_SCORE.fullmatch(first[0]):
        listed = list(segments)
        for hypothesis, line, value in _by_system(listed, name, parse_blocks(chain(first, lines), file), file):
            put(hypothesis, value, f"{file}, line {line + 1} of {hypothesis.system}")
        yield from listed
        return
    rows = ((segment, n) for segment in segments for n in range(len(segment.hypotheses)))
    pairs = in_step([(name, rows), (file, chain(first, lines))], "translations")
    for number, ((segment, n), value) in enumerate(pairs, 1):
        put(segment.hypotheses[n], value, f"{file}, line {number}")
        if n == len(segment.hypotheses) - 1:
            yield segment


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
    length = lengths.pop()
    lines: Sequence[int] = range(length)
    if length != len(segments):  # they may be a selection whose ids are their lines, as in `wmt23`
        lines = [int(segment.id or 0) for segment in segments if str(segment.id).isdecimal()]
        if not (len(set(lines)) == len(segments) <= max(lines) - min(lines) and max(lines) < length):
            raise InputError(f"{name} has {len(segments)} segments, but {file} has {length} lines for each system")
    for segment, line in zip(segments, lines, strict=True):
        for hypothesis in segment.hypotheses:
            if hypothesis.system in found and (value := found[hypothesis.system][line]) is not None:
                yield hypothesis, line, value
