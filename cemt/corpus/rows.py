"""Rows of unequal length over one flat array: the words of sentences, the hypotheses of lists."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


class Rows:
    """Row r holds the items offsets[r] to offsets[r + 1]. Reductions give 0 for an empty row."""

    def __init__(self, lengths: ArrayLike) -> None:
        self.lengths = np.asarray(lengths, np.int64)
        self.offsets = np.concatenate([[0], np.cumsum(self.lengths)])
        self.starts = self.offsets[:-1]
        self.size = int(self.offsets[-1])

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def owner(self) -> np.ndarray:
        """The row of each item."""
        return self.spread(np.arange(len(self)))

    @cached_property
    def position(self) -> np.ndarray:
        """Each item's place in its row, from 0."""
        return np.arange(self.size) - self.spread(self.starts)

    def spread(self, per_row: np.ndarray) -> np.ndarray:
        """Give each item its row's value."""
        return np.repeat(per_row, self.lengths, axis=0)

    def items(self, rows: np.ndarray) -> np.ndarray:
        """The indices of the items of these rows, row after row."""
        chosen = Rows(self.lengths[rows])
        return np.arange(chosen.size) + chosen.spread(self.starts[rows] - chosen.starts)

    def split(self, values: Any) -> list[Any]:
        """One slice of `values` for each row."""
        bounds = self.offsets.tolist()
        return [values[bounds[row] : bounds[row + 1]] for row in range(len(self))]

    def _reduce(self, operation: np.ufunc, values: np.ndarray) -> np.ndarray:
        filled = self.lengths > 0
        reduced = np.zeros((len(self), *values.shape[1:]))
        reduced[filled] = operation.reduceat(values, self.starts[filled], dtype=np.float64)
        return reduced

    def sum(self, values: np.ndarray) -> np.ndarray:
        return self._reduce(np.add, values)

    def min(self, values: np.ndarray) -> np.ndarray:
        return self._reduce(np.minimum, values)

    def max(self, values: np.ndarray) -> np.ndarray:
        return self._reduce(np.maximum, values)

    def mean(self, values: np.ndarray) -> np.ndarray:
        return (self.sum(values).T / np.maximum(self.lengths, 1)).T

    def std(self, values: np.ndarray) -> np.ndarray:
        return np.sqrt(self.mean((values - self.spread(self.mean(values))) ** 2))

    def previous(self, values: np.ndarray, fill: float) -> np.ndarray:
        """Each item's left neighbour; `fill` at the start of a row."""
        shifted = np.roll(values, 1, axis=0)
        shifted[self.starts[self.lengths > 0]] = fill
        return shifted

    def following(self, values: np.ndarray, fill: float) -> np.ndarray:
        """Each item's right neighbour; `fill` at the end of a row."""
        shifted = np.roll(values, -1, axis=0)
        shifted[self.offsets[1:][self.lengths > 0] - 1] = fill
        return shifted


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> np.ndarray:
    """numerator / denominator, and 0 where the denominator is 0."""
    top, bottom = np.broadcast_arrays(numerator, denominator)
    return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom != 0)
