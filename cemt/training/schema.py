"""The training configuration as dataclasses. docs/configuration.md describes every key."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

from omegaconf import OmegaConf

from cemt.corpus.levels import LEVELS
from cemt.data.config import DataConfig
from cemt.errors import InputError
from cemt.labels.config import Labels, SentenceLabels, SourceWordLabels, WordLabels
from cemt.plugins import build, locate
from cemt.settings import ExtractionConfig, FeatureConfig, TrainerConfig
from cemt.training.results import Metric

_SEEDS = 2**32


@dataclass
class _LevelConfig:
    """What a level's configuration has besides its labels."""

    model: Any = None  # overrides `model`, or only some of its settings
    loss: Any = None  # None: the head's default

    def labels(self) -> Any:
        kind = type(self).__bases__[-1]
        return kind(**{f.name: getattr(self, f.name) for f in fields(kind)})


@dataclass
class SentenceConfig(_LevelConfig, SentenceLabels):
    pass


@dataclass
class WordConfig(_LevelConfig, WordLabels):
    pass


@dataclass
class SourceWordConfig(_LevelConfig, SourceWordLabels):
    pass


@dataclass
class Config:
    data: DataConfig = field(default_factory=DataConfig)
    sentence: SentenceConfig = field(default_factory=SentenceConfig)
    word: WordConfig = field(default_factory=WordConfig)
    source_word: SourceWordConfig = field(default_factory=SourceWordConfig)
    features: FeatureConfig = field(default_factory=FeatureConfig)
    model: Any = None
    optimizer: Any = None
    scheduler: Any = None
    trainer: TrainerConfig = field(default_factory=TrainerConfig)
    extraction: ExtractionConfig = field(default_factory=ExtractionConfig)
    calibration: str = "logistic"  # or none
    detector: str = "lexical"  # or surface, none
    init: str | None = None  # a saved model to start from
    trust_code: bool = False  # that model may import classes from outside cemt
    rank_features: bool = False  # also measure every feature on its own
    seed: int = 0
    objective: str = "iroc"  # the dev figure that a job returns to its sweeper
    reuse: bool | None = None  # a finished run stands for this one if nothing has changed; None: in a sweep

    def check(self) -> None:
        self._choose_head()
        for part in (self.sentence, self.word, self.source_word, self.features, self.trainer, self.extraction):
            part.check()
        if not self.models():
            raise InputError("sentence=none and word=none leave nothing to train")
        self.dev_objective()
        if self.calibration not in ("logistic", "none"):
            raise InputError(f"calibration is {self.calibration!r}; choose logistic or none")
        self.detector = {"True": "lexical", "False": "none"}.get(self.detector, self.detector)
        if self.detector not in ("lexical", "surface", "none"):
            raise InputError(f"detector is {self.detector!r}; choose lexical, surface or none")
        if not 0 <= self.seed < _SEEDS:
            raise InputError(f"seed must be at least 0 and below {_SEEDS}, not {self.seed}")

    def _choose_head(self) -> None:
        """`auto` is the head that the loss is made for, or else regression if the model has that head."""
        sentence, spec = self.sentence, self.models().get("sentence")
        wanted = getattr(locate(sentence.loss, "sentence.loss"), "head", None) if spec and sentence.loss else None
        if sentence.head == "auto":
            from cemt.models import Model  # it imports torch

            sentence.head = wanted or ("regression" if spec and build(spec, Model, "model").regresses else "nll")
        if wanted not in (None, sentence.head):
            raise InputError(f"this sentence.loss is for sentence.head={wanted}, not {sentence.head}")

    def levels(self) -> dict[str, Any]:
        """The configuration of each level that is trained."""
        return {level: getattr(self, level) for level in LEVELS if getattr(self, level).measure != "none"}

    def labels(self) -> dict[str, Labels]:
        return {level: settings.labels() for level, settings in self.levels().items()}

    def models(self) -> dict[str, dict[str, Any]]:
        """The settings of each trained level's model."""
        specs: dict[str, Any] = {}
        for level, settings in self.levels().items():
            own = settings.model or {}
            if not isinstance(own, dict) or not isinstance(self.model, dict):
                raise InputError(f"the {level} model must be an option of the group `model`, or its settings")
            if own and "_target_" not in own:
                own = OmegaConf.to_container(OmegaConf.merge(self.model, own))
            specs[level] = own or dict(self.model)
        return specs

    def dev_objective(self) -> Metric:
        """With its level. Where `objective` names none, that is the first trained level that has this metric."""
        metric = Metric.parse(self.objective, "objective")
        for level in filter(metric.applies_to, self.levels()):
            return replace(metric, level=level)
        raise InputError(f"this run has no {metric} to be its objective")
