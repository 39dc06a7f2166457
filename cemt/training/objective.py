"""A figure of metrics.json, by the name that `objective=` and `cemt summarize --metric` take."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from cemt.corpus.levels import LEVELS
from cemt.errors import InputError
from cemt.spelling import did_you_mean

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
        if key not in _TITLES:
            raise InputError(
                f"{where}: {key!r} is none of the metrics {', '.join(_TITLES)}{did_you_mean(key, _TITLES)}"
            )
        levels = [scope for scope in scopes if scope not in ("dev", "top1")]
        if levels and (len(levels) > 1 or levels[0] not in LEVELS):
            level = ".".join(levels)
            raise InputError(
                f"{where}: {level!r} is none of the levels {', '.join(LEVELS)}{did_you_mean(level, LEVELS)}"
            )
        return cls(key, levels[0] if levels else None, "top1" in scopes)

    @property
    def title(self) -> str:
        return "top-1 " * self.top1 + _TITLES[self.key]

    @property
    def higher_is_better(self) -> bool:
        return self.key in _HIGHER_IS_BETTER

    def applies_to(self, level: str) -> bool:
        return level == "word" if self.key.startswith("span_") else level == "sentence" or self.key not in _OF_SENTENCES

    def among(self, levels: Collection[str]) -> "Metric":
        """As the objective of a run that trains these levels. Without a level of its own, it takes the first."""
        fitting = [level for level in levels if self.level in (None, level) and self.applies_to(level)]
        if not fitting:
            raise InputError(
                f"this run has no {f'{self.level} ' if self.level else ''}{self.title} to be its objective"
            )
        return replace(self, level=fitting[0])

    def value(self, figures: Mapping[str, Any]) -> float | None:
        """From the figures of one level and split. None where it is undefined."""
        return self._scope(figures).get(self.key)

    def interval(self, figures: Mapping[str, Any]) -> list[float] | None:
        return self._scope(figures).get("intervals", {}).get(self.key)

    def _scope(self, figures: Mapping[str, Any]) -> Mapping[str, Any]:
        return figures.get("top1") or {} if self.top1 else figures


def leading_metrics(level: str, figures: Mapping[str, Any]) -> tuple[str, str]:
    """The two keys to show of a level's figures where there is no room for more."""
    if figures.get("mae") is not None:  # regression
        return "pearson", "spearman"
    if figures.get("span_f1") is not None:
        return "span_f1", "mcc"
    return "iroc", "nce" if level == "sentence" else "mcc"
