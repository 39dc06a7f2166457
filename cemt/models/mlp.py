"""The multi-layer perceptron; with no hidden units, logistic or linear regression."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from cemt.datasets.batch import Batch
from cemt.datasets.shards import Shards
from cemt.errors import InputError
from cemt.models import heads
from cemt.models.model import Task, Trainer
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

    def _backpropagate(self, module: nn.Module, batch: Batch) -> float:
        if type(module) is _Perceptron:  # a subclass may build something else
            return module.backpropagate(self.task, batch)
        return super()._backpropagate(module, batch)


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
        self._linears = [layer for layer in self.layers if isinstance(layer, nn.Linear)]

    def _activations(self, batch: Batch) -> tuple[list[Tensor], Tensor]:
        """The input of each linear layer, and the output."""
        *hidden, last = self._linears
        inputs = [drop(batch.matrix(self.level), self.dropout, self.training)]
        for layer in hidden:
            inputs.append(layer.forward(inputs[-1]).relu_())
        output = last.forward(inputs[-1]).squeeze(1) + self.offset
        for n, biases in enumerate(self.biases):
            output = output + biases.index_select(0, batch.categories[:, n])
        return inputs, output

    def forward(self, batch: Batch) -> Tensor:
        return self._activations(batch)[1]

    def backpropagate(self, task: Task, batch: Batch) -> float:
        """Autograd's gradients, written out: at this size its bookkeeping costs as much as the arithmetic."""
        with torch.no_grad():
            inputs, output = self._activations(batch)
            loss, slope = heads.loss_and_slope(task, batch, output)
            for n, biases in enumerate(self.biases):
                biases.grad = torch.zeros_like(biases).index_add_(0, batch.categories[:, n], slope)
            slope = slope[:, None]
            for layer in reversed(self._linears):
                below = inputs.pop()
                layer.weight.grad, layer.bias.grad = slope.T @ below, slope.sum(0)
                if inputs:
                    slope = (slope @ layer.weight).mul_(below.sign())
        return loss.item()
