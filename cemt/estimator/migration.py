"""Model folders of earlier formats, as the present format has them."""

from typing import Any

import msgspec

# Format 1 listed these among the needs of the data
_RESOURCE_NEEDS = ("arpa", "encoder", "sentence_labels", "word_labels", "wordnet")


def migrate_manifest(stored: dict[str, Any]) -> None:
    """Bring the content of a model.json to the present format, one format at a time."""
    resources = stored["resources"] = msgspec.convert(stored.get("resources", {}), dict[str, Any])
    if stored.get("format") == 1:
        for old, new in (("met", "provided"), ("requires", "requires")):
            needs = msgspec.convert(stored.get(old, []), list[str])
            stored[new] = [need for need in needs if need not in _RESOURCE_NEEDS]
        resources["wordnet"] = resources.get("wordnet_version") is not None
        stored.update(trained_in=1, format=2)
    if stored.get("format") == 2:
        levels = msgspec.convert(stored.get("levels"), dict[str, dict[str, Any]])
        for name in levels.keys() - {"sentence"}:  # words are marked from the threshold with the best MCC
            thresholds = msgspec.convert(levels[name].get("thresholds"), dict[str, float])
            levels[name]["thresholds"] = thresholds | {"mark": thresholds.get("mcc")}
        stored.update(levels=levels, resources={"encoder_runtime": "float32"} | resources, format=3)


def migrated_array_name(name: str) -> str:
    """From format 2 on, the name of an array in resources.safetensors begins with that of its resource."""
    if name.startswith(("probe.", "projection.")) and name.count(".") == 1:
        return f"{name}.weights"
    return f"sentence_measure.{name}" if name.startswith("nist.") else name
