"""Figures of outcomes. They are made without pyplot, so nothing is left open and no backend is chosen."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cemt.errors import InputError
from cemt.metrics.outcomes import Outcomes
from cemt.metrics.probability import calibration_error, reliability
from cemt.metrics.ranking import Ranking

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")  # Okabe and Ito's
_DASHES = ("-", "--", "-.", ":")
_GUIDE = "#8a8f98"
_INCHES = 4.5  # a figure's width and height


def roc_figure(curves: Mapping[str, Outcomes], inches: float = _INCHES) -> Figure:
    """ROC curves on the paper's axes, with each one's IROC in the legend."""
    figure, axes = _unit_square("ROC", "correct-reject ratio", "correct-accept ratio", inches)
    for (name, outcomes), colour, dashes in zip(curves.items(), cycle(_COLOURS), cycle(_DASHES)):
        ranking = Ranking.of(outcomes.correct, outcomes.score)
        if (curve := ranking.roc()) is None:
            axes.plot([], [], " ", label=f"{name} (one class only)")
        else:
            label = f"{name} (IROC {ranking.iroc():.3f})"
            axes.plot(*_thin(*curve), color=colour, linestyle=dashes, linewidth=1.6, clip_on=False, label=label)
    axes.plot([0, 1], [1, 0], color=_GUIDE, linewidth=0.8, label="chance")
    labels = [str(line.get_label()).replace("$", r"\$") for line in axes.lines]
    longest = max(map(len, labels))
    if len(labels) <= 4 and longest <= 36:
        axes.legend(axes.lines, labels, loc="lower left", frameon=False, fontsize=9)
    else:
        figure.set_layout_engine("constrained")
        figure.set_size_inches(5.2 + 0.075 * longest, max(4.4, 0.5 + 0.2 * len(labels)))
        figure.legend(axes.lines, labels, loc="outside right center", frameon=False, fontsize=9)
    return figure


def reliability_figure(outcomes: Outcomes, inches: float = _INCHES) -> Figure:
    """The share correct against the confidence given, over bars for the share of examples in each bin."""
    if outcomes.probability is None or not len(outcomes):
        raise InputError("a reliability plot needs probabilities")
    confidence, correct_share, size = reliability(outcomes.correct, outcomes.probability)
    error = calibration_error(outcomes.correct, outcomes.probability)
    figure, axes = _unit_square("Reliability", "confidence", "share correct", inches)
    centres = (np.minimum(np.floor(confidence * 10), 9) + 0.5) / 10
    axes.bar(centres, size / size.sum(), width=0.092, color="#d9dee6", label="examples")
    axes.plot([0, 1], [0, 1], color=_GUIDE, linewidth=0.8, label="perfect")
    axes.plot(confidence, correct_share, "o-", color=_COLOURS[0], clip_on=False)
    axes.set_title(f"error {error:.3f}", loc="right", fontsize=9, y=1)
    axes.legend(loc="upper left", frameon=False, fontsize=9)
    return figure


def risk_coverage_figure(outcomes: Outcomes, inches: float = _INCHES) -> Figure:
    """How much of what is accepted is incorrect, as more is accepted."""
    if not len(outcomes):
        raise InputError("a risk-coverage plot needs examples")
    coverage, risk = Ranking.of(outcomes.correct, outcomes.score).risk_coverage()
    figure, axes = _unit_square(
        "Risk and coverage", "coverage: share accepted", "risk: share of those incorrect", inches
    )
    axes.plot(*_thin(coverage, risk), color=_COLOURS[0], marker="o" if len(risk) < 20 else "", label="model")
    grid = np.linspace(0.005, 1, 200)
    axes.plot(grid, np.maximum(0, 1 - (1 - risk[-1]) / grid), "--", color=_GUIDE, linewidth=1, label="perfect")
    axes.axhline(risk[-1], color=_GUIDE, linewidth=0.8, label="chance")
    axes.set_ylim(0, min(1, 1.35 * max(risk.max(), 0.05)))
    axes.legend(loc="best", frameon=False, fontsize=9)
    return figure


def review_figure(rankings: Mapping[str, Ranking], precision: float, review: float) -> Figure:
    """Side by side: the precision of what skips review, and the errors that review finds."""
    figure = Figure(figsize=(11.5, _INCHES), layout="constrained")
    skipping, finding = figure.subplots(1, 2)
    _frame(skipping, "What can skip review", "share that skips review", "share of those that is kept")
    _frame(finding, "What review finds", "share reviewed, lowest score first", "share of the serious errors found")
    shares, kept = np.linspace(0, 1, 501), 0.0
    for (name, ranking), colour, dashes in zip(rankings.items(), cycle(_COLOURS), cycle(_DASHES)):
        style: dict[str, Any] = {"color": colour, "linestyle": dashes, "linewidth": 1.6}
        coverage, risk = ranking.risk_coverage()
        skipping.plot(*_thin(coverage, 1 - risk), marker="." if len(risk) < 20 else "", **style)
        finding.plot(shares, ranking.errors_found(shares), label=name.replace("$", r"\$"), **style)
        kept = 1 - risk[-1]
    skipping.axhline(kept, color=_GUIDE, linewidth=0.8)
    skipping.axhline(precision, color=_GUIDE, linewidth=0.8, linestyle=":")
    skipping.set_ylim(max(0, min(kept, precision) - 0.05), 1.002)
    finding.plot([0, 1], [0, 1], color=_GUIDE, linewidth=0.8, label="chance")
    labels = [str(line.get_label()) for line in finding.lines]
    figure.legend(finding.lines, labels, loc="outside right center", frameon=False, fontsize=9)
    finding.axvline(review, color=_GUIDE, linewidth=0.8, linestyle=":")
    return figure


def _unit_square(title: str, x: str, y: str, inches: float) -> tuple[Figure, Axes]:
    """The margins are fixed, as a layout engine is slow and a sweep draws hundreds of figures."""
    figure = Figure(figsize=(inches, inches))
    figure.subplots_adjust(left=0.62 / inches, right=1 - 0.16 / inches, bottom=0.52 / inches, top=1 - 0.32 / inches)
    return figure, _frame(figure.add_subplot(), title, x, y)


def _frame(axes: Axes, title: str, x: str, y: str) -> Axes:
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel=x, ylabel=y, axisbelow=True)
    axes.set_title(title, loc="left", fontweight="bold", fontsize=11, y=1)
    axes.grid(color="#eceef2")
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _thin(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Keep both ends of every step that crosses a line of a 500 by 500 grid: the same picture from few points."""
    crosses = (np.diff(np.floor(x * 500)) != 0) | (np.diff(np.floor(y * 500)) != 0)
    keep = np.r_[True, crosses] | np.r_[crosses, True]
    return x[keep], y[keep]
