"""All that a killed training needs in order to go on as if it had been left alone."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from cemt.files import staged


@dataclass
class TrainingState:
    """How far the training of a network has come. A round is an epoch, or part of a very long one."""

    epoch: int = 0
    epoch_rng: Tensor | None = None  # torch's generator as the epoch began, which gives the order of its batches
    steps: int = 0  # within the epoch
    losses: list[float] = field(default_factory=list)  # of each step of the round
    learning_rate: float = 0.0  # as the round began
    figures: list[dict[str, float]] = field(default_factory=list)  # of each finished round
    best: dict[str, Tensor] = field(default_factory=dict)  # the weights with the lowest dev loss
    best_loss: float = math.inf
    best_round: int = 0  # the last that made real progress
    finished: bool = False

    def state_dict(self) -> dict[str, Any]:
        return vars(self)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        vars(self).update(state)


class Checkpoint:
    """One file with the `state_dict` of each part, and torch's random generators. Without a path it does nothing."""

    def __init__(self, path: Path | None, parts: Mapping[str, Any], device: str, seconds: float) -> None:
        self._path, self._parts, self._device, self._seconds = path, parts, torch.device(device), seconds
        self._saved_at = time.monotonic()

    def load(self) -> bool:
        """False if there is none yet."""
        if self._path is None or not self._path.exists():
            return False
        # The file is in the user's private cache, and a user's scheduler may keep any object in its state.
        saved = torch.load(self._path, map_location="cpu", weights_only=False)
        for name, part in self._parts.items():
            part.load_state_dict(saved[name])
        torch.set_rng_state(saved["rng"])
        if self._device.type != "cpu":
            torch.get_device_module(self._device).set_rng_state(saved["device_rng"], self._device)
        return True

    def save(self, when_due: bool = False) -> None:
        if self._path is None or (when_due and time.monotonic() - self._saved_at < self._seconds):
            return
        saved = {name: part.state_dict() for name, part in self._parts.items()} | {"rng": torch.get_rng_state()}
        if self._device.type != "cpu":
            saved["device_rng"] = torch.get_device_module(self._device).get_rng_state(self._device)
        with staged(self._path) as draft, draft.open("wb") as file:
            torch.save(saved, file)
        self._saved_at = time.monotonic()
