"""A model's metrics as tables for the terminal."""

import sys
from collections.abc import Mapping
from typing import Any

from cemt.corpus.levels import LEVELS
from cemt.tables import Cell, Estimate, Table
from cemt.training.objective import Metric, leading_metrics

_ROWS = (
    *("iroc", "nce", "cer", "precision", "recall", "calibration_error", "brier", "mcc"),
    *("span_f1", "span_precision", "span_recall", "pearson", "spearman", "mae", "correct_share", "n"),
)
_FORMS = {"n": ",", "correct_share": ".1%"}
_SHORTER = {"calibration_error": "calib. error", "correct_share": "correct", "span_precision": "span prec."}


def _baselines(figures: Mapping[str, Any]) -> dict[str, float]:
    """What a model gets that knows only the share of correct examples."""
    share = figures["correct_share"] or 0
    zero = dict.fromkeys(("nce", "mcc", "pearson", "spearman"), 0.0)
    return zero | {"iroc": 0.5, "cer": figures["cer_baseline"], "brier": share * (1 - share)}


def _cells(figures: Mapping[str, Any], key: str) -> list[Cell]:
    if (value := figures.get(key)) is None:
        return ["-", None, None]
    dash = "–" if "utf" in str(sys.stdout.encoding).lower() else ".."
    interval = dash.join(f"{bound:z.3f}" for bound in figures["intervals"].get(key, ()))
    return [Estimate(value, form=_FORMS.get(key, "z.3f")), interval, _baselines(figures).get(key)]


def print_metrics(metrics: Mapping[str, Mapping[str, Any]], title: str) -> None:
    """`metrics` has one summary for each level."""
    header = ["", *(heading for level in metrics for heading in (level, "95%", "baseline"))]
    rows = [
        [_SHORTER.get(key, Metric(key).title), *(cell for figures in metrics.values() for cell in _cells(figures, key))]
        for key in _ROWS
        if key in ("iroc", "nce") or any(figures.get(key) is not None for figures in metrics.values())
    ]
    notes = [f"{level}: {figures['undefined']}" for level, figures in metrics.items() if figures["undefined"]]
    print(title, Table(header, rows, notes).render(), sep="\n")


def print_results(metrics: Mapping[str, Any]) -> None:
    """A run's figures, from the content of its metrics.json, with a line for each data set that it pooled."""
    split = metrics["reported"]
    levels = {level: metrics[level][split] for level in LEVELS if split in metrics.get(level, {})}
    print()
    print_metrics(levels, "Test" if split == "test" else "Dev (there is no test split, and the model is tuned on dev)")
    pooled = {level: figures.get("datasets", {}) for level, figures in levels.items()}
    if names := dict.fromkeys(name for datasets in pooled.values() for name in datasets):
        columns = [(level, key) for level, figures in levels.items() for key in leading_metrics(level, figures)]
        rows = [[name, *(pooled[level].get(name, {}).get(key) for level, key in columns)] for name in names]
        print(Table(["", *(f"{level} {Metric(key).title}" for level, key in columns)], rows).render())
