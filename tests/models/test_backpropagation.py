import pytest
import torch

from cemt.datasets.batch import Batch
from cemt.models import heads
from cemt.models.mlp import _Perceptron
from cemt.models.model import Task


@pytest.mark.parametrize("hidden", [[], [5], [5, 4]])
@pytest.mark.parametrize(("level", "head"), [("sentence", "nll"), ("sentence", "regression"), ("word", "nll")])
def test_the_written_out_gradients_are_autograds(hidden, level, head):
    batch = Batch(
        sentence=torch.randn(4, 3),
        word=torch.randn(9, 3),
        lengths=torch.tensor([2, 0, 4, 3]),
        words=torch.arange(9),
        categories=torch.randint(4, (9, 1)),
        weights=torch.rand(4),
        sources=torch.arange(4),
        sentence_correct=torch.tensor([1.0, 0, 0, 1]),
        sentence_value=torch.randn(4),
        word_correct=torch.rand(9).round(),
    )
    task, module = (
        Task({level: head}, {}, []),
        _Perceptron(level, [3, *hidden], [4] * (level == "word"), 0.2, offset=-1.0),
    )
    torch.manual_seed(0)
    loss = heads.loss(task, batch, {level: module(batch)})
    expected = torch.autograd.grad(loss, list(module.parameters()))
    torch.manual_seed(0)
    assert module.backpropagate(task, batch) == pytest.approx(loss.item())
    torch.testing.assert_close([parameter.grad for parameter in module.parameters()], list(expected))
