"""How much can skip review for how many calls to a judge, with GEMBA-MQM's published scores as that judge.

The weighing is fitted on the dev half of WMT23 as `cemt threshold` fits it, and measured on the test half.
Run: python -m experiments.judge_chain DATA [MODEL]
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from cemt.corpus.findings import Span
from cemt.decisions.threshold import learn_weighing
from cemt.decisions.triage import Assessment
from cemt.estimator.cut import Cut
from cemt.estimator.results import ScoredHypothesis
from cemt.judge.reply import Judgement
from cemt.tables import Estimate, Table
from experiments import modern

JUDGE, PRECISION = "GEMBA-MQM", 0.9
SHARES = np.linspace(0.1, 1, 10).round(1).tolist()
PLOT = Path("docs/judge-chain.png")


def assessed(data: Path, name: str, split: str, model: str) -> tuple[list[Assessment], list[bool]]:
    """Only the judge's scores are published, so one of -5 or less stands for a major error."""
    assessments, kept = [], []
    confidences = modern.confidences(data, name, split, model).tolist()
    for segment, confidence in zip(modern.rows(data, name, split), confidences, strict=True):
        (hypothesis,) = segment.hypotheses
        assert hypothesis.features and hypothesis.quality
        score = hypothesis.features[JUDGE]
        judgement = Judgement(score, [Span(0, 0, "translation", "major")] if score <= -5 else [])
        scored = ScoredHypothesis(hypothesis.text, confidence)
        assessments.append(Assessment(segment, scored, [], [], [], judgement=judgement))
        kept.append(hypothesis.quality["kept"] > 0)
    return assessments, kept


def skipping(assessments: Sequence[Assessment], kept: Sequence[bool]) -> float:
    """The largest share that any cut accepts at the precision."""
    rows = np.array([(-a.confidence, k) for a, k in zip(assessments, kept, strict=True) if a.eligible]).reshape(-1, 2)
    _, group = np.unique(rows[:, 0], return_inverse=True)
    accepted, correct = np.bincount(group).cumsum(), np.bincount(group, rows[:, 1]).cumsum()
    return float(accepted[correct >= PRECISION * accepted].max(initial=0) / len(assessments))


def curve(data: Path, name: str, model: str) -> dict[float, tuple[float, float]]:
    """For each --judge-share, and 0 for the model alone: the share that is asked about, and that skips review."""
    dev, (test, kept) = assessed(data, name, "dev", model), assessed(data, name, "test", model)
    points = {0.0: (0.0, skipping([a._replace(judgement=None) for a in test], kept))}
    for share in SHARES:
        weighing, _ = learn_weighing(*dev, share)
        weighed = [a._replace(cut=Cut(0.0, weighing=weighing)) for a in test]
        asked = [(a.scored.confidence or 0) >= weighing.floor for a in weighed]
        points[share] = float(np.mean(asked)), skipping(weighed, kept)
    return points


def plot(curves: dict[str, dict[float, tuple[float, float]]]) -> None:
    figure = Figure(figsize=(5.6, 3.6), layout="constrained")
    axes = figure.subplots()
    for (name, points), colour, marker in zip(curves.items(), ("#0072b2", "#d55e00"), "os", strict=True):
        axes.plot(*(100 * np.array(list(points.values()))).T, color=colour, marker=marker, label=name, clip_on=False)
    axes.set(xlabel="segments that the judge may be asked about (%)", xlim=(0, 100), ylim=(0, None))
    axes.set(ylabel=f"skip review at a precision of {PRECISION} (%)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    figure.savefig(PLOT, dpi=130)


def main(data: Path, model: str = "multilingual") -> None:
    curves = {name.split()[1]: curve(data, name, model) for name in modern.SETS if name.startswith("wmt23")}
    rows: list[list[str | Estimate]] = []
    for pair, points in curves.items():
        alone, (asked, half), whole = points[0][1], points[0.5], points[1][1]
        rows.append([pair, *(Estimate(x, form=".0%") for x in (alone, whole, half, asked, half / (whole or np.nan)))])
    header = ["pair", "model alone", "all calls", "half the calls", "asked about", "half over all"]
    print(Table(header, rows).render("markdown"), end="")
    plot(curves)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
