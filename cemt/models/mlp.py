"""The multi-layer perceptron; with no hidden units, logistic or linear regression."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from cemt.datasets.batch import Batch
from cemt.datasets.shards import Shards
from cemt.errors import InputError
from cemt.models.model import Trainer
from cemt.models.network import Network

# Sentences have more features than words, and far fewer labels.
_LEARNING_RATE = {"sentence": 0.003, "word": 0.01}
_WEIGHT_DECAY = {"sentence": 2.0, "word": 0.1}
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
        self._offset = 0.0

    def fit(self, train: Shards, dev: Shards, trainer: Trainer) -> None:
        self.learning_rate = self._learning_rate or _LEARNING_RATE[self.task.level]
        self.weight_decay = _WEIGHT_DECAY[self.task.level] if self._weight_decay is None else self._weight_decay
        if self.task.heads.get("sentence") == "nll":
            sample = train.sample(_PRIOR_FROM)
            counts = torch.bincount(sample.correct("sentence").long(), sample.weights, minlength=2) + 1
            self._offset = float(functional.softshrink((counts[1] / counts[0]).log(), _REACH if self.hidden else 0))
        super().fit(train, dev, trainer)

    def build(self) -> nn.Module:
        level = self.task.level
        categories = [self.vocabulary(name) for name in self.task.categories] if level == "word" else []
        return _Perceptron(level, [self.task.width(level), *self.hidden], categories, self.dropout, self._offset)


def drop(values: Tensor, share: float, training: bool) -> Tensor:
    """Dropout whose mask is a random window on one short draw, as drawing every cell costs more than the layer."""
    if not training or not share or not values.numel():
        return values
    rows, width = values.shape
    draw = (torch.rand(rows + width, device=values.device) >= share) / (1 - share)
    return values * draw.as_strided((rows, width), (1, 1))


class _Perceptron(nn.Module):
    """Each value of a categorical feature adds its own bias to the output."""

    def __init__(self, level: str, widths: list[int], categories: list[int], dropout: float, offset: float) -> None:
        super().__init__()
        self.level, self.dropout = level, dropout
        self.offset = nn.Buffer(torch.tensor(offset))
        hidden = [part for a, b in pairwise(widths) for part in (nn.Linear(a, b), nn.ReLU())]
        self.layers = nn.Sequential(*hidden, nn.Linear(widths[-1], 1))
        self.biases = nn.ParameterList(torch.zeros(size) for size in categories)

    def forward(self, batch: Batch) -> Tensor:
        output = self.layers(drop(batch.matrix(self.level), self.dropout, self.training)).squeeze(1) + self.offset
        for n, biases in enumerate(self.biases):
            output = output + biases.index_select(0, batch.categories[:, n])
        return output
