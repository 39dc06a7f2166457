"""A split as a torch Dataset of shards, each served as one Batch."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch.utils.data import Dataset

from cemt.datasets.batch import Batch, transpose
from cemt.datasets.plan import Block, Plan
from cemt.datasets.spool import Records
from cemt.features.feature import LEVELS, Feature

POOL_ROWS = 600_000  # rows that are shuffled together, and so in memory together
_SAMPLED_SHARDS = 64


class Shard(Protocol):
    def rows(self, level: str) -> int: ...
    def load(self, levels: Collection[str]) -> Batch: ...


class Shards(Dataset[Batch]):
    """`levels` says whose matrices are read. A Batch is itself a shard, so Shards([batch]) serves data in memory."""

    def __init__(self, shards: Sequence[Shard], levels: Collection[str] = LEVELS) -> None:
        self._shards, self.levels = shards, levels

    def __len__(self) -> int:
        return len(self._shards)

    def __getitem__(self, index: int) -> Batch:
        return self._shards[index].load(self.levels)

    def __iter__(self) -> Iterator[Batch]:
        return (shard.load(self.levels) for shard in self._shards)

    def only(self, levels: Collection[str]) -> "Shards":
        return Shards(self._shards, levels)

    def rows(self, level: str) -> int:
        return sum(shard.rows(level) for shard in self._shards)

    def _sizes(self) -> np.ndarray:
        return np.array([shard.rows("word" if "word" in self.levels else "sentence") for shard in self._shards])

    @property
    def fits_one_pool(self) -> bool:
        return self._sizes().sum() <= POOL_ROWS

    @property
    def pool_count(self) -> int:
        return min(len(self), max(1, math.ceil(self._sizes().sum() / POOL_ROWS)))

    def pools(self, rng: np.random.Generator, transform: Callable[[Batch], Batch] = lambda b: b) -> Iterator[Batch]:
        """All the data in a few large batches, each of shards drawn at random. `transform` sees a shard at a time."""
        order = rng.permutation(len(self))
        for indices in np.array_split(order, self.pool_count):
            yield Batch.join([transform(self[index]) for index in indices])

    def sample(self, rows: int, seed: int = 0) -> Batch:
        """Whole hypotheses, drawn at random, with about this many rows; all of them if there are no more."""
        rng, sizes = np.random.default_rng(seed), self._sizes()
        order = rng.permutation(len(self))
        count = max(_SAMPLED_SHARDS, np.searchsorted(np.cumsum(sizes[order]), rows) + 1)
        indices = np.sort(order[:count])
        share = rows / max(1, sizes[indices].sum())
        batches = (self[index] for index in indices)
        return Batch.join([b if share >= 1 else b.take(np.flatnonzero(rng.random(len(b)) < share)) for b in batches])


@dataclass
class Reader:
    """How cached entries become batches."""

    plan: Plan
    features: Sequence[Feature]
    list_weighting: float
    sentence_targets: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]] | None = None  # correct, standardised


class CachedShard:
    """A shard whose entries extraction has put in the cache. Its arrays stay on disk, memory-mapped."""

    def __init__(self, records: Records, reader: Reader) -> None:
        self.records, self._reader, self._keys = records, reader, reader.plan.entries(records)
        lengths = self.array("layout", "lengths")
        self._rows = {"sentence": len(lengths), "word": int(lengths.sum())}

    def rows(self, level: str) -> int:
        return self._rows[level]

    def array(self, entry: str | Block, name: str | None = None) -> np.ndarray:
        return self._reader.plan.cache.array(self._keys[entry], name or str(entry))

    def layout(self) -> dict[str, np.ndarray]:
        return {name: np.array(a) for name, a in self._reader.plan.cache.open(self._keys["layout"]).items()}

    def _matrix(self, level: str, kind: str, read: bool) -> torch.Tensor:
        """The level's "numeric" or "categorical" features. Unless they are to be read: no columns, and no words."""
        names = [f.name for f in self._reader.features if (f.level, f.categorical) == (level, kind == "categorical")]
        places = {name: n for n, name in enumerate(names if read else ())}
        rows = self._rows[level] if read or level == "sentence" else 0
        matrix = np.empty((rows, len(places)), np.float32 if kind == "numeric" else np.int64)
        for block in self._reader.plan.blocks:
            if not places.keys().isdisjoint(held := getattr(block, kind)):
                transpose(np.asarray(self.array(block, kind)), np.array([places.get(n, -1) for n in held]), matrix)
        return torch.from_numpy(matrix)

    def load(self, levels: Collection[str]) -> Batch:
        def tensor(entry: str, name: str | None = None, dtype: Any = np.int64) -> torch.Tensor:
            return torch.from_numpy(np.array(self.array(entry, name), dtype))

        with_words = "word" in levels and "words" in self._keys
        labels = {}
        if self._reader.sentence_targets:
            correct, value = (torch.from_numpy(t).float() for t in self._reader.sentence_targets(self.array("values")))
            labels = {"sentence_correct": correct, "sentence_value": value}
        if with_words and "correct" in self._keys:
            labels["word_correct"] = tensor("correct", dtype=np.float32)
        return Batch(
            sentence=self._matrix("sentence", "numeric", "sentence" in levels),
            word=self._matrix("word", "numeric", with_words),
            lengths=tensor("layout", "lengths") * with_words,
            words=tensor("words") if with_words else torch.zeros(0, dtype=torch.int64),
            categories=self._matrix("word", "categorical", with_words),
            weights=tensor("layout", "list_size", np.float32) ** -self._reader.list_weighting,
            sources=tensor("layout", "source"),
            **labels,
        )
