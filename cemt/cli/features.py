import argparse
import json
from typing import Any

from cemt.corpus.levels import LEVELS
from cemt.features.catalogue import catalogue, resources_of
from cemt.features.feature import Feature
from cemt.tables import Table

_COLUMNS = ("name", "level", "family", "groups", "needs", "resources", "description")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--level", choices=LEVELS, help="only this level")
    parser.add_argument("--format", choices=["text", "markdown", "json"], default="text", help="default: text")


def run(args: argparse.Namespace) -> None:
    levels = [args.level] if args.level else LEVELS
    known = catalogue(["NAME"])  # which stands for each key that the data has under `features`
    features = [_described(feature) for level in levels for feature in known if feature.level == level]
    if args.format == "json":
        print(json.dumps(features, indent=1))
        return
    rows = [
        [cell if isinstance(cell, str) else " ".join(cell) for cell in map(f.__getitem__, _COLUMNS)] for f in features
    ]
    print(Table(_COLUMNS, rows).render(args.format).rstrip())


def _described(feature: Feature) -> dict[str, Any]:
    """Its needs include the settings and the labels that its resources need."""
    resources = resources_of([feature])
    needs = [need for r in resources.values() for need in (r.switch, r.labels and f"{r.labels}_labels") if need]
    own = {"needs": list(dict.fromkeys([*needs, *feature.needs])), "resources": list(resources)}
    return {field: own[field] if field in own else getattr(feature, field) for field in (*_COLUMNS, "version")}
