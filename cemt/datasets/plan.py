"""The cache entries of a shard: which there are, what their keys depend on, and how each is computed."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from cemt.corpus.chunk import Chunk, text_arrays
from cemt.corpus.levels import LEVELS
from cemt.corpus.profile import Datasets
from cemt.corpus.records import Segment
from cemt.datasets.cache import Cache, key_of
from cemt.datasets.records import RecordShard
from cemt.features.catalogue import catalogue, resources_of
from cemt.features.feature import Context, Feature, columns
from cemt.labels.config import Labels
from cemt.resources.measure_counts import MeasureCounts
from cemt.resources.resource import WHOLE, Arrays, Resource, Resources


class Block(NamedTuple):
    """Features that are extracted and cached together, whichever of them a job chooses.

    They read the same resources, so a sweep over labels leaves the blocks that use none alone.
    """

    level: str
    categorical: bool
    resources: tuple[str, ...]
    plugin: str  # for a user's own features, a hash of their settings and code
    base_independent: bool  # so that `features=bd` and `features=bi` each extract only their half
    names: tuple[str, ...] = ()


def blocks_for(chosen: Sequence[Feature], available: Sequence[Feature], plugins: Mapping[str, str]) -> list[Block]:
    """The blocks that hold the chosen features. `plugins` has a hash for each of the user's own."""

    def block_of(f: Feature) -> Block:
        resources = tuple(sorted(resources_of([f])))
        return Block(f.level, f.categorical, resources, plugins.get(f.name, ""), "BI" in f.groups)

    names = defaultdict(list)
    for feature in available:
        names[block_of(feature)].append(feature.name)
    return [block._replace(names=tuple(names[block])) for block in dict.fromkeys(map(block_of, chosen))]


@dataclass
class Plan:
    """What a run needs of each shard. It is small and picklable, and is all that a worker process is given."""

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
    resource_keys: dict[str, dict[int, str]] = field(default_factory=dict)  # by name, and then by the fold it serves

    def features(self) -> dict[str, Feature]:
        """The features of the blocks, by name."""
        names = {name for block in self.blocks for name in block.names}
        return {f.name: f for f in catalogue(self.outside_scores, self.extra) if f.name in names}

    def resources(self) -> dict[str, Resource]:
        """The resources that the features and the measures read, by name."""
        counts = (MeasureCounts(labels) for labels in self.labels.values())
        return resources_of(self.features().values()) | {each.name: each for each in counts if each.learned}

    def entries(self, shard: RecordShard) -> dict[str | Block, str]:
        """The cache key of each thing that training reads about a shard. A level's name stands for its labels."""
        parts: dict[str | Block, Any] = {"layout": self.datasets}
        for level, labels in self.labels.items():
            parts[level] = self.label_keys[level], self.resource_keys.get(MeasureCounts(labels).name, {}).get(WHOLE)
        if any(LEVELS[level].categorical for level in self.levels):
            parts["words"] = ()
        if self.auxiliary:
            parts["quality"] = self.auxiliary
        if self.texts:
            parts["texts"] = ()
        for block in self.blocks:
            resources = [self.resource_keys[name][shard.fold] for name in block.resources]
            parts[block] = resources, self.provided, self.settings["posterior_scale"]
        return {name: key_of(self.tokenizer, name, shard.digest, part) for name, part in parts.items()}

    def computing(
        self, segments: list[Segment], features: Mapping[str, Feature], resources: Resources
    ) -> Callable[[str | Block], Arrays]:
        """A function from an entry to its arrays for these segments, with the resources of their fold."""
        chunk = Chunk(segments, self.tokenizer)
        context = Context(chunk, resources, self.provided)

        def compute(entry: str | Block) -> Arrays:
            if isinstance(entry, Block):
                chosen = [features[name] for name in entry.names]
                return {"columns": columns(chosen, context, entry.level, entry.categorical)}
            if labels := self.labels.get(entry):
                return {"values": labels.values(chunk, segments, resources[MeasureCounts(labels)])}
            if entry == "texts":
                return text_arrays(chunk)
            if entry == "quality":
                scores = [h.quality or {} for segment in segments for h in segment.hypotheses]
                return {"values": np.array([[given.get(name, np.nan) for name in self.auxiliary] for given in scores])}
            return {"values": chunk.target.keys} if entry == "words" else chunk.layout(self.datasets)

        return compute


def learned_arrays(plan: Plan, fold: int) -> dict[str, np.ndarray]:
    """The arrays that extraction has learned for a fold, under "RESOURCE.ARRAY". An outside resource has none."""
    arrays = {name: plan.cache.open(keys[fold]) for name, keys in plan.resource_keys.items()}
    return {f"{name}.{part}": array for name, found in arrays.items() for part, array in found.items()}
