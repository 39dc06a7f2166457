"""How often a word was correct in the training data: by itself, beside its neighbours, and by source word."""

import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.corpus.keys import Index, Table, combine, table_arrays
from cemt.corpus.text import END, START
from cemt.resources.loaded import Arrays, Resources
from cemt.resources.resource import Resource, tables
from cemt.resources.training_data import TrainingData

SMOOTHING = 3.0  # a key's own counts get half the say once it has been seen in this many lists


def views(chunk: Chunk) -> dict[str, np.ndarray]:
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


class Priors(Resource):
    """A table of counts for each view, and one by source stem. The hypotheses of a list share one count."""

    name, labels, settings = "prior", "word", ("stem",)

    def fit(self, data: TrainingData) -> Arrays:
        chunk, correct = data.chunk, data.labels("word")
        known, weights = ~np.isnan(correct), chunk.target.spread(chunk.list_shares)
        arrays: dict[str, np.ndarray] = {}
        for view, keys in views(chunk).items():
            arrays |= _counts(view, keys[known], weights[known], correct[known])
        shares = chunk.source.spread(chunk.lists.mean(chunk.target.mean(correct)))
        known, stems = ~np.isnan(shares), chunk.source.stems(data.resources.settings["stem"])
        return arrays | _counts("source", stems[known], np.ones(known.sum()), shares[known])

    def load(self, arrays: Arrays, resources: Resources) -> dict[str, Table]:
        return tables(arrays)


PRIORS = Priors()


def _counts(view: str, keys: np.ndarray, weights: np.ndarray, correct: np.ndarray) -> dict[str, np.ndarray]:
    index = Index(keys)
    return table_arrays(view, index.keys, index.count(weights * correct), index.count(weights))


def smoothed(table: Table, keys: np.ndarray, backoff: np.ndarray | float) -> np.ndarray:
    """P(correct | key), drawn towards `backoff` where the key is rare."""
    correct, total = table(keys)
    return (correct + SMOOTHING * backoff) / (total + SMOOTHING)
