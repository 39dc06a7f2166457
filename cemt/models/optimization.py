"""From a loss to a step: the optimiser and its schedule, warm-up, clipping, and the scaling of half precision."""

from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau

from cemt.errors import InputError
from cemt.plugins import build

_LENGTHS = ("T_max", "total_steps", "total_iters")  # torch's names for the length of a schedule


def _built(spec: Mapping[str, Any], kind: type, where: str, first: Any) -> Any:
    try:
        return build(spec, kind, where, first)
    except InputError:
        raise
    except (TypeError, ValueError) as error:  # torch checks the values
        raise InputError(f"{where}: {error}") from None


def optimizer_for(spec: Mapping[str, Any], parameters: Iterable[Any], lr: float, weight_decay: float) -> Optimizer:
    """The network's `lr` and `weight_decay` stand in where the configuration has null, or no `lr`."""
    own, given = {"lr": lr, "weight_decay": weight_decay}, {"lr": None, **spec}
    settings = {key: own.get(key) if value is None else value for key, value in given.items()}
    return _built(settings, Optimizer, "optimizer", parameters)


class Optimization:
    """An optimiser under a torch scheduler, which steps after each epoch or, with `interval: step`, with the optimiser.

    Args:
        scheduler: as configured. A length that it leaves at null is that of the whole training.
        lengths: the whole training in each unit, "epoch" and "step".
        warmup_steps: over these, every learning rate rises linearly to the scheduler's.
        max_norm: gradients are clipped to this joint norm, unless it is 0.
        scaler: keeps gradients in float16 from underflowing.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        scheduler: Mapping[str, Any],
        lengths: Mapping[str, int],
        warmup_steps: int,
        max_norm: float,
        scaler: torch.amp.GradScaler,
    ) -> None:
        settings = dict(scheduler)
        self._interval = settings.pop("interval", "epoch")
        if self._interval not in lengths:
            raise InputError(f"scheduler.interval is {self._interval!r}; choose epoch or step")
        planned = {key: lengths[self._interval] for key in _LENGTHS if settings.get(key, 0) is None}
        self._scheduler = _built(settings | planned, LRScheduler, "scheduler", optimizer)
        self._optimizer, self._scaler, self._warmup_steps, self._max_norm = optimizer, scaler, warmup_steps, max_norm
        self._parts: list[Any] = [optimizer, self._scheduler, scaler]  # what a checkpoint keeps
        self._planned_steps, self.steps = lengths["step"], 0

    @property
    def learning_rate(self) -> float:
        """The scheduler's, for the first group of parameters."""
        return float(self._optimizer.param_groups[0]["lr"])

    def backward(self, loss: Tensor) -> None:
        """Add to the gradients of the next step."""
        self._scaler.scale(loss).backward()

    def step(self) -> None:
        self.steps += 1
        groups = self._optimizer.param_groups
        if self._max_norm:
            self._scaler.unscale_(self._optimizer)
            torch.nn.utils.clip_grad_norm_([p for group in groups for p in group["params"]], self._max_norm)
        rates = [group["lr"] for group in groups]
        for group in groups:
            group["lr"] = group["lr"] * min(1.0, self.steps / max(1, self._warmup_steps))
        self._scaler.step(self._optimizer)
        self._scaler.update()
        self._optimizer.zero_grad()
        for group, rate in zip(groups, rates, strict=True):
            group["lr"] = rate
        if self._interval == "step" and self.steps < self._planned_steps:  # some schedules refuse to overrun the plan
            self._scheduler.step()

    def after_epoch(self, dev_loss: float) -> None:
        if isinstance(self._scheduler, ReduceLROnPlateau):
            self._scheduler.step(dev_loss)
        elif self._interval == "epoch":
            self._scheduler.step()

    def state_dict(self) -> list[Any]:
        return [self.steps, *(part.state_dict() for part in self._parts)]

    def load_state_dict(self, state: list[Any]) -> None:
        self.steps, *states = state
        for part, saved in zip(self._parts, states, strict=True):
            part.load_state_dict(saved)
