"""Labels and features for every shard that the cache lacks, on all cores."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain

import joblib
import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.corpus.composed import text_arrays
from cemt.corpus.records import Segment
from cemt.datasets.cache import Arrays, code_version
from cemt.datasets.learning import learn, learned_arrays
from cemt.datasets.plan import Block, Plan
from cemt.datasets.records import RecordShard, rare_collection
from cemt.errors import InputError
from cemt.features.feature import Context, columns
from cemt.resources import Resources
from cemt.resources.measure_counts import MeasureCounts

logger = logging.getLogger(__name__)

_WORTH_A_PROCESS = 4_000_000  # characters; less is done sooner than workers start
_SHARDS_A_TASK = 16  # a task loads its fold's resources once


def _lacks(plan: Plan, shard: RecordShard) -> bool:
    """It asks for every entry, which claims each for this job."""
    return False in [plan.cache.has(key) for key in plan.entries(shard).values()]


class Extractor:
    """Computes a plan's entries. It keeps the resources of one fold at a time."""

    def __init__(self, plan: Plan, resources: Resources | None = None) -> None:
        self._plan, self._features = plan, plan.features()
        self._resources = resources or Resources(plan.settings, device=plan.device, cache=plan.cache.folder)
        self._fold: int | None = None

    def __call__(self, shards: Sequence[RecordShard]) -> Iterator[bool]:
        """Fill the cache. For each shard, whether this call computed any of its features."""
        return self._plan.cache.share((shard.key, partial(self._extract, shard)) for shard in shards)

    def computing(self, segments: list[Segment], fold: int) -> Callable[[str | Block], Arrays]:
        """A function from an entry to its arrays, for these segments of a fold."""
        plan = self._plan
        if fold != self._fold:
            self._fold, self._resources = fold, self._resources.with_arrays(learned_arrays(plan, fold))
        chunk, resources = Chunk(segments, plan.tokenizer), self._resources
        context = Context(chunk, resources, plan.provided)

        def compute(entry: str | Block) -> Arrays:
            if isinstance(entry, Block):
                features = [self._features[name] for name in entry.numeric + entry.categorical]
                return {
                    "numeric": columns(features, context, entry.level),
                    "categorical": columns(features, context, entry.level, categorical=True),
                }
            if labels := plan.labels.get(entry):
                return {"values": labels.values(chunk, segments, resources[MeasureCounts(labels)])}
            if entry == "texts":
                return text_arrays(chunk)
            if entry == "quality":
                scores = [h.quality or {} for segment in segments for h in segment.hypotheses]
                return {"values": np.array([[given.get(name, np.nan) for name in plan.auxiliary] for given in scores])}
            return {"values": chunk.target.keys} if entry == "words" else chunk.layout(plan.datasets)

        return compute

    @rare_collection()
    def _extract(self, shard: RecordShard) -> bool:
        plan = self._plan
        if not _lacks(plan, shard):  # another job has been here
            return False
        compute = self.computing(shard.read(plan.cache), shard.fold)
        made = [entry for entry, key in plan.entries(shard).items() if plan.cache.ensure(key, partial(compute, entry))]
        return any(isinstance(entry, Block) for entry in made)


def _in_worker(plan: Plan, shards: list[RecordShard], code: str) -> list[bool]:
    if code != code_version():
        raise InputError("cemt's code changed while this job ran; start it again")
    return list(Extractor(plan)(shards))


def _portable(plan: Plan) -> bool:
    """An encoder has its own threads, and what a script or a notebook defines is unknown to other processes."""
    targets = [*(spec["_target_"] for spec in plan.extra.values()), *(each.target for each in plan.labels.values())]
    return "encoder" not in plan.resource_keys and not any(str(target).startswith("__main__.") for target in targets)


def extract(
    plan: Plan,
    shards: Sequence[RecordShard],
    resources: Resources,
    workers: int | None,
    progress: Callable[[float], None],
) -> int:
    """Fill the cache, and return the number of shards whose features had to be computed."""
    missing = [shard for shard in shards if _lacks(plan, shard)]
    learn(plan, [shard.fold for shard in missing], resources)
    if workers is None:
        workers = joblib.cpu_count() if sum(shard.size for shard in missing) > _WORTH_A_PROCESS else 1
    results: Iterator[bool]
    if workers == 1 or not missing or not _portable(plan):
        results = Extractor(plan, resources)(missing)
    else:
        size = max(1, min(_SHARDS_A_TASK, len(missing) // (4 * workers)))
        tasks = [missing[start : start + size] for start in range(0, len(missing), size)]
        pool = joblib.Parallel(workers, backend="loky", return_as="generator_unordered", idle_worker_timeout=2)
        results = chain.from_iterable(pool(joblib.delayed(_in_worker)(plan, task, code_version()) for task in tasks))
    computed = 0
    for done, made in enumerate(results, 1):
        computed += made
        progress(done / len(missing))
    logger.info(f"features: {computed} of {len(shards)} shards extracted, the rest from the cache")
    return computed
