"""The cut as a model stores it, signed with all that decides a verdict."""

from collections.abc import Iterator

import msgspec
import numpy as np
from scipy.special import expit, logit

from cemt.estimator.pairs import UNSTATED
from cemt.models.logistic import logistic_regression

_LEAST_MODEL_WEIGHT = 0.05  # so that the model still orders what the judge finds equal
_SUREST = 1e-6


class Signature(msgspec.Struct, frozen=True, kw_only=True):
    """All that decides a segment's confidence and flags. A proof holds for one signature."""

    model: str | None = None  # the fingerprint
    runtime: str = "float32"  # of the encoder, if there is one
    dataset: str | None = None  # of a pool, the one whose calibration was chosen
    checks: tuple[str, ...] = ("copied", "empty")  # with their rules, glossary and ignore list; format 1 had these two
    judge: str | None = None  # with its prompt

    def changes(self, now: "Signature") -> Iterator[str]:
        """Each completes "the cut was proved ...". The model is not compared."""
        for name, option in (("runtime", "the encoder's runtime"), ("dataset", "--dataset"), ("judge", "the judge")):
            if (then := getattr(self, name)) != getattr(now, name):
                yield f"with {option} {then}" if then else f"without {option} {getattr(now, name)}"
        proved, present = (_by_name(checks) for checks in (self.checks, now.checks))
        groups = {
            "without": present.keys() - proved.keys(),
            "with": proved.keys() - present.keys(),
            "with other": {name for name in proved.keys() & present.keys() if proved[name] != present[name]},
        }
        if listed := [f"{how} {', '.join(sorted(names))}" for how, names in groups.items() if names]:
            yield f"under other checks ({'; '.join(listed)})"


def _by_name(checks: tuple[str, ...]) -> dict[str, str]:
    return {entry.partition(":")[0]: entry for entry in checks}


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
        terms, lowest = _terms(confidence, score), [_LEAST_MODEL_WEIGHT, 0, -np.inf]
        weights, _ = logistic_regression(terms, correct, mean=[1, 1, 0], deviation=[1, 1, 2], lowest=lowest)
        return cls(*weights.tolist())


def _terms(confidence: np.ndarray | float, score: np.ndarray | float) -> np.ndarray:
    log_odds = logit(np.clip(confidence, _SUREST, 1 - _SUREST))
    return np.stack(np.broadcast_arrays(log_odds, -np.log1p(np.negative(score)), 1.0), axis=-1)


class Cut(Signature, frozen=True):
    """The lowest sentence confidence that triage accepts in one language pair, and what is proved of it.

    Attributes:
        confidence: a segment without a flag is accepted from this confidence.
        precision: at least this share of the accepted segments is correct. None if nothing is guaranteed.
        level: the statistical confidence of that bound.
        segments: how many segments the proof stands for.
        coverage: the share of them that the cut accepts.
        languages: the pair, such as "en-de", or "und-und" if the segments stated none.
        meaning: completes "a segment is correct if ...".
    """

    confidence: float
    precision: float | None = None
    level: float = 0.95
    segments: int = 0
    coverage: float = 0.0
    languages: str = UNSTATED
    meaning: str | None = None  # None in a cut of format 1 or 2, where it is the model's own
    weighing: Weighing | None = None  # of the model and the judge; `confidence` is then on its scale
    samples: tuple[str, ...] = ()  # those that proved it, and so cannot audit it
    refuted: str | None = None  # the date of an audit that found a lower precision

    def __str__(self) -> str:
        cut = f"the cut is {self.confidence!r}"  # in full: a rounded cut accepts other segments
        if self.precision is None:
            return f"{cut}, which guarantees nothing"
        return f"{cut}, for a precision of {self.precision:g} on text like the segments that it was proved on"
