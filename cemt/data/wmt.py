"""The systems of WMT's general tasks of 2022, 2023 and 2024, pooled as one list for each source."""

import csv
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from cemt.corpus.findings import Severity, Span
from cemt.corpus.records import Hypothesis, Segment
from cemt.data.mqm import kept
from cemt.data.public import Found, PublicSet, decode_json
from cemt.data.shares import place
from cemt.errors import InputError
from cemt.formats.lines import read_lines
from cemt.formats.parallel import in_step, parse_blocks, parse_score
from cemt.formats.reading import read

_GITHUB = "https://raw.githubusercontent.com/wmt-conference"

# WMT22, Chinese to English: twelve systems without scores or ranks, and two references

_SYSTEMS_22 = (
    *("AISP-SJTU", "DLUT", "HuaweiTSC", "JDExploreAcademy", "Lan-Bridge", "LanguageX", "NiuTrans"),
    *("Online-A", "Online-B", "Online-G", "Online-W", "Online-Y"),
)
_URL_22 = f"{_GITHUB}/wmt22-news-systems/20240a2e96a50e823ea8cdf37fd8af52547146e3"
_FILES_22 = (
    "txt/sources/generaltest2022.zh-en.src.zh",
    *(f"txt/references/generaltest2022.zh-en.ref.{reference}.en" for reference in "AB"),
    *(f"txt/system-outputs/generaltest2022.zh-en.hyp.{system}.en" for system in _SYSTEMS_22),
)


def _read_22(pair: str, paths: list[Path]) -> Found:
    source, reference_a, reference_b, first, *others = paths
    for segment in read(first, "text", source=source, references=[reference_a, reference_b], systems=others):
        for hypothesis, system in zip(segment.hypotheses, _SYSTEMS_22, strict=True):
            hypothesis.system = system
        at = place(segment, seed=22)
        yield "train" if at < 0.6 else "dev" if at < 0.8 else "test", segment.origin, segment


WMT22 = PublicSet("wmt22", _URL_22, {"zh-en": _FILES_22}, _read_22)


def _text_files(pair: str) -> list[str]:
    return [f"sources/{pair}.txt", f"documents/{pair}.docs", f"references/{pair}.refA.txt", f"system-outputs/{pair}/*"]


def _rated_lines(paths: list[Path], rated: Callable[[str, int, str], Hypothesis | None]) -> Found:
    """The rated sources of `_text_files`, half as dev and half as test. A segment's id is its line, counted from 0.

    `rated(system, line, text)` is None for a translation that nobody rated.
    """
    for line, (source, document, reference, *texts) in enumerate(in_step([(str(p), read_lines(p)) for p in paths])):
        found = (rated(path.stem, line, text) for path, text in zip(paths[3:], texts, strict=True))
        if hypotheses := list(filter(None, found)):
            domain, _, name = document.partition("\t")
            segment = Segment(id=str(line), source=source, references=[reference], hypotheses=hypotheses, ranked=False)
            segment.file, segment.meta = name, {"domain": domain}
            yield "dev" if place(segment, seed=23) < 0.5 else "test", f"{paths[0]}, line {line + 1}", segment


# WMT23 (Freitag et al. 2023): experts' MQM, and the published scorers that read no reference

_URL_23 = f"{_GITHUB}/ErrorSpanAnnotation/e7f88b5/data/mt-metrics-eval-v2/wmt23"
_RATERS_23 = {"en-de": ["merged"], "zh-en": [f"rater{number}" for number in range(1, 9)]}
_FILES_23 = {
    pair: [
        f"human-scores/{pair}.mqm.seg.score",
        *(f"human-scores/{pair}.mqm.{rater}.seg.rating" for rater in raters),
        f"metric-scores/{pair}/*-src.seg.score",
        *_text_files(pair),
    ]
    for pair, raters in _RATERS_23.items()
}
_KEPT = -5  # a translation is kept if its MQM is above this, the cost of one major error


class _MqmError(msgspec.Struct):
    start: int
    end: int
    category: str
    severity: Severity
    score: float
    is_source_error: bool


class _MqmRating(msgspec.Struct):
    errors: list[_MqmError]


def _read_23(pair: str, paths: list[Path]) -> Found:
    blocks = {path: parse_blocks(read_lines(path), str(path)) for path in paths if ".seg." in path.name}
    texts = [path for path in paths if path not in blocks and path.stem != "refA"]
    sources = len(list(read_lines(texts[0])))
    for path, block in blocks.items():
        for system in (output.stem for output in texts[3:]):
            if (count := len(block.get(system, ()))) != sources:
                raise InputError(f"{path}: {count} lines for {system}, but {sources} sources")

    def rated(system: str, line: int, text: str) -> Hypothesis | None:
        values = {path: value for path, block in blocks.items() if (value := block[system][line]) is not None}
        if paths[0] not in values:
            return None
        mqm = parse_score(values.pop(paths[0]), str(paths[0]))
        hypothesis = Hypothesis(text, quality={"mqm": mqm, "kept": float(mqm > _KEPT)}, system=system)
        hypothesis.features = {}
        for path, value in values.items():
            if path.suffix == ".score":
                hypothesis.features[path.name.removesuffix("-src.seg.score")] = parse_score(value, str(path))
            elif hypothesis.errors is None:  # a few lines have several raters
                hypothesis.errors, hypothesis.meta = _mqm_spans(value, path), {"rater": path.name.split(".")[2]}
        return hypothesis

    return _rated_lines(texts, rated)


def _mqm_spans(rating: str, path: Path) -> list[Span]:
    """The errors that cost something: a fault of the source does not, nor a free but right translation."""
    return [
        Span(e.start, e.end, "source" if e.is_source_error else "translation", e.severity, e.category)
        for e in decode_json(rating, _MqmRating, path).errors
        if e.score
    ]


WMT23 = PublicSet("wmt23", _URL_23, _FILES_23, _read_23)

# WMT24 (Kocmi et al. 2024): error spans and scores from 0 to 100 (ESA), on LLMs and online systems

_URL_24 = f"{_GITHUB}/wmt24-news-systems/bfa937e"
_TARGETS_24 = {"en-cs": "ces", "en-zh": "zho"}
_TABLE_24 = "humeval/esa_generalMT2024_wave2.csv"
_FILES_24 = {pair: [_TABLE_24, *(f"txt/{name}" for name in _text_files(pair))] for pair in _TARGETS_24}


class _EsaMark(msgspec.Struct):
    start_i: int | Literal["missing"]
    end_i: int | Literal["missing"]  # inclusive
    severity: str


class _EsaRating(NamedTuple):
    time: float
    rater: str
    score: float
    marks: list[_EsaMark]


def _read_24(pair: str, paths: list[Path]) -> Found:
    ratings = _esa_ratings(paths[0], _TARGETS_24[pair])

    def rated(system: str, line: int, text: str) -> Hypothesis | None:
        if (rating := ratings.get((system, line))) is None:
            return None
        errors = [_esa_span(mark, len(text)) for mark in rating.marks]
        quality = {"esa": rating.score, "kept": kept(errors)}
        return Hypothesis(text, errors=errors, quality=quality, system=system, meta={"rater": rating.rater})

    return _rated_lines(paths[1:], rated)


def _ratings_digest(path: Path) -> str:
    """The table also holds other pairs, so its checksum is that of the ratings that are read from it."""
    ratings = [sorted(_esa_ratings(path, language).items()) for language in _TARGETS_24.values()]
    return hashlib.sha256(msgspec.json.encode(ratings)).hexdigest()


def _esa_ratings(path: Path, language: str) -> dict[tuple[str, int], _EsaRating]:
    """The last rating of each system's line, without the tutorials and the items that tested the raters."""
    found: dict[tuple[str, int], _EsaRating] = {}
    rows = csv.reader(read_lines(path))
    try:
        for rater, system, line, kind, source, target, score, document, _, marks, _, end in rows:
            is_real = kind == "TGT" and "#" not in document and "tutorial" not in document
            if is_real and (source, target) == ("eng", language):
                rating = _EsaRating(float(end), rater, float(score), msgspec.json.decode(marks, type=list[_EsaMark]))
                if rating.time >= found.get((system, int(line)), rating).time:
                    found[system, int(line)] = rating
    except (ValueError, csv.Error, msgspec.DecodeError) as error:
        raise InputError(f"{path}, line {rows.line_num}: not a row of ratings ({error})") from None
    return found


def _esa_span(mark: _EsaMark, length: int) -> Span:
    """Raters mark an omission without a place, so it becomes an empty span at the end of the translation."""
    severity: Severity = "major" if mark.severity == "major" else "minor"
    if mark.start_i == "missing" or mark.end_i == "missing":
        return Span(length, length, "translation", severity, "omission")
    return Span(min(mark.start_i, length), min(mark.end_i + 1, length), "translation", severity)


WMT24_ESA = PublicSet("wmt24_esa", _URL_24, _FILES_24, _read_24, {_TABLE_24: _ratings_digest})
