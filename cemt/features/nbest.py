"""A hypothesis's standing in its list, and what the list says about the search."""

from collections import Counter
from functools import partial

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from cemt.corpus.rows import Rows, ratio
from cemt.features.base import scores
from cemt.features.family import Family
from cemt.features.feature import Context, shared
from cemt.features.posterior import ngram_votes, weights, word_codes
from cemt.features.surface import count_in_row

_COMPARED_AT_ONCE = 128  # hypotheses, each with all that follow it


def _of_list(c: Context, statistic: str, values: np.ndarray) -> np.ndarray:
    """For each hypothesis, the "sum", "mean", "max" or "std" of the values of its list."""
    return c.lists.spread(getattr(c.lists, statistic)(values))


def _size(c: Context) -> np.ndarray:
    return c.lists.spread(c.lists.lengths)


def _best_score(c: Context) -> np.ndarray:
    return _of_list(c, "max", scores(c))


def _mean_length(c: Context) -> np.ndarray:
    return _of_list(c, "mean", c.target.lengths)


def _entropy(c: Context) -> np.ndarray:
    posterior = weights(c, "posterior")
    return -_of_list(c, "sum", posterior * np.log(np.maximum(posterior, 1e-300)))


@shared
def _copies(c: Context) -> np.ndarray:
    return count_in_row(c.lists, np.array([hash(text) for text in _strings(c)]))


def _vocabulary(c: Context) -> np.ndarray:
    distinct = np.bincount(c.chunk.word_list[ngram_votes(c, 1).index.first], minlength=len(c.lists))
    return c.lists.spread(ratio(distinct, c.source.lengths))


@shared
def _strings(c: Context) -> list[str]:
    """Each hypothesis with one character a word, which rapidfuzz compares fastest."""
    return c.target.split(word_codes(c).astype("<u4").tobytes().decode("utf-32-le", "surrogatepass"))


def _edits(some: list[str], others: list[str]) -> np.ndarray:
    return cdist(some, others, scorer=Levenshtein.distance, dtype=np.int32)


def _total_edits(strings: list[str]) -> np.ndarray:
    """From each string to all the others. It is exact, and quadratic: each pair of distinct strings is compared."""
    copies = Counter(strings)
    distinct = sorted(copies, key=len)  # rapidfuzz compares many short strings at once
    counts, totals = np.array([copies[string] for string in distinct], np.int32), np.zeros(len(distinct), np.int32)
    for start in range(0, len(distinct), _COMPARED_AT_ONCE):
        stop = start + _COMPARED_AT_ONCE
        edits = _edits(distinct[start:stop], distinct[start:])
        totals[start:stop] += edits @ counts[start:]
        totals[stop:] += counts[start:stop] @ edits[:, _COMPARED_AT_ONCE:]
    total_of = dict(zip(distinct, totals.tolist(), strict=True))
    return np.array([total_of[string] for string in strings])


@shared
def _distances(c: Context) -> np.ndarray:
    """[3, hypotheses]: to the centre, to the first, and the mean to the rest."""
    distances = np.zeros((3, len(c.target)))
    for strings, out in zip(c.lists.split(_strings(c)), c.lists.split(distances.T), strict=True):
        if len(strings) > 1:
            totals = _total_edits(strings)
            out[:, :2] = _edits([strings[totals.argmin()], strings[0]], strings).T
            out[:, 2] = totals / (len(strings) - 1)
    return distances


def _ngram_support(c: Context, n: int, weighting: str) -> np.ndarray:
    return c.target.mean(ngram_votes(c, n)(weights(c, weighting)))


def _omitted(c: Context) -> np.ndarray:
    votes = ngram_votes(c, 1)
    mass = votes.totals(weights(c, "posterior"))
    in_list = np.bincount(c.chunk.word_list[votes.index.first], mass, len(c.lists))
    return 1 - ratio(c.target.sum(mass[votes.index.codes] * (votes.earlier == 0)), c.lists.spread(in_list))


def _list_lm(c: Context) -> np.ndarray:
    by_list = Rows(c.lists.sum(c.target.lengths))
    history, probability = by_list.spread(by_list.lengths).astype(np.float64), np.zeros(c.target.size)
    for n in (1, 2, 3):
        index = ngram_votes(c, n).index
        count = index.count()[index.codes]
        probability += count / history / 3
        history = np.where(c.target.position, np.roll(count, 1), c.lists.lengths[c.chunk.word_list])
    return np.log(probability)


def features() -> Family:
    family = Family("nbest", ("BD", "T"), needs=("list",))
    ranked, scored = family.having(needs=("rank",)), family.having(needs=("score",))
    bilingual = family.having(groups=("BD", "ST"))

    # Rank and scores
    ranked.sentence("rank", "Rank in the list, from 1", lambda c: c.lists.position + 1)
    ranked.sentence("relative_rank", "Rank over list size", lambda c: (c.lists.position + 1) / _size(c))
    gap = scored.sentence(
        "score_gap",
        "Log of the probability ratio to the best: score less the list's highest",
        lambda c: scores(c) - _best_score(c),
    )
    scored.sentence("score_ratio", "Score over the list's highest", lambda c: ratio(scores(c), _best_score(c)))
    scored.sentence(
        "score_margin",
        "Score less the next hypothesis's; 0 for the last",
        lambda c: np.nan_to_num(scores(c) - c.lists.following(scores(c), np.nan)),
        needs=("rank",),
    )
    scored.sentence(
        "log_posterior",
        "Log of the hypothesis's posterior in the list, at least -50",
        lambda c: np.log(np.maximum(weights(c, "posterior"), np.exp(-50))),
    )

    # Search statistics, as far as the list shows them
    size = family.sentence("list_size", "Hypotheses in the list", _size)
    scored.sentence("score_spread", "Standard deviation of the list's scores", lambda c: _of_list(c, "std", scores(c)))
    scored.sentence("best_score", "The list's highest score", _best_score)
    scored.sentence("list_entropy", "Entropy of the list's posteriors", _entropy)
    family.sentence(
        "list_repeats",
        "Share of the list that repeats another hypothesis",
        lambda c: 1 - _of_list(c, "mean", 1 / _copies(c)),
    )
    family.sentence("copies", "Hypotheses in the list with the same words", _copies)

    # Lengths
    family.sentence("list_mean_length", "Mean words a hypothesis in the list", _mean_length)
    family.sentence(
        "list_length_spread", "Standard deviation of the list's lengths", lambda c: _of_list(c, "std", c.target.lengths)
    )
    length = family.sentence(
        "length_to_list", "Words over the list's mean", lambda c: ratio(c.target.lengths, _mean_length(c))
    )
    bilingual.sentence(
        "list_words_per_source_word",
        "All the list's words over the source length",
        lambda c: c.lists.spread(ratio(c.lists.sum(c.target.lengths), c.source.lengths)),
    )
    bilingual.sentence("list_vocabulary", "The list's distinct words over the source length", _vocabulary)

    # Edit distances within the list
    family.sentence(
        "centre_distance",
        "Word edits to the centre hypothesis: the first with the least mean distance to the rest",
        lambda c: _distances(c)[0],
    )
    ranked.sentence("first_distance", "Word edits to the first hypothesis", lambda c: _distances(c)[1])
    family.sentence("mean_distance", "Mean word edits to the other hypotheses", lambda c: _distances(c)[2])
    disagreement = family.sentence(
        "mean_distance_per_word",
        "Mean word edits to the other hypotheses, over the list's mean length",
        lambda c: ratio(_distances(c)[2], _mean_length(c)),
    )
    family.spread(gap, size, length, disagreement)

    # N-grams within the list
    for weighting, view in [("frequency", family), ("posterior", scored)]:
        for n in (2, 4):
            description = f"Mean {weighting} in the list of the {n}-gram that ends at each word"
            view.sentence(f"list_{n}gram_{weighting}", description, partial(_ngram_support, n=n, weighting=weighting))
    family.sentence(
        "omitted_mass", "Share of the list's summed word posteriors on words that it lacks", _omitted, uses=("score",)
    )
    lm = family.word("list_lm", "Log of the mean of the 1-, 2- and 3-gram relative frequencies in the list", _list_lm)
    family.summarize(lm, "mean", "min")
    return family
