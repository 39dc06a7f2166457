"""What a model keeps of its train and dev data: their sources, for cuts, and what they looked like, for the warning."""

from collections.abc import Sequence

import msgspec
import numpy as np

from cemt.corpus.records import Segment, source_key, stand_in_key
from cemt.datasets.cache import Arrays, key_of
from cemt.datasets.cached import CachedShard
from cemt.datasets.records import evenly
from cemt.estimator import drift
from cemt.training.run_data import RunData

_NORMED_SHARDS = 8


def source_arrays(data: RunData) -> dict[str, np.ndarray]:
    """The keys of all that the model has seen, as `KnownSources` takes them."""
    trained, tuned = np.union1d(sources_of(data.splits["train"]), _extra_sources(data)), sources_of(data.splits["dev"])
    if data.saved:
        saved = data.saved.estimator
        trained, tuned = np.union1d(trained, saved.trained_sources), np.union1d(tuned, saved.fitted_sources)
    arrays = {"sources": np.union1d(trained, tuned), "tuned": np.setdiff1d(tuned, trained)}
    if data.corpus.profiles["train"].lack("source"):
        train = [records for records in data.corpus.learning if records.split == "train"]
        segments = (s for records in train for s in records.read(data.cache) if s.source is None)
        arrays["translations"] = np.unique(
            np.fromiter((stand_in_key(s.hypotheses[0].text) for s in segments), np.int64)
        )
    return arrays


def sources_of(shards: Sequence[CachedShard]) -> np.ndarray:
    return np.concatenate([shard.array("layout", "source")[shard.array("layout", "rank") == 0] for shard in shards])


def _extra_sources(data: RunData) -> np.ndarray:
    """The extra text has taught Model 1 and the language models, so it is no fairer a test than train."""
    cache, extra = data.cache, [shard for shard in data.corpus.learning if shard.split == "extra"]

    def read() -> Arrays:
        keys = (source_key(s) for records in extra for s in records.read(cache) if s.source is not None)
        return {"sources": np.fromiter(keys, np.int64)}

    return cache.fetch(key_of("extra sources", [records.digest for records in extra]), read)["sources"]


def norms(data: RunData) -> drift.TrainingStatistics:
    """Of all that the data provides, whatever this job's features read, so that a sweep measures them once."""
    plan, shards = data.plan, evenly(data.corpus.split("train"), _NORMED_SHARDS)

    def measure() -> Arrays:
        firsts: list[Segment] = []
        for records in shards:
            segments = evenly(records.read(plan.cache), drift.NORMED_ON // len(shards))
            firsts += [msgspec.structs.replace(s, hypotheses=s.hypotheses[:1]) for s in segments]
        found = drift.TrainingStatistics.of(firsts, plan.tokenizer, plan.provided)
        return {"norms": np.frombuffer(msgspec.json.encode(found), np.uint8)}

    key = key_of("norms", drift.VERSION, plan.tokenizer, plan.provided, [records.digest for records in shards])
    return msgspec.json.decode(plan.cache.fetch(key, measure)["norms"].tobytes(), type=drift.TrainingStatistics)
