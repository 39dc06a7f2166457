"""What is to be computed for each shard, and the cache key of every part of it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cemt.corpus.levels import LEVELS
from cemt.corpus.profile import Datasets
from cemt.datasets.cache import Cache, key_of
from cemt.datasets.records import RecordShard
from cemt.features.catalogue import catalogue, resources_of
from cemt.features.feature import Feature
from cemt.labels.base import Labels
from cemt.resources.measure_counts import MeasureCounts
from cemt.resources.resource import WHOLE, Resource


@dataclass(frozen=True)
class Block:
    """Features that are extracted and cached together, whichever of them a job chooses.

    They read the same resources, so a sweep over labels leaves the blocks that use none alone.
    """

    level: str
    numeric: tuple[str, ...]
    categorical: tuple[str, ...]
    resources: tuple[str, ...]
    plugin: str  # for a user's own features, a hash of their settings and code


def blocks_for(chosen: Sequence[Feature], available: Sequence[Feature], plugins: Mapping[str, str]) -> list[Block]:
    """The blocks that hold the chosen features. `plugins` has a hash for each of the user's own."""

    def kind(f: Feature) -> tuple[str, tuple[str, ...], str, bool]:
        return f.level, tuple(sorted(resources_of([f]))), plugins.get(f.name, ""), "BI" in f.groups

    members = defaultdict(list)
    for feature in available:
        members[kind(feature)].append(feature)
    blocks = []
    for key in dict.fromkeys(map(kind, chosen)):
        numeric, categorical = (tuple(f.name for f in members[key] if f.categorical == c) for c in (False, True))
        blocks.append(Block(key[0], numeric, categorical, key[1], key[2]))
    return blocks


class ResourceKey(NamedTuple):
    key: str  # of all that the resource depends on, but for the fold
    learned: bool
    by_fold: bool  # each fold of train has its own version


@dataclass
class Plan:
    """Small and picklable: it is all that a worker process is told."""

    cache: Cache
    tokenizer: str
    settings: dict[str, Any]  # of the resources
    labels: dict[str, Labels]  # of the levels that are trained
    levels: list[str]  # whose matrices the models read
    provided: list[str]  # the needs that the training data meets
    outside_scores: list[str]
    extra: dict[str, Any]
    datasets: Datasets
    learning: list[RecordShard]
    blocks: list[Block]
    device: str = "auto"
    auxiliary: list[str] = field(default_factory=list)
    texts: bool = False  # a model reads the text itself, or an encoder's vectors of it
    label_keys: dict[str, str] = field(default_factory=dict)  # `assign_keys` fills in these two
    resource_keys: dict[str, ResourceKey] = field(default_factory=dict)

    def features(self) -> dict[str, Feature]:
        """Those of the blocks, by name."""
        names = {name for block in self.blocks for name in block.numeric + block.categorical}
        return {f.name: f for f in catalogue(self.outside_scores, self.extra) if f.name in names}

    def resources(self) -> dict[str, Resource]:
        """All that the features and the measures read, by name."""
        counts = (MeasureCounts(labels) for labels in self.labels.values())
        return resources_of(self.features().values()) | {each.name: each for each in counts if each.learned}

    def resource_key(self, name: str, fold: int) -> str:
        resource = self.resource_keys[name]
        return key_of(self.tokenizer, resource.key, fold if resource.by_fold else WHOLE)

    def entries(self, shard: RecordShard) -> dict[str | Block, str]:
        """The cache key of each thing that training reads about a shard. A level's name stands for its labels."""
        parts: dict[str | Block, Any] = {"layout": self.datasets}
        for level, labels in self.labels.items():
            parts[level] = self.label_keys[level], self.resource_keys.get(MeasureCounts(labels).name)
        if any(LEVELS[level].categorical for level in self.levels):
            parts["words"] = ()
        if self.auxiliary:
            parts["quality"] = self.auxiliary
        if self.texts:
            parts["texts"] = ()
        for block in self.blocks:
            resources = [self.resource_key(name, shard.fold) for name in block.resources]
            parts[block] = resources, self.provided, self.settings["posterior_scale"]
        return {name: key_of(self.tokenizer, name, shard.digest, part) for name, part in parts.items()}
