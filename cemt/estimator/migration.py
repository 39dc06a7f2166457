"""Model folders of earlier formats, as the present format has them."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

# Format 1 listed these among the needs of the data
_RESOURCE_NEEDS = ("arpa", "encoder", "sentence_labels", "word_labels", "wordnet")


def migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """What a model.json of any format says, in the present one."""
    for number, step in ((1, _manifest_from_1), (2, _manifest_from_2)):
        stored = step(stored) if stored.get("format") == number else stored
    return stored


def _manifest_from_2(stored: dict[str, Any]) -> dict[str, Any]:
    """Words are marked from the threshold with the best MCC."""
    levels = msgspec.convert(stored.get("levels"), dict[str, dict[str, Any]])
    for name in levels.keys() - {"sentence"}:
        thresholds = msgspec.convert(levels[name].get("thresholds"), dict[str, float])
        levels[name]["thresholds"] = thresholds | {"mark": thresholds.get("mcc")}
    resources = {"encoder_runtime": "float32"} | stored.get("resources", {})
    return stored | {"levels": levels, "resources": resources, "format": 3}


def _manifest_from_1(stored: dict[str, Any]) -> dict[str, Any]:
    def of_data(key: str) -> list[str]:
        return [need for need in stored.get(key, ()) if need not in _RESOURCE_NEEDS]

    resources = dict(stored.get("resources", {}))
    resources["wordnet"] = resources.get("wordnet_version") is not None
    needs = {"provided": of_data("met"), "requires": of_data("requires")}
    return stored | needs | {"resources": resources, "trained_in": 1, "format": 2}


def resources_from_1(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Every array's name now begins with that of its resource. Names of format 2 stay as they are."""

    def renamed(name: str) -> str:
        if name.startswith(("probe.", "projection.")) and name.count(".") == 1:
            return f"{name}.weights"
        return f"sentence_measure.{name}" if name.startswith("nist.") else name

    return {renamed(name): array for name, array in arrays.items()}
