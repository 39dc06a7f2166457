"""What a model is to predict, and from what."""

import msgspec
from torch import Tensor

from cemt.corpus.levels import LEVELS
from cemt.datasets.batch import Batch


class Task(msgspec.Struct, frozen=True):
    """What a model is to predict, and from which columns.

    Attributes:
        heads: for each level to predict, "nll" or "regression".
        columns: for each level, the names of its matrix's columns.
        categories: the names of the columns of `Batch.categories`.
        auxiliary: the names of the columns of `Batch.quality`.
    """

    heads: dict[str, str]
    columns: dict[str, list[str]]
    categories: list[str]
    auxiliary: list[str] = []

    @property
    def levels(self) -> list[str]:
        """The levels to predict."""
        return list(self.heads)

    @property
    def level(self) -> str:
        """The one level of a model that is not joint."""
        (level,) = self.heads
        return level

    def width(self, level: str) -> int:
        """The number of a level's columns."""
        return len(self.columns.get(level, ()))

    def categories_of(self, level: str) -> list[str]:
        """The categorical features that a level's rows have."""
        return self.categories if LEVELS[level].categorical else []

    def target(self, batch: Batch, level: str) -> Tensor:
        """What the level's head is fitted to. Higher is better under both heads."""
        if self.heads[level] == "nll":
            return batch.correct(level)
        assert batch.sentence_value is not None
        return batch.sentence_value
