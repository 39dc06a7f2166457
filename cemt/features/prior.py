"""What the training labels say about these words. All of it is cross-fitted for the training rows."""

from functools import partial

import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.corpus.keys import Index, combine, table_arrays
from cemt.corpus.text import END, START
from cemt.features.family import Family
from cemt.features.feature import Context, shared
from cemt.features.links import at_source, model1_links
from cemt.resources.lexical import LEXICAL, predict_lexical
from cemt.resources.model1 import MODEL1
from cemt.resources.resource import Arrays, Tables, TrainingData

SMOOTHING = 3.0  # a key's counts get half the weight once it has been seen in this many lists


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
    counted.having(groups=("BI", "ST"), resources=[MODEL1]).word(
        "linked_source_prior",
        f"Excess {share} the word that Model 1 links it to",
        lambda c: at_source(c, _source_prior(c), model1_links(c)),
    )
    source_prior = counted.having(groups=("BI", "S")).sentence(
        "source_prior",
        f"Mean over the source words: excess {share} that word",
        lambda c: c.lists.spread(c.source.mean(_source_prior(c))),
    )
    family.spread(source_prior)

    regressed.sentence(
        "target_regression",
        "The sentence measure as a ridge regression on the translation's words predicts it",
        lambda c: predict_lexical(c.resource(LEXICAL)["target"], c.target),
    )
    regressed.having(groups=("BI", "S")).sentence(
        "source_regression",
        "The sentence measure as a ridge regression on the source's words predicts it",
        lambda c: c.lists.spread(predict_lexical(c.resource(LEXICAL)["source"], c.source)),
    )
    return family
