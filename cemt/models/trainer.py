"""The gradient loop that every network shares."""

import copy
import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader

from cemt.datasets.batch import Batch
from cemt.datasets.minibatches import Minibatches
from cemt.datasets.shards import Shards
from cemt.errors import InputError
from cemt.models.checkpoint import Progress, load_checkpoint, save_checkpoint
from cemt.models.objective import Objective
from cemt.models.optimization import Optimization, Trainable
from cemt.models.validation import DEV_ROWS, validate
from cemt.settings import ADAMW, CONSTANT, TrainerConfig

logger = logging.getLogger(__name__)

_POOLS_A_ROUND = 8  # at most
_AVERAGED_STEPS = 100  # for each pool of a round, at most
_LEAST_GAIN = 1e-3  # the relative fall in dev loss that renews the patience
_LOG_EVERY = 60  # seconds


@dataclass
class Trainer:
    """The gradient loop, and what any model's `fit` is given besides the data.

    Attributes:
        config: the group `trainer`: the device, epochs, patience, batch size and so on.
        seed: the run's, or that of an ensemble's member.
        recalibrated: calibration follows, so the dev loss forgives a wrong offset and slope.
        name: of an ensemble's member.
        report: call it with that name, an epoch's number and figures by tag, for TensorBoard and the progress bar.
        optimizer: the group `optimizer`, with its `_target_`.
        scheduler: the group `scheduler`.
        losses: each level's `loss`, where it is not the head's default.
        checkpoints: a folder of this run alone. Training goes on from what it finds there.
    """

    config: TrainerConfig = field(default_factory=lambda: TrainerConfig(device="cpu"))
    seed: int = 0
    recalibrated: bool = True
    name: str = ""
    report: Callable[[str, int, Mapping[str, float]], None] = lambda name, step, figures: None
    optimizer: Mapping[str, Any] = field(default_factory=ADAMW.copy)
    scheduler: Mapping[str, Any] = field(default_factory=CONSTANT.copy)
    losses: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    checkpoints: Path | None = None
    _numbers: Iterator[int] = field(default_factory=count, repr=False)  # of the networks; an ensemble's copies share it

    def fit(self, network: Trainable, module: nn.Module, train: Shards, dev: Shards, warm: bool = False) -> nn.Module:
        """Train a network's module, and return its best version on dev: the weights' moving average over a round.

        A round is an epoch, or part of a very long one. Training never stops before it has seen all the data.
        With `warm`, the module as it was given is a candidate too.
        """
        config, task, device = self.config, network.task, self.config.device
        objective = Objective(task, self.losses).to(device)
        train = train.only(train.levels, train.whole_lists or objective.whole_lists)
        batches = Minibatches(train, config.batch_size or network.batch_size, network.prepare)
        steps = math.ceil(batches.steps / config.accumulation)  # in an epoch, roughly
        rounds = min(math.ceil(train.pool_count / _POOLS_A_ROUND), steps)  # in an epoch
        window = min(_AVERAGED_STEPS * min(train.pool_count, _POOLS_A_ROUND), steps)
        lengths = {"epoch": config.epochs * rounds, "step": config.epochs * steps}
        optimization = Optimization(network, module.to(device), config, self.optimizer, self.scheduler, lengths, window)
        average, dev_rows = optimization.average, dev.sample(DEV_ROWS)
        dev_inputs = network.prepare(dev_rows)

        def measure_on_dev() -> tuple[float, dict[str, float]]:
            outputs = network.outputs(average, dev_inputs, device)
            if not all(output.isfinite().all() for output in outputs.values()):
                raise InputError("training diverged: lower the learning rate (model.learning_rate or optimizer.lr)")
            return validate(task, dev_rows, outputs, self.recalibrated)

        name, tag = f"{' and '.join(task.levels)} model {self.name}".strip(), "+".join(task.levels)
        checkpoint = self.checkpoints and self.checkpoints / f"{next(self._numbers)}.pt"
        if checkpoint and checkpoint.exists():
            progress = load_checkpoint(checkpoint, optimization.parts, device)
            logger.info(f"the {name} goes on from its checkpoint at step {progress.steps:,}")
            for number, figures in enumerate(progress.figures, 1):
                self.report(self.name, number, figures)
        else:
            first_loss = measure_on_dev()[0] if warm else math.inf
            progress = Progress(copy.deepcopy(average.state_dict()), optimization.learning_rate, first_loss)

        coming_rounds = _rounds(batches, config.accumulation, rounds, steps // rounds, progress)
        saved_at = logged_at = time.monotonic()
        while not progress.finished:
            for step in next(coming_rounds):
                progress.steps += 1
                progress.losses.append(optimization.step(step, objective, progress.steps))
                if checkpoint and time.monotonic() - saved_at >= config.checkpoint_seconds:
                    save_checkpoint(checkpoint, progress, optimization.parts, device)
                    saved_at = time.monotonic()
                if time.monotonic() - logged_at > _LOG_EVERY:
                    epoch = len(progress.figures) // rounds + 1
                    logger.info(f"{name}: epoch {epoch}, step {progress.steps:,} of about {lengths['step']:,}")
                    logged_at = time.monotonic()

            (dev_loss, figures), number = measure_on_dev(), len(progress.figures) + 1
            figures[f"{tag}/train_loss"] = float(np.mean(progress.losses or [math.nan]))
            figures[f"{tag}/learning_rate"] = progress.learning_rate
            self.report(self.name, number, figures)
            optimization.end_round(dev_loss)
            progress.figures.append(figures)
            progress.losses, progress.learning_rate = [], optimization.learning_rate
            if dev_loss < progress.best_loss * (1 - _LEAST_GAIN):
                progress.best_round = number
            if dev_loss < progress.best_loss:
                progress.best, progress.best_loss = copy.deepcopy(average.state_dict()), dev_loss
            out_of_patience = number - progress.best_round >= config.patience and number >= rounds
            progress.finished = out_of_patience or number == lengths["epoch"]

        if checkpoint:
            save_checkpoint(checkpoint, progress, optimization.parts, device)
        average.load_state_dict(progress.best)
        return average


def _rounds(
    batches: Minibatches, accumulation: int, rounds: int, length: int, progress: Progress
) -> Iterator[Iterator[list[Batch]]]:
    """The steps of each round that is still to come. A round has `length` steps, and an epoch's last takes the rest.

    After a checkpoint, the epoch's order is drawn again and its start is skipped.
    """
    while True:
        with torch.random.fork_rng(devices=[], enabled=progress.epoch_rng is not None):
            progress.epoch_rng = torch.get_rng_state() if progress.epoch_rng is None else progress.epoch_rng
            torch.set_rng_state(progress.epoch_rng)
            epoch = iter(DataLoader(batches, batch_size=None))
        done = len(progress.figures) % rounds
        steps = islice(_in_groups(epoch, accumulation), done * length + len(progress.losses), None)
        for _ in range(done, rounds - 1):
            yield islice(steps, length - len(progress.losses))
        yield steps
        progress.epoch_rng = None


def _in_groups(batches: Iterator[Batch], size: int) -> Iterator[list[Batch]]:
    while group := list(islice(batches, size)):
        yield group
