"""Why a score is what it is: how far it moves when one feature alone is given usual values.

The usual values are the feature's two quartiles on dev. Only `Model.predict` is called, so any model can be explained.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from cemt.corpus.levels import LEVELS
from cemt.corpus.rows import Rows
from cemt.datasets.batch import Batch
from cemt.detector.detector import GARBAGE, confidence_factor
from cemt.estimator.manifest import TrainedLevel
from cemt.estimator.results import ScoredHypothesis
from cemt.estimator.scored import OVER_LIMIT
from cemt.estimator.words import Reason
from cemt.features.feature import Feature
from cemt.models.model import Model
from cemt.models.predictor import Predictor

REASONS = 3  # for each score
UNTRANSLATED = Reason("empty", -1.0, "The translation is empty, which is never correct")
_DIGITS = 4
_UNKNOWN = (0,)  # an id that no word or category has


@dataclass(frozen=True)
class _Input:
    """One column of a batch that a model may read."""

    name: str
    description: str
    level: str
    tensor: str  # the attribute of Batch that holds it
    column: int | None  # None where the tensor is a vector
    usual: tuple[float, float] | None = None  # None for ids

    def values(self, batch: Batch) -> torch.Tensor:
        """A view, through which the batch can be changed."""
        tensor = getattr(batch, self.tensor)
        return tensor if self.column is None else tensor[:, self.column]


def _scope(level: str) -> str:
    """A joint model reads the other levels too."""
    return f"over all the {LEVELS[level].noun}s" if LEVELS[level].lengths else f"of the whole {LEVELS[level].noun}"


class Explainer:
    """`arrays` has "quartiles.LEVEL", [2, columns], for each level that a model reads."""

    def __init__(
        self,
        predictor: Predictor,
        levels: Mapping[str, TrainedLevel],
        features: Sequence[Feature],
        arrays: Mapping[str, np.ndarray],
    ) -> None:
        self._predictor, self._levels, self._arrays = predictor, levels, arrays
        self._descriptions = {feature.name: feature.description for feature in features}

    def __call__(self, batch: Batch, hypotheses: np.ndarray) -> dict[str, list[list[Reason]]]:
        """For each level and each row of these hypotheses, the inputs with the largest effects, largest first."""
        reasons = {}
        for model in self._predictor.models.values():
            read = model.reads(model.task.levels)
            inputs, seen = [feature for level in read for feature in self._inputs(model, level)], batch.load(read)
            seen = seen if model.whole_lists else seen.take(hypotheses)
            for level, effects in self._effects(model, seen, inputs).items():
                found = self._reasons(level, effects, inputs, seen)
                if model.whole_lists:
                    owners = Rows(np.bincount(seen.spread(level, torch.arange(len(seen))), minlength=len(seen)))
                    found = [found[row] for row in owners.items(hypotheses)]
                reasons[level] = found
        return reasons

    def _inputs(self, model: Model, level: str) -> Iterator[_Input]:
        quartiles = self._arrays[f"quartiles.{level}"].T.tolist()
        for column, (name, (low, high)) in enumerate(zip(model.task.columns[level], quartiles, strict=True)):
            if not math.isnan(low):
                yield _Input(name, self._descriptions[name], level, level, column, (low, high))
        if LEVELS[level].categorical:
            for column, name in enumerate(model.task.categories):
                yield _Input(name, self._descriptions[name], level, "categories", column)
            yield _Input("word", "The word itself", level, "words", None)

    def _shown(self, model: Model, batch: Batch) -> dict[str, np.ndarray]:
        """Each level's confidence, or its score if it has none."""
        with torch.no_grad():
            outputs = model.predict(batch)
        shown = {}
        for level in model.task.levels:
            score = outputs[level].cpu().numpy().astype(np.float64)
            confidence = self._levels[level].confidence(score)
            shown[level] = score if confidence is None else confidence
        return shown

    def _effects(self, model: Model, batch: Batch, inputs: Sequence[_Input]) -> dict[str, np.ndarray]:
        """For each level [rows, inputs]: what is shown, less its mean with the input at each stand-in value."""
        actual = self._shown(model, batch)
        effects = {level: np.zeros((len(shown), len(inputs))) for level, shown in actual.items()}
        probe = replace(
            batch, **{name: getattr(batch, name).clone() for name in {feature.tensor for feature in inputs}}
        )
        for n, feature in enumerate(inputs):
            stand_ins = set(feature.usual or _UNKNOWN)
            for value in stand_ins:
                if (feature.values(batch) != value).any():
                    feature.values(probe).fill_(value)
                    for level, shown in self._shown(model, probe).items():
                        effects[level][:, n] += (actual[level] - shown) / len(stand_ins)
            feature.values(probe).copy_(feature.values(batch))
        return {level: matrix.round(_DIGITS) for level, matrix in effects.items()}

    def _reasons(self, level: str, effects: np.ndarray, inputs: Sequence[_Input], batch: Batch) -> list[list[Reason]]:
        what = "confidence" if self._levels[level].has_confidence else "score"
        values = [
            feature.values(batch).tolist() if feature.usual and feature.level == level else None for feature in inputs
        ]
        largest = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :REASONS]

        def reason(row: int, n: int, effect: float) -> Reason:
            feature, column = inputs[n], values[n]
            moves = f"{'Raises' if effect > 0 else 'Lowers'} the {what} by {abs(effect):.2g}. {feature.description}"
            if column is None or feature.usual is None:
                scope = "" if feature.level == level else f" ({_scope(feature.level)})"
                return Reason(feature.name, effect, moves + scope)
            value = None if math.isnan(column[row]) else float(f"{column[row]:.6g}")
            usual = " to ".join(dict.fromkeys(f"{bound:.3g}" for bound in feature.usual))
            stated = "unknown" if value is None else f"{value:.3g}"
            return Reason(feature.name, effect, f"{moves}: {stated}, usually {usual}", value)

        chosen = zip(largest.tolist(), np.take_along_axis(effects, largest, axis=1).tolist(), strict=True)
        return [
            [reason(row, n, effect) for n, effect in zip(*top, strict=True) if effect] for row, top in enumerate(chosen)
        ]


def overriding_reasons(hypothesis: ScoredHypothesis, empty: bool, margin: float) -> list[Reason]:
    """The explanation of a hypothesis, with what set or lowered its confidence whatever its features."""
    messages = {finding.flag: finding.message.removesuffix(".") for finding in hypothesis.findings or ()}
    reasons = hypothesis.explanation or []
    if OVER_LIMIT in messages:
        return [Reason(OVER_LIMIT, -1.0, messages[OVER_LIMIT])]
    if GARBAGE in messages:
        left = hypothesis.confidence
        effect = -1.0 if left is None else left - left / float(confidence_factor(np.array(margin)))
        return [Reason(GARBAGE, round(effect, _DIGITS), messages[GARBAGE]), *reasons[: REASONS - 1]]
    return [UNTRANSLATED] if empty else reasons
