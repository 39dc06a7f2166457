"""The whole training configuration, typed, and the ways to arrive at one."""

import os
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields, make_dataclass
from functools import partial
from typing import Any, cast

import numpy as np
from hydra import compose, initialize_config_module
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from omegaconf import DictConfig, OmegaConf

from cemt.corpus.levels import LEVELS
from cemt.corpus.records import Segment
from cemt.data.config import DataConfig
from cemt.errors import InputError
from cemt.labels.base import Labels
from cemt.labels.sentence import SentenceLabels
from cemt.labels.word import SourceWordLabels, WordLabels
from cemt.plugins import build, locate
from cemt.settings import ExtractionConfig, FeatureConfig, TrainerConfig
from cemt.training.config_errors import configuration_errors
from cemt.training.objective import Metric
from cemt.training.overrides import for_hydra, setting

_GROUPS = (
    *("data", "features", "model", "optimizer", "scheduler", "trainer", "preset", "experiment"),
    *(f"{level}{group}" for level in LEVELS for group in ("", ".model", ".loss")),
)
_SEEDS = 2**32


@dataclass
class _LevelConfig:
    """What a level's configuration has besides its labels."""

    model: Any = None  # overrides `model`, or only some of its settings
    loss: Any = None  # None: the head's own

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
        for part in (*self._levels().values(), self.features, self.trainer, self.extraction):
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

    def dev_objective(self) -> Metric:
        return Metric.parse(self.objective, "objective").among(self.models())

    def _choose_head(self) -> None:
        """`auto` is the head that the loss is made for, or else regression if the model has that head."""
        sentence, spec = self.sentence, self.models().get("sentence")
        wanted = getattr(locate(sentence.loss, "sentence.loss"), "head", None) if spec and sentence.loss else None
        if sentence.head == "auto":
            from cemt.models import Model  # it imports torch

            sentence.head = wanted or ("regression" if spec and build(spec, Model, "model").regresses else "nll")
        if wanted not in (None, sentence.head):
            raise InputError(f"this sentence.loss is for sentence.head={wanted}, not {sentence.head}")

    def _levels(self) -> dict[str, Any]:
        return {level: getattr(self, level) for level in LEVELS}

    def _trained(self) -> dict[str, Any]:
        return {level: settings for level, settings in self._levels().items() if settings.measure != "none"}

    def models(self) -> dict[str, dict[str, Any]]:
        """The model of each level that is trained."""
        specs = {}
        for level, settings in self._trained().items():
            own = settings.model or {}
            if not isinstance(own, dict) or not isinstance(self.model, dict):
                raise InputError(f"the {level} model must be an option of the group `model`, or its settings")
            specs[level] = own if "_target_" in own else _merged(self.model, own)
        return specs

    def losses(self) -> dict[str, dict[str, Any]]:
        """The loss of each level that is trained and names one."""
        return {level: settings.loss for level, settings in self._trained().items() if settings.loss}

    def labels(self) -> dict[str, Labels]:
        """Those of each level that is trained."""
        return {level: settings.labels() for level, settings in self._trained().items()}


def _merged(settings: dict[str, Any], changes: dict[str, Any]) -> Any:
    return OmegaConf.to_container(OmegaConf.merge(settings, changes)) if changes else dict(settings)


def _label_keys(level: str) -> dict[str, Any]:
    """A level's keys in the configuration, with their defaults."""
    return {key: value for key, value in asdict(getattr(Config(), level)).items() if key not in ("target", "settings")}


def register_schema() -> None:
    """The levels are left untyped, so that a user's own measure can add its settings. `typed` checks them."""
    levels = [(level, Any, field(default_factory=partial(_label_keys, level))) for level in LEVELS]
    ConfigStore.instance().store(name="cemt_schema", node=make_dataclass("Schema", levels, bases=(Config,)))


def _gather_measure(level: str, node: dict[str, Any]) -> dict[str, Any]:
    """A level's `_target_` and the keys that go to it, as `Labels` holds them."""
    known = {f.name for f in fields(getattr(Config(), level))}
    kept = {key: value for key, value in node.items() if key in known}
    others = {key: value for key, value in node.items() if key not in known and key != "_target_"}
    target = str(node["_target_"])
    if target.startswith("cemt.labels."):
        return kept | others | {"measure": target.rpartition(".")[2]}
    return kept | {"measure": target.rpartition(".")[2], "target": target, "settings": others}


def typed(config: DictConfig, overrides: Sequence[str]) -> Config:
    """Held to the schema once more, as `+key=value` gets past Hydra's own check. `Config.check` is yet to be called."""
    with configuration_errors():
        if config.get("init"):
            from cemt.training.saved_settings import with_saved_settings  # it imports torch

            config = with_saved_settings(config, {setting(override)[0] for override in overrides}, asdict(Config()))
        plain = cast(dict[str, Any], OmegaConf.to_container(config, resolve=False))
        plain.pop("hydra", None)
        for level in LEVELS.keys() & plain.keys():
            if isinstance(plain[level], dict) and "_target_" in plain[level]:
                plain[level] = _gather_measure(level, plain[level] | {"_target_": config[level]["_target_"]})
        return cast(Config, OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(Config), plain)))


@contextmanager
def hydra_loader() -> Iterator[ConfigLoader]:
    """Lets `compose` find cemt's configuration, also inside a Hydra application of the caller's."""
    register_schema()
    callers = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with initialize_config_module("cemt.conf", version_base="1.3"):
            yield GlobalHydra.instance().config_loader()
    finally:
        GlobalHydra.instance().hydra = callers


def _compose(overrides: Sequence[str]) -> DictConfig:
    with hydra_loader():
        return compose("config", for_hydra(overrides))


def _dotted(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested settings under dotted keys. A mapping that names a class stays whole: it replaces what was there."""
    for key, value in settings.items():
        if isinstance(value, Mapping) and "_target_" not in value:
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", _plain(value, f"{prefix}{key}")


def _plain(value: Any, key: str) -> Any:
    """As OmegaConf takes it."""
    if isinstance(value, list | tuple):
        return [_plain(item, key) for item in value]
    if isinstance(value, Segment):
        raise InputError(f"{key} is a setting, and cannot hold records; give them as cemt.train(..., train=segments)")
    return (
        value.item() if isinstance(value, np.generic) else os.fspath(value) if isinstance(value, os.PathLike) else value
    )


def _from_mapping(config: Mapping[str, Any]) -> DictConfig:
    given: Any = OmegaConf.to_container(config, resolve=True) if isinstance(config, DictConfig) else config
    settings = dict(_dotted({key: value for key, value in given.items() if key != "hydra"}))
    choices = {key: value for key, value in settings.items() if key in _GROUPS and isinstance(value, str)}
    composed = _compose([f"{group}={option}" for group, option in choices.items()])
    for key, value in settings.items():
        if key not in choices and not (key in ("preset", "experiment") and value is None):
            OmegaConf.update(composed, key, value, merge=False, force_add=True)
    return composed


def resolve(config: Sequence[str] | Mapping[str, Any] | None) -> Config:
    """From overrides as on the command line, or from a mapping whose keys are groups, settings or dotted settings."""
    with configuration_errors():
        overrides = as_overrides(config)
        resolved = typed(_from_mapping(config) if isinstance(config, Mapping) else _compose(overrides), overrides)
        resolved.check()
        return resolved


def as_overrides(config: Sequence[str] | Mapping[str, Any] | None) -> list[str]:
    """What the caller of `resolve` has set, as KEY=VALUE."""
    if isinstance(config, Mapping):
        return [f"{key}={value}" for key, value in _dotted(config)]
    overrides = config or []
    if isinstance(overrides, str) or not isinstance(overrides, Sequence) or {*map(type, overrides)} - {str}:
        raise InputError(
            f"the configuration is a list of overrides, such as ['seed=1'], or a mapping, not "
            f"{reprlib.repr(config)}; records go in train=, dev= and test="
        )
    if of_hydra := [override for override in overrides if override.startswith(("hydra.", "hydra/"))]:
        raise InputError(f"{of_hydra[0]} is for `cemt train`; in Python, output= names the run folder")
    return list(overrides)
