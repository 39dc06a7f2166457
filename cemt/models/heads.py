"""The two heads: their losses, and how a model in training is judged on dev."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cemt.datasets.batch import Batch
from cemt.metrics.probability import nce
from cemt.metrics.ranking import Ranking
from cemt.models.calibration import logistic_regression
from cemt.models.model import Task

DEV_ROWS = 200_000  # judged after each epoch


def _shares(batch: Batch, level: str) -> Tensor:
    weights = batch.spread(level, batch.weights)
    return weights / weights.sum()


def _level_loss(head: str, output: Tensor, target: Tensor, shares: Tensor) -> Tensor:
    if head == "nll":
        return functional.binary_cross_entropy_with_logits(output, target, shares, reduction="sum")
    return (output - target).square() @ shares


def loss(task: Task, batch: Batch, outputs: Mapping[str, Tensor]) -> Tensor:
    """Negative log-likelihood or squared error, as a weighted mean, summed over the levels."""
    terms = [_level_loss(head, outputs[k], task.target(batch, k), _shares(batch, k)) for k, head in task.heads.items()]
    return terms[0] if len(terms) == 1 else torch.stack(terms).sum()


def loss_and_slope(task: Task, batch: Batch, output: Tensor) -> tuple[Tensor, Tensor]:
    """For a task of one level: the loss, and its derivative by each output."""
    head, target, shares = task.heads[task.level], task.target(batch, task.level), _shares(batch, task.level)
    error = output.sigmoid().sub_(target) if head == "nll" else 2 * (output - target)
    return _level_loss(head, output, target, shares), error.mul_(shares)


def _rescaled(design: np.ndarray, line: np.ndarray) -> np.ndarray:
    """Calibration never reverses the order, so outputs that rank backwards are judged as they stand."""
    return design @ line if line[0] >= 0 else design[:, 0]


def judge(task: Task, dev: Batch, outputs: Mapping[str, Tensor], recalibrated: bool) -> tuple[float, dict[str, float]]:
    """The dev loss, and figures to plot. If calibration follows, the outputs get their best offset and slope first.

    Otherwise a dev set with another share of correct rows than train would stop training at once.
    """
    total = 0.0
    figures: dict[str, float] = {}
    for level, head in task.heads.items():
        output, correct = outputs[level].double().cpu().numpy(), dev.correct(level).numpy()
        weights = dev.spread(level, dev.weights).double().numpy()
        design = np.column_stack([output, np.ones_like(output)])
        logits = output
        if recalibrated or head == "regression":
            logits = _rescaled(design, logistic_regression(design, correct, weights / weights.mean())[0])
        if head == "nll":
            errors = np.logaddexp(0, logits) - correct * logits
        else:
            target, root = task.target(dev, level).double().numpy(), np.sqrt(weights)
            line = np.linalg.lstsq(design * root[:, None], target * root)[0]
            errors = ((_rescaled(design, line) if recalibrated else output) - target) ** 2
        ranking, level_loss = Ranking.of(correct > 0, output), float(np.average(errors, weights=weights))
        found = {
            "loss": level_loss,
            "nce": nce(correct > 0, np.exp(-np.logaddexp(0, -logits))),
            "cer": ranking.cer_oracle(),
            "iroc": ranking.iroc(),
        }
        figures |= {f"{level}/dev_{name}": value for name, value in found.items() if value is not None}
        total += level_loss
    return total, figures
