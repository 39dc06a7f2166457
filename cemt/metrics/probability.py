"""Metrics of P(correct)."""

import numpy as np
from numpy.typing import ArrayLike

from cemt.metrics.arrays import defined, labelled_probabilities

_EPSILON = np.finfo(np.float64).eps  # a certain mistake costs 36 nats instead of infinitely many


def nll(correct: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Each example's negative log-likelihood."""
    return -np.log(np.maximum(np.where(correct, probability, 1 - probability), _EPSILON))


def nce(correct: ArrayLike, probability: ArrayLike) -> float | None:
    """Normalised cross entropy: 1 is perfect, 0 is no better than knowing the class shares.

    >>> round(cemt.metrics.nce([1, 1, 0, 0], [0.9, 0.6, 0.4, 0.1]), 3)
    0.556
    """
    correct, probability = labelled_probabilities(correct, probability)
    return defined(nce_of_means(correct.mean(), nll(correct, probability).mean())) if len(correct) else None


@np.errstate(invalid="ignore", divide="ignore")
def nce_of_means(correct_share: np.ndarray, mean_nll: np.ndarray) -> np.ndarray:
    """NaN for one class only."""
    baseline = -(correct_share * np.log(correct_share) + (1 - correct_share) * np.log(1 - correct_share))
    return (baseline - mean_nll) / baseline


def brier(correct: ArrayLike, probability: ArrayLike) -> float | None:
    """The mean squared gap between the probability and the label.

    >>> cemt.metrics.brier([1, 0], [0.5, 0.0])
    0.125
    """
    correct, probability = labelled_probabilities(correct, probability)
    return float(np.mean((probability - correct) ** 2)) if len(correct) else None


def reliability(correct: np.ndarray, probability: np.ndarray, bins: int = 10) -> tuple[np.ndarray, ...]:
    """The mean confidence, the share that is correct and the size of each bin of equal width that holds an example."""
    index = np.minimum((probability * bins).astype(np.intp), bins - 1)
    size, confidence, hits = (np.bincount(index, weights, bins) for weights in (None, probability, correct))
    used = size > 0
    return confidence[used] / size[used], hits[used] / size[used], size[used]


def calibration_error(correct: ArrayLike, probability: ArrayLike, bins: int = 10) -> float | None:
    """Expected calibration error: the mean gap, over examples, between their bin's confidence and correct share.

    >>> cemt.metrics.calibration_error([1, 1, 0, 0], [0.75, 0.75, 0.75, 0.75])
    0.25
    """
    correct, probability = labelled_probabilities(correct, probability)
    confidence, correct_share, size = reliability(correct, probability, bins)
    return float(np.average(np.abs(confidence - correct_share), weights=size)) if len(correct) else None
