"""Several data sets as one: a list of pairs, or of files. Each segment then names its own in `dataset`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from cemt.corpus.records import Segment
from cemt.data.config import DataConfig
from cemt.errors import InputError


class _Member(NamedTuple):
    name: str | None
    config: DataConfig
    split: str | None = None  # for a file: it is read as a lone training file, and serves as this split


@dataclass
class Pool:
    """It reads like a data set's module, whose `PAIRS` are what `data.pair=all` stands for."""

    data_set: Any

    def files(self, config: DataConfig) -> list[Path]:
        files = [(member, self.data_set.files(member.config)) for member in self._members(config)]
        owners: dict[Path, str] = {}
        for member, paths in files:
            for path in paths if member.split else ():
                if (other := owners.setdefault(path.resolve(), member.config.train)) != member.config.train:
                    raise InputError(f"{path} cannot belong to both {other} and {member.config.train}")
        return [path for _, paths in files for path in paths]

    def splits(self, config: DataConfig) -> Iterator[tuple[str, Segment]]:
        for member in self._members(config):
            for split, segment in self.data_set.splits(member.config):
                segment.dataset = segment.dataset or member.name
                yield member.split or split, segment

    def _members(self, config: DataConfig) -> list[_Member]:
        if config.pair is not None:
            pairs = getattr(self.data_set, "PAIRS", [None]) if config.pair == "all" else _listed(config, "pair")
            return [_Member(pair, replace(config, pair=pair)) for pair in pairs]
        trained, members = _names(_listed(config, "train")), []
        for split in ("train", "dev", "test"):
            paths = _listed(config, split)
            # Lists as long as train's go with it in order. One file beside several is of none of them.
            names = trained if len(paths) == len(trained) else _names(paths) if len(paths) > 1 else [None] * len(paths)
            for name, path in zip(names, paths, strict=True):
                members.append(_Member(name, replace(config, train=path, dev=None, test=None), split))
        return members


def is_pooled(config: DataConfig) -> bool:
    given = config.pair, config.train, config.dev, config.test
    return config.pair == "all" or any(isinstance(value, list | tuple) for value in given)


def _listed(config: DataConfig, key: str) -> list[str]:
    value = getattr(config, key)
    values = [str(each) for each in value] if isinstance(value, list | tuple) else [] if value is None else [str(value)]
    if value is not None and (not values or len(set(values)) < len(values)):
        raise InputError(f"data.{key} must list one or more, each once, not {values}")
    return values


def _names(paths: Sequence[str]) -> Sequence[str | None]:
    """The files' names without their extensions, or their whole paths where those are alike."""
    stems = [Path(path).name.partition(".")[0] for path in paths]
    counts = Counter(stems)
    return [stem if stem and counts[stem] == 1 else path for stem, path in zip(stems, paths, strict=True)]
