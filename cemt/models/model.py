"""The one interface of the whole zoo."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta
from torch import Tensor

from cemt.corpus.levels import LEVELS
from cemt.datasets.batch import Batch
from cemt.datasets.shards import Shards
from cemt.models.task import Task
from cemt.models.trainer import Trainer
from cemt.plugins import typed

logger = logging.getLogger(__name__)

# The types of the built-in models' settings
Size = Annotated[int, Meta(ge=1)]
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[float, Meta(gt=0)]
NonNegative = Annotated[float, Meta(ge=0)]
Dropout = Annotated[float, Meta(ge=0, lt=1)]


class Model(ABC):
    """A member of the zoo. The arguments of `__init__` are its settings in the configuration.

    Attributes:
        task: set by cemt, before `fit` and before `restore`.
        device: where a network that reads text or pieces scores. cemt sets it with `task`.
        joint: if False, there is one model for each level. If True, one model reads the matrices of sentences and
            words, and predicts all of its `joint_levels` that the run has.
        joint_levels: the levels that a joint model can predict.
        regresses: if False, `sentence.head=auto` gives it the nll head.
        whole_lists: True if the hypotheses of an N-best list must come together, in one batch.
        needs_features: False if it can predict a level that has no numeric feature.
        enough_sources: with fewer sources to train on, a run warns.
        reads_text: True if its batches must have `texts`: the strings, and the piece ids for an encoder that it loads.
        reads_pieces: True if its batches must have `texts`, which give the piece vectors of `features.encoder`.
    """

    task: Task
    device = "auto"
    joint = False
    joint_levels: tuple[str, ...] = ("sentence", "word")
    regresses = True
    whole_lists = False
    needs_features = True
    enough_sources = 300
    reads_text = False
    reads_pieces = False

    def __post_init__(self) -> None:
        """A built-in model that is made in code has its settings checked as a configuration's are."""
        built_in = next(kind for kind in type(self).__mro__ if kind.__module__.startswith("cemt."))
        for field in fields(built_in) if is_dataclass(built_in) else ():
            value = np.asarray(getattr(self, field.name)).tolist()  # numpy's numbers as Python's
            typed(value, field.type, f"{built_in.__name__}'s {field.name}")

    @abstractmethod
    def fit(self, train: Shards, dev: Shards, trainer: Trainer) -> None:
        """Learn from `train`. `dev` is for stopping, and for choosing among settings."""

    @abstractmethod
    def predict(self, batch: Batch) -> dict[str, Tensor]:
        """For each level, one finite number a row: log-odds, or Batch.sentence_value under the regression head."""

    @abstractmethod
    def state(self) -> dict[str, Tensor]:
        """All that was learned."""

    @abstractmethod
    def restore(self, state: Mapping[str, Tensor]) -> None:
        """Take back what `state` gave."""

    @property
    def weak(self) -> bool:
        """True if predictions only rank the rows, on no scale. Calibration still makes probabilities of them."""
        return False

    def start_from(self, saved: "Model") -> None:
        """With `init`, it is called before `fit` with the saved model of the same class. It logs what it cannot use."""
        logger.warning(f"init: {type(self).__name__} cannot go on from a saved model, and starts afresh")

    def reads(self, levels: Iterable[str]) -> list[str]:
        """The levels whose matrices it reads, to predict these."""
        wanted = {*levels, *(Model.joint_levels if self.joint else ())}
        return [level for level in LEVELS if level in wanted]


def nest(states: Mapping[str, Mapping[str, Tensor]]) -> dict[str, Tensor]:
    """Several states as one, in which a name starts with that of its state and a slash."""
    return {f"{prefix}/{name}": tensor for prefix, state in states.items() for name, tensor in state.items()}


def unnest(prefix: str, state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.partition("/")[2]: tensor for name, tensor in state.items() if name.partition("/")[0] == prefix}
