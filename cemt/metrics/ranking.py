"""Metrics over every threshold of a score. Higher is better, and accept means score >= threshold."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cemt.metrics.arrays import labelled_scores
from cemt.metrics.counts import matthews
from cemt.metrics.regression import Ranks

_ENOUGH = 20  # rows, for `kept` to tell the direction of a human score
_OPPOSED = 0.1  # an IROC below this


@dataclass(frozen=True)
class Ranking:
    """The accept/reject counts at each distinct score, from accepting nothing (index 0) to accepting everything."""

    scores: np.ndarray  # [k], descending
    a: np.ndarray  # [k + 1] correct examples accepted
    c: np.ndarray  # [k + 1] incorrect examples accepted

    @classmethod
    def of(cls, correct: np.ndarray, score: np.ndarray) -> "Ranking":
        correct, score = np.asarray(correct, dtype=bool), np.asarray(score, dtype=np.float64)
        distinct, repeats = np.unique(score, return_counts=True)
        positives = np.sort(score[correct])
        a = np.r_[0, len(positives) - np.searchsorted(positives, distinct)[::-1]]
        return cls(distinct[::-1], a, np.r_[0, np.cumsum(repeats[::-1])] - a)

    @classmethod
    def expected(cls, probability: np.ndarray, score: np.ndarray) -> "Ranking":
        """The counts that these probabilities of being correct lead one to expect."""
        return cls.weighted(probability, Ranks(score), np.ones(len(score)))

    @classmethod
    def weighted(cls, correct: np.ndarray, scores: Ranks, weights: np.ndarray) -> "Ranking":
        """Each example counts `weights` times."""
        accepted, a = (np.r_[0, np.cumsum(scores.totals(each)[::-1])] for each in (weights, weights * correct))
        return cls(scores.distinct[::-1], a, accepted - a)

    @property
    def b(self) -> np.ndarray:
        """Correct examples rejected."""
        return self.a[-1] - self.a

    @property
    def d(self) -> np.ndarray:
        """Incorrect examples rejected."""
        return self.c[-1] - self.c

    @property
    def has_both_classes(self) -> bool:
        return bool(self.a[-1] and self.c[-1])

    def roc(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Correct-reject ratio (x) and correct-accept ratio (y)."""
        return (self.d / self.c[-1], self.a / self.a[-1]) if self.has_both_classes else None

    def iroc(self) -> float | None:
        """The area under the ROC curve. Ties count half."""
        return float(area(self.a, self.c)) if self.has_both_classes else None

    def cer_oracle(self) -> float | None:
        """The classification error rate at the best threshold for these very examples."""
        return float((self.b + self.c).min() / (self.a[-1] + self.c[-1])) if len(self.scores) else None

    def average_precision(self) -> float | None:
        """Of finding the incorrect (BAD) examples, lowest score first, as WMT measures it."""
        if not self.has_both_classes:
            return None
        b, d = self.b[:-1], self.d[:-1]
        return float(np.sum(np.diff(self.c) * (d / (b + d))) / self.c[-1])

    def risk_coverage(self) -> tuple[np.ndarray, np.ndarray]:
        """The share accepted (x), and the share of the accepted that is incorrect (y)."""
        accepted = (self.a + self.c)[1:]
        return accepted / (self.a[-1] + self.c[-1]), self.c[1:] / accepted

    def coverage(self, precision: float) -> float:
        """The largest share that a threshold accepts with at least this precision."""
        accepted = self.a + self.c
        return float(accepted[self.a >= (precision - 1e-12) * accepted].max() / accepted[-1])

    def errors_found(self, reviewed: ArrayLike) -> np.ndarray:
        """The share of the incorrect examples among each share of the lowest scores. Ties are reviewed at random."""
        rejected = (self.b + self.d)[::-1]
        return np.interp(np.asarray(reviewed, float), rejected / rejected[-1], self.d[::-1] / self.c[-1])

    def cer_threshold(self) -> float:
        """The threshold with the fewest errors."""
        return self._threshold(int(np.argmin(self.b + self.c)))

    def mcc_threshold(self) -> float:
        """The threshold with the highest Matthews correlation; with the fewest errors where that is never defined."""
        if not self.has_both_classes or len(self.scores) == 1:
            return self.cer_threshold()
        return self._threshold(1 + int(np.argmax(matthews(*(n[1:-1] for n in (self.a, self.b, self.c, self.d))))))

    def _threshold(self, index: int) -> float:
        """Halfway between the last score accepted and the first rejected."""
        if index == len(self.scores):
            return float(self.scores[-1])
        just_above = np.nextafter(self.scores[index], np.inf)
        return float(max(just_above, self.scores[max(index - 1, 0)] / 2 + self.scores[index] / 2))


@np.errstate(invalid="ignore")
def area(a: np.ndarray, c: np.ndarray) -> np.ndarray:
    """IROC by the trapezoid rule, from counts as in `Ranking` along the last axis; NaN marks one class only."""
    return np.sum(np.diff(c) * (a[..., 1:] + a[..., :-1]), axis=-1) / (2.0 * a[..., -1] * c[..., -1])


def iroc(correct: ArrayLike, scores: ArrayLike) -> float | None:
    """The area under the ROC curve: 0.5 is chance, and ties count half. Higher scores stand for correct.

    >>> cemt.metrics.iroc([1, 0, 1, 0], [3.0, 2.0, 1.0, 0.0])
    0.75
    """
    return Ranking.of(*labelled_scores(correct, scores)).iroc()


def average_precision(correct: ArrayLike, scores: ArrayLike) -> float | None:
    """The average precision of finding the incorrect examples, lowest score first, as WMT measures it.

    >>> cemt.metrics.average_precision([1, 0, 1], [3.0, 2.0, 1.0])
    0.5
    """
    return Ranking.of(*labelled_scores(correct, scores)).average_precision()


def is_penalty(name: str, values: np.ndarray, kept: np.ndarray | None) -> bool:
    """Lower is better for HTER, and for a score that is plainly lower where translations are kept, as MQM may be."""
    agreement = None if kept is None or len(kept) < _ENOUGH else iroc(kept, values)
    return name.lower() == "hter" or (agreement is not None and agreement < _OPPOSED)
