"""From cached features to a calibrated, measured estimator."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import Tensor

from cemt.corpus.chunk import Chunk
from cemt.corpus.levels import LEVELS
from cemt.datasets.learning import learned_arrays
from cemt.datasets.shards import Shards
from cemt.detector.detector import Detector
from cemt.errors import InputError
from cemt.estimator.estimator import Estimator
from cemt.estimator.manifest import Manifest, TrainedLevel
from cemt.estimator.spans import span_counts, tune_severity
from cemt.estimator.tuning import level_metrics, tune, warn_if_few_to_calibrate
from cemt.metrics.outcomes import Outcomes
from cemt.models import Network, Trainer
from cemt.models.ensemble import Ensemble
from cemt.models.predictor import Predictor
from cemt.models.raw import feature_irocs
from cemt.models.validation import DEV_ROWS
from cemt.resources.training_data import WHOLE
from cemt.training import provenance
from cemt.training.detector import margins, train_detector
from cemt.training.importance import dev_sample, importances, quartiles
from cemt.training.run_data import RunData
from cemt.training.soundness import report_overlap, warn_if_few_to_train

logger = logging.getLogger(__name__)

_LAYOUT = ("lengths", "source_lengths", "source", "rank", "ranked", "untranslated", "dataset")


class Fitting:
    """`fit`, and then `measure`."""

    def __init__(self, data: RunData) -> None:
        self.data, config, plan = data, data.config, data.plan
        self._outputs: dict[str, list[dict[str, Tensor]]] = {}  # of each shard of a split
        specs, profile = config.models(), data.corpus.profiles["train"]
        labels: dict[str, Any] = {level: getattr(config, level).labels() for level in LEVELS} | data.labels
        self.manifest = Manifest(
            tokenizer=plan.tokenizer,
            **labels,
            levels={k: TrainedLevel(model=spec, meaning=data.labels[k].meaning()) for k, spec in specs.items()},
            task=data.task,
            features={f.name: f.version for f in data.features},
            outside_scores=plan.outside_scores,
            extra_features=plan.extra,
            provided=plan.provided,
            requires=data.requires,
            list_size=profile.entries / profile.lists,
            resources=plan.settings,
            datasets=plan.datasets,
        )
        self._predictor = Predictor(specs, data.task, config.trainer.device)
        self._sources: dict[str, np.ndarray] = {}
        self._detector: Detector | None = None  # until the model is tuned, which is done without it

    def _check_classes(self, level: str) -> None:
        meaning, noun, task = self.manifest.levels[level].meaning, LEVELS[level].noun, self.manifest.task
        for split in ("train", "dev"):
            correct = self.manifest.is_correct(level, self.data.label_values(level, split))
            if correct.all() or not correct.any():
                raise InputError(
                    f"{split} has one class only: {correct.sum():,} of its {len(correct):,} {noun}s are correct,"
                    f" where correct means that {meaning}"
                )
            if split == "train":
                count = task.width(level) + len(task.categories_of(level))
                logger.info(f"a {noun} is correct if {meaning}: {correct.mean():.1%} of train; {count} features")

    def _joined(self, split: str, level: str) -> np.ndarray:
        """The model's outputs on a whole split."""
        if split not in self._outputs:
            shards = self.data.splits[split]
            self._outputs[split] = [self._predictor.predict(shard.load(shard.levels)) for shard in shards]
        return np.concatenate([outputs[level].numpy() for outputs in self._outputs[split]])

    def _outcomes(self, split: str) -> dict[str, Outcomes]:
        data, outcomes = self.data, {}
        layout = {name: data.column(split, "layout", name) for name in _LAYOUT}
        if self._detector and "sentence" in data.labels:
            layout["margin"] = margins(self._detector, data.splits[split], data.cache)
        for level in data.labels:
            outputs, values = self._joined(split, level), data.column(split, level)
            outcomes[level] = self.manifest.outcomes(level, outputs, layout, values, self._span_counts(split, level))
        return outcomes

    def _span_counts(self, split: str, level: str) -> np.ndarray | None:
        """For span F1, if the model has learned from raters' errors."""
        if level != "word" or "major" not in self.manifest.levels[level].thresholds:
            return None
        counts: list[Any] = []
        for shard, outputs in zip(self.data.splits[split], self._outputs[split], strict=True):
            segments = shard.records.read(self.data.cache)
            chunk = Chunk(segments, self.manifest.tokenizer)
            counts.append(span_counts(self.manifest, level, chunk, segments, outputs[level].numpy(), shard.layout()))
        return np.concatenate(counts)

    def fit(self, trainer: Trainer) -> Estimator:
        """Nothing here looks at the test split."""
        data, manifest, predictor = self.data, self.manifest, self._predictor
        config, splits = data.config, data.splits
        for level in manifest.levels:
            self._check_classes(level)
            if level in config.losses() and not isinstance(model := predictor.serving(level), Network | Ensemble):
                logger.warning(f"{level}.loss has no effect, as {type(model).__name__} is not trained by gradient")
        if data.saved:
            predictor.start_from(data.saved.estimator.predictor)
        else:
            least = min(model.enough_sources for model in predictor.models.values())
            warn_if_few_to_train(len(np.unique(provenance.sources_of(splits["train"]))), least)
        predictor.fit(Shards(splits["train"]), Shards(splits["dev"]), trainer)

        for level, trained in manifest.levels.items():
            if not predictor.serving(level).weak:
                trained.probabilistic = manifest.task.heads[level] == "nll"
                trained.estimate = None if trained.probabilistic else self.data.scale
        dev = self._outcomes("dev")
        if trainer.recalibrated:
            warn_if_few_to_calibrate(dev, "dev")
        for level, outcomes in dev.items():
            tune(manifest.levels[level], outcomes, trainer.recalibrated)
            if LEVELS[level].lengths:
                tune_severity(manifest.levels[level], self._joined("dev", level), data.column("dev", level))

        manifest.norms = provenance.norms(data)
        self._sources = provenance.source_arrays(data)
        self._detector = train_detector(data)
        training = (
            self._sources | self._describe_features() | (self._detector.to_model_arrays() if self._detector else {})
        )
        arrays = {name: np.array(array) for name, array in learned_arrays(data.plan, WHOLE).items()}
        return Estimator(manifest, data.resources.with_arrays(arrays), predictor, training)

    def _describe_features(self) -> dict[str, np.ndarray]:
        """Give each level its importances, and return the quartiles that explanations need."""
        arrays: dict[str, np.ndarray] = {}
        for model in self._predictor.models.values():
            sample = dev_sample(model, self.data.splits["dev"])
            arrays |= {f"quartiles.{k}": quartiles(sample.matrix(k).numpy()) for k in model.reads(model.task.levels)}
            for level, importance in importances(model, sample, self.data.features):
                self.manifest.levels[level].importance = importance
        for level in (level for level in self.data.plan.levels if f"quartiles.{level}" not in arrays):  # a frozen one
            arrays[f"quartiles.{level}"] = quartiles(self.data.splits["dev"][0].load([level]).matrix(level).numpy())
        return arrays

    def measure(self) -> tuple[dict[str, Any], dict[str, Outcomes]]:
        """The content of metrics.json, which the model keeps too, and the outcomes behind it."""
        config, levels = self.data.config, self.manifest.levels
        splits, kept = [split for split in ("dev", "test") if split in self.data.splits], {}
        fitted, overlap = self._sources["sources"], {}
        earlier = {"dev": np.setdiff1d(fitted, self._sources["tuned"]), "test": fitted}
        for split in splits:
            found, sources = self._outcomes(split), provenance.sources_of(self.data.splits[split])
            overlap[split] = report_overlap(split, sources, earlier[split], found)
            for level, outcomes in found.items():
                levels[level].metrics[split] = level_metrics(levels[level], outcomes, config.trainer.resamples)
                kept[f"{level}.{split}"] = outcomes
        metrics: dict[str, Any] = {level: trained.metrics for level, trained in levels.items()}
        if config.rank_features:
            metrics["features"] = {level: self._ranking(level, splits) for level in levels}
        return metrics | {"overlap": overlap, "reported": splits[-1]}, kept

    def _ranking(self, level: str, splits: Sequence[str]) -> list[dict[str, Any]]:
        """Each feature's IROC on its own, with its sign from dev, best on dev first."""
        samples = {split: Shards(self.data.splits[split], [level]).sample(5 * DEV_ROWS) for split in splits}
        medians = samples["dev"].matrix(level).nanmedian(0).values.nan_to_num()
        areas = {split: feature_irocs(sample, level, medians).tolist() for split, sample in samples.items()}
        rows = []
        for n, name in enumerate(self.manifest.task.columns[level]):
            sign = 1 if areas["dev"][n] >= 0.5 else -1
            rows.append({"name": name, "sign": sign} | {s: 0.5 + sign * (found[n] - 0.5) for s, found in areas.items()})
        return sorted(rows, key=lambda row: -row["dev"])
