"""Features and labels as torch Datasets, and the cache that they live in."""

from importlib import import_module
from typing import Any

__all__ = ["FeatureRows", "Minibatches", "Split"]


def __getattr__(name: str) -> Any:
    """The names are exported lazily, since the cache is used without torch."""
    if name not in __all__:
        raise AttributeError(f"module 'cemt.datasets' has no attribute {name!r}")
    return getattr(import_module("cemt.datasets.splits"), name)
