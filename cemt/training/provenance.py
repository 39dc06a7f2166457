"""What a model keeps of its train and dev data.

That is their sources, for cuts; their statistics, for the drift warning; and the features' quartiles and importances,
for explanations.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
import torch

from cemt.corpus.levels import LEVELS
from cemt.corpus.records import Segment, source_key, stand_in_key
from cemt.datasets.batch import Batch
from cemt.datasets.cache import Arrays, key_of
from cemt.datasets.records import evenly
from cemt.datasets.shards import Shards
from cemt.estimator import drift
from cemt.estimator.manifest import Importance, Manifest
from cemt.features.feature import Feature
from cemt.metrics import iroc
from cemt.models.model import Model
from cemt.models.predictor import Predictor
from cemt.training.run_data import RunData

_STATISTICS_SHARDS = 8
_SENTENCES, _WORDS = (2000, 16), (6000, 3)  # rows of dev that describe the features, and the shards they come from


def sources(data: RunData) -> dict[str, np.ndarray]:
    """The keys of all that the model has seen, as `KnownSources` takes them."""
    cache, extra = data.cache, [records for records in data.corpus.learning if records.split == "extra"]

    def read_extra() -> Arrays:
        """The extra text has taught Model 1 and the language models, so it is no fairer a test than train."""
        keys = (source_key(s) for records in extra for s in records.read(cache) if s.source is not None)
        return {"sources": np.fromiter(keys, np.int64)}

    of_extra = cache.fetch(key_of("extra sources", [records.digest for records in extra]), read_extra)["sources"]
    trained, tuned = np.union1d(data.sources("train"), of_extra), data.sources("dev")
    if data.saved:
        saved = data.saved.estimator
        trained, tuned = np.union1d(trained, saved.trained_sources), np.union1d(tuned, saved.fitted_sources)
    arrays = {"sources": np.union1d(trained, tuned), "tuned": np.setdiff1d(tuned, trained)}
    if data.corpus.profiles["train"].lack("source"):
        train = (s for records in data.corpus.learning if records.split == "train" for s in records.read(cache))
        keys = (stand_in_key(segment.hypotheses[0].text) for segment in train if segment.source is None)
        arrays["translations"] = np.unique(np.fromiter(keys, np.int64))
    return arrays


def training_statistics(data: RunData) -> drift.TrainingStatistics:
    """Of all that the data provides, whatever this job's features read, so that a sweep measures them once."""
    plan, shards = data.plan, evenly(data.corpus.split("train"), _STATISTICS_SHARDS)

    def measure() -> Arrays:
        firsts: list[Segment] = []
        for records in shards:
            segments = evenly(records.read(plan.cache), drift.NORMED_ON // len(shards))
            firsts += [msgspec.structs.replace(s, hypotheses=s.hypotheses[:1]) for s in segments]
        found = drift.TrainingStatistics.of(firsts, plan.tokenizer, plan.provided)
        return {"norms": np.frombuffer(msgspec.json.encode(found), np.uint8)}

    key = key_of("norms", drift.VERSION, plan.tokenizer, plan.provided, [records.digest for records in shards])
    return msgspec.json.decode(plan.cache.fetch(key, measure)["norms"].tobytes(), type=drift.TrainingStatistics)


def describe_features(data: RunData, predictor: Predictor, manifest: Manifest) -> dict[str, np.ndarray]:
    """Give each level of the manifest its importances, and return the features' quartiles. Samples keep it cheap."""
    dev, samples = data.splits["dev"], dict[str, Batch]()
    for model in predictor.models.values():
        levels = model.reads(model.task.levels)
        rows, shards = _WORDS if any(LEVELS[level].lengths for level in levels) else _SENTENCES
        sample = Shards(evenly(dev, shards), levels, model.whole_lists).sample(rows)
        samples |= dict.fromkeys(levels, sample)
        for level, importance in _importances(model, sample, [f for f in data.features if f.level in levels]):
            manifest.levels[level].importance = importance
    samples |= {level: dev[0].load([level]) for level in data.plan.levels if level not in samples}  # frozen levels
    return {f"quartiles.{level}": quartiles(sample.matrix(level).numpy()) for level, sample in samples.items()}


def quartiles(matrix: np.ndarray) -> np.ndarray:
    """[2, columns]: the lower and the upper quartile of the known values; NaN where none is known."""
    ranked = np.sort(np.vstack([matrix, np.full((1, matrix.shape[1]), np.nan, matrix.dtype)]), axis=0)
    rows = (np.array([[0.25], [0.75]]) * (~np.isnan(ranked)).sum(axis=0)).astype(np.int64)
    return np.take_along_axis(ranked, rows, axis=0)


def _importances(model: Model, sample: Batch, features: Sequence[Feature]) -> Iterator[tuple[str, Importance]]:
    """Permutation importance: the IROC that is lost when some features' values are shuffled among the rows."""
    rng, task = np.random.default_rng(0), model.task
    orders = {level: torch.from_numpy(rng.permutation(sample.rows(level))) for level in sample.levels}
    labelled = {level: ~sample.correct(level).isnan() for level in task.levels}

    def areas(shuffled: Collection[str]) -> dict[str, float]:
        def mixed(matrix: torch.Tensor, level: str, names: list[str]) -> Any:
            chosen = torch.tensor([name in shuffled for name in names])
            return torch.where(chosen, matrix[orders[level]], matrix) if matrix.numel() else matrix

        matrices = {level: mixed(sample.matrix(level), level, task.columns[level]) for level in sample.levels}
        batch = replace(sample, **matrices, categories=mixed(sample.categories, "word", task.categories))
        with torch.no_grad():
            outputs = model.predict(batch)
        return {k: iroc(sample.correct(k)[rows], outputs[k].cpu()[rows]) or 0.0 for k, rows in labelled.items()}

    whole = areas(()) if features else {}
    families = {name: areas({f.name for f in features if f.family == name}) for name in {f.family for f in features}}
    tags = {tag for feature in features for tag in feature.groups}
    groups = {tag: areas({f.name for f in features if tag in f.groups}) for tag in tags}

    def losses(level: str, by_name: dict[str, dict[str, float]]) -> dict[str, float]:
        lost = {name: round(whole[level] - left[level], 4) for name, left in by_name.items()}
        return dict(sorted(lost.items(), key=lambda item: (-item[1], item[0])))

    for level in task.levels:
        yield level, Importance(sample.rows(level), losses(level, families), losses(level, groups))
