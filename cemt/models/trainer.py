"""The gradient loop that every network shares."""

import copy
import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from cemt.datasets.batch import Batch
from cemt.datasets.minibatches import Minibatches
from cemt.datasets.shards import Shards
from cemt.errors import InputError
from cemt.models.checkpoint import Checkpoint, TrainingState
from cemt.models.objective import Objective
from cemt.models.optimization import Optimization, optimizer_for
from cemt.models.task import Task
from cemt.models.validation import DEV_ROWS, validate
from cemt.settings import ADAMW, CONSTANT, TrainerConfig

logger = logging.getLogger(__name__)

_POOLS_A_ROUND = 8  # at most
_AVERAGED_STEPS = 100  # for each pool of a round, at most
_PROGRESS = 1e-3  # the least relative fall in dev loss that counts
_LOG_EVERY = 60  # seconds


class Trainable(Protocol):
    """What the loop uses of a `Network`."""

    task: Task
    reads_text: bool
    learning_rate: float
    weight_decay: float
    batch_size: int | None
    warmup_steps: int
    max_gradient_norm: float

    def parameters(self, module: nn.Module) -> Iterable[Any]: ...
    def prepare(self, batch: Batch) -> Batch: ...
    def forward(self, module: nn.Module, batch: Batch) -> dict[str, Tensor]: ...
    def loss(self, batch: Batch, outputs: dict[str, Tensor], configured: Callable[..., Tensor]) -> Tensor: ...
    def outputs(self, module: nn.Module, batch: Batch, device: str) -> dict[str, Tensor]: ...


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
        path = self.checkpoints and self.checkpoints / f"{next(self._numbers)}.pt"
        return _Training(self, network, module.to(self.config.device), train, dev, path).run(warm)


class _Training:
    """One call of `Trainer.fit`."""

    def __init__(
        self, trainer: Trainer, network: Trainable, module: nn.Module, train: Shards, dev: Shards, path: Path | None
    ) -> None:
        config = trainer.config
        self.trainer, self.network, self.module, self.device = trainer, network, module, config.device
        self.objective = Objective(network.task, trainer.losses).to(self.device)
        train = train.only(train.levels, train.whole_lists or self.objective.whole_lists)
        self.batches = Minibatches(train, config.batch_size or network.batch_size, network.prepare)
        self.dev = dev.sample(DEV_ROWS)
        self.dev_inputs = network.prepare(self.dev)

        self.steps = math.ceil(self.batches.steps / config.accumulation)  # in an epoch, roughly
        self.rounds = math.ceil(train.pool_count / _POOLS_A_ROUND)  # in an epoch
        self.memory = min(_AVERAGED_STEPS * min(train.pool_count, _POOLS_A_ROUND), self.steps)
        frozen = {id(parameter): parameter for parameter in module.parameters() if not parameter.requires_grad}
        self.average = copy.deepcopy(module, frozen).eval()  # it shares the frozen weights
        self.precision = _precision(config.precision, self.device, network.reads_text)
        self.optimization = Optimization(
            optimizer_for(trainer.optimizer, network.parameters(module), network.learning_rate, network.weight_decay),
            trainer.scheduler,
            {"epoch": config.epochs * self.rounds, "step": config.epochs * self.steps},
            network.warmup_steps if config.warmup_steps is None else config.warmup_steps,
            network.max_gradient_norm if config.max_gradient_norm is None else config.max_gradient_norm,
            torch.amp.GradScaler(torch.device(self.device).type, enabled=self.precision == torch.float16),
        )
        self.state = TrainingState()
        parts = {name: getattr(self, name) for name in ("state", "module", "average", "optimization")}
        self.checkpoint = Checkpoint(path, parts, self.device, config.checkpoint_seconds)
        self.name = f"{' and '.join(network.task.levels)} model {trainer.name}".strip()
        self.logged_at = time.monotonic()

    def run(self, warm: bool) -> nn.Module:
        state = self.state
        if self.checkpoint.load():
            logger.info(f"the {self.name} goes on from its checkpoint at step {self.optimization.steps:,}")
            for number, figures in enumerate(state.figures, 1):
                self.trainer.report(self.trainer.name, number, figures)
        else:
            state.best, state.best_loss = self._weights(), self._validate()[0] if warm else math.inf
        round_ends = {n * (self.steps // self.rounds) for n in range(1, self.rounds)}  # the last takes what is left
        while not state.finished:
            for batches in self._rest_of_epoch():
                self._step(batches)
                if state.steps in round_ends:
                    self._end_round()
                if state.finished:
                    break
                self.checkpoint.save(when_due=True)
            else:
                self._end_round()
                state.epoch, state.epoch_rng, state.steps = state.epoch + 1, None, 0
                state.finished |= state.epoch == self.trainer.config.epochs
        self.checkpoint.save()
        self.average.load_state_dict(state.best)
        return self.average

    def _rest_of_epoch(self) -> Iterator[list[Batch]]:
        """The batches of each step. After a checkpoint, the epoch's order is drawn again and its start is skipped."""
        state, loader = self.state, DataLoader(self.batches, batch_size=None)
        with torch.random.fork_rng(devices=[], enabled=state.epoch_rng is not None):
            state.epoch_rng = torch.get_rng_state() if state.epoch_rng is None else state.epoch_rng
            torch.set_rng_state(state.epoch_rng)
            batches = iter(loader)
        steps = iter(lambda: list(islice(batches, self.trainer.config.accumulation)), [])
        return islice(steps, state.steps, None)

    def _step(self, batches: list[Batch]) -> None:
        """Several batches each count by the weight of their hypotheses."""
        if not self.state.losses:
            self.state.learning_rate = self.optimization.learning_rate
        weights, total = [float(batch.weights.sum()) for batch in batches], 0.0
        for batch, weight in zip(batches, weights, strict=True):
            batch = batch.to(self.device)
            with torch.autocast(batch.weights.device.type, self.precision) if self.precision else nullcontext():
                outputs = self.network.forward(self.module, batch)
            if self.precision:
                outputs = {name: t.float() if t.is_floating_point() else t for name, t in outputs.items()}
            loss = self.network.loss(batch, outputs, self.objective) * (weight / sum(weights))
            self.optimization.backward(loss)
            total += loss.item()
        self.optimization.step()
        self._move_average()
        self.state.steps += 1
        self.state.losses.append(total)
        if time.monotonic() - self.logged_at > _LOG_EVERY:
            logger.info(f"{self.name}: epoch {self.state.epoch + 1}, step {self.state.steps:,} of about {self.steps:,}")
            self.logged_at = time.monotonic()

    @torch.no_grad()
    def _move_average(self) -> None:
        """Over about `memory` steps, and over fewer at first."""
        rate = max(1 / self.memory, 4 / (self.optimization.steps + 3))
        for average, weights in zip(self.average.parameters(), self.module.parameters(), strict=True):
            if average is not weights:
                average.lerp_(weights, rate)
        for copied, buffer in zip(self.average.buffers(), self.module.buffers(), strict=True):
            copied.copy_(buffer)

    def _weights(self) -> dict[str, Tensor]:
        return copy.deepcopy(self.average.state_dict())

    def _validate(self) -> tuple[float, dict[str, float]]:
        outputs = self.network.outputs(self.average, self.dev_inputs, self.device)
        if not all(output.isfinite().all() for output in outputs.values()):
            raise InputError("training diverged: lower the learning rate (model.learning_rate or optimizer.lr)")
        return validate(self.network.task, self.dev, outputs, self.trainer.recalibrated)

    def _end_round(self) -> None:
        """Measure on dev, keep the best weights, and stop when patience runs out."""
        state, (dev_loss, figures), levels = self.state, self._validate(), "+".join(self.network.task.levels)
        figures[f"{levels}/train_loss"] = float(np.mean(state.losses or [math.nan]))
        figures[f"{levels}/learning_rate"] = state.learning_rate
        state.figures.append(figures)
        state.losses, number = [], len(state.figures)
        self.trainer.report(self.trainer.name, number, figures)
        self.optimization.after_epoch(dev_loss)
        if dev_loss < state.best_loss * (1 - _PROGRESS):
            state.best_round = number
        if dev_loss < state.best_loss:
            state.best, state.best_loss = self._weights(), dev_loss
        state.finished = number - state.best_round >= self.trainer.config.patience and number >= self.rounds


def _precision(name: str, device: str, has_encoder: bool) -> torch.dtype | None:
    """The type of mixed precision, if any. By default it serves on a GPU, for a network with an encoder to tune."""
    if name == "auto" and has_encoder and device.startswith("cuda"):
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return {"bfloat16": torch.bfloat16, "float16": torch.float16}.get(name)
