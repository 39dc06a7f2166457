"""Experts' MQM on WMT23's systems, with the published scorers that read no reference (Freitag et al. 2023)."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from cemt.corpus.findings import Severity, Span
from cemt.corpus.records import Hypothesis, Segment
from cemt.data.config import DataConfig
from cemt.data.mqm import by_line
from cemt.data.repository import languages, locate, locate_all
from cemt.errors import InputError
from cemt.formats.lines import read_lines
from cemt.formats.parallel import parse_score
from cemt.formats.scores import parse_blocks

PAIRS = ("en-de", "zh-en")
_URL = "https://raw.githubusercontent.com/wmt-conference/ErrorSpanAnnotation/e7f88b5/data/mt-metrics-eval-v2/wmt23"
_RATERS = {"en-de": ["merged"], "zh-en": [f"rater{number}" for number in range(1, 9)]}
_REFERENCE = "refA"
_KEPT = -5  # a translation is kept if its MQM is above this, the cost of one major error


class _Error(msgspec.Struct):
    start: int
    end: int
    category: str
    severity: Severity
    score: float
    is_source_error: bool


class _Rating(msgspec.Struct):
    errors: list[_Error]


def files(config: DataConfig) -> list[Path]:
    return [path for group in _files(config) for path in group]


def splits(config: DataConfig) -> Iterator[tuple[str, Segment]]:
    texts, (mqm_file,), rating_files, score_files, outputs = _files(config)
    sources, systems = len(list(read_lines(texts[0]))), [path.stem for path in outputs]
    blocks = {path: parse_blocks(read_lines(path), str(path)) for path in (mqm_file, *rating_files, *score_files)}
    for path, block in blocks.items():
        if short := [system for system in systems if len(block.get(system, ())) != sources]:
            raise InputError(f"{path}: {len(block.get(short[0], ()))} lines for {short[0]}, but {sources} sources")

    def rated(system: str, line: int, text: str) -> Hypothesis | None:
        if blocks[mqm_file][system][line] is None:
            return None
        values = {path: value for path, block in blocks.items() if (value := block[system][line]) is not None}
        mqm = parse_score(values[mqm_file], str(mqm_file))
        rater = next((path for path in rating_files if path in values), None)  # a few lines have several
        return Hypothesis(
            text,
            features={
                path.name.removesuffix("-src.seg.score"): parse_score(values[path], str(path))
                for path in score_files
                if path in values
            },
            quality={"mqm": mqm, "kept": float(mqm > _KEPT)},
            system=system,
            errors=_errors(values[rater], rater) if rater else None,
            meta={"rater": rater.name.split(".")[2]} if rater else None,
        )

    return by_line([*texts, *outputs], rated, languages(config, PAIRS))


def _files(config: DataConfig) -> list[list[Path]]:
    languages(config, PAIRS)
    pair = config.pair
    groups = (
        [f"sources/{pair}.txt", f"documents/{pair}.docs", f"references/{pair}.{_REFERENCE}.txt"],
        [f"human-scores/{pair}.mqm.seg.score"],
        [f"human-scores/{pair}.mqm.{rater}.seg.rating" for rater in _RATERS[pair]],
    )
    return [
        *([locate(config, "wmt23", _URL, name) for name in group] for group in groups),
        [p for p in locate_all(config, "wmt23", _URL, f"metric-scores/{pair}") if p.name.endswith("-src.seg.score")],
        [p for p in locate_all(config, "wmt23", _URL, f"system-outputs/{pair}") if p.stem != _REFERENCE],
    ]


def _errors(rating: str, path: Path) -> list[Span]:
    """Those that cost something: a fault of the source does not, nor a free but right translation."""
    try:
        errors = msgspec.json.decode(rating, type=_Rating).errors
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: {error}") from None
    return [
        Span(e.start, e.end, "source" if e.is_source_error else "translation", e.severity, e.category)
        for e in errors
        if e.score
    ]
