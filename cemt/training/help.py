"""Help with typing `cemt train`: the text of --help, and what Tab offers."""

import glob
import os
import re
from collections.abc import Sequence
from string import Template

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import OmegaConf

from cemt.training.config import composed
from cemt.training.overrides import LEVEL_GROUP, PATH_KEY, config_groups, configuration_errors, dotted_keys, for_hydra


def usage(overrides: Sequence[str]) -> str:
    """Hydra's help template, filled as Hydra fills it, but seconds sooner."""
    with configuration_errors():
        config = composed(overrides, with_hydra=True)
    groups = "".join(f"{group}: {', '.join(options)}\n" for group, options in config_groups().items())
    keys = OmegaConf.to_yaml(OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"]))
    return Template(config.hydra.help.template).safe_substitute(APP_CONFIG_GROUPS=groups, CONFIG=keys)


def completions(word: str, earlier: Sequence[str], config_dir: str | None = None) -> list[str]:
    """The overrides that begin with `word`. Those `earlier` on the line decide the keys, as a model brings its own."""
    key, has_value, value = word.partition("=")
    typed, groups = value.rpartition(",")[2], config_groups(config_dir)  # in a sweep, the last value is completed
    if has_value:
        if PATH_KEY.fullmatch(key):
            values = sorted(path + "/" * os.path.isdir(path) for path in glob.glob(f"{glob.escape(typed)}*"))
        else:
            of_level = LEVEL_GROUP.fullmatch(key)
            values = groups.get(of_level[1] if of_level else key.lstrip("+"), [])
        return [word.removesuffix(typed) + value for value in values if value.startswith(typed)]

    search = [f"hydra.searchpath=['file://{os.path.abspath(config_dir)}']"] if config_dir else []
    try:
        overrides = OverridesParser.create().parse_overrides(for_hydra(earlier, sweep=True))
        fixed = [text for text, override in zip(earlier, overrides, strict=True) if not override.is_sweep_override()]
        config = composed([*search, *fixed])
    except (HydraException, ValueError):  # a mistake earlier on the line is for the run to report
        config = composed(search)
    keys = ["hydra.run.dir", "hydra.sweep.dir", *dotted_keys(OmegaConf.to_container(config))]
    keys += [group for group in groups if "/" not in group]
    up_to_a_dot = re.compile(rf"{re.escape(word)}[^.]*\.?")  # as a shell completes a path one folder at a time
    return sorted({found[0] for key in keys if not key.endswith(".") and (found := up_to_a_dot.match(f"{key}="))})
