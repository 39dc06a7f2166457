"""From any score to P(correct), without changing the order."""

import msgspec
import numpy as np
from scipy.special import expit

from cemt.errors import InputError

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
        prior = np.array([0.0, 1.0])
        terms = np.column_stack([np.ones(len(logits)), logits - centre])

        def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            moved, pull = centre + terms @ parameters, (parameters - prior) / np.square([deviation, _SLOPE_DEVIATION])
            value = np.sum(np.logaddexp(0, moved) - correct * moved) + pull @ (parameters - prior) / 2
            return value, terms.T @ (expit(moved) - correct) + pull

        from scipy.optimize import minimize  # slow to import, and scoring does without

        bounds = [(None, None), (_LEAST_STRETCH, None)]
        shift, slope = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x.tolist()
        offset = centre + shift + slope * (self.c - centre)
        return Calibration(self.centre, self.scale, slope * self.a, slope * self.b, offset)

    @classmethod
    def fit(cls, scores: np.ndarray, correct: np.ndarray, weights: np.ndarray | None = None) -> "Calibration":
        """Maximum likelihood on Platt's smoothed targets. Each departure from one slope must earn its place, by AIC."""
        scores, correct, weights = _sample(*_checked(scores, correct, weights))
        positives, negatives = weights[correct].sum(), weights[~correct].sum()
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


def _checked(scores: np.ndarray, correct: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, ...]:
    """The rows that have weight, with weights of mean 1."""
    scores, correct = np.asarray(scores, dtype=np.float64), np.asarray(correct, dtype=bool)
    weights = np.ones(len(scores)) if weights is None else np.asarray(weights, dtype=np.float64)
    if not scores.shape == correct.shape == weights.shape:
        raise InputError(f"cannot calibrate {scores.size} scores on {correct.size} labels and {weights.size} weights")
    if not (np.isfinite(scores).all() and np.isfinite(weights).all() and (weights >= 0).all()):
        raise InputError("calibration needs finite scores, and finite weights that are not negative")
    scores, correct, weights = (column[weights > 0] for column in (scores, correct, weights))
    if correct.all() or not correct.any():
        raise InputError(
            f"calibration needs correct and incorrect examples, but {correct.sum()} of {len(correct)} are correct"
        )
    return scores, correct, weights / weights.mean()


def _sample(scores: np.ndarray, correct: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """A seeded sample of each class, which keeps the weight of the whole class."""
    rng = np.random.default_rng(0)
    rows, kept_weights = [], []
    for members in (np.flatnonzero(correct), np.flatnonzero(~correct)):
        kept = members if len(members) <= _ROWS_PER_CLASS else rng.choice(members, _ROWS_PER_CLASS, replace=False)
        rows.append(kept)
        kept_weights.append(weights[kept] * (weights[members].sum() / weights[kept].sum()))
    index = np.concatenate(rows)
    return scores[index], correct[index], np.concatenate(kept_weights)


def logistic_regression(x: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
    """Newton's method with step halving: the coefficients [k] for x [n, k], and their summed loss."""

    def evaluate(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        logits = x @ coefficients
        softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
        return float(weights @ (softplus - targets * logits)), np.exp(logits - softplus)

    coefficients = np.zeros(x.shape[1])
    loss, p = evaluate(coefficients)
    for _ in range(100):
        gradient = x.T @ (weights * (p - targets))
        hessian = (x.T * (weights * p * (1 - p))) @ x
        unit = 1 / np.sqrt(hessian.diagonal() + 1e-12)  # an outlier can make one column vastly larger than the rest
        step = unit * np.linalg.lstsq(hessian * np.outer(unit, unit), gradient * unit, rcond=1e-10)[0]
        while (trial := evaluate(coefficients - step))[0] > loss and gradient @ step > 1e-6:
            step /= 2
        if gradient @ step <= 1e-6:
            break
        coefficients, (loss, p) = coefficients - step, trial
    return coefficients, loss
