"""Metrics as a table for the terminal."""

from collections.abc import Mapping
from pathlib import Path
from shlex import quote
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from cemt.estimator.estimator import Estimator

_ROWS = {
    "iroc": "IROC",
    "nce": "NCE",
    "cer": "CER",
    "precision": "precision",
    "recall": "recall",
    "calibration_error": "calib. error",
    "brier": "Brier score",
    "mcc": "MCC",
    "pearson": "Pearson",
    "mae": "MAE",
}


def _baselines(figures: Mapping[str, Any]) -> dict[str, float]:
    """What a model gets that knows only the share of correct examples."""
    share = figures["correct_share"] or 0
    return {"iroc": 0.5, "nce": 0, "cer": figures["cer_baseline"], "brier": share * (1 - share), "mcc": 0, "pearson": 0}


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def print_metrics(metrics: Mapping[str, Mapping[str, Any]], title: str) -> None:
    """`metrics` has one summary for each level."""
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column()
    for level in metrics:
        for heading, style in ((level, "bold"), ("95%", "dim"), ("baseline", "dim")):
            table.add_column(heading, justify="right", style=style)
    for key, name in _ROWS.items():
        if any(figures.get(key) is not None for figures in metrics.values()) or key in ("iroc", "nce"):
            cells = []
            for figures in metrics.values():
                interval = "–".join(map(_number, figures["intervals"].get(key, ())))
                baseline = _number(_baselines(figures).get(key)) if key in figures else ""
                cells += [_number(figures.get(key)) or "-", interval, baseline]
            table.add_row(name, *cells)
    table.add_row("correct share", *(c for f in metrics.values() for c in (_number(f["correct_share"]), "", "")))
    table.add_row("examples", *(c for f in metrics.values() for c in (f"{f['n']:,}", "", "")))
    Console(highlight=False, markup=False).print(table)
    for level, figures in metrics.items():
        if figures["undefined"]:
            print(f"{level}: {figures['undefined']}")


def print_closing(estimator: Estimator, folder: Path) -> None:
    levels = estimator._manifest.levels
    split = "test" if all("test" in its.metrics for its in levels.values()) else "dev"
    title = "Test" if split == "test" else "Dev (there is no test split, and the model is tuned on dev)"
    print_metrics({level: its.metrics[split] for level, its in levels.items()}, title)
    shown = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
    print(f"Score with:  cemt score {quote(str(shown / 'model'))} INPUT")
    print(f"Curves with: tensorboard --logdir {quote(str(shown))}")
