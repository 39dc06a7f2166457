"""Help with typing `cemt train`: the text of --help, and what Tab offers."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from string import Template

from hydra.core.object_type import ObjectType
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigSource
from omegaconf import OmegaConf

from cemt.training.config import composed, hydra_loader
from cemt.training.overrides import LEVEL_GROUP, PATH_KEY, configuration_errors, dotted_keys, for_hydra


def usage(overrides: Sequence[str]) -> str:
    """Hydra's help template, filled as Hydra fills it, but seconds sooner."""
    with configuration_errors(), hydra_loader() as loader:
        config, groups = composed(overrides, with_hydra=True), "".join(_group_lines(loader.get_sources()))
    keys = OmegaConf.to_yaml(OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"]))
    return Template(config.hydra.help.template).safe_substitute(APP_CONFIG_GROUPS=groups, CONFIG=keys)


def _group_lines(sources: Sequence[ConfigSource], group: str = "") -> Iterator[str]:
    """A line for this group and for each below it, but for Hydra's own."""

    def listed(kind: ObjectType) -> list[str]:
        return sorted({name for source in sources if source.is_group(group) for name in source.list(group, kind)})

    if group and (options := listed(ObjectType.CONFIG)):
        yield f"{group}: {', '.join(options)}\n"
    for name in listed(ObjectType.GROUP):
        if name != "hydra":
            yield from _group_lines(sources, f"{group}/{name}".lstrip("/"))


def completions(word: str, earlier: Sequence[str], config_dir: str | None = None) -> list[str]:
    """The overrides that begin with `word`. Those `earlier` on the line decide the keys, as a model brings its own."""
    key, has_value, value = word.partition("=")
    typed = value.rpartition(",")[2]  # in a sweep, the last value is completed
    search = [f"hydra.searchpath=['file://{os.path.abspath(config_dir)}']"] if config_dir else []

    def listed(group: str, kind: ObjectType) -> list[str]:
        with hydra_loader() as loader:
            return loader.get_group_options(group, kind, "config", search)

    if has_value:
        if PATH_KEY.fullmatch(key):
            values = sorted(path + "/" * os.path.isdir(path) for path in glob.glob(f"{glob.escape(typed)}*"))
        else:
            of_level = LEVEL_GROUP.fullmatch(key)
            values = listed(of_level[1] if of_level else key.lstrip("+"), ObjectType.CONFIG)
        return [word.removesuffix(typed) + value for value in values if value.startswith(typed)]

    try:
        overrides = OverridesParser.create().parse_overrides(for_hydra(earlier, sweep=True))
        fixed = [text for text, override in zip(earlier, overrides, strict=True) if not override.is_sweep_override()]
        config = composed([*search, *fixed])
    except (HydraException, ValueError):  # a mistake earlier on the line is for the run to report
        config = composed(search)
    keys = ["hydra.run.dir", "hydra.sweep.dir", *dotted_keys(OmegaConf.to_container(config))]
    keys += set(listed("", ObjectType.GROUP)) - {"hydra", "__pycache__"}
    up_to_a_dot = re.compile(rf"{re.escape(word)}[^.]*\.?")  # as a shell completes a path one folder at a time
    return sorted({found[0] for key in keys if not key.endswith(".") and (found := up_to_a_dot.match(f"{key}="))})
