"""What the training labels say about these words. All of it is cross-fitted for the training rows."""

from functools import partial

import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.corpus.keys import Index, Table, combine, occurrences, table_arrays
from cemt.corpus.rows import ratio
from cemt.corpus.text import END, START, Text, ngrams
from cemt.features.family import Family
from cemt.features.feature import Context, shared
from cemt.features.links import at_source, model1_links
from cemt.resources.model1 import MODEL1
from cemt.resources.resource import Arrays, Tables, TrainingData

SMOOTHING = 3.0  # a key's counts get half the weight once it has been seen in this many lists
PENALTY = 3.0  # of the ridge regressions on words


def _views(chunk: Chunk) -> dict[str, np.ndarray]:
    """The keys that each target word is counted under."""
    target, keys = chunk.target, chunk.target.keys
    left, right = combine(target.previous(keys, START), keys), target.following(keys, END)
    return {
        "all": np.zeros_like(keys),
        "word": keys,
        "suffix": target.stems(-3),
        "left": left,
        "right": combine(keys, right),
        "both": combine(left, right),
    }


def _counts(view: str, keys: np.ndarray, weights: np.ndarray, correct: np.ndarray) -> dict[str, np.ndarray]:
    known = ~np.isnan(correct)
    index = Index(keys[known])
    return table_arrays(view, index.keys, index.count((weights * correct)[known]), index.count(weights[known]))


class Priors(Tables):
    """How often a word was correct, under each view and by source stem. The hypotheses of a list share one count."""

    name, labels, settings = "prior", "word", ("stem",)

    def fit(self, data: TrainingData) -> Arrays:
        chunk, correct = data.chunk, data.labels("word")
        weights, arrays = chunk.target.spread(chunk.list_shares), dict[str, np.ndarray]()
        for view, keys in _views(chunk).items():
            arrays |= _counts(view, keys, weights, correct)
        shares = chunk.source.spread(chunk.lists.mean(chunk.target.mean(correct)))
        stems = chunk.source.stems(data.resources.settings["stem"])
        return arrays | _counts("source", stems, np.ones(len(stems)), shares)


PRIORS = Priors()


def _smoothed(c: Context, view: str, keys: np.ndarray, backoff: np.ndarray | float) -> np.ndarray:
    """P(correct | key), drawn towards `backoff` where the key is rare."""
    correct, total = c.resource(PRIORS)[view](keys)
    return (correct + SMOOTHING * backoff) / (total + SMOOTHING)


def _overall(c: Context) -> float:
    return float(_smoothed(c, "all", np.zeros(1, np.int64), 0.5)[0])


@shared
def _priors(c: Context) -> dict[str, np.ndarray]:
    """Each view backs off to a broader one."""
    keys = _views(c.chunk)
    p = {view: _smoothed(c, view, keys[view], _overall(c)) for view in ("word", "suffix")}
    p |= {view: _smoothed(c, view, keys[view], p["word"]) for view in ("left", "right")}
    return p | {"both": _smoothed(c, "both", keys["both"], (p["left"] + p["right"]) / 2)}


def _log_odds(c: Context, view: str) -> np.ndarray:
    p = _priors(c)[view]
    return np.log(p / (1 - p))


@shared
def _source_prior(c: Context) -> np.ndarray:
    return _smoothed(c, "source", c.source.stems(c.settings["stem"]), _overall(c)) - _overall(c)


def _terms(text: Text) -> tuple[np.ndarray, np.ndarray]:
    """The row and the key of each distinct term of each sentence: words, bigrams, beginnings and endings."""
    kinds = [*ngrams(text, text.keys, 2), text.stems(4), text.stems(-3)]
    firsts = [occurrences(Index(keys).codes, text.offsets) == 0 for keys in kinds]
    terms = [combine(keys[first], n) for n, (keys, first) in enumerate(zip(kinds, firsts, strict=True))]
    return np.concatenate([text.owner[first] for first in firsts]), np.concatenate(terms)


def _norms(rows: np.ndarray, idf: np.ndarray, count: int) -> np.ndarray:
    return np.sqrt(np.bincount(rows, idf**2, count))


def _fit_ridge(name: str, text: Text, values: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    """A table of each term's inverse document frequency and coefficient, for unit-length term vectors."""
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import lsqr

    if not text.size:
        return table_arrays(name, np.zeros(0, np.int64), np.zeros(0), np.zeros(0))
    rows, keys = _terms(text)
    index, root = Index(keys), np.sqrt(weights)
    idf = 1 + np.log(weights.sum() / index.count(weights[rows]))
    cells = idf[index.codes] * ratio(root, _norms(rows, idf[index.codes], len(text)))[rows]
    matrix = csr_array((cells, (rows, index.codes)), shape=(len(text), len(index)))
    coefficients = lsqr(matrix, (values - np.average(values, weights=weights)) * root, damp=PENALTY**0.5)[0]
    return table_arrays(name, index.keys, idf, coefficients)


def _predict(table: Table, text: Text) -> np.ndarray:
    """How far above the training mean each sentence is expected to lie."""
    rows, keys = _terms(text)
    idf, coefficients = table(keys)
    return ratio(np.bincount(rows, idf * coefficients, len(text)), _norms(rows, idf, len(text)))


class LexicalRegression(Tables):
    """Ridge regressions of the sentence measure on the words of the "target", and on those of the "source"."""

    name, labels = "lexical", "sentence"

    def fit(self, data: TrainingData) -> Arrays:
        chunk, values = data.chunk, data.labels("sentence")
        means = chunk.lists.mean(values)
        rows, lists = np.flatnonzero(~np.isnan(values)), np.flatnonzero(~np.isnan(means))
        by_target = _fit_ridge("target", chunk.target.take(rows), values[rows], chunk.list_shares[rows])
        return by_target | _fit_ridge("source", chunk.source.take(lists), means[lists], np.ones(len(lists)))


LEXICAL = LexicalRegression()


def features() -> Family:
    family = Family("prior", ("BI", "T"))
    counted, regressed = family.having(resources=[PRIORS]), family.having(resources=[LEXICAL])

    priors = {
        view: counted.word(name, f"Log-odds that {what} correct in training", partial(_log_odds, view=view))
        for view, name, what in [
            ("word", "word_prior", "this word was"),
            ("suffix", "suffix_prior", "words with these last three letters were"),
            ("left", "left_prior", "this word, after the same word, was"),
            ("right", "right_prior", "this word, before the same word, was"),
            ("both", "context_prior", "this word, between the same words, was"),
        ]
    }
    counted.word(
        "prior_count",
        "Log(1 + training lists that the word's prior rests on)",
        lambda c: np.log1p(c.resource(PRIORS)["word"](c.target.keys)[1]),
    )
    family.neighbours(priors["both"])
    family.summarize(priors["word"], "mean", "min")
    family.spread(*family.summarize(priors["both"], "mean"))

    share = "correct share of the training translations of sources with"
    counted.word(
        "linked_source_prior",
        f"Excess {share} the word that Model 1 links it to",
        lambda c: at_source(c, _source_prior(c), model1_links(c)),
        groups=("BI", "ST"),
        resources=[MODEL1],
    )
    source_prior = counted.sentence(
        "source_prior",
        f"Mean over the source words: excess {share} that word",
        lambda c: c.lists.spread(c.source.mean(_source_prior(c))),
        groups=("BI", "S"),
    )
    family.spread(source_prior)

    regressed.sentence(
        "target_regression",
        "The sentence measure as a ridge regression on the translation's words predicts it",
        lambda c: _predict(c.resource(LEXICAL)["target"], c.target),
    )
    regressed.sentence(
        "source_regression",
        "The sentence measure as a ridge regression on the source's words predicts it",
        lambda c: c.lists.spread(_predict(c.resource(LEXICAL)["source"], c.source)),
        groups=("BI", "S"),
    )
    return family
