"""What the features do on dev: their usual values, and how much a model relies on them. Samples keep it cheap."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from cemt.corpus.levels import LEVELS
from cemt.datasets.batch import Batch
from cemt.datasets.cached import CachedShard
from cemt.datasets.records import evenly
from cemt.datasets.shards import Shards
from cemt.estimator.manifest import Importance
from cemt.features.feature import Feature
from cemt.metrics import iroc
from cemt.models.model import Model

_SENTENCES, _WORDS = (2000, 16), (6000, 3)  # rows of dev, and the shards that they are drawn from


def dev_sample(model: Model, dev: Sequence[CachedShard]) -> Batch:
    levels = model.reads(model.task.levels)
    rows, shards = _WORDS if any(LEVELS[level].lengths for level in levels) else _SENTENCES
    return Shards(evenly(dev, shards), levels, model.whole_lists).sample(rows)


def quartiles(matrix: np.ndarray) -> np.ndarray:
    """[2, columns]: the lower and the upper quartile of the known values; NaN where none is known."""
    ranked = np.sort(np.vstack([matrix, np.full((1, matrix.shape[1]), np.nan, matrix.dtype)]), axis=0)
    rows = (np.array([[0.25], [0.75]]) * (~np.isnan(ranked)).sum(axis=0)).astype(np.int64)
    return np.take_along_axis(ranked, rows, axis=0)


def importances(model: Model, sample: Batch, features: Sequence[Feature]) -> Iterator[tuple[str, Importance]]:
    """Permutation importance: the IROC that is lost when some features' values are shuffled among the rows."""
    rng, task = np.random.default_rng(0), model.task
    features = [feature for feature in features if feature.level in model.reads(task.levels)]
    orders = {level: torch.from_numpy(rng.permutation(sample.rows(level))) for level in sample.levels}

    def areas(shuffled: set[str]) -> dict[str, float]:
        def mixed(matrix: torch.Tensor, level: str, names: list[str]) -> torch.Tensor:
            chosen = torch.tensor([name in shuffled for name in names])
            return torch.where(chosen, matrix[orders[level]], matrix) if matrix.numel() else matrix

        matrices: dict[str, Any] = {
            level: mixed(sample.matrix(level), level, task.columns[level]) for level in sample.levels
        }
        with torch.no_grad():
            outputs = model.predict(
                replace(sample, **matrices, categories=mixed(sample.categories, "word", task.categories))
            )
        known = {level: ~sample.correct(level).isnan() for level in task.levels}
        return {
            level: iroc(sample.correct(level)[rows], outputs[level].cpu()[rows]) or 0.0 for level, rows in known.items()
        }

    whole = areas(set()) if features else {}
    families = {name: areas({f.name for f in features if f.family == name}) for name in {f.family for f in features}}
    tags = {tag for feature in features for tag in feature.groups}
    groups = {tag: areas({f.name for f in features if tag in f.groups}) for tag in tags}

    def losses(level: str, by_name: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
        lost = {name: round(whole[level] - left[level], 4) for name, left in sorted(by_name.items())}
        return dict(sorted(lost.items(), key=lambda item: -item[1]))

    for level in task.levels:
        yield level, Importance(sample.rows(level), losses(level, families), losses(level, groups))
