"""Confidence estimation for machine translation: the probability that each sentence and word is correct."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Exported lazily, so that importing cemt does not import torch.
_EXPORTS = {
    "checks.checker": ["Checked", "Checker", "check"],
    "comparison.comparing": ["compare"],
    "comparison.results": ["Comparison"],
    "corpus.findings": ["Finding", "Span"],
    "corpus.records": ["Code", "Hypothesis", "Plural", "Segment"],
    "data.splits": ["read_dataset"],
    "decisions.adaptation": ["calibrate"],
    "decisions.audit": ["Audit", "audit"],
    "decisions.error_lists": ["with_errors"],
    "decisions.reranking": ["evaluate_reranking"],
    "decisions.sampling": ["Sample", "sample"],
    "decisions.threshold": ["threshold"],
    "decisions.triage": ["Triage", "Verdict", "triage"],
    "decisions.verdict_files": ["write_verdicts"],
    "errors": ["InputError"],
    "estimator.cut": ["Cut"],
    "estimator.estimator": ["Estimator", "load"],
    "estimator.results": ["FeatureTable", "Reason", "Result", "ScoredHypothesis", "ScoredWord"],
    "formats.reading": ["read"],
    "judge.judge": ["Judge"],
    "judge.reply": ["Judgement"],
    "labels.alignment": ["Alignment", "align"],
    "reports.card": ["inspect"],
    "reports.page": ["write_report"],
    "training.library": ["prepare", "train"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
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
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"cemt.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'cemt' has no attribute {name!r}")
    return getattr(import_module(f"cemt.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES, "__version__"]
