"""A model's confidence and a judge's score as one probability."""

import msgspec
import numpy as np
from scipy.special import expit, logit

_PRIOR_MEAN = np.array([1.0, 1.0, 0.0])  # of the model's weight, the judge's and the bias
_PRIOR_DEVIATION = np.array([1.0, 1.0, 2.0])
_LEAST_MODEL_WEIGHT = 0.05  # so that the model still orders what the judge finds equal
_SUREST = 1e-6


class Weighing(msgspec.Struct, frozen=True):
    """P(correct) = sigmoid(model * logit(confidence) - judge * log(1 - score) + bias), for MQM scores (<= 0)."""

    model: float
    judge: float
    bias: float
    vetoes: bool = True  # a major error still sends a segment to review, whatever its probability
    floor: float = 0.0  # below this confidence of the model's, the judge is not asked and nothing is accepted

    def __call__(self, confidence: np.ndarray | float, score: np.ndarray | float) -> np.ndarray:
        return expit(_terms(confidence, score) @ [self.model, self.judge, self.bias])

    @classmethod
    def fit(cls, confidence: np.ndarray, score: np.ndarray, correct: np.ndarray) -> "Weighing":
        """Logistic regression with no negative weight. A Gaussian prior decides what few labels leave open."""
        from scipy.optimize import minimize  # slow to import, and scoring does without

        terms = _terms(confidence, score)

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            logits, distance = terms @ weights, (weights - _PRIOR_MEAN) / _PRIOR_DEVIATION
            value = np.sum(np.logaddexp(0, logits) - correct * logits) + distance @ distance / 2
            return value, terms.T @ (expit(logits) - correct) + distance / _PRIOR_DEVIATION

        bounds = [(_LEAST_MODEL_WEIGHT, None), (0, None), (None, None)]
        return cls(*minimize(loss, _PRIOR_MEAN, jac=True, method="L-BFGS-B", bounds=bounds).x.tolist())


def _terms(confidence: np.ndarray | float, score: np.ndarray | float) -> np.ndarray:
    log_odds = logit(np.clip(confidence, _SUREST, 1 - _SUREST))
    return np.stack(np.broadcast_arrays(log_odds, -np.log1p(np.negative(score)), 1.0), axis=-1)
