"""Experts' error spans on translations of newstest2021 (Freitag et al. 2021), as WMT23's QE task gave them out."""

from collections.abc import Iterator
from pathlib import Path

from cemt.corpus.findings import Severity, Span
from cemt.corpus.records import Segment
from cemt.data.config import DataConfig
from cemt.data.mqm import Rated, by_source, rated_hypothesis
from cemt.data.repository import languages, locate
from cemt.data.shares import place_of_name
from cemt.errors import InputError
from cemt.formats.lines import read_lines

PAIRS = ("en-de", "zh-en")
_URL = "https://raw.githubusercontent.com/WMT-QE-Task/wmt-qe-2023-data/74efc08"
_SEVERITIES: dict[str, Severity] = {"minor": "minor", "major": "major"}


def files(config: DataConfig) -> list[Path]:
    languages(config, PAIRS)
    return [locate(config, "mqm_news21", _URL, f"task_2/train/2021_{config.pair}_processed.tsv")]


def splits(config: DataConfig) -> Iterator[tuple[str, Segment]]:
    """About 70% of the documents are train, 15% dev and 15% test."""
    (path,) = files(config)
    for segment in by_source(_ratings(path), languages(config, PAIRS), str(path)):
        at = place_of_name(str(segment.file))
        yield "train" if at < 0.7 else "dev" if at < 0.85 else "test", segment


def _ratings(path: Path) -> Iterator[Rated]:
    for number, line in enumerate(read_lines(path), 1):
        try:
            system, document, position, rater, source, text, starts, ends, severities = line.split("\t")
            errors = [
                Span(int(start), int(end), "translation", _SEVERITIES[severity])
                for start, end, severity in zip(starts.split(), ends.split(), severities.split(), strict=True)
                if severity != "no-error"
            ]
        except (ValueError, KeyError):
            raise InputError(
                f"{path}, line {number}: expected nine fields, the last three of them starts, ends and severities"
            ) from None
        if not position.isdigit():  # a name with a space in it took the place of the segment's number
            document = f"{document} {position}"
        yield Rated(document, source, rated_hypothesis(text, errors, system.removeprefix("hyp."), rater))
