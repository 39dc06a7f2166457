"""Error spans and scores from 0 to 100 on WMT24's LLMs and online systems (Kocmi et al. 2024)."""

import csv
import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from cemt.corpus.findings import Severity, Span
from cemt.corpus.records import Hypothesis, Segment
from cemt.data.config import DataConfig
from cemt.data.mqm import by_line, kept
from cemt.data.repository import languages, locate, locate_all
from cemt.errors import InputError
from cemt.formats.lines import read_lines

PAIRS = ("en-cs", "en-zh")
_URL = "https://raw.githubusercontent.com/wmt-conference/wmt24-news-systems/bfa937e"
_TARGETS = {"en-cs": "ces", "en-zh": "zho"}


class _Mark(msgspec.Struct):
    start_i: int | Literal["missing"]
    end_i: int | Literal["missing"]  # inclusive
    severity: str


class _Rating(NamedTuple):
    time: float
    rater: str
    score: float
    marks: list[_Mark]


def files(config: DataConfig) -> list[Path]:
    languages(config, PAIRS)
    texts = f"sources/{config.pair}.txt", f"documents/{config.pair}.docs", f"references/{config.pair}.refA.txt"
    table = locate(config, "wmt24_esa", _URL, "humeval/esa_generalMT2024_wave2.csv", ratings_digest)
    outputs = locate_all(config, "wmt24_esa", _URL, f"txt/system-outputs/{config.pair}")
    return [table, *(locate(config, "wmt24_esa", _URL, f"txt/{name}") for name in texts), *outputs]


def splits(config: DataConfig) -> Iterator[tuple[str, Segment]]:
    table, *parallel = files(config)
    ratings = _ratings(table, _TARGETS[config.pair])

    def rated(system: str, line: int, text: str) -> Hypothesis | None:
        if (rating := ratings.get((system, line))) is None:
            return None
        errors = [_span(mark, len(text)) for mark in rating.marks]
        quality = {"esa": rating.score, "kept": kept(errors)}
        return Hypothesis(text, errors=errors, quality=quality, system=system, meta={"rater": rating.rater})

    return by_line(parallel, rated, languages(config, PAIRS))


def ratings_digest(path: Path) -> str:
    """The table also holds other pairs, so its checksum is that of the ratings that are read from it."""
    ratings = [sorted(_ratings(path, language).items()) for language in _TARGETS.values()]
    return hashlib.sha256(msgspec.json.encode(ratings)).hexdigest()


def _ratings(path: Path, language: str) -> dict[tuple[str, int], _Rating]:
    """The last rating of each system's line, without the tutorials and the items that tested the raters."""
    found: dict[tuple[str, int], _Rating] = {}
    rows = csv.reader(read_lines(path))
    try:
        for rater, system, line, kind, source, target, score, document, _, marks, _, end in rows:
            is_real = kind == "TGT" and "#" not in document and "tutorial" not in document
            if is_real and (source, target) == ("eng", language):
                rating = _Rating(float(end), rater, float(score), msgspec.json.decode(marks, type=list[_Mark]))
                if rating.time >= found.get((system, int(line)), rating).time:
                    found[system, int(line)] = rating
    except (ValueError, csv.Error, msgspec.DecodeError) as error:
        raise InputError(f"{path}, line {rows.line_num}: not a row of ratings ({error})") from None
    return found


def _span(mark: _Mark, length: int) -> Span:
    """Raters mark an omission without a place, so it becomes an empty span at the end of the translation."""
    severity: Severity = "major" if mark.severity == "major" else "minor"
    if mark.start_i == "missing" or mark.end_i == "missing":
        return Span(length, length, "translation", severity, "omission")
    return Span(min(mark.start_i, length), min(mark.end_i + 1, length), "translation", severity)
