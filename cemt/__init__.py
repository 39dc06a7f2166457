"""Confidence estimation for machine translation: the probability that each sentence and word is correct."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Exported lazily, so that importing cemt does not import torch.
_HOMES = {
    "Hypothesis": "corpus.records",
    "InputError": "errors",
    "Segment": "corpus.records",
    "calibrate": "decisions.adaptation",
    "evaluate_reranking": "decisions.reranking",
    "inspect": "reports.card",
    "load": "estimator.estimator",
    "read": "formats.reading",
    "threshold": "decisions.cuts",
    "train": "training.run",
    "triage": "decisions.verdicts",
    "write_report": "reports.page",
    "write_verdicts": "decisions.verdict_files",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cemt' has no attribute {name!r}")
    return getattr(import_module(f"cemt.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
