"""Words and n-grams as 64-bit keys: hashing, numbering, counting and looking up, a whole array at a time.

Saved tables are indexed by these keys, so `hash_words` and `combine` are part of the model format.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import xxhash

from cemt.compiling import compiled

_ODD = np.int64(0x5851F42D4C957F2D)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def hash_words(words: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(xxhash.xxh3_64_intdigest, map(str.encode, words)), np.uint64).view(np.int64)


def combine(first: Any, second: Any) -> np.ndarray:
    """The key of an ordered pair."""
    return np.multiply(first, _ODD) + second


@compiled
def _probe(keys: np.ndarray, slots: np.ndarray, queries: np.ndarray, found: np.ndarray, insert: bool) -> int:
    """Open addressing. `slots` holds indices into `keys`; with `insert`, new queries are appended to `keys`."""
    count, mask = 0, len(slots) - 1
    for i in range(len(queries)):
        slot = np.int64((np.uint64(queries[i]) * _GOLDEN) >> np.uint64(32)) & mask
        while slots[slot] >= 0 and keys[slots[slot]] != queries[i]:
            slot = (slot + 1) & mask
        if insert and slots[slot] < 0:
            keys[count], slots[slot] = queries[i], count
            count += 1
        found[i] = slots[slot]
    return count


class Index:
    """Numbers the distinct keys in order of first appearance: `keys[codes]` is the input."""

    def __init__(self, keys: np.ndarray) -> None:
        self._slots = np.full(1 << (2 * len(keys)).bit_length(), -1, np.int32)
        self.codes, distinct = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
        count = _probe(distinct, self._slots, np.require(keys, np.int64, ["C", "W"]), self.codes, True)
        self.keys = distinct[:count]

    def __len__(self) -> int:
        return len(self.keys)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The code of each key, or -1."""
        found = np.empty(len(keys), np.int64)
        _probe(self.keys, self._slots, np.require(keys, np.int64, ["C", "W"]), found, False)
        return found

    def look_up(self, per_key: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """The value of each key, or 0."""
        return np.append(per_key, 0)[self.find(keys)]

    def count(self, weights: np.ndarray | None = None) -> np.ndarray:
        """How often each distinct key occurs, or the sum of its weights."""
        return np.bincount(self.codes, weights, len(self))

    @cached_property
    def first(self) -> np.ndarray:
        """Where each distinct key first occurs."""
        return np.flatnonzero(np.diff(np.maximum.accumulate(self.codes), prepend=-1))


class Table:
    """Columns of numbers by key; 0 for a key it does not hold."""

    def __init__(self, keys: np.ndarray, values: np.ndarray) -> None:
        self._index = Index(keys)
        self._columns = np.pad(values.T, ((0, 0), (0, 1)))

    def __call__(self, keys: np.ndarray) -> np.ndarray:
        """[columns, len(keys)]"""
        return self._columns.take(self._index.find(keys), axis=1)


def table_arrays(name: str, keys: np.ndarray, *columns: np.ndarray) -> dict[str, np.ndarray]:
    """A table as the arrays that are cached and saved. The keys must be distinct."""
    return {f"{name}.keys": keys, f"{name}.values": np.stack(columns, axis=1).astype(np.float32)}


@compiled
def occurrences(codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each item, how many earlier items of its row have the same code (which is -1 or more)."""
    earlier, seen = np.empty(len(codes), np.int64), np.zeros(codes.max() + 2 if len(codes) else 0, np.int32)
    for row in range(len(offsets) - 1):
        for i in range(offsets[row], offsets[row + 1]):
            earlier[i] = seen[codes[i] + 1]
            seen[codes[i] + 1] += 1
        for i in range(offsets[row], offsets[row + 1]):
            seen[codes[i] + 1] = 0
    return earlier
