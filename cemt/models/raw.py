"""No confidence layer: one feature is the score."""

import logging
from collections.abc import Mapping

import torch
from torch import Tensor

from cemt.datasets.batch import Batch
from cemt.datasets.shards import Shards
from cemt.errors import InputError
from cemt.metrics.ranking import iroc
from cemt.models.model import Model
from cemt.models.trainer import Trainer
from cemt.models.validation import DEV_ROWS

logger = logging.getLogger(__name__)


def feature_irocs(batch: Batch, level: str, medians: Tensor) -> Tensor:
    """The IROC of each column as it stands; an unknown value counts as the median."""
    matrix, correct = batch.matrix(level), batch.correct(level).numpy() > 0
    values = [iroc(correct, column.numpy()) for column in torch.where(matrix.isnan(), medians, matrix).T]
    return torch.tensor([0.5 if value is None else value for value in values], dtype=torch.float64)


class Raw(Model):
    """`feature` names the column; None takes the one with the best IROC on dev. Dev also decides its sign.

    Under the regression head, the least-squares line on dev turns it into an estimate of the measure.
    """

    regresses = False

    def __init__(self, feature: str | None = None) -> None:
        self.feature = feature
        self._state: dict[str, Tensor] = {}

    @property
    def weak(self) -> bool:
        return "line" not in self._state

    def fit(self, train: Shards, dev: Shards, trainer: Trainer) -> None:
        level, names, sample = self.task.level, self.task.columns[self.task.level], dev.sample(DEV_ROWS)
        if self.feature not in (None, *names) or not names:
            raise InputError(
                f"model.feature is {self.feature!r}, which is not among this run's numeric {level} features"
            )
        medians = sample.matrix(level).nanmedian(0).values.nan_to_num()
        leads = feature_irocs(sample, level, medians) - 0.5
        column = int(leads.abs().argmax()) if self.feature is None else names.index(self.feature)
        sign = 1.0 if leads[column] >= 0 else -1.0
        self._state = {"column": torch.tensor(column), "sign": torch.tensor(sign), "median": medians[column].clone()}
        if self.task.heads[level] == "regression":
            x, y = self.predict(sample)[level].double(), self.task.target(sample, level).double()
            slope = ((x - x.mean()) @ y / (x - x.mean()).square().sum()).nan_to_num(0, 0, 0).clamp(min=1e-9)
            self._state |= {"line": torch.stack([slope, y.mean() - slope * x.mean()])}
        logger.info(f"{level} score: {'' if sign > 0 else 'minus '}{names[column]}")

    def predict(self, batch: Batch) -> dict[str, Tensor]:
        values = batch.matrix(self.task.level)[:, int(self._state["column"])]
        score = self._state["sign"] * values.nan_to_num(float(self._state["median"]))
        slope, offset = self._state.get("line", (1, 0))
        return {self.task.level: slope * score.double() + offset}

    def state(self) -> dict[str, Tensor]:
        return self._state

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self._state = dict(state)
