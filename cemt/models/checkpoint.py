"""All that a killed training needs in order to go on as if it had been left alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from cemt.files import output


@dataclass
class Progress:
    """How far the training of a network has come. A round is an epoch, or part of a very long one."""

    best: dict[str, Tensor]  # the weights with the lowest dev loss
    learning_rate: float  # as the round began
    best_loss: float = math.inf
    best_round: int = 0  # the last that made real progress
    figures: list[dict[str, float]] = field(default_factory=list)  # of each finished round
    losses: list[float] = field(default_factory=list)  # of each step of this round
    epoch_rng: Tensor | None = None  # torch's generator as the epoch began, which gives the order of its batches
    steps: int = 0
    finished: bool = False


def save_checkpoint(path: Path, progress: Progress, parts: Sequence[Any], device: str) -> None:
    """One file with the progress, the `state_dict` of each part, and torch's random generators."""
    device_rng = None if device.startswith("cpu") else torch.get_device_module(device).get_rng_state(device)
    with output(path) as file:
        torch.save((progress, [part.state_dict() for part in parts], torch.get_rng_state(), device_rng), file)


def load_checkpoint(path: Path, parts: Sequence[Any], device: str) -> Progress:
    # The file is in the user's private cache, and a user's scheduler may keep any object in its state.
    progress, states, rng, device_rng = torch.load(path, map_location="cpu", weights_only=False)
    for part, state in zip(parts, states, strict=True):
        part.load_state_dict(state)
    torch.set_rng_state(rng)
    if device_rng is not None:
        torch.get_device_module(device).set_rng_state(device_rng, device)
    return progress
