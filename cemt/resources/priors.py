"""How often a word was correct in the training data: by itself, beside its neighbours, and by source word."""

import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.corpus.keys import Index, Table, combine, table_arrays
from cemt.corpus.text import END, START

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


def fit_priors(chunk: Chunk, correct: np.ndarray, used: np.ndarray, stem: int) -> dict[str, np.ndarray]:
    """Counts over the segments in `used`. The hypotheses of a list share one count between them."""
    kept, weights = used[chunk.word_list], 1 / chunk.lists.lengths[chunk.word_list]
    arrays: dict[str, np.ndarray] = {}
    for view, keys in views(chunk).items():
        arrays |= _counts(view, keys[kept], weights[kept], correct[kept])
    source, share = chunk.source, chunk.lists.mean(chunk.target.mean(correct))
    kept = source.spread(used)
    return arrays | _counts("source", source.stems(stem)[kept], np.ones(kept.sum()), source.spread(share)[kept])


def _counts(view: str, keys: np.ndarray, weights: np.ndarray, correct: np.ndarray) -> dict[str, np.ndarray]:
    index = Index(keys)
    return table_arrays(f"prior.{view}", index.keys, index.count(weights * correct), index.count(weights))


def smoothed(table: Table, keys: np.ndarray, backoff: np.ndarray | float) -> np.ndarray:
    """P(correct | key), drawn towards `backoff` where the key is rare."""
    correct, total = table(keys)
    return (correct + SMOOTHING * backoff) / (total + SMOOTHING)
