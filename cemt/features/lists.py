"""The scores and weights of a list's hypotheses, and their votes on words. Several families use these."""

import numpy as np

from cemt.corpus.keys import Index, combine, occurrences
from cemt.corpus.rows import Rows
from cemt.corpus.text import ngrams
from cemt.features.feature import Context, shared

ORDER = 4


@shared
def scores(c: Context) -> np.ndarray:
    """An empty hypothesis may come without a score; it then takes its list's lowest, or 0."""
    given = np.array([h.score for h in c.hypotheses], np.float64)
    lowest = c.lists.min(np.nan_to_num(given, nan=np.inf))
    return np.where(np.isnan(given), c.lists.spread(np.nan_to_num(lowest, posinf=0)), given)


def posteriors(lists: Rows, log_scores: np.ndarray, scale: float) -> np.ndarray:
    """pₙ^λ / Σ pₙ^λ"""
    powers = np.exp(scale * (log_scores - lists.spread(lists.max(log_scores))))
    return powers / lists.spread(lists.sum(powers))


@shared
def weights(c: Context, weighting: str) -> np.ndarray:
    """Each hypothesis's weight in its list; they add up to 1. Without scores, "posterior" is "frequency"."""
    size = c.lists.spread(c.lists.lengths)
    if weighting == "rank":
        return 2 * (size - c.lists.position) / (size * (size + 1))
    if weighting == "posterior" and "score" in c.provided:
        return posteriors(c.lists, scores(c), c.settings["posterior_scale"])
    return 1 / size


class Votes:
    """Words that have the same key support each other. A hypothesis votes once for each key that it has."""

    def __init__(self, target: Rows, keys: np.ndarray) -> None:
        self.index, self._target = Index(keys), target
        self.earlier = occurrences(self.index.codes, target.offsets)

    def totals(self, hypothesis_weights: np.ndarray) -> np.ndarray:
        """Σ dₙ wₙ for each distinct key."""
        return self.index.count(self._target.spread(hypothesis_weights) * (self.earlier == 0))

    def __call__(self, hypothesis_weights: np.ndarray) -> np.ndarray:
        """Σ dₙ wₙ for each word."""
        return self.totals(hypothesis_weights)[self.index.codes]


@shared
def _grams(c: Context) -> list[np.ndarray]:
    return ngrams(c.target, c.target.keys, ORDER)


@shared
def ngram_votes(c: Context, n: int) -> Votes:
    """On the n-gram that ends at each word, within its list."""
    return Votes(c.target, combine(_grams(c)[n - 1], c.chunk.word_list))


@shared
def word_codes(c: Context) -> np.ndarray:
    """A number for each word, from 0 in every list."""
    codes = ngram_votes(c, 1).index.codes
    by_list = Rows(c.lists.sum(c.target.lengths))
    return codes - by_list.spread(by_list.min(codes).astype(np.int64))
