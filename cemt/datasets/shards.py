"""A split as a torch Dataset of shards, each served as one Batch."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Protocol

import numpy as np
from torch.utils.data import Dataset

from cemt.corpus.levels import LEVELS
from cemt.datasets.batch import Batch

POOL_ROWS = 600_000  # rows that are shuffled together, and so in memory together
_SAMPLED_SHARDS = 64


class Shard(Protocol):
    @property
    def levels(self) -> Collection[str]: ...
    def rows(self, level: str) -> int: ...
    def load(self, levels: Collection[str]) -> Batch: ...


class Shards(Dataset[Batch]):
    """A split's hypotheses with raw features: a Dataset whose items are large batches. `Model.fit` gets two.

    A Batch is itself a shard, so `Shards([batch])` serves data in memory.

    Args:
        levels: whose matrices are read. With one level alone, hypotheses without its labels are left out.
        whole_lists: sampling and shuffling keep each N-best list together.
    """

    def __init__(self, shards: Sequence[Shard], levels: Collection[str] = LEVELS, whole_lists: bool = False) -> None:
        self._shards, self.whole_lists = shards, whole_lists
        self.levels = [level for level in levels if all(level in shard.levels for shard in shards[:1])]

    def __len__(self) -> int:
        return len(self._shards)

    def __getitem__(self, index: int) -> Batch:
        batch = self._shards[index].load(self.levels)
        return batch.labelled(*self.levels) if len(self.levels) == 1 else batch

    def __iter__(self) -> Iterator[Batch]:
        return map(self.__getitem__, range(len(self)))

    def only(self, levels: Collection[str], whole_lists: bool = False) -> "Shards":
        """The same shards, read with these `levels` and `whole_lists`."""
        return Shards(self._shards, levels, whole_lists)

    def rows(self, level: str) -> int:
        """How many sentences or words there are, with a label or without."""
        return sum(shard.rows(level) for shard in self._shards)

    def sizes(self) -> np.ndarray:
        """The rows of each shard, at the level that has the most."""
        return np.array([max(map(shard.rows, self.levels)) for shard in self._shards])

    @property
    def fits_one_pool(self) -> bool:
        return self.sizes().sum() <= POOL_ROWS

    @property
    def pool_count(self) -> int:
        return min(len(self), max(1, math.ceil(self.sizes().sum() / POOL_ROWS)))

    def pools(self, rng: np.random.Generator, transform: Callable[[Batch], Batch] = lambda b: b) -> Iterator[Batch]:
        """All the data in a few large batches, each of shards drawn at random. `transform` sees a shard at a time."""
        order = rng.permutation(len(self))
        for indices in np.array_split(order, self.pool_count):
            yield Batch.join([transform(self[index]) for index in indices])

    def pick(self, batch: Batch, choose: Callable[[int], np.ndarray]) -> Batch:
        """The part of a batch that `choose(n)` indexes: of its n lists with `whole_lists`, or else its n hypotheses."""
        return batch.take_lists(choose(len(batch.list_sizes))) if self.whole_lists else batch.take(choose(len(batch)))

    def sample(self, rows: int, seed: int = 0) -> Batch:
        """Whole hypotheses, drawn at random, with about this many rows; all of them if there are no more."""
        rng, sizes = np.random.default_rng(seed), self.sizes()
        order = rng.permutation(len(self))
        count = max(_SAMPLED_SHARDS, np.searchsorted(np.cumsum(sizes[order]), rows) + 1)
        indices = np.sort(order[:count])
        share = rows / max(1, sizes[indices].sum())

        def draw(units: int) -> np.ndarray:
            lots = rng.random(units)
            return np.flatnonzero((lots < share) | (lots == lots.min(initial=1)))

        return Batch.join([self[index] if share >= 1 else self.pick(self[index], draw) for index in indices])
