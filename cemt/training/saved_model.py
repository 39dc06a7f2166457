"""`init`: what a run takes over from a saved model besides its weights and settings."""

import logging
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from cemt.corpus.records import source_key
from cemt.datasets.cache import Arrays
from cemt.datasets.plan import Plan
from cemt.estimator.estimator import Estimator, load
from cemt.features.catalogue import resources_of
from cemt.features.feature import Feature
from cemt.resources.embeddings import ENCODER
from cemt.settings import FeatureConfig
from cemt.training.config import Config

logger = logging.getLogger(__name__)

_MOST_OVERLAP = 0.05  # the share of the training sources that the saved resources may have learned from


class SavedModel:
    """Its settings are in the run's configuration already: see saved_settings.py."""

    def __init__(self, config: Config) -> None:
        assert config.init is not None
        self.estimator: Estimator = load(config.init, trust_code=config.trust_code, device=config.trainer.device)
        self._features = config.features
        if dropped := [level for level in self.estimator.manifest.levels if level not in config.models()]:
            logger.warning(
                f"init: this run has no labels for {' or '.join(dropped)}, so its model will not have that level"
            )

    def select(self, wanted: list[Feature], plugins: Collection[str]) -> list[Feature]:
        """Unless the run lists its features: those of the saved model, and the user's own."""
        if self._features.groups or self._features.families or self._features.names:
            return wanted
        return [f for f in wanted if f.name in self.estimator.manifest.features or f.name in plugins]

    def pins(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The settings, with what pins the saved model's outside resources as long as none of them has changed."""
        saved = self.estimator.manifest.resources
        switches = [resource.switch for resource in resources_of(self.estimator.features).values() if resource.switch]
        switches += [str(ENCODER.switch)] * self.estimator.predictor.reads_pieces
        return saved | dict(settings) if all(settings[key] == saved.get(key) for key in switches) else dict(settings)

    def report_features(self, chosen: Sequence[Feature], levels: Sequence[str]) -> None:
        before, now = ({f.name for f in found if f.level in levels} for found in (self.estimator.features, chosen))
        for names, fate in (
            (before - now, "of the saved model's features are not in this run"),
            (now - before, "features are new"),
        ):
            if names:
                logger.warning(f"init: {len(names)} {fate}: {', '.join(sorted(names)[:5])}{', ...' * (len(names) > 5)}")

    def resources(self, plan: Plan) -> dict[str, Arrays]:
        """The learned resources to keep, as the weights expect them. They must not have seen the new training rows."""
        saved = self.estimator
        shared = {
            name: resource
            for name, resource in resources_of(plan.features().values()).items()
            if resource.learned and saved.resources.arrays_of(name)
        }
        if not shared:
            return {}
        sources = [
            source_key(s) for records in plan.learning if records.split == "train" for s in records.read(plan.cache)
        ]
        if (overlap := np.isin(sources, saved.trained_sources).mean()) > _MOST_OVERLAP:
            logger.info(
                f"init: the saved model was trained on {overlap:.0%} of these sources, so resources are learned anew"
            )
            return {}
        kept = {}
        for name, resource in shared.items():
            keys = [key for each in (resource, *resource.resources) for key in each.settings]
            before = FeatureConfig().settings() | saved.manifest.resources
            alike = all(plan.settings.get(key) == before.get(key) for key in keys)
            if alike and plan.tokenizer == saved.manifest.tokenizer:
                kept[name] = saved.resources.arrays_of(name)
            else:
                logger.warning(f"init: the resource {name} has other settings than the saved one, and is learned anew")
        return kept
