"""Word posteriors: how much of the list agrees on a word (Blatz et al. 2004; Ueffing and Ney 2007)."""

from functools import partial

import numpy as np

from cemt.corpus.keys import Index, combine, occurrences
from cemt.corpus.levenshtein import align
from cemt.corpus.rows import Rows
from cemt.corpus.text import ngrams
from cemt.features.base import scores
from cemt.features.family import Family
from cemt.features.feature import Context, shared
from cemt.features.links import source_positions
from cemt.resources.model1 import MODEL1

ORDER = 4  # of the longest n-grams that are voted on
WINDOW = 2
ALIGNED_TO = 16  # aligning every pair of a list would be quadratic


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
    """The votes of each list on the n-gram that ends at each word."""
    return Votes(c.target, combine(_grams(c)[n - 1], c.chunk.word_list))


@shared
def word_codes(c: Context) -> np.ndarray:
    """A number for each word, from 0 in every list."""
    codes = ngram_votes(c, 1).index.codes
    by_list = Rows(c.lists.sum(c.target.lengths))
    return codes - by_list.spread(by_list.min(codes).astype(np.int64))


@shared
def _votes(c: Context, where: str) -> Votes:
    anywhere = ngram_votes(c, 1)
    if where == "any":
        return anywhere
    place = source_positions(c) if where == "source" else c.target.position if where == "target" else anywhere.earlier
    return Votes(c.target, combine(anywhere.index.codes, place))


def _support(c: Context, where: str, weighting: str) -> np.ndarray:
    return _votes(c, where)(weights(c, weighting))


def _windowed(c: Context) -> np.ndarray:
    votes = _votes(c, "target")
    totals = votes.totals(weights(c, "posterior"))
    around = [votes.index.look_up(totals, votes.index.keys + shift) for shift in range(-WINDOW, WINDOW + 1)]
    return np.sum(around, axis=0)[votes.index.codes]


def _levenshtein(c: Context) -> np.ndarray:
    codes, posterior = word_codes(c), weights(c, "posterior")
    support, total = np.zeros(c.target.size), np.zeros(len(c.target))
    for n in range(min(ALIGNED_TO, c.lists.lengths.max())):
        chosen = c.lists.spread(c.lists.starts + np.minimum(n, c.lists.lengths - 1))
        weight = (posterior[chosen] + 1e-300) * c.lists.spread(n < c.lists.lengths)
        support += align(c.target, codes, chosen, c.target, codes).hits * c.target.spread(weight)
        total += weight
    return support / c.target.spread(total)


@shared
def _bigram(c: Context) -> np.ndarray:
    return ngram_votes(c, 2)(weights(c, "posterior"))


_WHERE = {"any": "anywhere", "source": "for the same source word", "target": "at the same position"}
_WEIGHTINGS = {
    "frequency": ("Share", ()),
    "rank": ("Rank-weighted share", ("rank",)),
    "posterior": ("Posterior", ("score",)),
}


def features() -> Family:
    family = Family("posterior", ("BD", "T"), needs=("list",))
    by_source = family.having(groups=("BD", "ST"), uses=("alignment",), resources=[MODEL1])
    paper = {
        (where, weighting): (by_source if where == "source" else family).word(
            f"{where}_{weighting}",
            f"{title} of the hypotheses that have the word {place}",
            partial(_support, where=where, weighting=weighting),
            needs=needs,
        )
        for where, place in _WHERE.items()
        for weighting, (title, needs) in _WEIGHTINGS.items()
    }

    add, posterior = family.having(uses=("score",)).word, "Posterior of the hypotheses that have the word"
    add("window_posterior", f"Sum of the word's posteriors within {WINDOW} places of its position", _windowed)
    add(
        "levenshtein_posterior",
        f"Posterior, among the first {ALIGNED_TO}, of the hypotheses where the word is Levenshtein-aligned to itself",
        _levenshtein,
    )
    counted = add(
        "count_posterior",
        f"{posterior} at least as often as this one has so far",
        lambda c: _support(c, "count", "posterior"),
    )
    add("bigram_posterior", f"{posterior} after the same word", _bigram)
    family.neighbours(counted)
    add(
        "next_bigram_posterior",
        f"{posterior} before the same word; 1 for the last word",
        lambda c: c.target.following(_bigram(c), 1),
    )

    family.summarize(paper["any", "frequency"], "mean", "min")
    family.summarize(paper["source", "frequency"], "min")
    family.summarize(paper["target", "frequency"], "mean")
    family.summarize(paper["source", "posterior"], "mean")
    family.summarize(paper["target", "posterior"], "mean")
    family.spread(*family.summarize(counted, "mean"))
    family.summarize(counted, "min")
    return family
