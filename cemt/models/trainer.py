"""The gradient loop that every network shares."""

import copy
import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau
from torch.utils.data import DataLoader

from cemt.datasets.batch import Batch
from cemt.datasets.shards import Shards
from cemt.datasets.splits import Minibatches
from cemt.errors import InputError
from cemt.files import output
from cemt.models.objective import Objective
from cemt.models.validation import DEV_ROWS, validate
from cemt.plugins import build
from cemt.settings import ADAMW, CONSTANT, TrainerConfig

if TYPE_CHECKING:
    from cemt.models.network import Network

logger = logging.getLogger(__name__)

_POOLS_A_ROUND = 8  # at most
_AVERAGED_STEPS = 100  # for each pool of a round, at most
_LEAST_GAIN = 1e-3  # the relative fall in dev loss that renews the patience
_LOG_EVERY = 60  # seconds
_LENGTHS = ("T_max", "total_steps", "total_iters")  # torch's names for the length of a schedule


@dataclass
class Trainer:
    """The gradient loop, and what any model's `fit` is given besides the data.

    Attributes:
        config: the group `trainer`: the device, epochs, patience, batch size and so on.
        seed: the random seed of the run, or of an ensemble's member.
        recalibrated: True if calibration follows, so the dev loss forgives a wrong offset and slope.
        name: that of an ensemble's member, or empty.
        report: call it with that name, an epoch's number and figures by tag, for TensorBoard and the progress bar.
        optimizer: the group `optimizer`, with its `_target_`.
        scheduler: the group `scheduler`.
        losses: each level's `loss`, where it is not the head's default.
        checkpoints: a folder that no other run uses. Training goes on from what it finds there.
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
    _numbers: Iterator[int] = field(default_factory=count, repr=False)  # of the checkpoints; copies share it

    def fit(self, network: "Network", module: nn.Module, train: Shards, dev: Shards, warm: bool = False) -> nn.Module:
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
        optimization = _Optimization(self, network, module.to(device), lengths, window)
        average, dev_rows = optimization.average, dev.sample(DEV_ROWS)
        dev_inputs = network.prepare(dev_rows)

        def measure_on_dev() -> tuple[float, dict[str, float]]:
            outputs = network.outputs(average, dev_inputs, device)
            if not all(tensor.isfinite().all() for tensor in outputs.values()):
                raise InputError("training diverged: lower the learning rate (model.learning_rate or optimizer.lr)")
            return validate(task, dev_rows, outputs, self.recalibrated)

        name, tag = f"{' and '.join(task.levels)} model {self.name}".strip(), "+".join(task.levels)
        checkpoint = self.checkpoints and self.checkpoints / f"{next(self._numbers)}.pt"
        if checkpoint and checkpoint.exists():
            progress = optimization.load(checkpoint)
            logger.info(f"the {name} goes on from its checkpoint at step {progress.steps:,}")
            for number, figures in enumerate(progress.figures, 1):
                self.report(self.name, number, figures)
        else:
            first_loss = measure_on_dev()[0] if warm else math.inf
            progress = _Progress(copy.deepcopy(average.state_dict()), optimization.learning_rate, first_loss)

        coming_rounds = _rounds(batches, config.accumulation, rounds, steps // rounds, progress)
        saved_at = logged_at = time.monotonic()
        while not progress.finished:
            for step in next(coming_rounds):
                progress.steps += 1
                progress.losses.append(optimization.step(step, objective, progress.steps))
                if checkpoint and time.monotonic() - saved_at >= config.checkpoint_seconds:
                    optimization.save(checkpoint, progress)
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
            optimization.save(checkpoint, progress)
        average.load_state_dict(progress.best)
        return average


@dataclass
class _Progress:
    """How far the training of a network has come."""

    best: dict[str, Tensor]  # the weights with the lowest dev loss
    learning_rate: float  # as the round began
    best_loss: float = math.inf
    best_round: int = 0  # the last that made real progress
    figures: list[dict[str, float]] = field(default_factory=list)  # of each finished round
    losses: list[float] = field(default_factory=list)  # of each step of this round
    epoch_rng: Tensor | None = None  # torch's generator as the epoch began, which gives the order of its batches
    steps: int = 0
    finished: bool = False


def _rounds(
    batches: Minibatches, accumulation: int, rounds: int, length: int, progress: _Progress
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


class _Optimization:
    """A module under the trainer's optimiser and scheduler, with `average`, its moving average over `window` steps.

    `lengths` has the whole training in epochs and in steps, for a scheduler that leaves its length at null.
    """

    def __init__(
        self, trainer: Trainer, network: "Network", module: nn.Module, lengths: dict[str, int], window: int
    ) -> None:
        config = trainer.config
        self._network, self._module, self._device, self._window = network, module, torch.device(config.device), window
        self._warmup_steps = network.warmup_steps if config.warmup_steps is None else config.warmup_steps
        self._max_norm = network.max_gradient_norm if config.max_gradient_norm is None else config.max_gradient_norm
        self._precision = {"bfloat16": torch.bfloat16, "float16": torch.float16}.get(config.precision)
        if config.precision == "auto" and network.reads_text and self._device.type == "cuda":
            has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
            self._precision = torch.bfloat16 if has_bfloat16 else torch.float16
        self._scaler = torch.amp.GradScaler(self._device.type, enabled=self._precision == torch.float16)

        defaults, given = {"lr": network.learning_rate, "weight_decay": network.weight_decay}, trainer.optimizer
        settings = {key: defaults.get(key) if value is None else value for key, value in {"lr": None, **given}.items()}
        with _settings_of("optimizer"):
            self._optimizer = build(settings, Optimizer, "optimizer", network.parameters(module))
        settings = dict(trainer.scheduler)
        self._interval = settings.pop("interval", "epoch")
        if self._interval not in lengths:
            raise InputError(f"scheduler.interval is {self._interval!r}; choose epoch or step")
        planned = {key: lengths[self._interval] for key in _LENGTHS if settings.get(key, 0) is None}
        with _settings_of("scheduler"):
            self._scheduler = build(settings | planned, LRScheduler, "scheduler", self._optimizer)
        self._planned_steps = lengths["step"]

        frozen = {id(parameter): parameter for parameter in module.parameters() if not parameter.requires_grad}
        self.average = copy.deepcopy(module, frozen).eval()  # it shares the frozen weights
        self._parts = [module, self.average, self._optimizer, self._scheduler, self._scaler]

    @property
    def learning_rate(self) -> float:
        """The scheduler's, for the first group of parameters."""
        return float(self._optimizer.param_groups[0]["lr"])

    def step(self, batches: list[Batch], objective: Objective, number: int) -> float:
        """Make the step of this number, from 1, and return its loss. A batch counts by the weight of its hypotheses."""
        weights, total = [float(batch.weights.sum()) for batch in batches], 0.0
        for batch, weight in zip(batches, weights, strict=True):
            batch = batch.to(self._device)
            with torch.autocast(self._device.type, self._precision) if self._precision else nullcontext():
                outputs = self._network.forward(self._module, batch)
            if self._precision:
                outputs = {name: t.float() if t.is_floating_point() else t for name, t in outputs.items()}
            loss = self._network.loss(batch, outputs, objective) * (weight / sum(weights))
            self._scaler.scale(loss).backward()
            total += loss.item()

        groups = self._optimizer.param_groups
        if self._max_norm:
            self._scaler.unscale_(self._optimizer)
            nn.utils.clip_grad_norm_([p for group in groups for p in group["params"]], self._max_norm)
        rates = [group["lr"] for group in groups]
        for group in groups:
            group["lr"] = group["lr"] * min(1.0, number / max(1, self._warmup_steps))
        self._scaler.step(self._optimizer)
        self._scaler.update()
        self._optimizer.zero_grad()
        for group, rate in zip(groups, rates, strict=True):
            group["lr"] = rate
        if self._interval == "step" and number < self._planned_steps:  # some schedules refuse to overrun the plan
            with _settings_of("scheduler"):
                self._scheduler.step()

        rate = max(1 / self._window, 4 / (number + 3))  # the window is shorter at first
        for average, parameter in zip(self.average.parameters(), self._module.parameters(), strict=True):
            if average is not parameter:
                average.detach().lerp_(parameter.detach(), rate)
        for copied, buffer in zip(self.average.buffers(), self._module.buffers(), strict=True):
            copied.copy_(buffer.detach())
        return total

    def end_round(self, dev_loss: float) -> None:
        with _settings_of("scheduler"):
            if isinstance(self._scheduler, ReduceLROnPlateau):
                self._scheduler.step(dev_loss)
            elif self._interval == "epoch":
                self._scheduler.step()

    def save(self, path: Path, progress: _Progress) -> None:
        """A checkpoint: all that a killed training needs in order to go on as if it had been left alone."""
        device = self._device
        device_rng = None if device.type == "cpu" else torch.get_device_module(device).get_rng_state(device)
        with output(path) as file:
            torch.save((progress, [part.state_dict() for part in self._parts], torch.get_rng_state(), device_rng), file)

    def load(self, path: Path) -> _Progress:
        # The file is in the user's private cache, and a user's scheduler may keep any object in its state.
        progress, states, rng, device_rng = torch.load(path, map_location="cpu", weights_only=False)
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)
        torch.set_rng_state(rng)
        if device_rng is not None:
            torch.get_device_module(self._device).set_rng_state(device_rng, self._device)
        return progress


@contextmanager
def _settings_of(group: str) -> Iterator[None]:
    """torch finds a wrong setting as it builds an optimiser or a scheduler, or only once a step uses it."""
    try:
        yield
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"{group}: {error}") from None
