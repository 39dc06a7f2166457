"""The metrics in a run's metrics.json: the names that `objective=` and `--metric` take, and the printed tables."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cemt.corpus.levels import LEVELS
from cemt.errors import InputError, did_you_mean
from cemt.tables import Cell, Estimate, Table

_HIGHER_IS_BETTER = {
    "iroc": "IROC",
    "nce": "NCE",
    "mcc": "MCC",
    "pearson": "Pearson",
    "spearman": "Spearman",
    "average_precision": "average precision",
    "precision": "precision",
    "recall": "recall",
    "f1_ok": "F1-OK",
    "f1_bad": "F1-BAD",
    "f1_mult": "F1-mult",
    "span_f1": "span F1",
    "span_precision": "span precision",
    "span_recall": "span recall",
    "correct_accepted": "correct accepted",
    "incorrect_rejected": "incorrect rejected",
    "correct_share": "correct share",
    "n": "examples",
    "sources": "sources",
}
_LOWER_IS_BETTER = {
    "cer": "CER",
    "cer_baseline": "baseline CER",
    "cer_oracle": "oracle CER",
    "calibration_error": "calibration error",
    "brier": "Brier score",
    "mae": "MAE",
    "rmse": "RMSE",
    "correct_rejected": "correct rejected",
    "incorrect_accepted": "incorrect accepted",
}
_TITLES = _HIGHER_IS_BETTER | _LOWER_IS_BETTER
_OF_SENTENCES = ("pearson", "spearman", "mae", "rmse")  # they need a measure behind the label
_PRINTED = (
    *("iroc", "nce", "cer", "precision", "recall", "calibration_error", "brier", "mcc"),
    *("span_f1", "span_precision", "span_recall", "pearson", "spearman", "mae", "correct_share", "n"),
)
_FORMS = {"n": ",", "correct_share": ".1%"}
_SHORTER = {"calibration_error": "calib. error", "correct_share": "correct", "span_precision": "span prec."}


@dataclass(frozen=True)
class Metric:
    key: str
    level: str | None = None
    top1: bool = False  # of each list's first hypothesis alone

    @classmethod
    def parse(cls, text: str, where: str) -> "Metric":
        """From [LEVEL.][top1.]KEY. `where` names the setting, for messages."""
        *scopes, key = text.lower().split(".")
        if "test" in scopes:
            raise InputError(f"{where} is {text}, but runs are chosen on dev alone; leave out the split")
        level = ".".join(scope for scope in scopes if scope not in ("dev", "top1")) or None
        for name, kind, known in ((key, "metrics", _TITLES), (level, "levels", LEVELS)):
            if name is not None and name not in known:
                hint = did_you_mean(name, known)
                raise InputError(f"{where}: {name!r} is none of the {kind} {', '.join(known)}{hint}")
        return cls(key, level, "top1" in scopes)

    def __str__(self) -> str:
        return f"{self.level} {self.title}" if self.level else self.title

    @property
    def title(self) -> str:
        return "top-1 " * self.top1 + _TITLES[self.key]

    @property
    def higher_is_better(self) -> bool:
        return self.key in _HIGHER_IS_BETTER

    def applies_to(self, level: str) -> bool:
        only = "word" if self.key.startswith("span_") else "sentence" if self.key in _OF_SENTENCES else None
        return self.level in (None, level) and only in (None, level)

    def estimate(self, figures: Mapping[str, Any]) -> Estimate | None:
        """Its value and interval in the figures of one level and split. None where it is undefined."""
        figures = figures.get("top1") or {} if self.top1 else figures
        value = figures.get(self.key)
        return None if value is None else Estimate(value, figures.get("intervals", {}).get(self.key))

    def value(self, metrics: Mapping[str, Any], split: str) -> float | None:
        """Its value at its level, in all of a run's metrics."""
        estimate = self.estimate(metrics.get(str(self.level), {}).get(split, {}))
        return estimate.value if estimate else None


def leading_metrics(level: str, figures: Mapping[str, Any]) -> list[Metric]:
    """The two to show of a level's figures where there is no room for more."""
    keys = "iroc", "nce" if level == "sentence" else "mcc"
    if figures.get("mae") is not None:  # regression
        keys = "pearson", "spearman"
    elif figures.get("span_f1") is not None:
        keys = "span_f1", "mcc"
    return [Metric(key, level) for key in keys]


def _cells(figures: Mapping[str, Any], key: str) -> list[Cell]:
    """The value, its interval, and the baseline: what a model gets that knows only the share of correct examples."""
    if (value := figures.get(key)) is None:
        return ["-", None, None]
    share = figures["correct_share"] or 0
    baselines = dict.fromkeys(("nce", "mcc", "pearson", "spearman"), 0.0)
    baselines |= {"iroc": 0.5, "cer": figures["cer_baseline"], "brier": share * (1 - share)}
    dash = "–" if "utf" in str(sys.stdout.encoding).lower() else ".."
    interval = dash.join(f"{bound:z.3f}" for bound in figures["intervals"].get(key, ()))
    return [Estimate(value, form=_FORMS.get(key, "z.3f")), interval, baselines.get(key)]


def print_metrics(metrics: Mapping[str, Mapping[str, Any]], title: str) -> None:
    """`metrics` has one summary for each level."""
    header = ["", *(heading for level in metrics for heading in (level, "95%", "baseline"))]
    rows = [
        [_SHORTER.get(key, Metric(key).title), *(cell for figures in metrics.values() for cell in _cells(figures, key))]
        for key in _PRINTED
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
        columns = [metric for level, figures in levels.items() for metric in leading_metrics(level, figures)]
        rows = [[name, *(pooled[str(m.level)].get(name, {}).get(m.key) for m in columns)] for name in names]
        print(Table(["", *map(str, columns)], rows).render())
