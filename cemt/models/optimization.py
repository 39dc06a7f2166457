"""One step of training: gradients in mixed precision, clipping, warm-up, the schedule, and the weights' average."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau

from cemt.datasets.batch import Batch
from cemt.errors import InputError
from cemt.models.task import Task
from cemt.plugins import build
from cemt.settings import TrainerConfig

_LENGTHS = ("T_max", "total_steps", "total_iters")  # torch's names for the length of a schedule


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


class Optimization:
    """A module under its optimiser and scheduler, which steps after each round or, with `interval: step`, each step.

    Args:
        optimizer: as configured. The network's learning rate and weight decay stand in for null.
        scheduler: as configured. A length that it leaves at null is that of the whole training.
        lengths: the whole training in each unit, "epoch" and "step".
        window: the steps that `average`, a copy of the module, is the moving average over.
    """

    def __init__(
        self,
        network: Trainable,
        module: nn.Module,
        config: TrainerConfig,
        optimizer: Mapping[str, Any],
        scheduler: Mapping[str, Any],
        lengths: Mapping[str, int],
        window: int,
    ) -> None:
        self._network, self._module, self._device, self._window = network, module, torch.device(config.device), window
        self._warmup_steps = network.warmup_steps if config.warmup_steps is None else config.warmup_steps
        self._max_norm = network.max_gradient_norm if config.max_gradient_norm is None else config.max_gradient_norm
        self._precision = {"bfloat16": torch.bfloat16, "float16": torch.float16}.get(config.precision)
        if config.precision == "auto" and network.reads_text and self._device.type == "cuda":
            has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
            self._precision = torch.bfloat16 if has_bfloat16 else torch.float16
        self._scaler = torch.amp.GradScaler(self._device.type, enabled=self._precision == torch.float16)

        defaults = {"lr": network.learning_rate, "weight_decay": network.weight_decay}
        settings: dict[str, Any] = {
            k: defaults.get(k) if v is None else v for k, v in {"lr": None, **optimizer}.items()
        }
        self._optimizer = _built(settings, Optimizer, "optimizer", network.parameters(module))
        settings = dict(scheduler)
        self._interval = settings.pop("interval", "epoch")
        if self._interval not in lengths:
            raise InputError(f"scheduler.interval is {self._interval!r}; choose epoch or step")
        planned = {key: lengths[self._interval] for key in _LENGTHS if settings.get(key, 0) is None}
        self._scheduler = _built(settings | planned, LRScheduler, "scheduler", self._optimizer)
        self._planned_steps = lengths["step"]

        frozen = {id(parameter): parameter for parameter in module.parameters() if not parameter.requires_grad}
        self.average = copy.deepcopy(module, frozen).eval()  # it shares the frozen weights
        self.parts = [module, self.average, self._optimizer, self._scheduler, self._scaler]  # what a checkpoint keeps

    @property
    def learning_rate(self) -> float:
        """The scheduler's, for the first group of parameters."""
        return float(self._optimizer.param_groups[0]["lr"])

    def step(self, batches: Sequence[Batch], objective: Callable[..., Tensor], number: int) -> float:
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
            self._scheduler.step()

        rate = max(1 / self._window, 4 / (number + 3))  # the window is shorter at first
        for average, parameter in zip(self.average.parameters(), self._module.parameters(), strict=True):
            if average is not parameter:
                average.detach().lerp_(parameter.detach(), rate)
        for copied, buffer in zip(self.average.buffers(), self._module.buffers(), strict=True):
            copied.copy_(buffer.detach())
        return total

    def end_round(self, dev_loss: float) -> None:
        if isinstance(self._scheduler, ReduceLROnPlateau):
            self._scheduler.step(dev_loss)
        elif self._interval == "epoch":
            self._scheduler.step()


def _built(spec: Mapping[str, Any], kind: type, where: str, first: Any) -> Any:
    try:
        return build(spec, kind, where, first)
    except InputError:
        raise
    except (TypeError, ValueError) as error:  # torch checks the values
        raise InputError(f"{where}: {error}") from None
