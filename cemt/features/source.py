"""How hard the source looks: its length, and how familiar it is from the training text."""

from collections.abc import Callable
from functools import partial

import numpy as np

from cemt.features.family import Family
from cemt.features.feature import Context, Feature, shared
from cemt.features.links import at_source, model1_links
from cemt.features.surface import shape
from cemt.resources.model1 import MODEL1
from cemt.resources.ngrams import SOURCE_LM, Reading


@shared
def _source_lm(c: Context) -> Reading:
    return c.resource(SOURCE_LM)(c.source)


def source_frequency(c: Context) -> np.ndarray:
    return np.log1p(_source_lm(c).counts[0])


def _trigram(c: Context) -> np.ndarray:
    return _source_lm(c).logprobs[2]


def _in_quartile(c: Context, n: int, quartile: int) -> np.ndarray:
    return _source_lm(c).quartiles[n - 1] == quartile


def _add_mean(family: Family, name: str, description: str, per_word: Callable[[Context], np.ndarray]) -> Feature:
    """Add a sentence feature that is a mean over the source words."""
    return family.sentence(f"source_{name}", description, lambda c: c.lists.spread(c.source.mean(per_word(c))))


def features() -> Family:
    family = Family("source", ("BI", "S"))
    length = family.sentence("source_length", "Words in the source", lambda c: c.lists.spread(c.source.lengths))
    for name, kind, description in [
        ("word_length", "characters", "Mean characters a source word"),
        ("punctuation", "punctuation", "Share of source words that are punctuation"),
        ("numbers", "number", "Share of source words that have a digit"),
        ("capitals", "capital", "Share of source words that begin with a capital"),
    ]:
        _add_mean(family, name, description, partial(shape, side="source", name=kind))

    lm = family.having(resources=[SOURCE_LM])
    for n in (1, 2, 3):
        for quartile, name in enumerate(["unseen", "quartile1", "quartile2", "quartile3", "quartile4"]):
            how_often = f"in frequency quartile {quartile} (1 is rarest) of" if quartile else "never seen in"
            description = f"Share of the source's {n}-grams {how_often} the training text"
            _add_mean(lm, f"{n}grams_{name}", description, partial(_in_quartile, n=n, quartile=quartile))
    _add_mean(lm, "word_frequency", "Mean log(1 + training count) of the source words", source_frequency)
    lm.sentence(
        "source_lm",
        "Trigram log-probability of the source, its end included",
        lambda c: c.lists.spread(c.source.sum(_trigram(c)) + _source_lm(c).end),
    )
    fluency = _add_mean(lm, "lm_mean", "Mean trigram log-probability of the source words", _trigram)
    lm.sentence(
        "source_lm_min",
        "Lowest trigram log-probability of a source word",
        lambda c: c.lists.spread(c.source.min(_trigram(c))),
    )

    family.spread(length, fluency)
    lm.word(
        "linked_source_frequency",
        "Log(1 + training count) of the source word that Model 1 links it to",
        lambda c: at_source(c, source_frequency(c), model1_links(c)),
        groups=("BI", "ST"),
        resources=[MODEL1],
    )
    return family
