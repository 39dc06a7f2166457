"""From a configuration to a saved model. `run` goes through the steps in order."""

import logging
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from cemt.corpus.levels import LEVELS
from cemt.data.in_memory import Given
from cemt.datasets.hashing import hash_of
from cemt.datasets.plan import learned_arrays
from cemt.datasets.shards import Shards
from cemt.devices import limit_threads
from cemt.errors import InputError
from cemt.estimator.estimator import Estimator
from cemt.estimator.manifest import Manifest, TrainedLevel
from cemt.estimator.tuning import tune, tune_severity, warn_if_few_to_calibrate
from cemt.metrics.outcomes import save_outcomes
from cemt.models import Network, Trainer
from cemt.models.ensemble import Ensemble
from cemt.models.predictor import Predictor
from cemt.resources.resource import WHOLE
from cemt.training import provenance
from cemt.training.board import Board
from cemt.training.detector import train_detector
from cemt.training.export import export_holdout, export_matrices
from cemt.training.measuring import Predictions, measure
from cemt.training.progress import Progress
from cemt.training.run_data import RunData
from cemt.training.run_info import METRICS, Fingerprint, write_json
from cemt.training.schema import Config

logger = logging.getLogger(__name__)

_ENOUGH_TO_TRAIN = 1000  # sources; docs/results.md has what fewer cost


def run(config: Config, folder: Path, events: Path, fingerprint: Fingerprint, records: Given | None) -> Estimator:
    """Read, extract, fit, measure, and save into an empty folder. Test is predicted last, and chooses nothing."""
    with Progress() as progress:
        with progress.stage("reading"):
            data = RunData(config, records)
            config = data.config
        with progress.stage("extraction") as show:
            extracted = data.extract(progress=show)

        with limit_threads(config.trainer.threads), Board(events) as board, _checkpoints(data, fingerprint) as kept:

            def report(member: str, epoch: int, figures: Mapping[str, float]) -> None:
                board.add_epoch(member, epoch, figures)
                progress.show_epoch(member, epoch / config.trainer.epochs, figures)

            with progress.stage("fitting"):
                predictor = _fit(data, _trainer(config, report, kept))
                manifest, dev = _manifest(data, predictor), Predictions(data, predictor, "dev")
                _calibrate(manifest, dev, config.calibration != "none")
                arrays = provenance.sources(data) | provenance.describe_features(data, predictor, manifest)
                arrays |= train_detector(data)
                learned = {name: np.array(array) for name, array in learned_arrays(data.plan, WHOLE).items()}
                estimator = Estimator(manifest, data.resources.with_arrays(learned), predictor, arrays)
            with progress.stage("measuring"):
                metrics, outcomes = measure(data, estimator, dev)
                board.add_results(config, metrics, outcomes)

            if data.saved and data.saved.frozen:
                data.saved.add_frozen_levels(estimator)
            if config.extraction.export:
                export_matrices(data, folder / "features")
            export_holdout(data, folder / "holdout.jsonl")
            save_outcomes(folder / "outcomes.npz", outcomes)
            estimator.save(folder / "model")
            estimator.metrics = metrics | {"seconds": progress.seconds, "shards_extracted": extracted}
            write_json(folder / METRICS, estimator.metrics)
    return estimator


def extract_part(config: Config) -> None:
    """Only fill the cache, with the shards of `extraction.part`."""
    with Progress() as progress, progress.stage("extraction") as show:
        data = RunData(config)
        data.extract(data.corpus.shards[config.extraction.part :: config.extraction.parts], show)


@contextmanager
def _checkpoints(data: RunData, fingerprint: Fingerprint) -> Iterator[Path | None]:
    """A folder in the cache, which the same run finds again if this one does not finish.

    None while the same run is under way in another process.
    """
    key = hash_of(fingerprint, [list(data.plan.entries(shard).values()) for shard in data.corpus.shards])
    folder = data.cache.claims.entry("checkpoints", key)
    try:
        lock = FileLock(folder.with_suffix(".lock"), blocking=False).acquire()
    except Timeout:
        yield None
        return
    with lock:
        if data.config.reuse is False:
            shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(exist_ok=True)
        yield folder
        shutil.rmtree(folder)


def _trainer(config: Config, report: Callable[..., None], checkpoints: Path | None) -> Trainer:
    return Trainer(
        config.trainer,
        config.seed,
        recalibrated=config.calibration != "none",
        report=report,
        optimizer=config.optimizer,
        scheduler=config.scheduler,
        losses={level: settings.loss for level, settings in config.levels().items() if settings.loss},
        checkpoints=checkpoints,
    )


def _fit(data: RunData, trainer: Trainer) -> Predictor:
    """Each level's model, fitted on train and stopped on dev."""
    predictor = Predictor(data.config.models(), data.task, trainer.config.device)
    for level in data.labels:
        _check_classes(data, level)
        if level in trainer.losses and not isinstance(model := predictor.serving(level), Network | Ensemble):
            logger.warning(f"{level}.loss has no effect, as {type(model).__name__} is not trained by gradient")
    sources = len(np.unique(data.sources("train")))
    if data.saved:
        predictor.start_from(data.saved.estimator.predictor)
    elif sources < min(model.enough_sources for model in predictor.models.values()):
        logger.warning(
            f"{sources:,} sources are few to train on, so the model will rank poorly; {_ENOUGH_TO_TRAIN:,} will do, and"
            " more are better. With fewer, start from the ready-made model: add init=multilingual"
        )
    predictor.fit(Shards(data.splits["train"]), Shards(data.splits["dev"]), trainer)
    return predictor


def _check_classes(data: RunData, level: str) -> None:
    labels, noun = data.labels[level], LEVELS[level].noun
    for split in ("train", "dev"):
        correct = labels.is_correct(data.label_values(level, split))
        if correct.all() or not correct.any():
            raise InputError(
                f"{split} has one class only: {correct.sum():,} of its {len(correct):,} {noun}s are correct,"
                f" where correct means that {labels.meaning()}"
            )
        if split == "train":
            count = data.task.width(level) + len(data.task.categories_of(level))
            logger.info(f"a {noun} is correct if {labels.meaning()}: {correct.mean():.1%} of train; {count} features")


def _manifest(data: RunData, predictor: Predictor) -> Manifest:
    """What model.json says of the fitted models, before they are calibrated."""
    plan, profile, levels = data.plan, data.corpus.profiles["train"], {}
    for level, spec in data.config.models().items():
        trained = levels[level] = TrainedLevel(model=spec, meaning=data.labels[level].meaning())
        if not predictor.serving(level).weak:
            trained.probabilistic = data.task.heads[level] == "nll"
            trained.estimate = None if trained.probabilistic else data.scale
    labels: dict[str, Any] = {level: getattr(data.config, level).labels() for level in LEVELS} | data.labels
    return Manifest(
        tokenizer=plan.tokenizer,
        **labels,
        levels=levels,
        task=data.task,
        features={f.name: f.version for f in data.features},
        outside_scores=plan.outside_scores,
        extra_features=plan.extra,
        provided=plan.provided,
        requires=data.requires,
        list_size=profile.entries / profile.lists,
        resources=plan.settings,
        datasets=plan.datasets,
        norms=provenance.training_statistics(data),
    )


def _calibrate(manifest: Manifest, dev: Predictions, probabilities: bool) -> None:
    """Set each level's thresholds on dev, and with `probabilities` its calibration. The detector has no say in it."""
    outcomes = dev.outcomes(manifest)
    if probabilities:
        warn_if_few_to_calibrate(outcomes, "dev")
    for level, trained in manifest.levels.items():
        tune(trained, outcomes[level], probabilities)
        if LEVELS[level].lengths:
            tune_severity(trained, dev.outputs(level), dev.data.column("dev", level))
