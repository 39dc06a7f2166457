"""Losses on log-odds. Each returns one loss a row, as torch's do with `reduction="none"`."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class FocalLoss(nn.Module):
    """-(1 - p)^gamma log p, where p is the probability given to the true class: easy rows count for less.

    >>> cemt.nn.FocalLoss(gamma=2)(torch.tensor([0.0]), torch.tensor([1.0]))
    tensor([0.1733])
    """

    head = "nll"

    def __init__(self, gamma: float = 2.0) -> None:
        super().__init__()
        self.gamma = gamma

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        nll = functional.binary_cross_entropy_with_logits(output, target, reduction="none")
        return (-torch.expm1(-nll)).clamp(min=1e-12) ** self.gamma * nll


class ListwiseLoss(nn.Module):
    """ListNet: within each list, the cross entropy from softmax(values / temperature) to softmax(output).

    That orders a list, but says nothing across lists, so `pointwise` times the rows' negative log-likelihood is added.
    The rows of a list are consecutive and have the same number in `lists`; their mean loss is the list's.

    >>> loss = cemt.nn.ListwiseLoss(pointwise=0)
    >>> loss(torch.zeros(2), torch.ones(2), values=torch.tensor([1.0, 0.0]), lists=torch.tensor([7, 7])).mean()
    tensor(0.6931)
    """

    head = "nll"

    def __init__(self, temperature: float = 0.5, pointwise: float = 1.0) -> None:
        super().__init__()
        self.temperature, self.pointwise = temperature, pointwise

    def forward(self, output: Tensor, target: Tensor, values: Tensor, lists: Tensor) -> Tensor:
        _, owner, sizes = lists.unique_consecutive(return_inverse=True, return_counts=True)
        wanted = _log_softmax(values / self.temperature, owner, len(sizes)).exp()
        ranking = -wanted * _log_softmax(output, owner, len(sizes)) * sizes[owner]
        return ranking + self.pointwise * functional.binary_cross_entropy_with_logits(output, target, reduction="none")


def severity_loss(output: Tensor, major: Tensor) -> Tensor:
    """The logistic loss of ranking a major error's row below a minor one's, times the share of rows that are either.

    `major` is 1, 0 or NaN for each row. The pairs are random, as the rows are; each row is in at least one.
    """
    majors, minors = output[major == 1], output[major == 0]
    if not len(majors) or not len(minors):
        return output.new_zeros(())
    pairs = torch.arange(len(majors) + len(minors), device=output.device)
    return functional.softplus(majors[pairs % len(majors)] - minors[pairs % len(minors)]).sum() / len(output)


def _log_softmax(values: Tensor, owner: Tensor, lists: int) -> Tensor:
    shifted = values - values.new_full([lists], -torch.inf).scatter_reduce(0, owner, values.detach(), "amax")[owner]
    return shifted - values.new_zeros(lists).index_add(0, owner, shifted.exp()).log()[owner]


def auxiliary_loss(estimates: Tensor, output: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
    """Two mean squared errors against `scores`, [rows, kinds], NaN where unknown; each is summed over the kinds.

    The first is that of `estimates`, of the same shape. The second is what the best rising line through `output`,
    [rows], leaves, and more if the output falls: it makes log-odds follow a graded score. A kind needs 8 rows.

    >>> scores = torch.arange(8.0)[:, None]
    >>> [round(loss.item(), 2) for loss in cemt.nn.auxiliary_loss(scores + 2, 3 * scores[:, 0], scores)]
    [4.0, 0.0]
    """
    known = ~scores.isnan()
    scores, counts = scores.nan_to_num(), known.sum(0)

    def centred(values: Tensor) -> Tensor:
        return (values - (values * known).sum(0) / counts.clamp(min=1)) * known

    error = ((estimates - scores).square() * known).sum(0) / counts.clamp(min=1)
    x, y = centred(output[:, None]), centred(scores)
    together = (x * y).sum(0)
    unexplained = y.square().sum(0) - together * together.abs() / (x.square().sum(0) + 1e-3)
    return error.sum(), (unexplained / counts.clamp(min=1) * (counts >= 8)).sum()
