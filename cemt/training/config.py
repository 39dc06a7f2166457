"""The whole training configuration, typed, and the ways to arrive at one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from typing import Any, cast

from hydra import compose, initialize_config_module
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from cemt.datasets.extraction import ExtractionConfig
from cemt.errors import InputError
from cemt.features.catalogue import FeatureConfig
from cemt.formats.data import DataConfig
from cemt.labels.sentence import SentenceLabels
from cemt.labels.word import WordLabels
from cemt.models.model import TrainerConfig
from cemt.training.overrides import for_hydra

_GROUPS = ("data", "sentence", "word", "features", "model", "trainer", "preset", "experiment")


@dataclass
class SentenceConfig(SentenceLabels):
    model: Any = None  # overrides `model`, or only some of its settings


@dataclass
class WordConfig(WordLabels):
    model: Any = None


@dataclass
class Config:
    data: DataConfig = field(default_factory=DataConfig)
    sentence: SentenceConfig = field(default_factory=SentenceConfig)
    word: WordConfig = field(default_factory=WordConfig)
    features: FeatureConfig = field(default_factory=FeatureConfig)
    model: Any = None
    trainer: TrainerConfig = field(default_factory=TrainerConfig)
    extraction: ExtractionConfig = field(default_factory=ExtractionConfig)
    calibration: str = "logistic"  # or none
    rank_features: bool = False  # also measure every feature on its own
    seed: int = 0

    def check(self) -> None:
        self.sentence.check()
        self.word.check()
        self.trainer.check()
        if not self.models():
            raise InputError("sentence=none and word=none leave nothing to train")
        if self.calibration not in ("logistic", "none"):
            raise InputError(f"calibration is {self.calibration!r}; choose logistic or none")
        extraction = self.extraction
        if not 0 <= (extraction.part or 0) < extraction.parts:
            raise InputError(f"extraction.part counts from 0 and must be below extraction.parts, {extraction.parts}")
        workers = 1 if extraction.workers is None else extraction.workers
        if self.seed < 0 or min(workers, self.features.stem) < 1:
            raise InputError("seed must be at least 0, and extraction.workers and features.stem at least 1")

    def models(self) -> dict[str, dict[str, Any]]:
        """The model of each level that is trained."""
        specs = {}
        for level, its in (("sentence", self.sentence), ("word", self.word)):
            if its.measure != "none":
                own = its.model or {}
                if not isinstance(own, dict) or not isinstance(self.model, dict):
                    raise InputError(f"the {level} model must be an option of the group `model`, or its settings")
                specs[level] = own if "_target_" in own else self.model | own
        return specs

    def labels(self) -> tuple[SentenceLabels, WordLabels]:
        sentence = SentenceLabels(**{f.name: getattr(self.sentence, f.name) for f in fields(SentenceLabels)})
        return sentence, WordLabels(self.word.measure, self.word.lowercase)


def register_schema() -> None:
    ConfigStore.instance().store(name="cemt_schema", node=Config)


@contextmanager
def configuration_errors() -> Iterator[None]:
    """Hydra's and OmegaConf's complaints as bad input, without their advice to add the key."""
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else error
        text = re.split(r"\n\s*(?:Config search path|full_key|To append|See https)", str(cause))[0]
        key = getattr(cause, "full_key", None)
        if re.match(r"Key '.*' (not in|is not in struct)", text):
            text = "there is no such setting; `cemt train --help` lists them"
        raise InputError(f"{f'{key}: ' if key else ''}{' '.join(text.split())}") from None


def typed(config: DictConfig) -> Config:
    """Checked against the schema once more, as `+key=value` gets past Hydra's own check."""
    with configuration_errors():
        plain = cast(dict[str, Any], OmegaConf.to_container(config, resolve=False))
        plain.pop("hydra", None)
        result = cast(Config, OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(Config), plain)))
    result.check()
    return result


def _compose(overrides: Sequence[str]) -> DictConfig:
    register_schema()
    callers = GlobalHydra.instance().hydra  # the caller may be a Hydra application itself
    GlobalHydra.instance().clear()
    try:
        with initialize_config_module("cemt.conf", version_base="1.3"):
            return compose("config", for_hydra(overrides))
    finally:
        GlobalHydra.instance().hydra = callers


def resolve(config: Sequence[str] | Mapping[str, Any] | None) -> Config:
    """From overrides as on the command line, or from a mapping whose keys are groups, settings or dotted settings."""
    if isinstance(config, str):
        raise InputError(f"the configuration is a list of overrides, such as [{config!r}], or a mapping")
    with configuration_errors():
        if not isinstance(config, Mapping):
            return typed(_compose(config or []))
        given: Any = OmegaConf.to_container(config, resolve=True) if isinstance(config, DictConfig) else config
        choices = {
            k: v for k, v in given.items() if k in (*_GROUPS, "sentence.model", "word.model") and isinstance(v, str)
        }
        composed = _compose([f"{group}={option}" for group, option in choices.items()])
        for key, value in given.items():
            if key not in choices and key != "hydra":
                is_class = isinstance(value, Mapping) and "_target_" in value
                OmegaConf.update(composed, key, value, merge=not is_class, force_add=True)
        return typed(composed)
