"""The paper's 11 findings as contrasts. They are fixed ahead of the runs: a result is no reason to edit them.

A side of a contrast is a study and values of its sweep. It stands for the mean over every job of the study that has
those values ("a,b" is either), and over the seeds.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

CHANCE = "chance"  # as a side: a score that is the same for every row

# Where a claim puts the first side less the second
ABOVE = (0.0, math.inf)
ALIKE = (-0.02, 0.02)  # the paper reads a gap of 0.017 as "about the same"
NO_GAIN = (-math.inf, 0.01)  # the paper's gain, which it reads as nothing, is 0.003


@dataclass(frozen=True)
class Contrast:
    first: str
    second: str
    claim: tuple[float, float] = ABOVE
    metric: str = "iroc"  # or correct_share


@dataclass(frozen=True)
class Finding:
    text: str
    contrasts: Sequence[Contrast]  # it claims all of them
    without_scores: Sequence[Contrast] = ()  # where lists have no posteriors, relative frequencies stand in


def _ordered(study: str, *rows: str, metric: str = "iroc") -> list[Contrast]:
    """Each row is above the next."""
    return [Contrast(f"{study} {high}", f"{study} {low}", metric=metric) for high, low in pairwise(rows)]


def _top_three(together: str, *singles: str) -> list[Contrast]:
    beats = [Contrast(f"table4 {together}", f"table4 {single}") for single in singles]
    return [*beats, Contrast("table4 all", f"table4 {together}", NO_GAIN)]


FINDINGS = (
    Finding(
        "A confidence layer beats the baseline and any raw feature",
        [
            Contrast("table2 nll mlp20", CHANCE),
            Contrast("table3 all", "table3 best_single"),
            Contrast("figure2 mlp20", CHANCE),
            Contrast("figure2 mlp20", "figure2 raw"),
        ],
    ),
    Finding("Classification beats regression", _ordered("table2", "nll", "regression")),
    Finding("Base ≈ All", [Contrast("table3 base", "table3 all", ALIKE)]),
    Finding("BD > BI", _ordered("table3", "bd", "bi")),
    Finding("T > ST > S", _ordered("table3", "t", "st", "s")),
    Finding("N-best features add value", _ordered("table3", "all", "no_nbest")),
    Finding(
        "any > Model 1 > source",
        _ordered("table4", "any", "model1", "source"),
        _ordered("table4", "any_frequency", "model1", "source_frequency"),
    ),
    Finding(
        "The top three beat each single feature, and the rest adds nothing",
        _top_three("top_three", "any", "model1", "source"),
        _top_three("top_three_frequency", "any_frequency", "model1", "source_frequency"),
    ),
    Finding("Hidden units beat naive Bayes", _ordered("figure2", "mlp5,mlp10,mlp20", "naive_bayes")),
    Finding(
        "PER is the easiest to learn", [Contrast("table5 per", "table5 pos"), Contrast("table5 per", "table5 wer")]
    ),
    Finding("Pos < WER < PER in correct share", _ordered("table5", "per", "wer", "pos", metric="correct_share")),
)
