"""Overrides as people type them, made fit for Hydra's parser."""

import os
import re
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, ListConfig, OmegaConf

_PATH = re.compile(
    r"\+{0,2}(data\.(train|dev|test|root|url|extra\w*|columns|scores|files\.\w+)|features\.arpa"
    r"|(features|model)\.encoder|init|extraction\.cache|hydra\.(run|sweep)\.dir)"
)
_PLACES = (
    "data.train",
    "data.dev",
    "data.test",
    "data.root",
    "data.extra",
    "data.extra_sources",
    "features.arpa",
    "extraction.cache",
)
_NAMES_OR_PLACES = ("init", "features.encoder", "model.encoder", "data.scores")
_LEVEL_GROUP = re.compile(r"(?:sentence|word|source_word)\.(model|loss)\b")
_OF_A_SAVED_MODEL = re.compile(r"(model|features\.extra|sentence|word|source_word)\.")  # Hydra does not know its keys


def for_hydra(arguments: Sequence[str], sweep: bool = False) -> list[str]:
    rewritten = [_rewrite(argument, sweep) for argument in arguments]
    if any(argument.startswith("init=") and argument != "init=null" for argument in arguments):
        return [f"++{argument}" if _OF_A_SAVED_MODEL.match(argument) else argument for argument in rewritten]
    return rewritten


def as_typed(overrides: Sequence[str]) -> list[str]:
    """One job's overrides, without what `for_hydra` put before their keys."""
    return [re.sub(rf"^(model@|loss@|\+\+)(?={_OF_A_SAVED_MODEL.pattern})", "", override) for override in overrides]


def setting(override: str) -> tuple[str, str]:
    """Its key and its value, without Hydra's marks."""
    key, _, value = override.partition("=")
    return key.lstrip("+"), re.sub(r"^'(.*)'$", r"\1", value)


def anchored(config: DictConfig, start: Path) -> DictConfig:
    """With each relative path made absolute from `start`, for a job that runs in another directory."""

    def anchor(value: Any, if_there: bool) -> Any:
        if isinstance(value, ListConfig):
            return [anchor(item, if_there) for item in value]
        if not isinstance(value, str):
            return value
        name, colon, file = value.partition(":")
        if if_there and not (start / os.path.expanduser(value)).exists():
            return f"{name}:{anchor(file, if_there)}" if colon else value  # data.files.quality takes NAME:FILE
        return str(start / os.path.expanduser(value))

    config, data = deepcopy(config), config.data
    # The names in data.files lie beside each split, unless there is only the one file.
    alone = isinstance(data.train, str) and (start / data.train).is_file() and data.dev is None and data.test is None
    for key in (*_PLACES, *_NAMES_OR_PLACES, *(f"data.files.{name}" for name in data.files if alone)):
        if value := OmegaConf.select(config, key):
            OmegaConf.update(config, key, anchor(value, key not in _PLACES), merge=False)
    return config


def is_path(key: str) -> bool:
    return _PATH.fullmatch(key) is not None


def is_sweep(override: str) -> bool:
    return OverridesParser.create().parse_override(override).is_sweep_override()


def group_of(key: str) -> str:
    """The config group whose options `key` takes, if it takes any."""
    return of_level[1] if (of_level := _LEVEL_GROUP.fullmatch(key)) else key.lstrip("+")


def _rewrite(argument: str, sweep: bool) -> str:
    key, is_override, value = argument.partition("=")
    if not is_override:
        return argument
    if of_level := _LEVEL_GROUP.match(key):
        if key == of_level[0] and not value.startswith(("{", "null")):  # an option of the group, for one level
            return f"{of_level[1]}@{argument}"
        return f"++{argument}"  # a setting that the level may not have yet; the class checks its name
    if is_path(key) and value != "null" and not value.startswith(("'", '"', "['", '["')):
        if value.startswith("[") and value.endswith("]"):
            return argument if "],[" in value else f"{key}=[{_quoted(value[1:-1].split(','))}]"
        return f"{key}={_quoted(value.split(',') if sweep else [value])}"
    return argument


def _quoted(paths: list[str]) -> str:
    """A shell leaves the ~ of `a.b=~/c` alone, and Hydra would make a folder of that name."""
    whole = (os.path.expanduser(path.strip()) for path in paths if path)
    escaped = (re.sub(r"(\\*)('|$)", lambda m: 2 * m[1] + (m[2] and "\\'"), path) for path in whole)
    return ",".join(f"'{path}'" for path in escaped)
