"""The trained detector: one logistic regression for each kind of damage, on the features of `features.py`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from cemt.corpus.findings import Finding
from cemt.corpus.records import Segment
from cemt.corpus.rows import Rows
from cemt.detector.features import feature_matrix, lexical_features, surface_features
from cemt.detector.lexicon import Lexicon, Pairs
from cemt.detector.terms import Terms

GARBAGE = "garbage"
_PREFIX = "detector."  # of its arrays in a model folder
_LOWEST_FACTOR = 0.01  # the detector can be wrong, and a confidence of 0 would say that it cannot

# In the order of the saved weights
MESSAGES = {
    "cut_short": "The translation seems to be cut short.",
    "repeated": "The translation seems to repeat itself.",
    "unrelated": "This does not seem to be a translation of this source.",
    "dropped": "Much of the source seems to be missing from the translation.",
    "added": "Much of the translation seems to have no counterpart in the source.",
    "shuffled": "The words of the translation seem to be out of order.",
}
FINDINGS = [Finding(GARBAGE, message) for message in MESSAGES.values()]


def confidence_factor(margin: np.ndarray) -> np.ndarray:
    """What the confidence of a rejected translation is multiplied by: sigmoid(-margin), which is under a half."""
    return np.maximum(np.exp(-np.logaddexp(0, margin)), _LOWEST_FACTOR)


class DamageScores(NamedTuple):
    """One value a hypothesis."""

    margin: np.ndarray  # the log-odds of damage minus the detector's limit; above 0, the hypothesis is rejected
    kind: np.ndarray  # the likeliest, as an index into FINDINGS


class Detector:
    """`arrays` are its parameters. Weights, biases and limits have two rows: without a source, and with one."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.arrays = dict(arrays)
        self._lexicon = Lexicon(arrays) if "source.terms" in arrays else None
        self._odds = {name.removeprefix("odds."): odds for name, odds in arrays.items() if name.startswith("odds.")}

    @classmethod
    def from_model_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self | None:
        """The detector that a model's arrays hold, or None if the model has none."""
        found = {name.removeprefix(_PREFIX): array for name, array in arrays.items() if name.startswith(_PREFIX)}
        return cls(found) if found else None

    def to_model_arrays(self) -> dict[str, np.ndarray]:
        return {_PREFIX + name: array for name, array in self.arrays.items()}

    @property
    def is_lexical(self) -> bool:
        """Whether it knows words, or only lengths, endings and repetition."""
        return self._lexicon is not None

    def __call__(self, segments: Sequence[Segment]) -> DamageScores:
        owner = Rows([len(segment.hypotheses) for segment in segments]).owner
        sources = Terms([segment.source or "" for segment in segments])
        pairs = Pairs(sources, Terms([h.text for segment in segments for h in segment.hypotheses]), owner)
        features = surface_features(pairs, *self.arrays["usual"])
        if self._lexicon:
            features |= lexical_features(self._lexicon.statistics(pairs), self._odds)
        has_source = np.array([segment.source is not None for segment in segments], np.int64)[owner]
        weights = self.arrays["weights"]
        logits = np.einsum("ns,nks->nk", feature_matrix(features)[:, : weights.shape[-1]], weights[has_source])
        margins = logits + (self.arrays["biases"] - self.arrays["limits"])[has_source]
        # A blank translation is a case of its own, which needs no detector.
        return DamageScores(np.where(pairs.targets.lengths > 0, margins.max(axis=1), -np.inf), margins.argmax(axis=1))

    def with_raised_limits(self, margin: float) -> "Detector":
        """A copy that rejects only what exceeds the limits by more than `margin`."""
        return Detector(self.arrays | {"limits": self.arrays["limits"] + margin})
