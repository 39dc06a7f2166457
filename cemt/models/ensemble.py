"""The mean of several models' outputs: over kinds, and over seeds."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from cemt.corpus.levels import LEVELS
from cemt.datasets.batch import Batch
from cemt.datasets.shards import Shards
from cemt.errors import InputError
from cemt.models.model import Count, Model, nest, unnest
from cemt.models.network import predict_in_parts
from cemt.models.predictor import Predictor
from cemt.models.trainer import Trainer
from cemt.plugins import build

logger = logging.getLogger(__name__)


class Ensemble(Model):
    """`members` has a model under each name. `seeds` says how often each is trained: one number, or one a name."""

    def __init__(self, members: dict[str, dict[str, Any]], seeds: Count | dict[str, Count] = 1) -> None:
        self.members = members
        self.seeds = dict.fromkeys(members, 1) | seeds if isinstance(seeds, dict) else dict.fromkeys(members, seeds)
        if self.seeds.keys() != members.keys() or sum(self.seeds.values()) < 1:
            raise InputError(
                f"an ensemble needs at least one model, and seeds only for its members: {', '.join(members)}"
            )
        models = [build(spec, Model, f"model.members.{name}") for name, spec in members.items() if self.seeds[name]]
        if any(model.weak for model in models):
            raise InputError("a raw feature has no scale to average on, so it cannot be a member of an ensemble")
        self.joint = any(model.joint for model in models)
        self.joint_levels = tuple(k for k in LEVELS if all(k in model.joint_levels for model in models if model.joint))
        self.whole_lists = any(model.whole_lists for model in models)
        self.needs_features = any(model.needs_features for model in models)
        self.reads_text = any(model.reads_text for model in models)
        self.reads_pieces = any(model.reads_pieces for model in models)
        self.regresses = all(model.regresses for model in models)

    @cached_property
    def _predictors(self) -> dict[str, Predictor]:
        return {
            f"{name}{n + 1}": Predictor(dict.fromkeys(self.task.levels, spec), self.task, self.device)
            for name, spec in self.members.items()
            for n in range(self.seeds[name])
        }

    def start_from(self, saved: Model) -> None:
        assert isinstance(saved, Ensemble)
        for name, predictor in self._predictors.items():
            if name in saved._predictors:
                predictor.start_from(saved._predictors[name])
            else:
                logger.warning(f"init: the saved ensemble has no member {name}, which starts afresh")

    def fit(self, train: Shards, dev: Shards, trainer: Trainer) -> None:
        for n, (name, predictor) in enumerate(self._predictors.items()):
            predictor.fit(train, dev, replace(trainer, seed=1000 * trainer.seed + n, name=f"{trainer.name}{name}"))

    def predict(self, batch: Batch) -> dict[str, Tensor]:
        """Members that read pieces take turns on each part of the batch, so that they can share its alignment."""
        return predict_in_parts(self, batch, self._mean) if self.reads_pieces else self._mean(batch)

    def _mean(self, batch: Batch) -> dict[str, Tensor]:
        outputs = [predictor.predict(batch) for predictor in self._predictors.values()]
        return {level: torch.stack([output[level] for output in outputs]).mean(0) for level in self.task.levels}

    def state(self) -> dict[str, Tensor]:
        return nest({name: predictor.state() for name, predictor in self._predictors.items()})

    def restore(self, state: Mapping[str, Tensor]) -> None:
        for name, predictor in self._predictors.items():
            predictor.restore(unnest(name, state))
