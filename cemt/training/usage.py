"""The text of `cemt train --help`.

It fills Hydra's template as Hydra does. Hydra takes seconds, since it copies all its schemas for each group it lists.
"""

from collections.abc import Iterator, Sequence
from string import Template

from hydra import compose
from hydra.core.object_type import ObjectType
from hydra.plugins.config_source import ConfigSource
from omegaconf import OmegaConf

from cemt.training.config import hydra_loader
from cemt.training.config_errors import configuration_errors
from cemt.training.overrides import for_hydra


def usage(overrides: Sequence[str]) -> str:
    with configuration_errors(), hydra_loader() as loader:
        config = compose("config", for_hydra(overrides), return_hydra_config=True)
        groups = "".join(_groups(loader.get_sources()))
    keys = OmegaConf.to_yaml(OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"]))
    return Template(config.hydra.help.template).safe_substitute(APP_CONFIG_GROUPS=groups, CONFIG=keys)


def _groups(sources: Sequence[ConfigSource], group: str = "") -> Iterator[str]:
    """A line for this group and for each below it."""

    def listed(kind: ObjectType) -> list[str]:
        return sorted({name for source in sources if source.is_group(group) for name in source.list(group, kind)})

    if group and (options := listed(ObjectType.CONFIG)):
        yield f"{group}: {', '.join(options)}\n"
    for name in listed(ObjectType.GROUP):
        if name != "hydra":
            yield from _groups(sources, f"{group}/{name}".lstrip("/"))
