"""Labels and features for every shard that the cache lacks, on all cores."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain

import joblib
import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.datasets.cache import Arrays, code_version
from cemt.datasets.learning import Learner
from cemt.datasets.plan import Block, Plan
from cemt.datasets.spool import WHOLE, Records, rare_collection
from cemt.errors import InputError
from cemt.features.catalogue import catalogue
from cemt.features.feature import Context
from cemt.features.matrix import columns
from cemt.labels.nist import Nist
from cemt.resources.bundle import Outside, Resources

logger = logging.getLogger(__name__)

_WORTH_A_PROCESS = 4_000_000  # characters; less is done sooner than workers start
_SHARDS_A_TASK = 16  # a task loads its fold's resources once


@dataclass
class ExtractionConfig:
    cache: str | None = None  # None: $CEMT_CACHE, or else the user's cache folder
    workers: int | None = None  # None: all cores
    part: int | None = None  # if set, the job only fills the cache with this part of the shards, from 0
    parts: int = 1
    export: bool = False  # write the matrices as CSV, with column names, into the run's features/


def outside_resources(plan: Plan) -> Outside:
    return Outside(plan.settings, plan.device, plan.cache.folder / "encoder")


def learn(plan: Plan, folds: Sequence[int], outside: Outside) -> None:
    """Put the resources for these folds in the cache. Jobs that share the cache share the work."""
    learner = Learner(plan, outside)
    wanted = [("nist", WHOLE)] if plan.sentence.measure == "nist" else []
    wanted += [(name, fold) for fold in folds for name in plan.learned]
    recipes = {plan.resource_key(name, fold): partial(getattr(learner, name), fold) for name, fold in wanted}
    list(plan.cache.share((key, partial(plan.cache.ensure, key, recipe)) for key, recipe in recipes.items()))


def learned_arrays(plan: Plan, fold: int) -> dict[str, np.ndarray]:
    keys = [plan.resource_key(name, fold) for name in plan.learned]
    if plan.sentence.measure == "nist":
        keys.append(plan.resource_key("nist", WHOLE))
    return {name: array for key in keys for name, array in plan.cache.open(key).items()}


def _lacks(plan: Plan, shard: Records) -> bool:
    return not all(map(plan.cache.has, plan.entries(shard).values()))


class _Extractor:
    """It keeps the resources of one fold at a time."""

    def __init__(self, plan: Plan, outside: Outside) -> None:
        self._plan, self._outside = plan, outside
        self._features = {feature.name: feature for feature in catalogue(plan.outside_scores, plan.extra)}
        self._loaded: dict[int, Resources] = {}

    def __call__(self, shards: Sequence[Records]) -> Iterator[bool]:
        """For each shard, whether this call computed any of its features."""
        return self._plan.cache.share((shard.key, partial(self._extract, shard)) for shard in shards)

    def _resources(self, fold: int) -> Resources:
        if fold not in self._loaded:
            self._loaded = {fold: Resources(self._plan.settings, learned_arrays(self._plan, fold), self._outside)}
        return self._loaded[fold]

    @cached_property
    def _nist(self) -> Nist | None:
        plan = self._plan
        return Nist(plan.cache.open(plan.resource_key("nist", WHOLE))) if plan.sentence.measure == "nist" else None

    @rare_collection()
    def _extract(self, shard: Records) -> bool:
        plan = self._plan
        if not _lacks(plan, shard):  # another job has been here
            return False
        segments = shard.read(plan.cache)
        chunk = Chunk(segments, plan.tokenizer)
        context = Context(chunk, self._resources(shard.fold), plan.met)

        def compute(entry: str | Block) -> Arrays:
            if isinstance(entry, Block):
                features = [self._features[name] for name in entry.numeric + entry.categorical]
                return {
                    "numeric": columns(features, context, entry.level),
                    "categorical": columns(features, context, entry.level, categorical=True),
                }
            if entry == "values":
                return {entry: plan.sentence.values(chunk, segments, self._nist)}
            if entry == "correct":
                return {entry: plan.word.values(chunk, segments)}
            return {entry: chunk.target.keys} if entry == "words" else chunk.layout()

        made = [entry for entry, key in plan.entries(shard).items() if plan.cache.ensure(key, partial(compute, entry))]
        return any(isinstance(entry, Block) for entry in made)


def _in_worker(plan: Plan, shards: list[Records], code: str) -> list[bool]:
    if code != code_version():
        raise InputError("cemt's code changed while this job ran; start it again")
    return list(_Extractor(plan, outside_resources(plan))(shards))


def extract(
    plan: Plan, shards: Sequence[Records], outside: Outside, workers: int | None, progress: Callable[[float], None]
) -> int:
    """Fill the cache, and return the number of shards whose features had to be computed."""
    missing = [shard for shard in shards if _lacks(plan, shard)]
    learn(plan, sorted({WHOLE, *(shard.fold for shard in missing)}), outside)
    if workers is None:
        workers = joblib.cpu_count() if sum(shard.size for shard in missing) > _WORTH_A_PROCESS else 1
    # The encoder has its own threads, and a class defined in a script or notebook is unknown to other processes.
    at_home = any(str(spec["_target_"]).startswith("__main__.") for spec in plan.extra.values())
    results: Iterator[bool]
    if workers == 1 or "encoder" in plan.learned or at_home or not missing:
        results = _Extractor(plan, outside)(missing)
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
