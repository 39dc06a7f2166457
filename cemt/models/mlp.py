"""The multi-layer perceptron; with no hidden units, logistic or linear regression."""

import torch
from torch import Tensor, nn
from torch.nn import functional

import cemt.nn
from cemt.corpus.levels import LEVELS
from cemt.datasets.batch import Batch
from cemt.datasets.shards import Shards
from cemt.errors import InputError
from cemt.models.network import Network
from cemt.models.trainer import Trainer

# Learning rate and weight decay. Sentences have more features than words, and far fewer labels.
_FOR_SENTENCES, _FOR_WORDS = (0.003, 2.0), (0.01, 0.1)
_REACH = 1.0  # the prior log-odds that hidden units reach under that decay; the rest is given as a fixed offset
_PRIOR_FROM = 50_000  # rows


class MLP(Network):
    """`hidden` is one layer's width, or a list of widths. `dropout` is the share of inputs hidden in training."""

    def __init__(
        self,
        hidden: int | list[int] = 20,
        dropout: float = 0.1,
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        squash: bool = True,
    ) -> None:
        self.hidden = [width for width in (hidden if isinstance(hidden, list) else [hidden]) if width]
        if (
            min(self.hidden, default=0) < 0
            or not 0 <= dropout < 1
            or learning_rate == 0
            or min(learning_rate or 0, weight_decay or 0) < 0
        ):
            raise InputError("an MLP needs hidden >= 0, 0 <= dropout < 1, learning_rate > 0 and weight_decay >= 0")
        self.dropout, self._learning_rate, self._weight_decay = dropout, learning_rate, weight_decay
        self.squash, self._offset = squash, 0.0

    def fit(self, train: Shards, dev: Shards, trainer: Trainer) -> None:
        learning_rate, weight_decay = _FOR_WORDS if LEVELS[self.task.level].lengths else _FOR_SENTENCES
        self.learning_rate = self._learning_rate or learning_rate
        self.weight_decay = weight_decay if self._weight_decay is None else self._weight_decay
        if self.task.heads.get("sentence") == "nll":
            sample = train.sample(_PRIOR_FROM)
            counts = torch.bincount(sample.correct("sentence").long(), sample.weights, minlength=2) + 1
            self._offset = float(functional.softshrink((counts[1] / counts[0]).log(), _REACH if self.hidden else 0))
        super().fit(train, dev, trainer)

    def build(self) -> nn.Module:
        names = self.task.categories_of(self.task.level)
        return _Perceptron(self, [self.vocabulary(name) for name in names], self._offset)


class _Perceptron(cemt.nn.MLP):
    """Each value of a categorical feature adds its own bias to the output."""

    def __init__(self, model: MLP, categories: list[int], offset: float) -> None:
        super().__init__(model.task.width(model.task.level), model.hidden, model.dropout)
        self.level = model.task.level
        self.offset = nn.Buffer(torch.tensor(offset))
        self.biases = nn.ParameterList(torch.zeros(size) for size in categories)

    def forward(self, batch: Batch) -> Tensor:  # type: ignore[override]
        output = super().forward(batch.matrix(self.level)) + self.offset
        for n, biases in enumerate(self.biases):
            output = output + biases.index_select(0, batch.categories[:, n])
        return output
