"""How a model in training is measured on dev."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit
from torch import Tensor

from cemt.datasets.batch import Batch
from cemt.metrics import cer, mcc, nce, pearson, spearman
from cemt.metrics.ranking import Ranking
from cemt.models.logistic import logistic_regression
from cemt.models.task import Task

DEV_ROWS = 200_000  # measured after each epoch


def validate(
    task: Task, dev: Batch, outputs: Mapping[str, Tensor], recalibrated: bool
) -> tuple[float, dict[str, float]]:
    """The dev loss that stops training, and figures to plot. It is the head's default loss, whichever one is trained.

    If calibration follows, the outputs get their best offset and slope first. Otherwise a dev set with another share
    of correct rows than train would stop training at once.
    """
    figures: dict[str, float] = {}
    for level in task.levels:
        found = _figures(task, dev, level, outputs[level])
        figures |= {f"{level}/dev_{name}": value for name, value in found.items() if value is not None}
    name = "dev_loss_recalibrated" if recalibrated else "dev_loss"
    return sum(figures[f"{level}/{name}"] for level in task.levels), figures


def _figures(task: Task, dev: Batch, level: str, outputs: Tensor) -> dict[str, float | None]:
    def labelled(column: Tensor) -> np.ndarray:
        return column.cpu()[~dev.correct(level).isnan()].double().numpy()

    output, correct, target = map(labelled, (outputs, dev.correct(level), task.target(dev, level)))
    weights, design = labelled(dev.spread(level, dev.weights)), np.column_stack([output, np.ones_like(output)])
    logits = _rescaled(design, logistic_regression(design, correct, weights / weights.mean())[0])
    ranking = Ranking.of(correct > 0, output)
    figures = {
        "nce_recalibrated": nce(correct, expit(logits)),
        "cer_oracle": ranking.cer_oracle(),
        "iroc": ranking.iroc(),
    }
    if task.heads[level] == "nll":
        errors = [np.logaddexp(0, z) - correct * z for z in (output, logits)]
        figures |= {"nce": nce(correct, expit(output)), "cer": cer(correct, output, 0)}
    else:
        line = np.linalg.lstsq(design * np.sqrt(weights)[:, None], target * np.sqrt(weights))[0]
        errors = [(estimate - target) ** 2 for estimate in (output, _rescaled(design, line))]
    figures["loss"], figures["loss_recalibrated"] = (float(np.average(each, weights=weights)) for each in errors)
    if (values := getattr(dev, f"{level}_value", None)) is None:
        return figures | {"mcc_oracle": mcc(correct, output, ranking.mcc_threshold())}
    estimate = expit(output) if task.heads[level] == "nll" else output
    return figures | {"pearson": pearson(labelled(values), estimate), "spearman": spearman(labelled(values), output)}


def _rescaled(design: np.ndarray, line: np.ndarray) -> np.ndarray:
    """Calibration never reverses the order, so outputs that rank backwards are measured as they stand."""
    return design @ line if line[0] >= 0 else design[:, 0]
