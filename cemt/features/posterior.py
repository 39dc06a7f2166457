"""Word posteriors: how much of the list agrees on a word (Blatz et al. 2004; Ueffing and Ney 2007)."""

from functools import partial

import numpy as np

from cemt.corpus.keys import combine
from cemt.corpus.levenshtein import align
from cemt.features.family import Family
from cemt.features.feature import Context, shared
from cemt.features.links import source_positions
from cemt.features.lists import Votes, ngram_votes, weights, word_codes
from cemt.resources.model1 import MODEL1

WINDOW = 2
ALIGNED_TO = 16  # aligning every pair of a list would be quadratic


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
    add("window_posterior", f"Sum of the word's posteriors at the positions within {WINDOW} of its own", _windowed)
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
