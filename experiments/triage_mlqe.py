"""Triage on MLQE-PE, with HTER <= 0.3 as correct: trained and tuned on train, the cut from dev, measured on test.

Run: python -m experiments.triage_mlqe DATA [PAIR ...]
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import cemt
from cemt.corpus.records import Segment
from cemt.estimator.estimator import Estimator
from cemt.formats import jsonl
from experiments.data import PAIRS, mlqe_pe, splits

TARGETS = (0.7, 0.8, 0.9)
LABELS = ["sentence=given", "sentence.name=hter", "sentence.threshold=0.3", "trainer.resamples=0"]
MODELS = {
    "default": ["word=given"],
    "log-probability": ["word=none", "model=raw", "features.names=[token_logprob_mean]"],
}


def is_correct(segments: Sequence[Segment]) -> np.ndarray:
    return np.array([(s.hypotheses[0].quality or {})["hter"] <= 0.3 for s in segments])


def cell(estimator: Estimator, dev: Sequence[Segment], test: Sequence[Segment], target: float) -> str:
    if cemt.threshold(estimator, dev, target).cut is None:
        return "no cut"
    accepted = np.array([verdict.verdict == "accept" for verdict in cemt.triage(estimator, test)])
    if not accepted.any():
        return "none accepted"
    precision = is_correct(test)[accepted].mean()
    figures = f"{precision:.3f} / {accepted.mean():.0%}"
    return figures if precision >= target else f"**{figures}**"


def main(data: Path, pairs: Sequence[str]) -> None:
    print(f"| pair | correct: dev / test | score | {' | '.join(map(str, TARGETS))} |\n|---|---|---|--:|--:|--:|")
    for pair in pairs:
        parts = splits(mlqe_pe(data, pair))
        head = f"{pair} | {is_correct(parts['dev']).mean():.0%} / {is_correct(parts['test']).mean():.0%}"
        with tempfile.TemporaryDirectory() as folder:
            with (train := Path(folder) / "train.jsonl").open("wb") as file:
                jsonl.write(parts["train"], file)
            for name, overrides in MODELS.items():
                estimator = cemt.train(["data=files", f"data.train={train}", *LABELS, *overrides])
                cells = [cell(estimator, parts["dev"], parts["test"], target) for target in TARGETS]
                print(f"| {head} | {name} | {' | '.join(cells)} |", flush=True)
                head = "|"


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or PAIRS)
