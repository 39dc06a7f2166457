"""Confidence estimation for machine translation: the probability that each sentence and word is correct."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Exported lazily, so that importing cemt does not import torch.
_HOMES = {
    "Alignment": "labels.alignment",
    "Audit": "decisions.audit",
    "Checked": "checks.checker",
    "Checker": "checks.checker",
    "Code": "corpus.records",
    "Comparison": "comparison.results",
    "Cut": "estimator.cut",
    "Estimator": "estimator.estimator",
    "FeatureTable": "estimator.feature_table",
    "Finding": "corpus.findings",
    "Hypothesis": "corpus.records",
    "InputError": "errors",
    "Judge": "judge.judge",
    "Judgement": "judge.reply",
    "Plural": "corpus.records",
    "Reason": "estimator.words",
    "Result": "estimator.results",
    "Sample": "decisions.sampling",
    "ScoredHypothesis": "estimator.results",
    "ScoredWord": "estimator.words",
    "Segment": "corpus.records",
    "Span": "corpus.findings",
    "Verdict": "decisions.verdicts",
    "align": "labels.alignment",
    "Triage": "decisions.verdicts",
    "audit": "decisions.audit",
    "calibrate": "decisions.adaptation",
    "check": "checks.checker",
    "compare": "comparison.comparing",
    "evaluate_reranking": "decisions.reranking",
    "inspect": "reports.card",
    "load": "estimator.estimator",
    "prepare": "training.library",
    "read": "formats.reading",
    "read_dataset": "data.named",
    "sample": "decisions.sampling",
    "threshold": "decisions.cuts",
    "train": "training.library",
    "triage": "decisions.verdicts",
    "with_errors": "decisions.error_lists",
    "write_report": "reports.page",
    "write_verdicts": "decisions.verdict_files",
}
_PACKAGES = (
    "checks",
    "datasets",
    "encoders",
    "features",
    "labels",
    "metrics",
    "models",
    "nn",
    "resources",
    "translate",
)
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"cemt.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'cemt' has no attribute {name!r}")
    return getattr(import_module(f"cemt.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES, "__version__"]
