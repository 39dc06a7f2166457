"""Fills the cache for a plan: its keys, its cross-fitted resources, and then each shard's entries, on all cores."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import chain
from typing import Any

import joblib
import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.datasets.cache import checksum, code_version, key_of
from cemt.datasets.hashing import file_digest, hash_of, named_files, strings_in, user_code_hash
from cemt.datasets.plan import Block, Plan, learned_arrays
from cemt.datasets.records import RecordShard, evenly, rare_collection
from cemt.errors import InputError
from cemt.resources.measure_counts import MeasureCounts
from cemt.resources.resource import FOLDS, WHOLE, Arrays, Resource, Resources, TrainingData

logger = logging.getLogger(__name__)

_SAMPLED_CHARACTERS = 40_000
_WORTH_A_PROCESS = 4_000_000  # characters; less is done sooner than workers start
_SHARDS_A_TASK = 16  # a task loads its fold's resources once


def plugin_hash(target: str, settings: Mapping[str, Any]) -> str:
    """A hash of the user's code that `target` names, its settings, and the files that they name."""
    files = named_files(text for _, text in strings_in(settings))
    return hash_of(target, user_code_hash([target]), settings, [file_digest(path) for path in files])


def assign_keys(plan: Plan, resources: Resources, shard: RecordShard, inherited: Mapping[str, Arrays]) -> None:
    """Give the plan the keys of its labels and resources. `inherited` are the resources that `init` supplies.

    cemt's own are keyed by their settings and cemt's code. A user's code may depend on anything, such as an environment
    variable, so its keys also hold what it computes now: a resource's arrays, or the values for a sample of `shard`.
    """
    fit, data_key = _fitting(plan, resources), hash_of([each.digest for each in plan.learning])
    has_plugins = any(block.plugin for block in plan.blocks)
    segments = shard.read(plan.cache) if has_plugins or any(labels.target for labels in plan.labels.values()) else []
    sample = list(evenly(segments, 1 + len(segments) * _SAMPLED_CHARACTERS // max(shard.size, 1)))

    for level, labels in plan.labels.items():
        plan.label_keys[level] = hash_of(labels.identity())
        if labels.target:
            counts = MeasureCounts(labels)
            learned = counts.load(fit(counts, WHOLE), resources) if counts.learned else None
            values = checksum({"values": labels.values(Chunk(sample, plan.tokenizer), sample, learned)})
            plan.label_keys[level] += plugin_hash(labels.target, labels.settings) + values

    for name, resource in plan.resources().items():
        module, arrays = type(resource).__module__, inherited.get(name)
        from_data = resource.learned and name not in inherited
        if from_data and not module.startswith("cemt."):
            arrays = fit(resource, WHOLE)
        key = key_of(
            name,
            plan.tokenizer,
            [plan.settings.get(setting) for setting in resource.settings],
            [plan.resource_keys[other.name][WHOLE] for other in resource.resources],
            plan.label_keys.get(resource.labels or ""),
            from_data and data_key,
            user_code_hash([module]),
            arrays and checksum(arrays),
        )
        by_fold = from_data and resource.cross_fitted
        plan.resource_keys[name] = {WHOLE: key} | {n: key_of(key, n) if by_fold else key for n in range(FOLDS)}
        if arrays:
            plan.cache.ensure(key, dict(arrays).copy)

    if has_plugins:
        _learn(plan, [WHOLE], resources)
        compute = plan.computing(sample, plan.features(), resources.with_arrays(learned_arrays(plan, WHOLE)))
        plan.blocks = [b._replace(plugin=b.plugin + checksum(compute(b))) if b.plugin else b for b in plan.blocks]


def _fitting(plan: Plan, resources: Resources) -> Callable[[Resource, int], Arrays]:
    """A function that fits a resource without a fold. The training data is read at its first call."""

    @cache
    def whole() -> TrainingData:
        train, folds, extra = [], [], []
        for shard in plan.learning:
            segments = shard.read(plan.cache)
            if shard.split == "train":
                train += segments
                folds += [shard.fold] * len(segments)
            else:
                extra += segments
        return TrainingData(train, np.array(folds), extra, plan.tokenizer, plan.labels, resources)

    without = lru_cache(maxsize=1)(lambda fold: whole().without(fold))

    def fit(resource: Resource, fold: int) -> Arrays:
        arrays = {name: np.asarray(array) for name, array in resource.fit(without(fold)).items()}
        if not arrays or any(array.dtype.kind not in "biuf" for array in arrays.values()):
            raise InputError(f"the resource {resource.name} must learn arrays of numbers, and at least one")
        return arrays

    return fit


def _learn(plan: Plan, folds: Sequence[int], resources: Resources) -> None:
    """Put the resources for these folds in the cache. Jobs that share the cache share the work."""
    fit, learned = _fitting(plan, resources), [each for each in plan.resources().values() if each.learned]
    tasks: dict[str, partial[Arrays]] = {}
    for fold in sorted({WHOLE, *folds}):
        for resource in learned:
            tasks.setdefault(plan.resource_keys[resource.name][fold], partial(fit, resource, fold))
    list(plan.cache.share((key, partial(plan.cache.ensure, key, task)) for key, task in tasks.items()))


def _lacks(plan: Plan, shard: RecordShard) -> bool:
    """Whether an entry is missing. It checks all of them, since a check protects an entry from eviction."""
    return False in [plan.cache.has(key) for key in plan.entries(shard).values()]


def _fill(plan: Plan, shards: Sequence[RecordShard], resources: Resources) -> Iterator[bool]:
    """Compute the missing entries. For each shard, whether this call computed any of its features."""
    features = plan.features()
    resources_for = lru_cache(maxsize=1)(lambda fold: resources.with_arrays(learned_arrays(plan, fold)))

    @rare_collection()
    def fill_shard(shard: RecordShard) -> bool:
        if not _lacks(plan, shard):  # another job has been here
            return False
        compute = plan.computing(shard.read(plan.cache), features, resources_for(shard.fold))
        made = [entry for entry, key in plan.entries(shard).items() if plan.cache.ensure(key, partial(compute, entry))]
        return any(isinstance(entry, Block) for entry in made)

    return plan.cache.share((shard.key, partial(fill_shard, shard)) for shard in shards)


def _in_worker(plan: Plan, shards: list[RecordShard], code: str) -> list[bool]:
    if code != code_version():
        raise InputError("cemt's code changed while this job ran; start it again")
    return list(_fill(plan, shards, Resources(plan.settings, device=plan.device, cache=plan.cache.folder)))


def _portable(plan: Plan) -> bool:
    """Whether workers can help. They cannot import a script's or a notebook's code, and an encoder uses all cores."""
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
    _learn(plan, [shard.fold for shard in missing], resources)
    if workers is None:
        workers = joblib.cpu_count() if sum(shard.size for shard in missing) > _WORTH_A_PROCESS else 1
    results: Iterator[bool]
    if workers == 1 or not missing or not _portable(plan):
        results = _fill(plan, missing, resources)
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
