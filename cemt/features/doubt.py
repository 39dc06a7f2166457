"""Where in the sentence a neural system's doubt lies: a doubtful name weighs more than a doubtful article."""

from functools import partial

import numpy as np

from cemt.features import logprob, target, translation
from cemt.features.family import Family
from cemt.features.feature import Context
from cemt.features.links import lexicon
from cemt.features.shapes import copied

family = Family("logprob", "BD T", needs="logprobs")

_BANDS: dict[str, tuple[float, float, str]] = {  # of the word's training count
    "rare": (0, 2, "at most once"),
    "ordinary": (2, 150, "2 to 149 times"),
    "common": (150, np.inf, "150 times or more"),
}


def _in_band(c: Context, band: str) -> np.ndarray:
    counts, (low, high) = np.rint(np.expm1(target.frequency.compute(c))), _BANDS[band][:2]
    return (counts >= low) & (counts < high)


def _logprob(c: Context, band: str) -> np.ndarray:
    return c.target.mean(logprob.total.compute(c) * _in_band(c, band))


def _doubt(c: Context, band: str) -> np.ndarray:
    return c.target.mean(-np.expm1(logprob.total.compute(c)) * _in_band(c, band))


for band, (_, _, often) in _BANDS.items():
    over = f"over the words seen {often} in training, divided by all words"
    family.sentence(f"{band}_logprob", f"Sum of the log-probability {over}", partial(_logprob, band=band))
    family.sentence(f"{band}_doubt", f"Sum of (1 less the probability) {over}", partial(_doubt, band=band))
family.sentence(
    "unexplained_logprob",
    f"Sum of the log-probability over the words that Model 1 gives under {translation.LIKELY}, divided by all words",
    lambda c: c.target.mean(logprob.total.compute(c) * (lexicon(c).highest("forward") < translation.LIKELY)),
    groups="BD ST",
)
family.sentence(
    "copied_logprob",
    "Sum of the log-probability over the words copied from the source, divided by all words",
    lambda c: c.target.mean(logprob.total.compute(c) * copied(c)),
    groups="BD ST",
)
