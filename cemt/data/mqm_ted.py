"""Experts' error spans on translations of TED talks (Freitag et al. 2021, arXiv:2104.14478)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from cemt.corpus.findings import Side, Span
from cemt.corpus.records import Hypothesis, Segment, validate
from cemt.corpus.tokens import split_unicode
from cemt.data.config import DataConfig
from cemt.data.mqm import kept, penalty
from cemt.data.repository import languages, locate
from cemt.errors import InputError
from cemt.formats.lines import read_lines

PAIRS = ("en-de", "zh-en")
_URL = "https://raw.githubusercontent.com/google/wmt-mqm-human-evaluation/7fadea281aff8db61cc72fc3d469a4dca78b82a6"
_COLUMNS = ("system", "doc", "seg_id", "rater", "source", "target", "category", "severity")
_SPLITS = {  # both pairs have the same five talks, under other names; the two that are not named here are train
    "en-de": {"talk.3": "dev", "talk.5": "dev", "talk.4": "test"},
    "zh-en": {"talk.5": "dev", "talk.7": "dev", "talk.6": "test"},
}
_MARK = re.compile("</?v>")

_Row = dict[str, str]


def files(config: DataConfig) -> list[Path]:
    pair = "".join(languages(config, PAIRS))
    return [locate(config, "mqm_ted", _URL, f"ted/{pair}/mqm_ted_{pair}.tsv")]


def splits(config: DataConfig) -> Iterator[tuple[str, Segment]]:
    """One list for each source, of every system's translation and the human ones. Whole talks make the splits."""
    (path,) = files(config)
    for (talk, number), systems in _errors(path).items():
        source = _MARK.sub("", next(iter(systems.values()))[0]["source"])
        segment = Segment(
            id=number,
            source=source,
            source_words=split_unicode(source),
            hypotheses=[_hypothesis(rows, source) for rows in systems.values()],
            ranked=False,
            languages=languages(config, PAIRS),
            file=talk,
        )
        segment.origin = f"{path}, segment {number}"
        yield _SPLITS[str(config.pair)].get(talk, "train"), validate(segment)


def _errors(path: Path) -> dict[tuple[str, str], dict[str, list[_Row]]]:
    """The rows, one an error, by segment and system. The table has no quoting."""
    lines = read_lines(path)
    header = next(lines, "").split("\t")
    if missing := [name for name in _COLUMNS if name not in header]:
        raise InputError(f"{path}: no column {missing[0]}")
    found: dict[tuple[str, str], dict[str, list[_Row]]] = defaultdict(lambda: defaultdict(list))
    for number, line in enumerate(lines, 2):
        row = dict(zip(header, line.split("\t"), strict=False))
        if not all(name in row for name in _COLUMNS):
            raise InputError(f"{path}, line {number}: {len(row)} fields under {len(header)} headings")
        found[row["doc"], row["seg_id"]][row["system"]].append(row)
    return found


def _hypothesis(rows: list[_Row], source: str) -> Hypothesis:
    text = _MARK.sub("", rows[0]["target"])
    marked = [row for row in rows if row["severity"] in ("Major", "Minor") and row["category"] != "Source error"]
    errors = [_span(row, len(text), len(source)) for row in marked]
    return Hypothesis(
        text,
        words=split_unicode(text),
        errors=errors,
        quality={
            "mqm": penalty(errors),
            "major": float(sum(error.severity == "major" for error in errors)),
            "kept": kept(errors),
        },
        system=rows[0]["system"],
        meta={"rater": rows[0]["rater"]},
    )


def _span(row: _Row, length: int, source_length: int) -> Span:
    """A span that is never closed runs to the end, and an error without one lies there."""
    side: Side = "source" if "<v>" in row["source"] and "<v>" not in row["target"] else "translation"
    copy, length = (row["source"], source_length) if side == "source" else (row["target"], length)
    before, _, rest = copy.partition("<v>")
    start, end = min(len(before), length), min(len(before + rest.partition("</v>")[0]), length)
    return Span(start, end, side, "major" if row["severity"] == "Major" else "minor", row["category"])
