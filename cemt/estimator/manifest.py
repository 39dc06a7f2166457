"""What a model folder's model.json says: everything but the arrays."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
import numpy as np

from cemt.corpus.chunk import rows_of
from cemt.corpus.levels import LEVELS
from cemt.corpus.profile import Datasets
from cemt.detector.detector import confidence_factor
from cemt.errors import InputError
from cemt.estimator.cut import Cut
from cemt.estimator.drift import TrainingStatistics
from cemt.estimator.pairs import UNSTATED
from cemt.labels.config import Labels, SentenceLabels, SourceWordLabels, WordLabels
from cemt.metrics.outcomes import HOPELESS, Outcomes
from cemt.models.calibration import Calibration
from cemt.models.task import Task

FORMAT = 3


class Importance(msgspec.Struct, frozen=True):
    """The IROC that is lost on `rows` of dev when the features of a family or a group are shuffled, most first."""

    rows: int
    families: dict[str, float]
    groups: dict[str, float]


class Tuning(msgspec.Struct):
    """The way from a model's outputs to probabilities, estimates and decisions."""

    probabilistic: bool = False  # the outputs are log-odds
    calibration: Calibration | None = None
    estimate: tuple[float, float] | None = None  # regression: the measure is this slope and offset of the output
    thresholds: dict[str, float] = {}  # on the output, from dev: "cer", "mcc", and for words "mark" and "major"

    @property
    def has_confidence(self) -> bool:
        """False for a weak model without calibration."""
        return self.probabilistic or self.calibration is not None

    def confidence(self, outputs: np.ndarray) -> np.ndarray | None:
        if self.calibration:
            return self.calibration(outputs)
        return np.exp(-np.logaddexp(0, -outputs)) if self.probabilistic else None

    def shown_threshold(self, name: str) -> float | None:
        """One of `thresholds` on the scale that results show: a confidence, if the model has those."""
        if name not in self.thresholds:
            return None
        confidence = self.confidence(np.array([self.thresholds[name]]))
        return self.thresholds[name] if confidence is None else float(confidence[0])

    def lowered(self, outputs: np.ndarray, margins: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The scores and confidences of translations that the detector rejects by these margins."""
        if (confidence := self.confidence(outputs)) is None:
            return np.full(len(outputs), HOPELESS), None
        confidence *= confidence_factor(margins)
        low, high = np.full(len(outputs), np.arcsinh(HOPELESS / 2)), np.arcsinh(outputs.astype(np.float64))
        for _ in range(45):  # bisection, for the output that has this confidence: both must give one order
            middle = (low + high) / 2
            above = self.confidence(np.sinh(middle)) > confidence
            low, high = np.where(above, low, middle), np.where(above, middle, high)
        return np.sinh(low), confidence


class TrainedLevel(Tuning, kw_only=True):
    """One level's model, with its tuning on all of dev."""

    model: dict[str, Any]  # as configured
    meaning: str  # completes "it is correct if ..."
    metrics: dict[str, Any] = {}  # by split, as in metrics.json
    importance: Importance | None = None
    datasets: dict[str, Tuning] = {}  # where several are pooled: the tuning on the dev split of each
    languages: dict[str, Tuning] = {}  # for each language pair that `cemt calibrate` has had labels of


class Manifest(msgspec.Struct):
    tokenizer: str
    sentence: SentenceLabels  # with the threshold that training arrived at
    word: WordLabels
    levels: dict[str, TrainedLevel]
    task: Task
    features: dict[str, int]  # the version of each, in the order of their columns
    outside_scores: list[str]
    extra_features: dict[str, Any]
    provided: list[str]  # the needs that the training data met
    requires: list[str]  # those that input must meet too
    list_size: float  # the training mean
    resources: dict[str, Any]  # their settings, and what pins the outside ones
    source_word: SourceWordLabels = msgspec.field(default_factory=SourceWordLabels)
    datasets: Datasets = {}
    norms: TrainingStatistics = TrainingStatistics()
    cut: Cut | None = None  # for segments that state no languages
    cuts: dict[str, Cut] = {}  # by language pair
    adapted_on: int = 0  # the segments that `cemt calibrate` last fitted it to
    calibrated_from: str = ""  # the fingerprint of the model whose order of segments and flags it has kept
    fingerprint: str = ""  # tells this model from any other; it is taken once, and kept from then on
    trained_in: int = FORMAT  # the format that it had first, which decides how it knows a source that it has seen
    format: int = FORMAT
    checksums: dict[str, str] = {}  # of the files of arrays, when it was read from a folder

    @property
    def all_cuts(self) -> dict[str, Cut]:
        return ({UNSTATED: self.cut} if self.cut else {}) | self.cuts

    def set_cut(self, cut: Cut) -> None:
        """In place of the one for its language pair."""
        if cut.languages == UNSTATED:
            self.cut = cut
        else:
            self.cuts = self.cuts | {cut.languages: cut}

    def need_sentences(self, purpose: str) -> TrainedLevel:
        if "sentence" not in self.levels:
            raise InputError(f"{purpose} needs sentence confidence, and this model was trained with sentence=none")
        return self.levels["sentence"]

    def need_confidence(self, purpose: str) -> None:
        if not self.need_sentences(purpose).has_confidence:
            raise InputError(f"{purpose} needs probabilities, and this model has none; run cemt calibrate first")

    def labels(self, level: str) -> Labels:
        return getattr(self, level)

    def _tunings(self, level: str, layout: Mapping[str, np.ndarray]) -> Iterator[tuple[Any, Tuning]]:
        """Some of the level's rows, and the tuning that serves them. Later ones override earlier ones."""
        trained = self.levels[level]
        yield slice(None), trained
        for n, name in enumerate(self.datasets):
            if name in trained.datasets and (chosen := layout["dataset"] == n).any():
                yield rows_of(level, layout).spread(chosen), trained.datasets[name]
        for pair, tuning in trained.languages.items():
            if "pair" in layout and (chosen := layout["pair"] == pair).any():
                yield rows_of(level, layout).spread(chosen), tuning

    def interpret(self, level: str, outputs: np.ndarray, layout: Mapping[str, np.ndarray]) -> dict[str, Any]:
        """The score, probability and estimate of each row.

        An empty translation of some text has no chance, and one with a positive "margin" from the detector has little.
        """
        trained, whole = self.levels[level], not LEVELS[level].lengths
        score, margin = outputs.astype(np.float64), layout.get("margin") if whole else None
        probability = np.empty(len(outputs)) if trained.has_confidence else None
        estimate = np.empty(len(outputs)) if trained.estimate else None
        for rows, tuning in self._tunings(level, layout):
            if probability is not None:
                probability[rows] = tuning.confidence(outputs[rows])
            if estimate is not None and tuning.estimate:
                estimate[rows] = np.clip(tuning.estimate[0] * outputs[rows] + tuning.estimate[1], *self.sentence.bounds)
            if margin is not None and len(rejected := np.arange(len(outputs))[rows][margin[rows] > 0]):
                score[rejected], lowered = tuning.lowered(outputs[rejected], margin[rejected])
                if probability is not None:
                    probability[rejected] = lowered
        if whole and (untranslated := layout["untranslated"]).any():
            score = np.where(untranslated, HOPELESS, score)
            probability = None if probability is None else np.where(untranslated, 0.0, probability)
        return {"score": score, "probability": probability, "estimate": estimate}

    def outcomes(
        self,
        level: str,
        outputs: np.ndarray,
        layout: Mapping[str, np.ndarray],
        values: np.ndarray,
        spans: np.ndarray | None = None,
    ) -> Outcomes:
        """Of the rows that have a label. `layout` is a chunk's, and `values` are the level's measure."""
        rows, labels, unlabelled = rows_of(level, layout), self.labels(level), np.isnan(values)
        outcomes = Outcomes(
            correct=labels.is_correct(values),
            group=rows.spread(layout["source"]),
            top1=rows.spread(layout["rank"] == 0) if layout["ranked"].all() else None,
            value=None if LEVELS[level].lengths else np.nan_to_num(values),
            higher_is_better=labels.sign > 0,
            raw=not self.levels[level].probabilistic and self.levels[level].estimate is None,
            dataset=rows.spread(layout["dataset"]) if self.datasets else None,
            spans=spans,
            dataset_names=list(self.datasets),
            **self.interpret(level, outputs, layout),
        )
        return outcomes.select(~unlabelled) if unlabelled.any() else outcomes
