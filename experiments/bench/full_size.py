"""The paper's scale, with the `cemt` command on all cores, from a cold cache; and a tenth of it, to see the growth."""

import json
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from experiments.bench import synthetic
from experiments.bench.measuring import Figure, Setup
from experiments.bench.process import Usage, run_cemt

SENTENCE_SOURCES = 6500
WORD_SOURCES = 1700  # a little over 50 million words
_SPLITS = {"train": 0.8, "dev": 0.1, "test": 0.1}
_MINUTES, _GIGABYTES, _GROWTH = 15, 4, 11
_CONSTANT = 1.1  # memory counts as constant within this factor


class _Text(msgspec.Struct):
    text: str


class _Texts(msgspec.Struct):
    hypotheses: list[_Text]


def files(setup: Setup, sources: float) -> dict[str, Path]:
    return {
        split: synthetic.file(setup.inputs, setup.count(round(sources * share)), seed)
        for seed, (split, share) in enumerate(_SPLITS.items())
    }


def _train(setup: Setup, data: dict[str, Path], overrides: Sequence[str], folder: Path) -> Usage:
    paths = [f"data.{split}={path}" for split, path in data.items()]
    places = f"hydra.sweep.dir={folder}", f"extraction.cache={setup.work}/cache"
    usage = run_cemt("train", "-m", "data=files", "data.tokenizer=none", *paths, *overrides, *places)
    shutil.rmtree(setup.work / "cache")
    return usage


def _size(data: dict[str, Path]) -> str:
    lengths, decode = [], msgspec.json.Decoder(_Texts).decode
    for path in data.values():
        with path.open("rb") as file:
            lengths += [h.text.count(" ") + 1 for line in file for h in decode(line).hypotheses]
    return f"{len(lengths):,} hypotheses with {sum(lengths):,} words"


def _level(setup: Setup, level: str, sources: int, overrides: Sequence[str]) -> Iterator[Figure]:
    data = files(setup, sources)
    tenth = _train(setup, files(setup, sources / 10), overrides, setup.work / "tenth")
    full = _train(setup, data, overrides, setup.work / "full")
    minutes, gigabytes, growth = full.seconds / 60, full.peak_bytes / 1e9, full.seconds / tenth.seconds
    yield Figure(f"{level} level: time", f"{minutes:.1f} min", f"{_MINUTES} min", minutes <= _MINUTES)
    yield Figure(f"{level} level: memory", f"{gigabytes:.2f} GB", f"{_GIGABYTES} GB", gigabytes <= _GIGABYTES)
    growth_text = f"{growth:.1f}× ({full.seconds:.0f} s against {tenth.seconds:.0f} s)"
    yield Figure(f"{level} level: time for ten times the sources", growth_text, f"{_GROWTH}×", growth <= _GROWTH)
    for path in sorted(setup.work.glob("full/*/metrics.json")):
        metrics = json.loads(path.read_text())
        stages = ", ".join(f"{stage} {seconds:.0f} s" for stage, seconds in metrics["seconds"].items())
        yield Figure(
            f"{level} level: job {path.parent.name}", f"{stages}; test NCE {metrics[level]['test']['nce']:.3f}"
        )
    yield Figure(f"{level} level: input", _size(data))


def sentences(setup: Setup) -> Iterator[Figure]:
    return _level(setup, "sentence", SENTENCE_SOURCES, ["sentence=werg,nist", "word=none", "model=mlp20"])


def words(setup: Setup) -> Iterator[Figure]:
    yield from _level(setup, "word", WORD_SOURCES, ["sentence=none", "word=per", "model=mlp20"])
    small, large = (
        run_cemt("score", setup.work / "full/0/model", files(setup, sources)["test"], "-o", setup.work / "scores")
        for sources in (WORD_SOURCES / 10, WORD_SOURCES)
    )
    growth = large.peak_bytes / small.peak_bytes
    measured = f"{growth:.2f}× ({large.peak_bytes / 1e6:.0f} MB against {small.peak_bytes / 1e6:.0f} MB)"
    yield Figure("scoring: memory for ten times the input", measured, f"{_CONSTANT}×", growth <= _CONSTANT)
