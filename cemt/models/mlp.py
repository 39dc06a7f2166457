"""The multi-layer perceptron; with no hidden units, logistic or linear regression."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

import cemt.nn
from cemt.corpus.levels import LEVELS
from cemt.datasets.batch import Batch
from cemt.datasets.shards import Shards
from cemt.models.model import Count, Dropout, NonNegative, Positive
from cemt.models.network import Network
from cemt.models.trainer import Trainer

# Learning rate and weight decay. Sentences have more features than words, and far fewer labels.
_FOR_SENTENCES, _FOR_WORDS = (0.003, 2.0), (0.01, 0.1)
_REACH = 1.0  # the prior log-odds that hidden units reach under that decay; the rest is given as a fixed offset
_PRIOR_FROM = 50_000  # rows


@dataclass(eq=False)
class MLP(Network):
    """`hidden` is one layer's width, or a list of widths. `dropout` is the share of inputs hidden in training."""

    hidden: Count | list[Count] = 20
    dropout: Dropout = 0.1
    learning_rate: Positive | None = None  # type: ignore[assignment]
    weight_decay: NonNegative | None = None  # type: ignore[assignment]
    squash: bool = True
    _offset = 0.0

    def fit(self, train: Shards, dev: Shards, trainer: Trainer) -> None:
        learning_rate, weight_decay = _FOR_WORDS if LEVELS[self.task.level].lengths else _FOR_SENTENCES
        self.learning_rate = self.learning_rate or learning_rate
        self.weight_decay = weight_decay if self.weight_decay is None else self.weight_decay
        if self.task.heads.get("sentence") == "nll":
            sample, reach = train.sample(_PRIOR_FROM), _REACH if np.any(self.hidden) else 0
            counts = torch.bincount(sample.correct("sentence").long(), sample.weights, minlength=2) + 1
            self._offset = float(functional.softshrink((counts[1] / counts[0]).log(), reach))
        super().fit(train, dev, trainer)

    def build(self) -> nn.Module:
        return _Perceptron(self)


class _Perceptron(cemt.nn.MLP):
    """Each value of a categorical feature adds its own bias to the output."""

    def __init__(self, model: MLP) -> None:
        task = model.task
        super().__init__(task.width(task.level), model.hidden, model.dropout)
        self.level, self.offset = task.level, nn.Buffer(torch.tensor(model._offset))
        self.biases = nn.ParameterList(torch.zeros(model.vocabulary(name)) for name in task.categories_of(task.level))

    def forward(self, batch: Batch) -> Tensor:  # type: ignore[override]
        output = super().forward(batch.matrix(self.level)) + self.offset
        for n, biases in enumerate(self.biases):
            output = output + biases.index_select(0, batch.categories[:, n])
        return output
