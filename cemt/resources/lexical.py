"""Ridge regression of a sentence measure on the words of the translation, or of the source."""

import numpy as np

from cemt.corpus.keys import Index, Table, combine, occurrences, table_arrays
from cemt.corpus.rows import ratio
from cemt.corpus.text import Text, ngrams
from cemt.resources.resource import Arrays, Tables, TrainingData

PENALTY = 3.0


def _terms(text: Text) -> tuple[np.ndarray, np.ndarray]:
    """The row and the key of each distinct term of each sentence: words, bigrams, beginnings and endings."""
    kinds = [*ngrams(text, text.keys, 2), text.stems(4), text.stems(-3)]
    firsts = [occurrences(Index(keys).codes, text.offsets) == 0 for keys in kinds]
    terms = [combine(keys[first], n) for n, (keys, first) in enumerate(zip(kinds, firsts, strict=True))]
    return np.concatenate([text.owner[first] for first in firsts]), np.concatenate(terms)


def _lengths(rows: np.ndarray, idf: np.ndarray, count: int) -> np.ndarray:
    return np.sqrt(np.bincount(rows, idf**2, count))


def fit_lexical(name: str, text: Text, values: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    """A table of each term's inverse document frequency and coefficient, for unit-length term vectors."""
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import lsqr

    if not text.size:
        return table_arrays(name, np.zeros(0, np.int64), np.zeros(0), np.zeros(0))
    rows, keys = _terms(text)
    index, root = Index(keys), np.sqrt(weights)
    idf = 1 + np.log(weights.sum() / index.count(weights[rows]))
    cells = idf[index.codes] * ratio(root, _lengths(rows, idf[index.codes], len(text)))[rows]
    matrix = csr_array((cells, (rows, index.codes)), shape=(len(text), len(index)))
    coefficients = lsqr(matrix, (values - np.average(values, weights=weights)) * root, damp=PENALTY**0.5)[0]
    return table_arrays(name, index.keys, idf, coefficients)


def predict_lexical(table: Table, text: Text) -> np.ndarray:
    """How far above the training mean each sentence is expected to lie."""
    rows, keys = _terms(text)
    idf, coefficients = table(keys)
    return ratio(np.bincount(rows, idf * coefficients, len(text)), _lengths(rows, idf, len(text)))


class LexicalRegression(Tables):
    """A table for the words of the "target", and one for those of the "source"."""

    name, labels = "lexical", "sentence"

    def fit(self, data: TrainingData) -> Arrays:
        chunk, values = data.chunk, data.labels("sentence")
        means = chunk.lists.mean(values)
        rows, lists = np.flatnonzero(~np.isnan(values)), np.flatnonzero(~np.isnan(means))
        by_target = fit_lexical("target", chunk.target.take(rows), values[rows], chunk.list_shares[rows])
        return by_target | fit_lexical("source", chunk.source.take(lists), means[lists], np.ones(len(lists)))


LEXICAL = LexicalRegression()
