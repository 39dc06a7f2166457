"""The cache keys of a plan's labels, resources and features.

cemt's own are keyed by their settings and cemt's code. A user's own may depend on anything, such as an environment
variable, so their keys hold their source code and also what they compute now, on a sample of the training data.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cemt.corpus.chunk import Chunk
from cemt.datasets.cache import Arrays, checksum, key_of
from cemt.datasets.extraction import Extractor
from cemt.datasets.hashing import file_digest, hash_of, named_files, strings_in, user_code_hash
from cemt.datasets.learning import Learner, learn
from cemt.datasets.plan import Plan, ResourceKey
from cemt.datasets.records import RecordShard, evenly
from cemt.resources import Resources
from cemt.resources.measure_counts import MeasureCounts
from cemt.resources.resource import WHOLE

_SAMPLED_CHARACTERS = 40_000


def plugin_hash(target: str, settings: Mapping[str, Any]) -> str:
    """Of the user's code that `target` names, its settings, and the files that they name."""
    files = named_files(text for _, text in strings_in(settings))
    return hash_of(target, user_code_hash([target]), settings, [file_digest(path) for path in files])


def assign_keys(plan: Plan, resources: Resources, shard: RecordShard, inherited: Mapping[str, Arrays]) -> None:
    """Complete the plan. The sample is drawn from `shard`, and `inherited` are the resources that `init` supplies."""
    learner, data_key = Learner(plan, resources), hash_of([each.digest for each in plan.learning])
    sampled = any(labels.target for labels in plan.labels.values()) or any(block.plugin for block in plan.blocks)
    segments = shard.read(plan.cache) if sampled else []
    sample = list(evenly(segments, 1 + len(segments) * _SAMPLED_CHARACTERS // max(shard.size, 1)))

    for level, labels in plan.labels.items():
        plan.label_keys[level] = hash_of(labels.identity())
        if labels.target:
            counts = MeasureCounts(labels)
            learned = counts.load(learner.fit(counts, WHOLE), resources) if counts.learned else None
            values = checksum({"values": labels.values(Chunk(sample, plan.tokenizer), sample, learned)})
            plan.label_keys[level] += plugin_hash(labels.target, labels.settings) + values

    for name, resource in plan.resources().items():
        module, arrays = type(resource).__module__, inherited.get(name)
        if arrays is None and resource.learned and not module.startswith("cemt."):
            arrays = learner.fit(resource, WHOLE)
        key = key_of(
            name,
            [plan.settings.get(setting) for setting in resource.settings],
            [plan.resource_keys[other.name] for other in resource.resources],
            plan.label_keys.get(resource.labels or ""),
            data_key if resource.learned and name not in inherited else None,
            user_code_hash([module]),
            arrays and checksum(arrays),
        )
        by_fold = resource.learned and resource.cross_fitted and name not in inherited
        plan.resource_keys[name] = ResourceKey(key, resource.learned, by_fold)
        if arrays:
            plan.cache.ensure(plan.resource_key(name, WHOLE), dict(arrays).copy)

    if any(block.plugin for block in plan.blocks):
        learn(plan, [WHOLE], resources)
        compute = Extractor(plan, resources).computing(sample, WHOLE)
        plan.blocks = [replace(b, plugin=b.plugin + checksum(compute(b))) if b.plugin else b for b in plan.blocks]
