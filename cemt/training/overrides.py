"""Between people and Hydra: overrides as typed are made fit for its parser, and its errors are put in their terms."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from importlib.resources import files
from pathlib import Path
from typing import Any

from hydra.errors import HydraException
from omegaconf import DictConfig, ListConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from cemt.errors import InputError, did_you_mean

_ALWAYS_A_PATH = r"data\.(train|dev|test|root|extra|extra_sources)|features\.arpa|extraction\.cache"
_NAME_OR_PATH = r"init|(features|(\w+\.)?model(\.members\.\w+)*)\.encoder|data\.(scores|files\.\w+)"
PATH_KEY = re.compile(rf"\+*({_ALWAYS_A_PATH}|{_NAME_OR_PATH}|data\.(url|(extra_)?columns)|hydra\.(run|sweep)\.dir)")
_NO_PATH = re.compile(r"[^=]*=null|\+*model\.[^=]*=(true|false|[\d,]+|\{.*)")  # a user's `encoder` may be no path
LEVEL_GROUP = re.compile(r"(?:sentence|word|source_word)\.(model|loss)\b")
_OF_A_SAVED_MODEL = re.compile(r"(model|features\.extra|sentence|word|source_word)\.")  # Hydra does not know its keys

_NO_SETTING = "there is no such setting"
_NO_OPTION = re.compile(r".*Could not find '([\w/]+)/(.*)' Available options in '[\w/]+': (.*)")
_INSTALL = "in cemt's folder, run pip install"
_REWORDINGS = {
    r"Key '.*' (not in|is not in struct).*": _NO_SETTING,
    r".*Could not find 'hydra/sweeper(/sampler/tpe|/optuna)'.*": f"a search needs Optuna: {_INSTALL} '.[optuna]'",
    r".*Could not find 'hydra/launcher/(joblib|submitit_slurm)'.*": rf"this needs \1: {_INSTALL} '.[cluster]'",
    r"Ambiguous value for argument '(.*?)=(.*?)' 1\..*": r"\1=\2: add -m to sweep over these, or write a list as [\2]",
    r"Invalid value assigned: .* is not a ListConfig.*": "this is a list; write it in brackets, as [a] or [a,b]",
    r"Error parsing override '(.*)' missing EQUAL.*": r"'\1' is not of the form KEY=VALUE, as in data.train=FILE",
    r"Config group override must be a string.*": "a group takes the name of one of its options, as in word=none",
    r"BasicSweeper does not support sweep type : INTERVAL.*": "an interval is for a search: add search=optuna",
}


def for_hydra(arguments: Sequence[str], sweep: bool = False) -> list[str]:
    rewritten = [_rewrite(argument, sweep) for argument in arguments]
    if any(argument.startswith("init=") and argument != "init=null" for argument in arguments):
        return [f"++{argument}" if _OF_A_SAVED_MODEL.match(argument) else argument for argument in rewritten]
    return rewritten


def _rewrite(argument: str, sweep: bool) -> str:
    key, is_override, value = argument.partition("=")
    if not is_override:
        return argument
    if of_level := LEVEL_GROUP.match(key):
        if key == of_level[0] and not value.startswith(("{", "null")):  # an option of the group, for one level
            return f"{of_level[1]}@{argument}"
        return f"++{argument}"  # a setting that the level may not have yet; the class checks its name
    if PATH_KEY.fullmatch(key) and not _NO_PATH.fullmatch(argument) and not value.startswith(("'", '"', "['", '["')):
        if value.startswith("[") and value.endswith("]"):
            return argument if "],[" in value else f"{key}=[{_quoted(value[1:-1].split(','))}]"
        return f"{key}={_quoted(value.split(',') if sweep else [value])}"
    return argument


def _quoted(paths: list[str]) -> str:
    """A shell leaves the ~ of `a.b=~/c` alone, and Hydra would make a folder of that name."""
    whole = (os.path.expanduser(path.strip()) for path in paths if path)
    escaped = (re.sub(r"(\\*)('|$)", lambda m: 2 * m[1] + (m[2] and "\\'"), path) for path in whole)
    return ",".join(f"'{path}'" for path in escaped)


def as_typed(override: str) -> str:
    """Without what `for_hydra` put before its key."""
    return re.sub(rf"^(model@|loss@|\+\+)(?={_OF_A_SAVED_MODEL.pattern})", "", override)


def setting(override: str) -> tuple[str, str]:
    """Its key and its value, without Hydra's marks."""
    key, _, value = override.partition("=")
    return key.lstrip("+"), re.sub(r"^'(.*)'$", r"\1", value)


def anchored(config: DictConfig, start: Path) -> DictConfig:
    """With each relative path made absolute from `start`, for a job that runs in another directory."""

    def anchor(value: Any, always: bool) -> Any:
        if isinstance(value, ListConfig):
            return [anchor(item, always) for item in value]
        if not value or not isinstance(value, str):
            return value
        path, (name, colon, file) = start / os.path.expanduser(value), value.partition(":")
        if always or path.exists():
            return str(path)
        return f"{name}:{anchor(file, always)}" if colon else value  # some settings take NAME:FILE

    config, data = deepcopy(config), config.data
    # The names in data.files lie beside each split, unless there is only the one file.
    alone = isinstance(data.train, str) and (start / data.train).is_file() and data.dev is None and data.test is None
    for key in dotted_keys(OmegaConf.to_container(config)):
        always = bool(re.fullmatch(_ALWAYS_A_PATH, key))
        if always or (re.fullmatch(_NAME_OR_PATH, key) and (alone or not key.startswith("data.files."))):
            OmegaConf.update(config, key, anchor(OmegaConf.select(config, key), always), merge=False)
    return config


def dotted_keys(settings: Any, prefix: str = "") -> Iterator[str]:
    """All keys of nested settings. One that holds other keys ends in a dot."""
    for key, value in settings.items():
        if isinstance(value, Mapping) and value:
            yield f"{prefix}{key}."
            yield from dotted_keys(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}"


@contextmanager
def configuration_errors() -> Iterator[None]:
    """Hydra's and OmegaConf's errors as bad input, without their advice to add the key."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        if not isinstance(error, HydraException | OmegaConfBaseException) and "Config group" not in str(error):
            raise
        cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else error
        raise InputError(_reworded(cause)) from None


def _reworded(error: Any) -> str:
    text = " ".join(re.split(r"\n\s*(?:Config search path|full_key|To append|See https)", str(error))[0].split())
    for pattern, wording in _REWORDINGS.items():
        text = re.sub(f"^{pattern}", wording, text)
    if missing := _NO_OPTION.match(text):
        group, option, options = missing.groups()
        text = f"{group} has no option '{option}'; its options: {options}{did_you_mean(option, options.split())}"
    key = getattr(error, "full_key", None)
    if text == _NO_SETTING:
        settings = {} if error.parent_node is None else OmegaConf.to_container(error.parent_node._get_root())
        groups = [path.name for path in files("cemt.conf").iterdir() if not path.name.startswith(("_", "config."))]
        known = dict.fromkeys(name.removesuffix(".") for name in (*groups, *dotted_keys(settings)))
        text += did_you_mean(str(key), known) or "; `cemt train --help` lists them"
    return f"{key}: {text}" if key else text
