"""From overrides or a mapping to a `Config`, through Hydra's composition of conf/."""

import os
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, field, make_dataclass
from typing import Any, cast

import numpy as np
from hydra import compose, initialize_config_module
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from omegaconf import DictConfig, OmegaConf

from cemt.corpus.levels import LEVELS
from cemt.corpus.records import Segment
from cemt.errors import InputError
from cemt.training.overrides import configuration_errors, for_hydra, setting
from cemt.training.schema import Config

_GROUPS = (
    *("data", "features", "model", "optimizer", "scheduler", "trainer", "preset", "experiment"),
    *(f"{level}{group}" for level in LEVELS for group in ("", ".model", ".loss")),
)


def resolve(config: Sequence[str] | Mapping[str, Any] | None) -> Config:
    """From overrides as on the command line, or from a mapping whose keys are groups, settings or dotted settings."""
    with configuration_errors():
        overrides = as_overrides(config)
        resolved = typed(_from_mapping(config) if isinstance(config, Mapping) else composed(overrides), overrides)
        resolved.check()
        return resolved


def as_overrides(config: Sequence[str] | Mapping[str, Any] | None) -> list[str]:
    """What the caller of `resolve` has set, as KEY=VALUE."""
    if isinstance(config, Mapping):
        return [f"{key}={value}" for key, value in _flattened(config)]
    overrides = config or []
    if isinstance(overrides, str) or not isinstance(overrides, Sequence) or {*map(type, overrides)} - {str}:
        raise InputError(
            f"the configuration is a list of overrides, such as ['seed=1'], or a mapping, not "
            f"{reprlib.repr(config)}; records go in train=, dev= and test="
        )
    if of_hydra := [override for override in overrides if override.startswith(("hydra.", "hydra/"))]:
        raise InputError(f"{of_hydra[0]} is for `cemt train`; in Python, output= names the run folder")
    return list(overrides)


def register_schema() -> None:
    """The levels are left untyped, so that a user's own measure can add its settings. `typed` checks them."""
    levels = []
    for level in LEVELS:
        keys = asdict(getattr(Config(), level))
        del keys["target"], keys["settings"]
        levels.append((level, Any, field(default_factory=keys.copy)))
    ConfigStore.instance().store(name="cemt_schema", node=make_dataclass("Schema", levels, bases=(Config,)))


@contextmanager
def hydra_loader() -> Iterator[ConfigLoader]:
    """Hydra, set up for conf/. It also works inside a Hydra application of the caller's."""
    register_schema()
    callers = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with initialize_config_module("cemt.conf", version_base="1.3"):
            yield GlobalHydra.instance().config_loader()
    finally:
        GlobalHydra.instance().hydra = callers


def composed(overrides: Sequence[str], with_hydra: bool = False) -> DictConfig:
    with hydra_loader():
        return compose("config", for_hydra(overrides), return_hydra_config=with_hydra)


def typed(config: DictConfig, overrides: Sequence[str]) -> Config:
    """Apply the schema again, as `+key=value` gets past Hydra's own check. The caller runs `Config.check`."""
    with configuration_errors():
        if config.get("init"):
            from cemt.training.warm_start import with_saved_settings  # it imports torch

            config = with_saved_settings(config, {setting(override)[0] for override in overrides})
        plain = cast(dict[str, Any], OmegaConf.to_container(config, resolve=False))
        for level in LEVELS:
            if isinstance(plain.get(level), dict) and "_target_" in plain[level]:
                _gather_measure(level, plain[level], str(config[level]["_target_"]))
        return cast(Config, OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(Config), plain)))


def _gather_measure(level: str, keys: dict[str, Any], target: str) -> None:
    """Turn a level's `_target_`, and the keys that are its arguments, into the fields of `Labels`."""
    del keys["_target_"]
    keys["measure"] = target.rpartition(".")[2]
    if not target.startswith("cemt.labels."):
        known = asdict(getattr(Config(), level))
        keys |= {"target": target, "settings": {key: keys.pop(key) for key in list(keys) if key not in known}}


def _from_mapping(config: Mapping[str, Any]) -> DictConfig:
    given: Any = OmegaConf.to_container(config, resolve=True) if isinstance(config, DictConfig) else config
    settings = {key: value for key, value in _flattened(given) if key.partition(".")[0] != "hydra"}
    choices = {key: value for key, value in settings.items() if key in _GROUPS and isinstance(value, str)}
    result = composed([f"{group}={option}" for group, option in choices.items()])
    for key, value in settings.items():
        if key not in choices and not (key in ("preset", "experiment") and value is None):
            OmegaConf.update(result, key, value, merge=False, force_add=True)
    return result


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested settings under dotted keys. A mapping that names a class stays whole: it replaces what was there."""
    for key, value in settings.items():
        if isinstance(value, Mapping) and "_target_" not in value:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", _plain(value, f"{prefix}{key}")


def _plain(value: Any, key: str) -> Any:
    """With tuples, paths and NumPy's numbers as the types that OmegaConf takes."""
    if isinstance(value, list | tuple):
        return [_plain(item, key) for item in value]
    if isinstance(value, Segment):
        raise InputError(f"{key} is a setting, and cannot hold records; give them as cemt.train(..., train=segments)")
    if isinstance(value, np.generic):
        return value.item()
    return os.fspath(value) if isinstance(value, os.PathLike) else value
