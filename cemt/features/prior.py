"""What the training labels say about these words. All of it is cross-fitted for the training rows."""

from functools import partial

import numpy as np

from cemt.features.family import Family
from cemt.features.feature import Context, shared
from cemt.features.links import at_source, model1_links
from cemt.resources.lexical import predict_lexical
from cemt.resources.priors import smoothed, views

family = Family("prior", "BI T")


def _table(c: Context, view: str, keys: np.ndarray, backoff: np.ndarray | float) -> np.ndarray:
    return smoothed(c.resources.table(f"prior.{view}"), keys, backoff)


def _overall(c: Context) -> float:
    return float(_table(c, "all", np.zeros(1, np.int64), 0.5)[0])


@shared
def _priors(c: Context) -> dict[str, np.ndarray]:
    """Each view backs off to a broader one."""
    keys = views(c.chunk)
    p = {view: _table(c, view, keys[view], _overall(c)) for view in ("word", "suffix")}
    p |= {view: _table(c, view, keys[view], p["word"]) for view in ("left", "right")}
    return p | {"both": _table(c, "both", keys["both"], (p["left"] + p["right"]) / 2)}


def _log_odds(c: Context, view: str) -> np.ndarray:
    p = _priors(c)[view]
    return np.log(p / (1 - p))


@shared
def _source_prior(c: Context) -> np.ndarray:
    return _table(c, "source", c.source.stems(c.resources.settings.stem), _overall(c)) - _overall(c)


priors = {
    view: family.word(
        name, f"Log-odds that {what} correct in training", partial(_log_odds, view=view), needs="word_labels"
    )
    for view, name, what in [
        ("word", "word_prior", "this word was"),
        ("suffix", "suffix_prior", "words with these last three letters were"),
        ("left", "left_prior", "this word, after the same word, was"),
        ("right", "right_prior", "this word, before the same word, was"),
        ("both", "context_prior", "this word, between the same words, was"),
    ]
}
family.word(
    "prior_count",
    "Log(1 + training lists that the word's prior rests on)",
    lambda c: np.log1p(c.resources.table("prior.word")(c.target.keys)[1]),
    needs="word_labels",
)
family.neighbours(priors["both"])
family.summarize(priors["word"], "mean", "min")
family.tell_words(*family.summarize(priors["both"], "mean"))

_SOURCE = "correct share of the training translations of sources with"
family.word(
    "linked_source_prior",
    f"Excess {_SOURCE} the word that Model 1 links it to",
    lambda c: at_source(c, _source_prior(c), model1_links(c)),
    groups="BI ST",
    needs="word_labels",
)
family.tell_words(
    family.sentence(
        "source_prior",
        f"Mean over the source words: excess {_SOURCE} that word",
        lambda c: c.lists.spread(c.source.mean(_source_prior(c))),
        groups="BI S",
        needs="word_labels",
    )
)

family.sentence(
    "target_regression",
    "The sentence measure as a ridge regression on the translation's words predicts it",
    lambda c: predict_lexical(c.resources.table("lexical.target"), c.target),
    needs="sentence_labels",
)
family.sentence(
    "source_regression",
    "The sentence measure as a ridge regression on the source's words predicts it",
    lambda c: c.lists.spread(predict_lexical(c.resources.table("lexical.source"), c.source)),
    groups="BI S",
    needs="sentence_labels",
)
