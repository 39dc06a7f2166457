"""Naive Bayes on binned features, with absolute discounting."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from msgspec import Meta
from torch import Tensor

from cemt.corpus.keys import Index
from cemt.corpus.levels import LEVELS
from cemt.datasets.batch import Batch
from cemt.datasets.shards import POOL_ROWS, Shards
from cemt.errors import InputError
from cemt.features.prior import SMOOTHING
from cemt.models.model import Model
from cemt.models.trainer import Trainer


def discounted(counts: np.ndarray, b: float) -> np.ndarray:
    """P(x | c) from N(x, c): (N(x, c) - b) / N(c) for a seen value, b / N(c) · N₊ / N₋ for an unseen one."""
    seen = counts > 0
    if seen.all():
        return counts / counts.sum()
    return np.where(seen, counts - b, b * seen.sum() / (~seen).sum()) / counts.sum()


@dataclass(eq=False)
class NaiveBayes(Model):
    """P(c | x) ∝ P(c) ∏ P(x_d | c). For words the prior is P(c | w), unless `word_prior` is off.

    That prior takes the place of the feature word_prior, which would count it twice.
    """

    bins: Annotated[int, Meta(ge=2)] = 20
    discount: Annotated[float, Meta(gt=0, lt=1)] = 0.5
    word_prior: bool = True

    regresses = False

    @property
    def _by_word(self) -> bool:
        return self.word_prior and LEVELS[self.task.level].categorical

    def _numeric(self, batch: Batch) -> list[np.ndarray]:
        names, columns = self.task.columns[self.task.level], batch.matrix(self.task.level).T.contiguous().numpy()
        return [x for name, x in zip(names, columns, strict=True) if not (self._by_word and name == "word_prior")]

    def _words(self, batch: Batch) -> np.ndarray:
        """Each row's word, from 1; 0 for an unknown word, and where the prior does not depend on the word."""
        if not self._by_word:
            return np.zeros(batch.rows(self.task.level), int)
        return Index(self._arrays["words"]).find(batch.words.numpy()) + 1

    def _values(self, batch: Batch) -> list[np.ndarray]:
        """Each feature's bin or category, from 0; -1 for an unknown value, which gives no evidence."""
        arrays = self._arrays
        bins = [
            np.where(np.isnan(x), -1, np.searchsorted(arrays[f"edges{d}"], x))
            for d, x in enumerate(self._numeric(batch))
        ]
        return bins + [Index(arrays[f"category{n}"]).find(ids) + 1 for n, ids in enumerate(batch.categories.numpy().T)]

    def fit(self, train: Shards, dev: Shards, trainer: Trainer) -> None:
        level = self.task.level
        if self.task.heads[level] != "nll":
            raise InputError("naive Bayes has no regression head: set sentence.head=nll")
        sample, sizes = train.sample(POOL_ROWS), []
        arrays = self._arrays = {"words": np.unique(sample.words.numpy() if self._by_word else np.zeros(0, np.int64))}
        for d, column in enumerate(self._numeric(sample)):
            known = np.sort(column[~np.isnan(column)])
            edges = np.unique(known[np.arange(1, self.bins) * len(known) // self.bins]) if len(known) else known
            if len(edges) and edges[-1] == known[-1]:  # bins are closed above: part the largest value from the rest
                edges = np.unique(np.append(edges[:-1], known[known < known[-1]][-1:]))
            arrays[f"edges{d}"] = edges
            sizes.append(len(edges) + 1)
        for n, ids in enumerate(sample.categories.numpy().T):
            arrays[f"category{n}"] = np.unique(ids)
            sizes.append(len(arrays[f"category{n}"]) + 1)

        counts = [np.zeros((size, 2)) for size in sizes]
        by_word, classes = np.zeros((len(arrays["words"]) + 1, 2)), np.zeros(2)
        for batch in train:
            c = batch.correct(level).long().numpy()
            classes += np.bincount(c, minlength=2)
            for table, x in zip(counts, self._values(batch), strict=True):
                table += np.bincount((2 * x + c)[x >= 0], minlength=table.size).reshape(-1, 2)
            weights = batch.spread(level, batch.weights).numpy()
            by_word += np.bincount(2 * self._words(batch) + c, weights, by_word.size).reshape(-1, 2)
        by_word[0] = 0
        prior = np.log(by_word + SMOOTHING * classes / classes.sum())
        arrays["prior"] = prior[:, 1] - prior[:, 0]
        for d, table in enumerate(counts):
            informative = table.sum(axis=0).all()
            wrong, right = (discounted(n, self.discount) if informative else np.ones(len(n)) for n in table.T)
            arrays[f"evidence{d}"] = np.append(np.log(right / wrong), 0)

    def predict(self, batch: Batch) -> dict[str, Tensor]:
        log_odds = self._arrays["prior"][self._words(batch)]
        for d, x in enumerate(self._values(batch)):
            log_odds += self._arrays[f"evidence{d}"][x]
        return {self.task.level: torch.from_numpy(log_odds)}

    def state(self) -> dict[str, Tensor]:
        return {name: torch.from_numpy(array) for name, array in self._arrays.items()}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self._arrays = {name: tensor.numpy() for name, tensor in state.items()}
