"""A shard's entries in the cache, read as a Batch."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from cemt.compiling import compiled
from cemt.corpus.chunk import rows_of
from cemt.corpus.levels import LEVELS
from cemt.corpus.rows import Rows
from cemt.datasets.batch import Batch, assemble
from cemt.datasets.plan import Block, Plan
from cemt.datasets.records import RecordShard
from cemt.datasets.texts import Texts
from cemt.encoders.cached import CachedEncoder
from cemt.features.feature import Feature
from cemt.labels.config import MAJOR, MINOR, Labels

_TILE = 64  # rows that are transposed together


@dataclass
class BatchSettings:
    """How cached entries become batches."""

    plan: Plan
    features: Sequence[Feature]
    list_weighting: float
    labels: Mapping[str, Labels]  # with their thresholds
    scale: tuple[float, float] = (1.0, 0.0)  # the sentence measure is this slope and offset of Batch.sentence_value
    encoder: CachedEncoder | None = None  # if a model reads its vectors


class CachedShard:
    """A shard whose entries extraction has put in the cache. Its arrays stay on disk, memory-mapped."""

    def __init__(self, records: RecordShard, settings: BatchSettings) -> None:
        self.records, self._settings, self._keys = records, settings, settings.plan.entries(records)
        self._cache = settings.plan.cache
        self.levels, layout = settings.plan.levels, self.layout()
        self._rows = {level: rows_of(level, layout).size for level in ("sentence", *self.levels)}

    def rows(self, level: str) -> int:
        return self._rows[level]

    def array(self, entry: str | Block, name: str = "values") -> np.ndarray:
        return self._cache.array(self._keys[entry], name)

    def layout(self) -> dict[str, np.ndarray]:
        return {name: np.array(a) for name, a in self._cache.open(self._keys["layout"]).items()}

    @cached_property
    def _lists(self) -> tuple[np.ndarray, Rows]:
        """The place of each list in its split, and its hypotheses."""
        sizes = self.array("layout", "list_size")[self.array("layout", "rank") == 0]
        return np.array(self._cache.array(self.records.key, "positions")), Rows(sizes)

    def _matrix(self, level: str, categorical: bool) -> np.ndarray:
        names = [f.name for f in self._settings.features if (f.level, f.categorical) == (level, categorical)]
        places = {name: n for n, name in enumerate(names)}
        matrix = np.empty((self._rows[level], len(places)), np.int64 if categorical else np.float32)
        for block in self._settings.plan.blocks:
            if not places.keys().isdisjoint(block.names):
                columns = np.asarray(self.array(block, "columns"))
                _transpose(columns, np.array([places.get(name, -1) for name in block.names]), matrix)
        return matrix

    def _labels(self, levels: Collection[str]) -> dict[str, Tensor]:
        """The label fields of a batch of these levels. The sentence labels are always included."""
        found: dict[str, np.ndarray] = {}
        for level, labels in self._settings.labels.items():
            if level in ("sentence", *levels):
                values = self.array(level)
                found[f"{level}_correct"] = np.where(np.isnan(values), np.float32("nan"), labels.is_correct(values))
                if LEVELS[level].lengths and labels.measure == "given":
                    found[f"{level}_major"] = np.where(values <= MINOR, values == MAJOR, np.nan)
        if "sentence" in self._settings.labels:
            slope, offset = self._settings.scale
            found["sentence_value"] = (self.array("sentence") - offset) / slope
        if "quality" in self._keys:
            found["quality"] = self.array("quality")
        return {name: torch.from_numpy(np.array(values, np.float32)) for name, values in found.items()}

    def load(self, levels: Collection[str]) -> Batch:
        positions, lists = self._lists
        fields = assemble(
            lambda name: self.array("words") if name == "words" else self.array("layout", name), self._matrix, levels
        )
        weights = lists.spread(lists.lengths.astype(np.float32) ** -self._settings.list_weighting)
        fields |= {"weights": torch.from_numpy(weights), "lists": torch.from_numpy(lists.spread(positions))}
        texts = Texts.of(self._settings.encoder, self._cache.open(key)) if (key := self._keys.get("texts")) else None
        return Batch(**fields, **self._labels(levels), texts=texts)


@compiled
def _transpose(columns: np.ndarray, places: np.ndarray, matrix: np.ndarray) -> None:
    """matrix[:, places[n]] = columns[n], except where places[n] is -1."""
    for start in range(0, len(matrix), _TILE):
        tile = matrix[start : start + _TILE]
        for n, place in enumerate(places):
            if place >= 0:
                column = columns[n, start:]
                for row in range(len(tile)):
                    tile[row, place] = column[row]
