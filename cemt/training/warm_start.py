"""`init`: what a run takes over from a saved model, from its settings to its resources and unlabelled levels."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, cast

import msgspec
import numpy as np
from omegaconf import DictConfig, OmegaConf

from cemt.corpus.levels import LEVELS
from cemt.corpus.profile import Profile
from cemt.corpus.records import source_key
from cemt.datasets.cache import Arrays, Cache
from cemt.datasets.plan import Plan
from cemt.datasets.records import Corpus
from cemt.errors import first_few
from cemt.estimator.estimator import Estimator, load
from cemt.estimator.folder import read
from cemt.estimator.manifest import Manifest
from cemt.features.catalogue import Availability, resources_of
from cemt.features.feature import Feature
from cemt.labels.config import Labels
from cemt.models.frozen import FROZEN, Frozen, unfrozen
from cemt.models.model import Model
from cemt.models.predictor import Predictor
from cemt.resources.embeddings import ENCODER
from cemt.settings import FeatureConfig
from cemt.training.schema import Config

logger = logging.getLogger(__name__)

_MOST_OVERLAP = 0.05  # the share of the training sources that the saved resources may have learned from


def with_saved_settings(composed: DictConfig, stated: Collection[str]) -> DictConfig:
    """The saved settings as a layer between the defaults and the overrides, whose keys are `stated`."""
    defaults = asdict(Config())
    stored = msgspec.json.encode(read(composed.init, composed.trust_code is True).manifest)
    manifest = msgspec.json.decode(stored.replace(b"${", rb"\\${"), type=Manifest)  # its text is not interpolated

    def is_stated(key: str) -> bool:
        group, _, name = key.partition(".")
        return key in stated or composed[group].get(name) != defaults[group].get(name)  # a preset may have set it

    saved = {f"features.{key}": value for key, value in manifest.resources.items() if key in FeatureConfig().settings()}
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

    # The saved models replace whole groups, so the overrides within those are applied once more.
    layered: Any = OmegaConf.create(OmegaConf.to_container(composed))
    again = [key for key in sorted(stated) if key.startswith(tuple(f"{group}." for group in ("model", *LEVELS)))]
    for key, value in (*saved.items(), *((key, OmegaConf.select(composed, key)) for key in again)):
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
    """The first level's model as `model`, and for each other level the settings that differ from it."""
    specs = {level: unfrozen(trained.model) for level, trained in manifest.levels.items()}
    first = next(iter(specs.values()))
    settings = {"model": first}
    for level, spec in specs.items():
        alike = spec.keys() == first.keys() and spec["_target_"] == first["_target_"] and "members" not in spec
        if spec != first:
            settings[f"{level}.model"] = {k: v for k, v in spec.items() if v != first[k]} if alike else spec
    return settings


class WarmStart:
    """The saved model of a run whose configuration has been through `with_saved_settings`.

    Attributes:
        frozen: by level, its word models that the run has no labels for, and carries over unchanged.
    """

    def __init__(self, config: Config) -> None:
        assert config.init is not None
        self.estimator: Estimator = load(config.init, trust_code=config.trust_code, device=config.trainer.device)
        self.frozen: dict[str, Model] = {}
        self._config = config
        predictor = self.estimator.predictor
        served = {level: predictor.serving(level) for level in self.estimator.manifest.levels}
        # A run with labels for a frozen level goes on from the model inside.
        predictor.models = {level: m.model if isinstance(m, Frozen) else m for level, m in served.items()}

    def without_unlabelled(self, config: Config, corpus: Corpus, cache: Cache) -> Config:
        """A word level whose labels are optional, and absent from train, is not trained."""
        for level, labels in config.labels().items():
            if labels.partial and LEVELS[level].lengths and level in self.estimator.manifest.levels:
                segments = (segment for shard in corpus.split("train") for segment in shard.read(cache))
                if not any(labels.applies(segment, h) for segment in segments for h in segment.hypotheses):
                    config = replace(config, **{level: type(getattr(config, level))(measure="none")})
        self._config = config
        return config

    def select(self, wanted: list[Feature], plugins: Collection[str]) -> list[Feature]:
        """Unless the run lists its features: those of the saved model, and the user's own."""
        listed = self._config.features
        if listed.groups or listed.families or listed.names:
            return wanted
        return [f for f in wanted if f.name in self.estimator.manifest.features or f.name in plugins]

    def freeze(self, wanted: Sequence[Feature], profile: Profile) -> list[Feature]:
        """Find the levels to carry over, and return the features that their models read."""
        config, manifest, needed = self._config, self.estimator.manifest, []
        availability = Availability(config.features, profile, [manifest.labels(level) for level in manifest.levels])
        possible = {feature.name: feature for feature in wanted if not availability.why_off(feature)}
        alike = config.data.tokenizer == manifest.tokenizer and self._same_outside(config.features.settings())
        for level in (level for level in manifest.levels if level not in config.models()):
            model = self.estimator.predictor.models[level]
            names = [f.name for f in self.estimator.features if f.level in model.reads(model.task.levels)]
            if LEVELS[level].lengths and alike and possible.keys() >= set(names):
                logger.info(f"init: this run has no labels for {level}, so that level stays as the saved model has it")
                self.frozen[level] = model
                needed += [possible[name] for name in names]
            else:
                cause = " and not the saved model's features" * bool(LEVELS[level].lengths)
                logger.warning(
                    f"init: this run has no labels for {level}{cause}, so its model will not have that level"
                )
        return needed

    def add_frozen_levels(self, estimator: Estimator) -> None:
        """Give them to the new model, with their calibration and thresholds. They have no figures on its data."""
        manifest, saved = estimator.manifest, self.estimator.manifest
        for level, model in self.frozen.items():
            spec = {"_target_": FROZEN, "model": unfrozen(saved.levels[level].model), "trained_on": model.task}
            trained = msgspec.structs.replace(saved.levels[level], model=msgspec.to_builtins(spec), metrics={})
            manifest.levels[level] = trained
            setattr(manifest, level, replace(saved.labels(level), partial=True))
        manifest.levels = {level: manifest.levels[level] for level in LEVELS if level in manifest.levels}
        heads = {level: (saved.task.heads | manifest.task.heads)[level] for level in manifest.levels}
        manifest.task = msgspec.structs.replace(manifest.task, heads=heads)
        specs = {level: trained.model for level, trained in manifest.levels.items()}
        predictor = Predictor(specs, manifest.task, self._config.trainer.device)
        predictor.models |= estimator.predictor.models
        for level, model in self.frozen.items():
            cast(Frozen, predictor.serving(level)).model = model
        estimator.predictor = predictor

    def _same_outside(self, settings: Mapping[str, Any]) -> bool:
        """The run names the outside resources, such as the encoder, that the saved model consults."""
        switches = [resource.switch for resource in resources_of(self.estimator.features).values() if resource.switch]
        switches += [str(ENCODER.switch)] * self.estimator.predictor.reads_pieces
        return all(settings[key] == self.estimator.manifest.resources.get(key) for key in switches)

    def pins(self, settings: dict[str, Any]) -> dict[str, Any]:
        """The settings, with what pins the saved model's outside resources as long as none of them has changed."""
        return self.estimator.manifest.resources | settings if self._same_outside(settings) else settings

    def report_features(self, chosen: Sequence[Feature], levels: Sequence[str]) -> None:
        before, now = ({f.name for f in found if f.level in levels} for found in (self.estimator.features, chosen))
        gone, new = sorted(before - now), sorted(now - before)
        for names, fate in ((gone, "of the saved model's features are not in this run"), (new, "features are new")):
            if names:
                logger.warning(f"init: {len(names)} {fate}: {first_few(names)}")

    def resources(self, plan: Plan) -> dict[str, Arrays]:
        """The learned resources to keep, as the weights expect them.

        Those that have seen the new training rows, or had other settings, are learned anew if the run has their labels.
        """
        saved, kept = self.estimator, {}
        shared = [r for r in resources_of(plan.features().values()).values() if saved.resources.arrays_of(r.name)]
        train = (shard for shard in plan.learning if shard.split == "train" and shared)
        sources = [source_key(segment) for shard in train for segment in shard.read(plan.cache)]
        if seen := sources and (overlap := np.isin(sources, saved.trained_sources).mean()) > _MOST_OVERLAP:
            logger.info(
                f"init: the saved model was trained on {overlap:.0%} of these sources, so resources are learned anew"
            )
        before = FeatureConfig().settings() | saved.manifest.resources
        same_words = plan.tokenizer == saved.manifest.tokenizer
        for resource in shared:
            keys = [key for each in (resource, *resource.resources) for key in each.settings]
            alike = same_words and all(plan.settings.get(key) == before.get(key) for key in keys)
            if resource.labels not in (None, *plan.labels) or (alike and not seen):
                kept[resource.name] = saved.resources.arrays_of(resource.name)
            elif not seen:
                logger.warning(f"init: the resource {resource.name} has other settings now, and is learned anew")
        return kept
