"""What TensorBoard shows of a run: curves/ during training, then figures/ and pr/. hparams.py adds final/."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from torch.utils.tensorboard import SummaryWriter

from cemt.metrics.outcomes import Outcomes
from cemt.metrics.plots import reliability_figure, roc_figure
from cemt.training.hparams import model_name
from cemt.training.schema import Config

_INCHES = 3.5  # the 350 pixels that TensorBoard gives an image; it scales any other size badly


class Board(SummaryWriter):
    def add_epoch(self, member: str, epoch: int, figures: Mapping[str, float]) -> None:
        for tag, value in figures.items():
            self.add_scalar(f"curves/{tag}/{member}" if member else f"curves/{tag}", value, epoch)
        self.flush()

    def add_results(self, config: Config, metrics: Mapping[str, Any], outcomes: Mapping[str, Outcomes]) -> None:
        split = metrics["reported"]
        for level, spec in config.models().items():
            rows = outcomes[f"{level}.{split}"]
            if metrics[level][split]["iroc"] is not None:
                figures = {"roc": roc_figure({model_name(spec): rows}, _INCHES)}
                if rows.probability is not None:
                    figures["reliability"] = reliability_figure(rows, _INCHES)
                for name, figure in figures.items():
                    self.add_figure(f"figures/{level}/{split}_{name}", figure, close=False)
                confidence = _share_below(rows.score) if rows.probability is None else rows.probability
                self.add_pr_curve(f"pr/{level}/{split}_correct", rows.correct, confidence, 0)
                self.add_pr_curve(f"pr/{level}/{split}_incorrect", ~rows.correct, 1 - confidence, 0)


def _share_below(score: np.ndarray) -> np.ndarray:
    """The same order, within [0, 1]: a PR curve drops whatever lies outside."""
    return np.searchsorted(np.sort(score), score) / len(score)
