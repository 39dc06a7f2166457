"""A saved model that a later one carries unchanged, for the levels that its run had no labels for."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from torch import Tensor

from cemt.datasets.batch import Batch
from cemt.datasets.shards import Shards
from cemt.errors import InputError
from cemt.models.model import Model
from cemt.models.task import Task
from cemt.models.trainer import Trainer
from cemt.plugins import build

FROZEN = "cemt.models.frozen.Frozen"


def unfrozen(spec: dict[str, Any]) -> dict[str, Any]:
    """The settings of the model inside, if these are a frozen one's."""
    return spec["model"] if spec["_target_"] == FROZEN else spec


class Frozen(Model):
    """`model` is the saved model's settings, and `trained_on` its task. The new task has all of its columns."""

    def __init__(self, model: dict[str, Any], trained_on: Task) -> None:
        self.model: Model = build(model, Model, "model")
        self.model.task = trained_on
        for name in ("joint", "joint_levels", "whole_lists", "reads_text", "reads_pieces"):
            setattr(self, name, getattr(self.model, name))

    @property
    def weak(self) -> bool:
        return self.model.weak

    def reads(self, levels: Iterable[str]) -> list[str]:
        return self.model.reads(self.model.task.levels)

    def fit(self, train: Shards, dev: Shards, trainer: Trainer) -> None:
        raise InputError("a frozen model cannot be trained; name its folder with init=")

    def predict(self, batch: Batch) -> dict[str, Tensor]:
        now, then, columns = self.task, self.model.task, dict[str, Any]()
        for level in self.reads(now.levels):
            columns[level] = batch.matrix(level)[:, [now.columns[level].index(name) for name in then.columns[level]]]
            if then.categories_of(level):
                columns["categories"] = batch.categories[:, [now.categories.index(name) for name in then.categories]]
        return self.model.predict(replace(batch, **columns))

    def state(self) -> dict[str, Tensor]:
        return self.model.state()

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self.model.device = self.device
        self.model.restore(state)
