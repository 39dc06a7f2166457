"""The list of features, for the terminal, the docs and other programs."""

import json
from typing import Any

from cemt.corpus.levels import LEVELS
from cemt.features.catalogue import catalogue, resources_of
from cemt.features.feature import Feature
from cemt.tables import Table

_FIELDS = ("name", "level", "family", "groups", "needs", "resources", "description")


def _described(feature: Feature) -> dict[str, Any]:
    """Its needs include the settings and the labels that its resources need."""
    resources = resources_of([feature])
    needs = [need for r in resources.values() for need in (r.switch, r.labels and f"{r.labels}_labels") if need]
    own = {"needs": list(dict.fromkeys([*needs, *feature.needs])), "resources": list(resources)}
    return {field: own[field] if field in own else getattr(feature, field) for field in (*_FIELDS, "version")}


def feature_table(level: str | None, style: str) -> str:
    """NAME stands for each key that the data has under `features`."""
    levels = [level] if level else LEVELS
    features = [_described(f) for name in levels for f in catalogue(["NAME"]) if f.level == name]
    if style == "json":
        return json.dumps(features, indent=1)
    rows = [
        [cell if isinstance(cell, str) else " ".join(cell) for cell in map(f.__getitem__, _FIELDS)] for f in features
    ]
    return Table(_FIELDS, rows).render(style).rstrip()
