"""A split's features and labels as torch Datasets, row by row or in mini-batches: what `cemt.prepare` returns."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset, IterableDataset, get_worker_info

from cemt.corpus.levels import LEVELS
from cemt.datasets.batch import Batch
from cemt.datasets.scaling import scaled
from cemt.datasets.shards import Shards
from cemt.errors import InputError

_STEPS = 100  # an epoch, where no batch size is given
_LEAST_ROWS, _MOST_ROWS = 16, 4096
_SORTED_TOGETHER = 8, 1024  # at least so many batches, and so many hypotheses
_LONG = 64  # pieces; a batch of longer texts has fewer of them


class FeatureRows(Dataset[tuple[Tensor, Tensor]]):
    """A level's labelled rows, in memory: a map-style Dataset of (features [columns], label []).

    Attributes:
        columns: the name of each feature.
        features: [n, columns], scaled by the training split and with no value missing.
        labels: [n], 1.0 for correct and 0.0 for incorrect.
        weights: [n], the weights that `cemt train` gives the rows, so that each N-best list counts the same.
        lists: [n], the place in its split of each row's segment. Train's rows come fold by fold.
        values: [n] for sentences: the measure, standardised, and negated if lower is better. For words, the labels.
    """

    def __init__(self, batch: Batch, level: str, columns: Sequence[str]) -> None:
        assert batch.lists is not None
        self.columns, self.features, self.labels = list(columns), batch.matrix(level), batch.correct(level)
        self.weights, self.lists = batch.spread(level, batch.weights), batch.spread(level, batch.lists)
        self.values = getattr(batch, f"{level}_value", self.labels)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        return self.features[index], self.labels[index]


class Minibatches(IterableDataset[Batch]):
    """Each pass is an epoch of shuffled batches of `size` hypotheses: use `DataLoader(it, batch_size=None)`.

    Data of more than 600,000 rows is read from disk that many at a time. The order follows torch's seed.
    """

    def __init__(
        self, shards: Shards, size: int | None = None, transform: Callable[[Batch], Batch] = lambda b: b
    ) -> None:
        self._shards, self._transform = shards, transform
        hypotheses, rows = shards.rows("sentence"), max(int(shards.sizes().sum()), 1)
        self.size = size or math.ceil(min(max(rows / _STEPS, _LEAST_ROWS), _MOST_ROWS) * hypotheses / rows)

    @cached_property
    def steps(self) -> int:
        """About how many batches an epoch has."""
        if self._shards.fits_one_pool:
            return sum(1 for _ in self._resident.split(self.size, self._shards.whole_lists))
        return math.ceil(self._shards.rows("sentence") / self.size)

    @cached_property
    def _resident(self) -> Batch:
        return self._transform(Batch.join(list(self._shards)))

    def __iter__(self) -> Iterator[Batch]:
        shards, worker = self._shards, get_worker_info()
        rng = np.random.default_rng(worker.seed - worker.id if worker else int(torch.randint(2**62, ())))
        (order,) = rng.spawn(1)  # another thread draws from `rng`
        pools = [self._resident] if shards.fits_one_pool else shards.pools(rng, self._transform)
        shuffled = (shards.pick(pool, rng.permutation) for pool in pools)
        batches = (batch for pool in _ahead(shuffled) for batch in self._split(pool, order))
        return islice(batches, worker.id, None, worker.num_workers) if worker else batches

    def _split(self, pool: Batch, rng: np.random.Generator) -> Iterator[Batch]:
        """Piece vectors are padded to a batch's longest text, so a batch of them has texts of like length."""
        if pool.texts is None or self._shards.whole_lists:
            yield from pool.split(self.size, self._shards.whole_lists)
            return
        for part in pool.split(self.size * max(_SORTED_TOGETHER[0], _SORTED_TOGETHER[1] // self.size)):
            assert part.texts is not None
            groups = part.texts.groups(self.size, self.size * _LONG)
            yield from (part.take(groups[n]) for n in rng.permutation(len(groups)))


def _ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """The same batches, each read in a thread while the one before it is in use."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch


class Split:
    """One split of the prepared data.

    Attributes:
        shards: its hypotheses with raw features, as a model's `fit` gets them.
        columns: for each level, the names of its matrix's columns.
    """

    def __init__(self, shards: Shards, columns: Mapping[str, list[str]], scaling: Mapping[str, Tensor]) -> None:
        self.shards, self.columns, self._scaled = shards, columns, partial(scaled, scaling=scaling)

    @cached_property
    def sentences(self) -> FeatureRows:
        """One row for each hypothesis."""
        return self._rows("sentence")

    @cached_property
    def words(self) -> FeatureRows:
        """One row for each word. Categorical features are not among the columns: `batches` has them."""
        return self._rows("word")

    @cached_property
    def source_words(self) -> FeatureRows:
        """One row for each source word of each hypothesis."""
        return self._rows("source_word")

    def batches(self, size: int | None = None, *, whole_lists: bool = False) -> Minibatches:
        """Shuffled, scaled batches of `size` whole hypotheses, streamed as the built-in loop reads them."""
        return Minibatches(self.shards.only(self.shards.levels, whole_lists), size, self._scaled)

    def _rows(self, level: str) -> FeatureRows:
        shards = self.shards.only([level])
        if not shards.levels or getattr(shards[0], f"{level}_correct") is None:
            raise InputError(f"there are no {LEVELS[level].noun} labels, as the configuration has {level}=none")
        with torch.no_grad():
            return FeatureRows(Batch.join([self._scaled(batch) for batch in shards]), level, self.columns[level])
