"""The models that serve a task between them: one joint model, or one for each level."""

import logging
from collections.abc import Mapping
from typing import Any

import torch
from msgspec.structs import replace
from torch import Tensor

from cemt.corpus.levels import LEVELS
from cemt.datasets.batch import Batch
from cemt.datasets.shards import Shards
from cemt.errors import InputError
from cemt.models.model import Model, nest, unnest
from cemt.models.task import Task
from cemt.models.trainer import Trainer
from cemt.plugins import build

logger = logging.getLogger(__name__)


def assign(specs: Mapping[str, Mapping[str, Any]]) -> dict[tuple[str, ...], Model]:
    """Each model under the levels that it predicts. A joint model that several levels name is made once."""
    models: dict[tuple[str, ...], Model] = {}
    for level, spec in specs.items():
        if any(level in levels for levels in models):
            continue
        model = build(spec, Model, "model")
        levels = tuple(other for other in specs if other == level or (model.joint and specs[other] == spec))
        if model.joint and (beyond := [other for other in levels if other not in model.joint_levels]):
            raise InputError(f"{type(model).__name__} cannot predict the level {beyond[0]}: set {beyond[0]}.model=mlp")
        models[levels] = model
    return models


def reads(models: Mapping[tuple[str, ...], Model]) -> list[str]:
    """The levels whose matrices these models read."""
    return [level for level in LEVELS if any(level in model.reads(levels) for levels, model in models.items())]


class Predictor:
    """The models of a task, under the levels that each predicts. `specs` has each level's model as configured."""

    def __init__(self, specs: Mapping[str, Mapping[str, Any]], task: Task, device: str = "auto") -> None:
        self.models: dict[str, Model] = {}
        models = assign(specs)
        self.levels = reads(models)  # whose matrices a batch must have
        self.reads_pieces = any(model.reads_pieces for model in models.values())
        self.reads_text = self.reads_pieces or any(model.reads_text for model in models.values())
        for levels, model in models.items():
            model.device = device
            model.task = replace(task, heads={level: task.heads[level] for level in levels})
            self.models["+".join(levels)] = model

    def serving(self, level: str) -> Model:
        return next(model for model in self.models.values() if level in model.task.heads)

    def start_from(self, saved: "Predictor") -> None:
        for name, model in self.models.items():
            earlier = [old for old in saved.models.values() if set(old.task.heads) & set(model.task.heads)]
            if alike := [old for old in earlier if type(old) is type(model)]:
                model.start_from(alike[0])
            else:
                had = f"a {type(earlier[0]).__name__}" if earlier else "none"
                logger.warning(
                    f"init: the {name} model, a {type(model).__name__}, starts afresh: the saved one is {had}"
                )

    def fit(self, train: Shards, dev: Shards, trainer: Trainer) -> None:
        for model in self.models.values():
            torch.manual_seed(trainer.seed)
            shown = model.reads(model.task.levels), model.whole_lists
            model.fit(train.only(*shown), dev.only(*shown), trainer)

    def predict(self, batch: Batch) -> dict[str, Tensor]:
        predictions = {}
        for model in self.models.values():
            with torch.no_grad():
                given = model.predict(batch.load(model.reads(model.task.levels)))
            for level in model.task.levels:
                predictions[level] = given[level].cpu().double()
                if given[level].shape != (batch.rows(level),) or not given[level].isfinite().all():
                    raise InputError(f"{type(model).__name__} must give one finite number for each {level}")
        return predictions

    def state(self) -> dict[str, Tensor]:
        return nest({name: model.state() for name, model in self.models.items()})

    def restore(self, state: Mapping[str, Tensor]) -> None:
        for name, model in self.models.items():
            model.restore(unnest(name, state))
