"""`init`: the saved model's settings, as a layer between the defaults and the run's overrides."""

from collections.abc import Collection, Mapping
from dataclasses import asdict
from typing import Any

import msgspec
from omegaconf import DictConfig, OmegaConf

from cemt.corpus.levels import LEVELS
from cemt.estimator.folder import read
from cemt.estimator.manifest import Manifest
from cemt.labels.base import Labels
from cemt.models.frozen import unfrozen
from cemt.settings import FeatureConfig


def with_saved_settings(composed: DictConfig, stated: Collection[str], defaults: Mapping[str, Any]) -> DictConfig:
    """`stated` are the keys of the overrides. A value that is not the default counts as stated too."""
    stored = msgspec.json.encode(read(composed.init, composed.trust_code is True).manifest)
    manifest = msgspec.json.decode(stored.replace(b"${", rb"\\${"), type=Manifest)  # its text is not interpolated

    def is_stated(key: str) -> bool:
        group, _, name = key.partition(".")
        return key in stated or composed[group].get(name) != defaults[group].get(name)

    saved = {
        f"features.{key}": manifest.resources[key] for key in FeatureConfig().settings() & manifest.resources.keys()
    }
    saved["data.tokenizer"] = manifest.tokenizer
    for level in LEVELS:
        chosen = is_stated(f"{level}.measure") or level in stated or f"{level}._target_" in stated
        labels = _labels(manifest.labels(level), composed[level], chosen, stated)
        saved |= {f"{level}.{key}": value for key, value in labels.items()}
    saved = {key: value for key, value in saved.items() if key.endswith(("_target_", ".head")) or not is_stated(key)}
    saved["features.extra"] = OmegaConf.merge(manifest.extra_features, composed.features.extra)
    preset = "preset" in stated or "experiment" in stated
    if not (preset or "model" in stated):
        saved |= _models(manifest)
    selection = composed.features
    if (preset or "features" in stated) and not (selection.groups or selection.families or selection.names):
        saved["features.names"] = ["*"]  # as a run that lists none takes the saved model's

    layered: Any = OmegaConf.create(OmegaConf.to_container(composed))
    own = [key for key in sorted(stated) if key.startswith(tuple(f"{group}." for group in ("model", *LEVELS)))]
    for key, value in (*saved.items(), *((key, OmegaConf.select(composed, key)) for key in own)):
        OmegaConf.update(layered, key, value, merge=False)
    return layered


def _labels(saved: Labels, given: DictConfig, chosen: bool, stated: Collection[str]) -> dict[str, Any]:
    """What a level takes from the saved meaning of correct. `chosen` says that the run names a measure."""
    keys = asdict(saved)
    target = keys.pop("target") or f"{saved.home}.{saved.measure}"
    keys |= keys.pop("settings")
    if given.get("loss"):  # it decides the head
        keys.pop("head", None)
    if chosen and (given.get("_target_") != target or given.get("name") not in (None, keys.get("name"))):
        return {key: keys[key] for key in ("head", "auxiliary") if key in keys}
    if chosen:
        del keys["partial"]
    elif saved.measure != "none":
        keys["_target_"] = target
        keys["partial"] |= saved.level != "sentence"  # data without these labels leaves the level as it is
    if given.get("name") not in (None, keys.get("name")):
        keys |= {"threshold": None, "better": None}
    return keys | {"threshold": None} if f"{saved.level}.correct" in stated else keys


def _models(manifest: Manifest) -> dict[str, Any]:
    """The first level's model as `model`, and for each other level what sets it apart."""
    specs = {level: unfrozen(trained.model) for level, trained in manifest.levels.items()}
    first = next(iter(specs.values()))
    settings = {"model": first}
    for level, spec in specs.items():
        alike = spec.keys() == first.keys() and spec["_target_"] == first["_target_"] and "members" not in spec
        if spec != first:
            settings[f"{level}.model"] = {k: v for k, v in spec.items() if v != first[k]} if alike else spec
    return settings
