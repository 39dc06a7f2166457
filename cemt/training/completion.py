"""What may follow on the command line of `cemt train`: groups, their options, keys and paths."""

import glob
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from hydra import compose
from hydra.core.object_type import ObjectType
from hydra.errors import HydraException
from omegaconf import OmegaConf

from cemt.training.config import hydra_loader
from cemt.training.config_errors import dotted_keys
from cemt.training.overrides import for_hydra, group_of, is_path, is_sweep

_FOLDERS = ("hydra.run.dir", "hydra.sweep.dir")


def completions(word: str, earlier: Sequence[str], config_dir: str | None = None) -> list[str]:
    """The overrides that begin with `word`. Those `earlier` on the line decide the keys, as a model brings its own."""
    key, has_value, value = word.partition("=")
    chosen, comma, last = value.rpartition(",")  # in a sweep, the values before the last
    if has_value and is_path(key):
        found = [path + "/" * os.path.isdir(path) for path in glob.glob(f"{glob.escape(last)}*")]
        return sorted(f"{key}={chosen}{comma}{path}" for path in found)

    search = [f"hydra.searchpath=['file://{os.path.abspath(config_dir)}']"] if config_dir else []
    with hydra_loader() as loader:
        options = loader.get_group_options
        if has_value:
            names = options(group_of(key), ObjectType.CONFIG, "config", search)
            return [f"{key}={chosen}{comma}{name}" for name in names if name.startswith(last)]
        groups = set(options("", ObjectType.GROUP, "config", search)) - {"hydra", "__pycache__"}
        keys = [*groups, *_FOLDERS, *dotted_keys(_settings(earlier, search))]
    return sorted({_next_step(f"{name}=", word) for name in keys if name.startswith(word)})


def _settings(earlier: Sequence[str], search: Sequence[str]) -> Any:
    with suppress(HydraException, ValueError):  # a mistake earlier on the line is for the run to report
        fixed = [override for override in for_hydra(earlier, sweep=True) if not is_sweep(override)]
        return OmegaConf.to_container(compose("config", [*search, *fixed]))
    return OmegaConf.to_container(compose("config", list(search)))


def _next_step(name: str, word: str) -> str:
    """Up to the next dot, as a shell completes a path one folder at a time."""
    head, dot, _ = name[len(word) :].partition(".")
    return word + head + dot
