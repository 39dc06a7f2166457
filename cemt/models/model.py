"""The one interface of the whole zoo."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import msgspec
from torch import Tensor

from cemt.datasets.batch import Batch
from cemt.datasets.shards import Shards
from cemt.errors import InputError


class Task(msgspec.Struct, frozen=True):
    """What a model is to predict, and from which columns."""

    heads: dict[str, str]  # for each level to predict: "nll" or "regression"
    columns: dict[str, list[str]]  # the names of the columns of Batch.sentence and Batch.word
    categories: list[str]  # and of Batch.categories

    @property
    def levels(self) -> list[str]:
        return list(self.heads)

    @property
    def level(self) -> str:
        """The one level of a model that is not joint."""
        (level,) = self.heads
        return level

    def width(self, level: str) -> int:
        return len(self.columns[level])

    def target(self, batch: Batch, level: str) -> Tensor:
        """What the level's head is fitted to. Higher is better under both heads."""
        if self.heads[level] == "nll":
            return batch.correct(level)
        assert batch.sentence_value is not None
        return batch.sentence_value


@dataclass
class TrainerConfig:
    device: str = "auto"  # auto takes CUDA where there is one; or cpu, cuda, cuda:1
    threads: int = 1  # the models are small: more threads seldom help, and slow a parallel sweep
    epochs: int = 40
    patience: int = 4  # epochs without a better dev loss before training stops
    batch_size: int | None = None  # hypotheses; None: about 100 steps an epoch, within 16 to 4,096 rows
    list_weighting: float = 1.0  # a hypothesis weighs list size ** -this: at 1 every list counts the same
    resamples: int = 1000  # for the intervals

    def check(self) -> None:
        for name in ("threads", "epochs", "patience", "batch_size"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise InputError(f"trainer.{name} must be at least 1, not {value}")
        if self.resamples < 0:
            raise InputError(f"trainer.resamples must be at least 0, not {self.resamples}")


def _ignore(name: str, step: int, figures: Mapping[str, float]) -> None:
    pass


@dataclass
class Trainer:
    """What a model's `fit` is given besides the data."""

    config: TrainerConfig = field(default_factory=lambda: TrainerConfig(device="cpu"))
    seed: int = 0
    recalibrated: bool = True  # calibration follows, so dev loss forgives a wrong offset and slope
    name: str = ""  # of an ensemble's member
    report: Callable[[str, int, Mapping[str, float]], None] = _ignore  # to TensorBoard and the progress bar


class Model(ABC):
    """The arguments of `__init__` are the model's settings in the configuration."""

    joint = False  # True: one model reads both matrices and predicts every level; False: one model for each level
    regresses = True  # False: it has the nll head only
    task: Task  # set before `fit` and before `restore`

    @abstractmethod
    def fit(self, train: Shards, dev: Shards, trainer: Trainer) -> None: ...

    @abstractmethod
    def predict(self, batch: Batch) -> dict[str, Tensor]:
        """For each level, one number a row: log-odds under the nll head, Batch.sentence_value under regression."""

    @abstractmethod
    def state(self) -> dict[str, Tensor]:
        """All that was learned."""

    @abstractmethod
    def restore(self, state: Mapping[str, Tensor]) -> None: ...

    @property
    def weak(self) -> bool:
        """True if predictions only rank the rows, on no scale."""
        return False


def nest(prefix: str, state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}/{name}": tensor for name, tensor in state.items()}


def unnest(prefix: str, state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.partition("/")[2]: tensor for name, tensor in state.items() if name.partition("/")[0] == prefix}
