"""Line-parallel files: sources, references, WMT's word tags and sentence scores."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from typing import Any, Literal, cast

from cemt.corpus.records import Hypothesis, Segment, fault
from cemt.corpus.tokens import split_spaces
from cemt.errors import InputError
from cemt.formats.lines import name_of, read_lines
from cemt.formats.options import Options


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


def attach(
    segments: Iterator[Segment], name: str, options: Options, sources: Iterable[str] | None = None
) -> Iterator[Segment]:
    """Add line i of the source, references and tags to segment i. They replace what the segment itself has.

    `sources` stand for the lines of `options.source`, where the caller has read that file already.
    """
    streams: list[tuple[str, Iterable[str]]] = [
        (name_of(path), read_lines(path, options.encoding)) for path in options.text_files
    ]
    if sources is not None and options.source is not None:
        streams[0] = (name_of(options.source), sources)
    tags = None if options.tags is None else TagParser(name_of(options.tags))
    for number, (segment, *row) in enumerate(in_step([(name, segments), *streams], "segments"), 1):
        lines = iter(row)
        if options.source is not None:
            segment.source, segment.source_words, segment.has_own_source = next(lines), None, False
        if options.references:
            segment.references, segment.reference_words = [next(lines) for _ in options.references], None
        if tags is not None:
            hypothesis = _only_hypothesis(segment)
            hypothesis.words = hypothesis.words or split_spaces(hypothesis.text)
            hypothesis.tags = tags(next(lines), len(hypothesis.words), number)
        yield segment


def _only_hypothesis(segment: Segment) -> Hypothesis:
    if len(segment.hypotheses) != 1:
        raise fault(segment, f"a file of tags labels one translation a segment, not {len(segment.hypotheses)}")
    return segment.hypotheses[0]


def parse_score(text: str, origin: str) -> float:
    """A number as a program or a spreadsheet writes it; a comma is always a decimal mark."""
    try:
        value = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        raise InputError(f"{origin}: expected a number, but found {text!r}") from None
    if not math.isfinite(value):
        raise InputError(f"{origin}: the score is {text.strip()}; it must be a finite number")
    return value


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
