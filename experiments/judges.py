"""`preset=judges` on WMT23: labels from one half of the sources, and the figures from the other half.

Run: python -m experiments.judges DATA [--labels 100 200 500] [--draws 5]
"""

import argparse
import logging
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

import cemt
from cemt.corpus.records import Segment
from cemt.data.config import DataConfig
from cemt.data.wmt import WMT23
from cemt.metrics import calibration_error, iroc
from cemt.tables import Estimate, Table

MISSING = 0.3  # the chance that a score is removed, in training and in scoring


def halves(data: Path, pair: str) -> tuple[list[Segment], list[Segment]]:
    """Dev and test, with one translation a segment, as a team's marks have."""
    rows: dict[str, list[Segment]] = {"dev": [], "test": []}
    for split, segment in WMT23.splits(DataConfig(pair=pair, root=str(data / "wmt23"))):
        rows[split] += [replace(segment, references=[], hypotheses=[h]) for h in segment.hypotheses]
    return rows["dev"], rows["test"]


def column(segments: Sequence[Segment], field: str, name: str) -> np.ndarray:
    return np.array([getattr(segment.hypotheses[0], field)[name] for segment in segments])


def with_gaps(segments: Sequence[Segment], rng: random.Random) -> list[Segment]:
    def thinned(segment: Segment) -> Segment:
        (hypothesis,) = segment.hypotheses
        features = {name: value for name, value in (hypothesis.features or {}).items() if rng.random() >= MISSING}
        return replace(segment, hypotheses=[replace(hypothesis, features=features)])

    return [thinned(segment) for segment in segments]


def measure(marked: Sequence[Segment], test: Sequence[Segment]) -> tuple[float | None, float | None]:
    estimator = cemt.train(["preset=judges", "trainer.resamples=0", "extraction.workers=1"], train=marked)
    confidence = np.array([result.hypotheses[0].confidence for result in estimator.score(test)])
    kept = column(test, "quality", "kept") > 0
    return iroc(kept, confidence), calibration_error(kept, confidence)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--labels", type=int, nargs="+", default=[200, 500])
    parser.add_argument("--draws", type=int, default=5)
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    rows: list[list[str | Estimate | None]] = []
    for pair in WMT23.pairs:
        dev, test = halves(args.data, pair)
        kept = column(test, "quality", "kept") > 0
        alone = {name: iroc(kept, column(test, "features", name)) or 0 for name in test[0].hypotheses[0].features or ()}
        best = max(alone, key=alone.__getitem__)
        rows.append([pair, f"the best scorer alone ({best})", Estimate(alone[best]), None, None])
        for labels, gaps in [*((labels, False) for labels in args.labels), (max(args.labels), True)]:
            figures = []
            for rng in map(random.Random, range(args.draws)):
                marked = rng.sample(dev, labels)
                figures.append(measure(with_gaps(marked, rng), with_gaps(test, rng)) if gaps else measure(marked, test))
            area, error = np.mean(np.array(figures), axis=0).tolist()
            name = f"{labels} labels" + (f", {MISSING:.0%} of the scores missing" if gaps else "")
            rows.append([pair, name, Estimate(area), Estimate(area - alone[best], form="+.3f"), Estimate(error)])
    print(Table(["pair", "", "IROC", "gain", "calibration error"], rows).render("markdown"), end="")


if __name__ == "__main__":
    main()
