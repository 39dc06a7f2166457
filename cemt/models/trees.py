"""Gradient-boosted trees, through LightGBM."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import torch
from msgspec import Meta
from torch import Tensor

from cemt.datasets.batch import Batch
from cemt.datasets.scaling import fit_vocabulary, number
from cemt.datasets.shards import Shards
from cemt.errors import require
from cemt.models.model import Model, Positive, Size
from cemt.models.trainer import Trainer
from cemt.models.validation import DEV_ROWS, validate

_ROUNDS_AN_EPOCH = 25  # trees between two looks at dev
_LEAST_FOR_CATEGORY = 10  # sources


def _threads(wanted: int) -> int:
    """On macOS, LightGBM and torch each bring their own OpenMP, and a second thread crashes the process."""
    return 1 if sys.platform == "darwin" else wanted


@dataclass(eq=False)
class Trees(Model):
    """Trained in memory, on a sample of at most `max_rows`. `min_leaf` counts rows by their weight in their list."""

    leaves: Annotated[int, Meta(ge=2)] = 15
    learning_rate: Positive = 0.05
    min_leaf: Size = 40
    column_share: Annotated[float, Meta(gt=0, le=1)] = 0.3
    max_rows: Size = 2_000_000

    def __post_init__(self) -> None:
        super().__post_init__()
        self._lightgbm = require("lightgbm", "trees")

    def _table(self, batch: Batch) -> np.ndarray:
        ids = [number(ids, self._vocabularies[str(n)])[:, None].float() for n, ids in enumerate(batch.categories.T)]
        return torch.cat([batch.matrix(self.task.level), *ids], dim=1).numpy()

    def fit(self, train: Shards, dev: Shards, trainer: Trainer) -> None:
        task, level, config, threads = self.task, self.task.level, trainer.config, _threads(trainer.config.threads)
        sample, dev_rows = train.sample(self.max_rows), dev.sample(DEV_ROWS)
        sources, weights = sample.spread("word", sample.sources), sample.spread(level, sample.weights).numpy()
        self._vocabularies = {
            str(n): fit_vocabulary(ids, sources, _LEAST_FOR_CATEGORY) for n, ids in enumerate(sample.categories.T)
        }
        settings: dict[str, Any] = {
            "objective": "binary" if task.heads[level] == "nll" else "regression",
            "num_leaves": self.leaves,
            "learning_rate": self.learning_rate,
            "min_data_in_leaf": max(1, min(round(self.min_leaf / weights.mean()), len(weights) // 10)),
            "feature_fraction": self.column_share,
            "extra_trees": True,
            "lambda_l2": 10.0,
            "max_bin": 63,
            "seed": trainer.seed,
            "num_threads": threads,
            "deterministic": True,
            "force_col_wise": True,
            "verbose": -1,
        }
        categorical = [task.width(level) + n for n in range(len(self._vocabularies))]
        table, target = self._table(sample), task.target(sample, level)
        data = self._lightgbm.Dataset(
            table, target.numpy(), weight=weights, categorical_feature=categorical, params=settings
        )
        booster, dev_table = self._lightgbm.Booster(settings, data), self._table(dev_rows)
        outputs, losses = torch.zeros(len(dev_table), dtype=torch.float64), []
        for epoch in range(1, config.epochs + 1):
            grown = booster.current_iteration()
            for _ in range(_ROUNDS_AN_EPOCH):
                booster.update()
            if booster.current_iteration() == grown:  # no split is left
                break
            outputs += torch.from_numpy(booster.predict(dev_table, grown, raw_score=True, num_threads=threads))
            loss, figures = validate(task, dev_rows, {level: outputs}, trainer.recalibrated)
            trainer.report(trainer.name, epoch, figures)
            losses.append(loss)
            if epoch - 1 - np.argmin(losses) >= config.patience:
                break
        self._text = booster.model_to_string(num_iteration=_ROUNDS_AN_EPOCH * (1 + int(np.argmin(losses or [0]))))
        self._booster = self._lightgbm.Booster(model_str=self._text)

    def predict(self, batch: Batch) -> dict[str, Tensor]:
        table, threads = self._table(batch), _threads(torch.get_num_threads())
        outputs = self._booster.predict(table, raw_score=True, num_threads=threads) if len(table) else []
        return {self.task.level: torch.as_tensor(outputs)}

    def state(self) -> dict[str, Tensor]:
        return self._vocabularies | {"booster": torch.frombuffer(bytearray(self._text.encode()), dtype=torch.uint8)}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self._vocabularies = {name: tensor for name, tensor in state.items() if name != "booster"}
        self._text = state["booster"].numpy().tobytes().decode()
        self._booster = self._lightgbm.Booster(model_str=self._text)
