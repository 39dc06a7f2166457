"""How often the warning about unusual input sounds: on text like the training data, and on spoiled text.

A batch is a run of consecutive segments from a random start, so it often stays within one document.
Run: python -m experiments.warning_rates DATA [SPLIT]
"""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from cemt.corpus.chunk import Chunk
from cemt.corpus.records import Hypothesis, Segment
from cemt.estimator.drift import DriftMonitor, TrainingStatistics
from experiments.data import PAIRS, iwslt, mlqe_pe, splits, wmt22

SIZES = (1, 10, 100, 1000)  # the last is the whole split where that is smaller


def swapped(segment: Segment) -> Segment:
    (first,) = segment.hypotheses
    hypothesis = replace(first, text=segment.source or "", words=segment.source_words)
    return replace(segment, source=first.text, source_words=first.words, hypotheses=[hypothesis])


def in_base(segment: Segment, base: float) -> Segment:
    (first,), factor = segment.hypotheses, 1 / math.log(base)
    logprobs = first.logprobs and [factor * value for value in first.logprobs]
    return replace(segment, hypotheses=[replace(first, score=first.score and factor * first.score, logprobs=logprobs)])


CHANGES: dict[str, Callable[[Segment], Segment]] = {
    "as it is": lambda segment: segment,
    "languages swapped": swapped,
    "logs in base 2": partial(in_base, base=2),
    "logs in base 10": partial(in_base, base=10),
}


def needs(h: Hypothesis) -> list[str]:
    """What a model with every feature would require."""
    logs = [name for name in ("score", "logprobs") if getattr(h, name) is not None]
    return ["source", *logs, *(f"features.{name}" for name in h.features or ())]


def rate(
    norms: TrainingStatistics, requires: list[str], tokenizer: str, segments: Sequence[Segment], size: int, most: int
) -> float:
    places = max(1, len(segments) - size + 1)
    warned = []
    for start in np.random.default_rng(0).choice(places, min(most, places), replace=False):
        watch = DriftMonitor(norms, requires, 1)
        watch.add(Chunk(segments[start : start + size], tokenizer))
        warned.append(any(watch.findings()))
    return float(np.mean(warned))


def main(data: Path, split: str = "test") -> None:
    sets = [("sample", []), ("IWSLT", iwslt(data)), ("WMT22", wmt22(data))]
    sets += [("MLQE-PE, 7 pairs", mlqe_pe(data, pair)) for pair in PAIRS]
    rates = defaultdict(list)
    for name, overrides in sets:
        parts, tokenizer = splits(overrides), "none" if name == "IWSLT" else "unicode"
        requires = needs(parts["train"][0].hypotheses[0])
        norms = TrainingStatistics.of(parts["train"], tokenizer, requires)
        for change, apply in CHANGES.items():
            if not change.startswith("logs") or {"score", "logprobs"} & set(requires):
                segments = [apply(replace(s, hypotheses=s.hypotheses[:1])) for s in parts[split]]
                most = 300 if change == "as it is" else 50
                rates[change, name].append([rate(norms, requires, tokenizer, segments, n, most) for n in SIZES])
    print("| input | data | 1 segment | 10 | 100 | whole split |\n|---|---|--:|--:|--:|--:|")
    for change, name in sorted(rates, key=lambda key: list(CHANGES).index(key[0])):
        print(f"| {change} | {name} | " + " | ".join(f"{r:.1%}" for r in np.mean(rates[change, name], axis=0)) + " |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
