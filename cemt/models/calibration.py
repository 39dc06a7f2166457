"""From any score to P(correct), without changing the order."""

import msgspec
import numpy as np

from cemt.errors import InputError
from cemt.models.logistic import logistic_regression

_ROWS_PER_CLASS = 50_000  # plenty for three parameters
_LEAST_SLOPE = 1e-3  # keeps the order of scores that predict nothing
_SLOPE_DEVIATION, _LEAST_STRETCH = 0.3, 0.05  # of the factor by which adapting stretches the log-odds
_LINEAR_UP_TO = 10.0  # log-odds; beyond, they grow logarithmically, so that no probability rounds to 0 or 1


class Calibration(msgspec.Struct, frozen=True):
    """P(correct) = sigmoid(a z + b asinh(z) + c), with z = (score - centre) / scale, a, b >= 0 and a + b > 0.

    The first term is Platt's scaling, and leaves calibrated log-odds as they are. The second suits heavy tails.
    """

    centre: float
    scale: float
    a: float
    b: float
    c: float

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        logits = self._logits(scores)
        linear = np.clip(logits, -_LINEAR_UP_TO, _LINEAR_UP_TO)
        return 1 / (1 + np.exp(-linear - np.arcsinh(logits - linear)))

    def _logits(self, scores: np.ndarray) -> np.ndarray:
        z = (np.asarray(scores, dtype=np.float64) - self.centre) / self.scale
        return self.a * z + self.b * np.arcsinh(z) + self.c

    def adapted(self, scores: np.ndarray, correct: np.ndarray, deviation: float = 1.5) -> "Calibration":
        """These log-odds shifted and stretched, as far as the labels outweigh a Gaussian prior on leaving them alone.

        A few dozen labels move the shift, whose prior has this `deviation`. It takes hundreds to move the slope.
        """
        logits = self._logits(scores)
        centre = float(logits.mean())
        terms = np.column_stack([np.ones(len(logits)), logits - centre])
        prior = {"mean": [centre, 1], "deviation": [deviation, _SLOPE_DEVIATION], "lowest": [-np.inf, _LEAST_STRETCH]}
        at_centre, slope = logistic_regression(terms, correct, 1.0, **prior)[0].tolist()
        offset = at_centre + slope * (self.c - centre)
        return Calibration(self.centre, self.scale, slope * self.a, slope * self.b, offset)

    @classmethod
    def fit(cls, scores: np.ndarray, correct: np.ndarray) -> "Calibration":
        """Maximum likelihood on Platt's smoothed targets. Each departure from one slope must earn its place, by AIC."""
        scores, correct = np.asarray(scores, dtype=np.float64), np.asarray(correct, dtype=bool)
        positives, negatives = correct.sum(), (~correct).sum()
        if not np.isfinite(scores).all():
            raise InputError("calibration needs finite scores")
        if not (positives and negatives):
            raise InputError(
                f"calibration needs correct and incorrect examples, but {positives} of {len(correct)} are correct"
            )
        rows, weights = _sample(correct)
        scores, correct = scores[rows], correct[rows]
        targets = np.where(correct, (positives + 1) / (positives + 2), 1 / (negatives + 2))
        bottom, low, median, high, top = np.quantile(scores, [0.05, 0.25, 0.5, 0.75, 0.95]).tolist()
        spread = (high - low) / 2 or float(np.abs(scores - median).mean()) or 1.0
        forms = [  # centre, scale, which of a, b and c are free, penalty
            (median, spread, [2], 0),
            (median, spread, [0, 2], 0),
            (median, spread, [1, 2], 0),
            (median, spread, [0, 1, 2], 1),
            (top, (top - high) / 2 or spread, [1, 2], 2),  # one long tail, below a ceiling: log-probabilities
            (bottom, (low - bottom) / 2 or spread, [1, 2], 2),  # and above a floor
        ]
        candidates = []
        for centre, scale, free, penalty in forms:
            z = (scores - centre) / scale
            terms = np.column_stack([z, np.arcsinh(z), np.ones_like(z)])
            parameters = np.zeros(3)
            parameters[free], loss = logistic_regression(terms[:, free], targets, weights)
            a, b, c = parameters.tolist()
            if min(a, b) >= 0:
                candidates.append((loss + penalty, cls(centre, scale, a, max(b, _LEAST_SLOPE), c)))
        return min(candidates, key=lambda candidate: candidate[0])[1]


LOG_ODDS = Calibration(centre=0.0, scale=1.0, a=1.0, b=0.0, c=0.0)  # for outputs that are log-odds already


def _sample(correct: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A seeded sample of each class's rows, and the weights with which it stands for the whole class."""
    rng, rows, weights = np.random.default_rng(0), [], []
    for members in (np.flatnonzero(correct), np.flatnonzero(~correct)):
        kept = members if len(members) <= _ROWS_PER_CLASS else rng.choice(members, _ROWS_PER_CLASS, replace=False)
        rows.append(kept)
        weights.append(np.full(len(kept), len(members) / len(kept)))
    return np.concatenate(rows), np.concatenate(weights)
