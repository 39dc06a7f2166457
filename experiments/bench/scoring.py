"""Scoring, from text to JSON, against one forward pass of a pretrained encoder."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

import cemt
from cemt.corpus.records import Segment
from cemt.estimator.estimator import Estimator
from cemt.formats.writing import json_lines
from cemt.metrics.outcomes import load_outcomes
from experiments.bench.measuring import Figure, Setup, speed_up, timed
from experiments.bench.process import run_cemt

_BATCH = 16


def _ours(estimator: Estimator, path: Path) -> list[bytes]:
    return [msgspec.json.encode(result) for result in estimator.score(cemt.read(path))]


def one_pass(tokenizer: Any, encoder: Any, segments: Sequence[Segment]) -> None:
    """Source and translation as one sequence, batched by length so that little is padding."""
    pairs = tokenizer([(s.source, h.text) for s in segments for h in s.hypotheses])["input_ids"]
    pairs.sort(key=len)
    with torch.inference_mode():
        for start in range(0, len(pairs), _BATCH):
            encoder(**tokenizer.pad({"input_ids": pairs[start : start + _BATCH]}, return_tensors="pt"))


def _check(lines: list[bytes], run_folder: Path) -> None:
    """Against the probabilities that training gave the same segments, from its cached features."""
    hypotheses = [h for line in lines for h in json.loads(line)["hypotheses"]]
    outcomes = load_outcomes(run_folder / "outcomes.npz")
    for level, scored in (("sentence", hypotheses), ("word", [word for h in hypotheses for word in h["words"]])):
        expected = np.asarray(outcomes[f"{level}.test"].probability)
        np.testing.assert_allclose([row["confidence"] for row in scored], expected, atol=1e-5)


def run(setup: Setup) -> Iterator[Figure]:
    run_cemt("train", *setup.neural, f"hydra.run.dir={setup.work}/run", f"extraction.cache={setup.work}/cache")
    splits = {split: setup.neural_split(split) for split in ("dev", "test")}
    for split, segments in splits.items():
        with (setup.work / f"{split}.jsonl").open("wb") as file:
            file.writelines(json_lines(segments))
    estimator = cemt.load(setup.work / "run" / "model")
    peer = partial(
        one_pass, AutoTokenizer.from_pretrained(setup.encoder), AutoModel.from_pretrained(setup.encoder).eval()
    )
    _ours(estimator, setup.work / "dev.jsonl")  # both sides warm up on other text
    peer(splits["dev"][:_BATCH])

    lines, ours = timed(partial(_ours, estimator, setup.work / "test.jsonl"))
    _, theirs = timed(partial(peer, splits["test"]))
    _check(lines, setup.work / "run")
    yield speed_up(f"scoring {len(lines):,} segments at both levels, against {setup.encoder}", ours, theirs, 200)
    yield Figure("scoring", f"{len(lines) / ours:,.0f} segments a second against {len(lines) / theirs:,.1f}")
