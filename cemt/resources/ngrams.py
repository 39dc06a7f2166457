"""An interpolated Kneser-Ney trigram language model, which also knows how frequent each n-gram is."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from cemt.corpus.keys import Index, Table, combine, table_arrays
from cemt.corpus.rows import Rows
from cemt.corpus.text import START, Text, closed, ngrams
from cemt.resources.resource import Arrays, Resources, Tables, TrainingData

ORDER = 3
DISCOUNT = 0.75


def _histories(rows: Rows, grams: list[np.ndarray]) -> list[np.ndarray]:
    """The key of each n-gram without its last word; the order is mixed in, as START alone serves two orders."""
    shorter = [np.zeros_like(grams[0]), *(rows.previous(gram, START) for gram in grams[:-1])]
    return [combine(history, n) for n, history in enumerate(shorter)]


def fit_lm(text: Text) -> dict[str, np.ndarray]:
    """For each order, a table of n-grams (discounted probability, count, quartile) and one of histories."""
    rows, keys = closed(text, text.keys)
    grams = ngrams(rows, keys, ORDER)
    indices = [Index(gram) for gram in grams]
    arrays: dict[str, np.ndarray] = {}
    for n, (index, history) in enumerate(zip(indices, _histories(rows, grams), strict=True)):
        count = index.count()
        # Below the highest order, an n-gram counts once for each word that it follows.
        kn = count if n == ORDER - 1 else np.bincount(index.codes[indices[n + 1].first], minlength=len(index))
        contexts = Index(history[index.first])
        total = contexts.count(kn)
        seen = (kn - DISCOUNT) / total[contexts.codes]
        arrays |= table_arrays(f"{n + 1}", index.keys, seen, count, _quartiles(count))
        arrays |= table_arrays(f"{n + 1}.history", contexts.keys, DISCOUNT * contexts.count() / total)
    return arrays


def _quartiles(count: np.ndarray) -> np.ndarray:
    """1 to 4, by the share of the running text that rarer n-grams make up."""
    mass = np.bincount(count, count)
    return 1 + np.floor(4 * (np.cumsum(mass) - mass) / max(count.sum(), 1))[count]


class Reading(NamedTuple):
    """What a language model says of a text. The lists have one array an order, with one value a word."""

    logprobs: list[np.ndarray]
    counts: list[np.ndarray]
    quartiles: list[np.ndarray]  # 0 for an unseen n-gram
    end: np.ndarray  # the log-probability that each sentence ends where it does


def _read(text: Text, by_name: Mapping[str, Table], vocabulary: int) -> Reading:
    rows, keys = closed(text, text.keys)
    grams = ngrams(rows, keys, ORDER)
    is_word = np.ones(rows.size, bool)
    is_word[rows.offsets[1:] - 1] = False
    logprobs, counts, quartiles = [], [], []
    probability = np.full(rows.size, 1 / (vocabulary + 1))
    for n, (gram, history) in enumerate(zip(grams, _histories(rows, grams), strict=True), 1):
        (seen, count, quartile), (left_over,) = by_name[f"{n}"](gram), by_name[f"{n}.history"](history)
        probability = seen + np.where(left_over > 0, left_over, 1) * probability
        logprobs.append(np.log(probability[is_word]))
        counts.append(count[is_word])
        quartiles.append(quartile[is_word])
    return Reading(logprobs, counts, quartiles, np.log(probability[~is_word]))


class LanguageModel(Tables):
    """Features get it as a function from a text to its `Reading`."""

    def __init__(self, side: str) -> None:
        self.name, self._side = f"{side}_lm", side

    def fit(self, data: TrainingData) -> Arrays:
        sources, targets, _ = data.parallel
        return fit_lm(sources.take(np.flatnonzero(sources.lengths)) if self._side == "source" else targets)

    def load(self, arrays: Arrays, resources: Resources) -> Callable[[Text], Reading]:
        return partial(_read, by_name=super().load(arrays, resources), vocabulary=len(arrays["1.keys"]))


SOURCE_LM, TARGET_LM = LanguageModel("source"), LanguageModel("target")
