"""Resources learned from the training data. The rows of a fold get theirs from the other folds."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial

import numpy as np

from cemt.datasets.cache import Arrays
from cemt.datasets.plan import Plan
from cemt.errors import InputError
from cemt.resources import Resource, Resources, TrainingData
from cemt.resources.resource import WHOLE


class Learner:
    """Fits resources. It reads the training data only if one is asked for."""

    def __init__(self, plan: Plan, resources: Resources) -> None:
        self._plan, self._resources = plan, resources
        self._without = lru_cache(maxsize=1)(self._data_without)

    @cached_property
    def _data(self) -> TrainingData:
        plan = self._plan
        shards = {
            split: [(r.fold, r.read(plan.cache)) for r in plan.learning if r.split == split]
            for split in ("train", "extra")
        }
        train, extra = ([segment for _, segments in found for segment in segments] for found in shards.values())
        folds = np.array([fold for fold, segments in shards["train"] for _ in segments])
        return TrainingData(train, folds, extra, plan.tokenizer, plan.labels, self._resources)

    def _data_without(self, fold: int) -> TrainingData:
        return self._data.without(fold)

    def fit(self, resource: Resource, fold: int) -> Arrays:
        arrays = {name: np.asarray(array) for name, array in resource.fit(self._without(fold)).items()}
        if not arrays or any(array.dtype.kind not in "biuf" for array in arrays.values()):
            raise InputError(f"the resource {resource.name} must learn arrays of numbers, and at least one")
        return arrays


def learn(plan: Plan, folds: Sequence[int], resources: Resources) -> None:
    """Put the resources for these folds in the cache. Jobs that share the cache share the work."""
    learner, learned = Learner(plan, resources), [each for each in plan.resources().values() if each.learned]
    tasks: dict[str, partial[Arrays]] = {}
    for fold in sorted({WHOLE, *folds}):
        for resource in learned:
            tasks.setdefault(plan.resource_key(resource.name, fold), partial(learner.fit, resource, fold))
    list(plan.cache.share((key, partial(plan.cache.ensure, key, task)) for key, task in tasks.items()))


def learned_arrays(plan: Plan, fold: int) -> dict[str, np.ndarray]:
    """What `learn` has put in the cache for a fold, under "RESOURCE.ARRAY"."""
    keys = {name: plan.resource_key(name, fold) for name, each in plan.resource_keys.items() if each.learned}
    return {f"{name}.{part}": array for name, key in keys.items() for part, array in plan.cache.open(key).items()}
