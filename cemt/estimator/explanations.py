"""Why a score is what it is: how far it moves when one feature alone is given usual values.

The usual values are the feature's two quartiles on dev. Only `Model.predict` is called, so any model can be explained.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from cemt.corpus.levels import LEVELS
from cemt.datasets.batch import Batch
from cemt.detector.detector import GARBAGE, confidence_factor
from cemt.estimator.manifest import TrainedLevel
from cemt.estimator.oversized import OVER_LIMIT
from cemt.estimator.results import Reason, ScoredHypothesis
from cemt.features.feature import Feature
from cemt.models.model import Model

_REASONS = 3  # for each score
_DIGITS = 4
_UNKNOWN = (0,)  # an id that no word or category has


class ModelInput(NamedTuple):
    """One column of a batch that a model reads."""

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


def model_inputs(model: Model, features: Sequence[Feature], arrays: Mapping[str, np.ndarray]) -> Iterator[ModelInput]:
    """`arrays` has "quartiles.LEVEL", [2, columns], for each level that the model reads."""
    descriptions = {feature.name: feature.description for feature in features}
    for level in model.reads(model.task.levels):
        quartiles = arrays[f"quartiles.{level}"].T.tolist()
        for column, (name, (low, high)) in enumerate(zip(model.task.columns[level], quartiles, strict=True)):
            if not math.isnan(low):
                yield ModelInput(name, descriptions[name], level, level, column, (low, high))
        if LEVELS[level].categorical:
            for column, name in enumerate(model.task.categories):
                yield ModelInput(name, descriptions[name], level, "categories", column)
            yield ModelInput("word", "The word itself", level, "words", None)


def add_reasons(
    hypotheses: Sequence[ScoredHypothesis],
    batch: Batch,
    model: Model,
    inputs: Sequence[ModelInput],
    levels: Mapping[str, TrainedLevel],
) -> None:
    """Give the batch's hypotheses and their words the inputs with the largest effects, largest first."""
    for level, effects in _effects(batch, model, inputs, levels).items():
        field = LEVELS[level].output
        explained = [word for each in hypotheses for word in getattr(each, field)] if field else hypotheses
        shown = "confidence" if levels[level].has_confidence else "score"
        values = [each.values(batch).tolist() for each in inputs]
        largest = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :_REASONS].tolist()
        for row, (scored, top) in enumerate(zip(explained, largest, strict=True)):
            scored.explanation = [
                _reason(inputs[n], effect, shown, values[n][row] if inputs[n].level == level else None)
                for n in top
                if (effect := effects.item(row, n))
            ]


def _effects(
    batch: Batch, model: Model, inputs: Sequence[ModelInput], levels: Mapping[str, TrainedLevel]
) -> dict[str, np.ndarray]:
    """For each level [rows, inputs]: the confidence, less its mean with the input at each of its usual values."""

    def confidences(given: Batch) -> Iterator[tuple[str, np.ndarray]]:
        with torch.no_grad():
            outputs = model.predict(given)
        for level in model.task.levels:
            score = outputs[level].cpu().numpy().astype(np.float64)
            confidence = levels[level].confidence(score)
            yield level, score if confidence is None else confidence

    actual = dict(confidences(batch))
    effects = {level: np.zeros((len(values), len(inputs))) for level, values in actual.items()}
    probe = replace(batch, **{name: getattr(batch, name).clone() for name in {each.tensor for each in inputs}})
    for n, feature in enumerate(inputs):
        stand_ins = set(feature.usual or _UNKNOWN)
        for value in stand_ins:
            if (feature.values(batch) != value).any():
                feature.values(probe).fill_(value)
                for level, changed in confidences(probe):
                    effects[level][:, n] += (actual[level] - changed) / len(stand_ins)
        feature.values(probe).copy_(feature.values(batch))
    return {level: matrix.round(_DIGITS) for level, matrix in effects.items()}


def _reason(feature: ModelInput, effect: float, shown: str, value: float | None) -> Reason:
    """`value` is None for an input of another level, which a joint model reads too."""
    text = f"{'Raises' if effect > 0 else 'Lowers'} the {shown} by {abs(effect):.2g}. {feature.description}"
    if value is None:
        level = LEVELS[feature.level]
        scope = f"over all the {level.noun}s" if level.lengths else f"of the whole {level.noun}"
        return Reason(feature.name, effect, f"{text} ({scope})")
    if feature.usual is None:
        return Reason(feature.name, effect, text)
    usual = " to ".join(dict.fromkeys(f"{bound:.3g}" for bound in feature.usual))
    if math.isnan(value):
        return Reason(feature.name, effect, f"{text}: unknown, usually {usual}")
    value = float(f"{value:.6g}")
    return Reason(feature.name, effect, f"{text}: {value:.3g}, usually {usual}", value)


def add_overrides(hypothesis: ScoredHypothesis, is_empty: bool, margin: float) -> None:
    """Put first in a sentence's explanation what set or lowered its confidence, whatever its features."""
    if hypothesis.explanation is None:
        return
    messages = {finding.flag: finding.message.removesuffix(".") for finding in hypothesis.findings or ()}
    if OVER_LIMIT in messages:
        hypothesis.explanation = [Reason(OVER_LIMIT, -1.0, messages[OVER_LIMIT])]
    elif GARBAGE in messages:
        left = hypothesis.confidence
        effect = -1.0 if left is None else left - left / float(confidence_factor(np.array(margin)))
        rejection = Reason(GARBAGE, round(effect, _DIGITS), messages[GARBAGE])
        hypothesis.explanation = [rejection, *hypothesis.explanation[: _REASONS - 1]]
    elif is_empty:
        hypothesis.explanation = [Reason("empty", -1.0, "The translation is empty, which is never correct")]
