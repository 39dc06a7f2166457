"""How a trained model does on dev and test, from their cached features: the content of metrics.json."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.datasets.shards import Shards
from cemt.detector.detector import Detector
from cemt.estimator.estimator import Estimator
from cemt.estimator.manifest import Manifest
from cemt.estimator.spans import span_counts
from cemt.estimator.tuning import level_metrics
from cemt.metrics import iroc
from cemt.metrics.outcomes import Outcomes
from cemt.models.predictor import Predictor
from cemt.models.raw import feature_irocs
from cemt.models.validation import DEV_ROWS
from cemt.training.run_data import RunData

logger = logging.getLogger(__name__)

_LAYOUT = ("lengths", "source_lengths", "source", "rank", "ranked", "untranslated", "dataset")


class Predictions:
    """The models' outputs on a whole split."""

    def __init__(self, data: RunData, predictor: Predictor, split: str) -> None:
        self.data, self._split, self._shards = data, split, data.splits[split]
        self._outputs = [predictor.predict(shard.load(shard.levels)) for shard in self._shards]

    def outputs(self, level: str) -> np.ndarray:
        return np.concatenate([outputs[level].numpy() for outputs in self._outputs])

    def outcomes(self, manifest: Manifest, detector: Detector | None = None) -> dict[str, Outcomes]:
        """By level, under the manifest's calibration as it stands."""
        data, outcomes = self.data, {}
        layout = {name: data.column(self._split, "layout", name) for name in _LAYOUT}
        if detector and "sentence" in data.labels:
            layout["margin"] = np.concatenate([detector(s.records.read(data.cache)).margin for s in self._shards])
        for level in data.labels:
            has_errors = level == "word" and "major" in manifest.levels[level].thresholds
            values, spans = data.column(self._split, level), self._span_counts(manifest) if has_errors else None
            outcomes[level] = manifest.outcomes(level, self.outputs(level), layout, values, spans)
        return outcomes

    def _span_counts(self, manifest: Manifest) -> np.ndarray:
        """For span F1, of a model that has learned from raters' errors."""
        counts: list[Any] = []
        for shard, outputs in zip(self._shards, self._outputs, strict=True):
            segments = shard.records.read(self.data.cache)
            chunk = Chunk(segments, manifest.tokenizer)
            counts.append(span_counts(manifest, "word", chunk, segments, outputs["word"].numpy(), shard.layout()))
        return np.concatenate(counts)


def measure(data: RunData, estimator: Estimator, dev: Predictions) -> tuple[dict[str, Any], dict[str, Outcomes]]:
    """The metrics, which the estimator's manifest keeps too, and the outcomes behind them as LEVEL.SPLIT."""
    levels, overlap, kept = estimator.manifest.levels, {}, {}
    splits = [split for split in ("dev", "test") if split in data.splits]
    for split in splits:
        predictions = dev if split == "dev" else Predictions(data, estimator.predictor, split)
        found = predictions.outcomes(estimator.manifest, estimator.detector)
        overlap[split] = _report_overlap(split, data.sources(split), estimator, found)
        for level, outcomes in found.items():
            levels[level].metrics[split] = level_metrics(levels[level], outcomes, data.config.trainer.resamples)
            kept[f"{level}.{split}"] = outcomes
    metrics: dict[str, Any] = {level: trained.metrics for level, trained in levels.items()}
    if data.config.rank_features:
        metrics["features"] = {level: _feature_ranking(data, level, splits) for level in levels}
    return metrics | {"overlap": overlap, "reported": splits[-1]}, kept


def _report_overlap(split: str, sources: np.ndarray, estimator: Estimator, outcomes: Mapping[str, Outcomes]) -> int:
    """How many of the split's segments, whose keys are `sources`, the model has met in an earlier split."""
    seen = estimator.trained_sources if split == "dev" else estimator.fitted_sources
    if count := int(np.isin(sources, seen).sum()):
        level, rows = next(iter(outcomes.items()))
        new = ~np.isin(rows.group, seen)
        areas = iroc(rows.correct, rows.score), iroc(rows.correct[new], rows.score[new]) if new.any() else None
        logger.warning(
            f"{count:,} of the {len(sources):,} segments of {split} repeat a source that the model was"
            f" {'trained' if split == 'dev' else 'trained or tuned'} on, so its figures may be too good"
            + ("" if None in areas else f": the {level} IROC is {areas[0]:.3f} with them, and {areas[1]:.3f} without")
        )
    return count


def _feature_ranking(data: RunData, level: str, splits: Sequence[str]) -> list[dict[str, Any]]:
    """Each feature's IROC on its own, with its sign from dev, best on dev first."""
    samples = {split: Shards(data.splits[split], [level]).sample(5 * DEV_ROWS) for split in splits}
    medians = samples["dev"].matrix(level).nanmedian(0).values.nan_to_num()
    areas = {split: feature_irocs(sample, level, medians).tolist() for split, sample in samples.items()}
    rows = []
    for n, name in enumerate(data.task.columns[level]):
        sign = 1 if areas["dev"][n] >= 0.5 else -1
        rows.append({"name": name, "sign": sign} | {s: 0.5 + sign * (found[n] - 0.5) for s, found in areas.items()})
    return sorted(rows, key=lambda row: -row["dev"])
