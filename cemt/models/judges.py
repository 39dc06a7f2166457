"""The layer over outside scores: a logistic regression over their ranks, which copes with missing ones."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.special import ndtri
from torch import Tensor

from cemt.datasets.batch import Batch
from cemt.datasets.shards import Shards
from cemt.errors import InputError
from cemt.features.judges import PREFIX
from cemt.metrics.ranking import iroc
from cemt.models.logistic import logistic_regression
from cemt.models.model import Model, Positive
from cemt.models.trainer import Trainer

logger = logging.getLogger(__name__)

_MOST_ROWS = 20_000  # plenty for a weight a scorer
_KNOTS = 200  # the quantiles that are kept of each scorer
_FOLDS, _RESAMPLES = 5, 200
_LEAST_VARIANCE = 0.02  # of any mix of the scorers, so that two equal ones can still be inverted


class RankRegression(NamedTuple):
    """Each column becomes its normal score, ndtri(rank), so that neither its scale nor its outliers matter.

    The normal scores are taken to be jointly Gaussian. A missing one is its mean given the others, and the variance
    that is left moves the log-odds towards 0 (MacKay's approximation).
    """

    knots: np.ndarray  # [columns, knots], sorted
    covariance: np.ndarray  # [columns, columns]
    weights: np.ndarray  # [columns + 1], the bias last

    @classmethod
    def fit(cls, matrix: np.ndarray, correct: np.ndarray, penalty: float) -> "RankRegression":
        levels = (np.arange(_KNOTS) + 0.5) / _KNOTS
        known = [column[~np.isnan(column)] for column in matrix.T]
        knots = np.array([np.quantile(each if len(each) else [0.0], levels, method="nearest") for each in known])
        scores = _normal_scores(matrix, knots)
        covariance = _covariance(scores)
        terms = np.column_stack([_filled(scores, covariance, np.zeros(len(knots)))[0], np.ones(len(matrix))])
        prior = np.eye(len(knots), len(knots) + 1)  # rows with a target of 1/2, which are a ridge penalty near 0
        weights, _ = logistic_regression(
            np.vstack([terms, prior]),
            np.r_[correct, np.full(len(prior), 0.5)],
            np.r_[np.ones(len(terms)), np.full(len(prior), 4 * penalty)],
        )
        return cls(knots, covariance, weights)

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        """The log-odds of each row."""
        weights, bias = self.weights[:-1], self.weights[-1]
        scores, variance = _filled(_normal_scores(matrix, self.knots), self.covariance, weights)
        return (scores @ weights + bias) / np.sqrt(1 + np.pi * variance / 8)


def _normal_scores(matrix: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Equal values share their middle rank, and ranks are interpolated between the knots."""
    columns = []
    for column, known in zip(matrix.T, knots, strict=True):
        values, counts = np.unique(known, return_counts=True)
        ranks = (counts.cumsum() - counts / 2) / len(known)
        columns.append(np.where(np.isnan(column), np.nan, ndtri(np.interp(column, values, ranks))))
    return np.column_stack(columns)


def _covariance(scores: np.ndarray) -> np.ndarray:
    """Each entry from the rows that have both columns, and the whole then made positive definite."""
    known, zeroed = (~np.isnan(scores)).astype(float), np.nan_to_num(scores)
    variances, axes = np.linalg.eigh(zeroed.T @ zeroed / (known.T @ known + 1))
    return (axes * np.maximum(variances, _LEAST_VARIANCE)) @ axes.T


def _filled(scores: np.ndarray, covariance: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scores with each missing one's conditional mean, and the conditional variance of each row's weighted sum."""
    filled, variance = scores.copy(), np.zeros(len(scores))
    patterns, pattern_of = np.unique(np.isnan(scores), axis=0, return_inverse=True)
    for n, missing in enumerate(patterns):
        rows, known = pattern_of.ravel() == n, ~missing
        between = covariance[np.ix_(known, missing)]
        slopes = np.linalg.solve(covariance[np.ix_(known, known)], between)
        filled[np.ix_(rows, missing)] = scores[np.ix_(rows, known)] @ slopes
        left = covariance[np.ix_(missing, missing)] - between.T @ slopes
        variance[rows] = weights[missing] @ left @ weights[missing]
    return filled, variance


@dataclass(eq=False)
class Judges(Model):
    """`penalty` is the ridge penalty on the weights. It needs no dev to stop, and its outputs need no calibration."""

    penalty: Positive = 8.0

    regresses = False
    enough_sources = 100

    def fit(self, train: Shards, dev: Shards, trainer: Trainer) -> None:
        if self.task.level != "sentence":
            raise InputError(f"outside scores say nothing of single words; set {self.task.level}=none")
        if not self._scorers():
            raise InputError("preset=judges weighs outside scores, and the training data has none under `features`")
        sample = train.sample(_MOST_ROWS)
        matrix, correct = sample.sentence.double().numpy(), sample.correct("sentence").double().numpy()
        self._layer = RankRegression.fit(matrix, correct, self.penalty)
        sources = np.unique(sample.sources.numpy(), return_inverse=True)[1]
        self._contributions = self._measure(matrix, correct, sources)
        logger.info(f"outside scores: {', '.join(self._scorers())}; cemt inspect says what each adds")

    def _scorers(self) -> dict[str, int]:
        """The column of each."""
        columns = enumerate(self.task.columns["sentence"])
        return {name.removeprefix(PREFIX): n for n, name in columns if name.startswith(PREFIX)}

    def _measure(self, matrix: np.ndarray, correct: np.ndarray, sources: np.ndarray) -> np.ndarray:
        """[scorers, 5], as `contributions` names them. The layer is fitted again without each scorer."""

        def held_out(columns: np.ndarray) -> np.ndarray:
            outputs = np.zeros(len(columns))
            for fold in range(_FOLDS):
                if (rows := sources % _FOLDS == fold).any() and not rows.all():
                    outputs[rows] = RankRegression.fit(columns[~rows], correct[~rows], self.penalty)(columns[rows])
            return outputs

        def area(outputs: np.ndarray, rows: Any = slice(None)) -> float:
            return 0.5 if (found := iroc(correct[rows] > 0, outputs[rows])) is None else found

        rng, count = np.random.default_rng(0), sources.max() + 1
        draws = rng.multinomial(count, np.full(count, 1 / count), _RESAMPLES)
        resamples = [np.repeat(np.arange(len(sources)), draw[sources]) for draw in draws]
        whole = held_out(matrix)
        areas, table = np.array([area(whole, rows) for rows in resamples]), []
        for n in self._scorers().values():
            known, without = ~np.isnan(matrix[:, n]), held_out(np.where(np.arange(matrix.shape[1]) == n, 0, matrix))
            low, high = np.quantile(areas - [area(without, rows) for rows in resamples], [0.025, 0.975])
            alone = area(matrix[:, n], known) if known.any() else 0.5
            table.append([known.mean(), alone, area(whole) - area(without), low, high])
        return np.array(table)

    def contributions(self) -> dict[str, dict[str, Any]]:
        """For each scorer: the share of train that has it, its IROC alone, and the IROC that it adds to the others.

        What it adds is cross-validated on train, with a 95% interval. The most useful scorer comes first.
        """
        rows = zip(self._scorers(), self._contributions.round(4).tolist(), strict=True)
        return {
            name: {
                "present": present,
                "higher_is_better": alone >= 0.5,
                "alone": max(alone, round(1 - alone, 4)),
                "adds": adds,
                "adds_interval": [low, high],
            }
            for name, (present, alone, adds, low, high) in sorted(rows, key=lambda row: -row[1][2])
        }

    def predict(self, batch: Batch) -> dict[str, Tensor]:
        return {"sentence": torch.from_numpy(self._layer(batch.sentence.double().numpy()))}

    def state(self) -> dict[str, Tensor]:
        arrays = self._layer._asdict() | {"contributions": self._contributions}
        return {name: torch.from_numpy(np.ascontiguousarray(array)) for name, array in arrays.items()}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self._layer = RankRegression(*(state[name].numpy() for name in RankRegression._fields))
        self._contributions = state["contributions"].numpy()
