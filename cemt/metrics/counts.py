"""Metrics of an accept/reject decision, from one table of counts or from many. They are NaN where undefined.

The counts are the paper's: a and b correct examples are accepted and rejected, and c and d incorrect ones.
"""

import numpy as np
from numpy.typing import ArrayLike

from cemt.metrics.arrays import defined, labelled_scores


def cells(correct: np.ndarray, accepted: np.ndarray) -> np.ndarray:
    """Where each example is counted: 0 to 3 for a to d."""
    return 2 * ~correct + ~accepted


@np.errstate(invalid="ignore")
def error_rates(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> dict[str, np.ndarray]:
    """What is reported at the threshold with the lowest CER."""
    return {
        "cer": (b + c) / (a + b + c + d),
        "cer_baseline": np.minimum(a + b, c + d) / (a + b + c + d),  # of always choosing the larger class
        "correct_accepted": a,
        "correct_rejected": b,
        "incorrect_accepted": c,
        "incorrect_rejected": d,
        "precision": a / (a + c),
        "recall": a / (a + b),
    }


@np.errstate(invalid="ignore")
def f1_scores(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> dict[str, np.ndarray]:
    """What is reported at the threshold with the best MCC."""
    ok, bad = 2 * a / (2 * a + b + c), 2 * d / (2 * d + b + c)
    return {"mcc": matthews(a, b, c, d), "f1_ok": ok, "f1_bad": bad, "f1_mult": ok * bad}


@np.errstate(invalid="ignore")
def matthews(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    return (a * d - b * c) / np.sqrt(1.0 * (a + b) * (c + d) * (a + c) * (b + d))


def cer(correct: ArrayLike, scores: ArrayLike, threshold: float) -> float | None:
    """Classification error rate: the share of wrong decisions, where accept means score >= threshold.

    >>> cemt.metrics.cer([1, 1, 0, 0], [0.9, 0.4, 0.3, 0.1], threshold=0.5)
    0.25
    """
    return defined(error_rates(*_counts(correct, scores, threshold))["cer"])


def mcc(correct: ArrayLike, scores: ArrayLike, threshold: float) -> float | None:
    """Matthews correlation of the labels with the decisions, where accept means score >= threshold.

    >>> round(cemt.metrics.mcc([1, 1, 0, 0], [0.9, 0.4, 0.3, 0.1], threshold=0.5), 3)
    0.577
    """
    return defined(matthews(*_counts(correct, scores, threshold)))


def _counts(correct: ArrayLike, scores: ArrayLike, threshold: float) -> np.ndarray:
    correct, scores = labelled_scores(correct, scores)
    return np.bincount(cells(correct, scores >= float(threshold)), minlength=4)
