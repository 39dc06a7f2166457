"""Training as a plain function, which Hydra calls too."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from cemt.corpus.records import Segment
from cemt.data.in_memory import Given
from cemt.datasets.hashing import hash_of
from cemt.errors import InputError
from cemt.estimator.estimator import Estimator, load
from cemt.files import StrPath
from cemt.metrics.outcomes import save_outcomes
from cemt.models import Trainer
from cemt.devices import limit_threads
from cemt.training.board import Board
from cemt.training.config import Config, as_overrides, resolve
from cemt.training.export import export_holdout, export_matrices
from cemt.training.fitting import Fitting
from cemt.training.job import run_job
from cemt.training.preparation import given
from cemt.training.progress import Progress
from cemt.training.run_data import RunData
from cemt.training.run_folder import RunFolder
from cemt.training.run_info import METRICS, Fingerprint, RunInfo, write_json


def train(
    config: Sequence[str] | Mapping[str, Any] | None = None,
    output: StrPath | None = None,
    *,
    train: Iterable[Segment] | None = None,
    dev: Iterable[Segment] | None = None,
    test: Iterable[Segment] | None = None,
) -> Estimator:
    """Train a model, as `cemt train` does.

    Args:
        config: overrides (["sentence=nist", "model.hidden=10"]) or a mapping ({"sentence": "nist", "seed": 1}).
        output: the run folder, which gets model/, metrics.json and TensorBoard's events. Without it nothing is kept.
            A run that it holds already is moved to its .replaced/ once the new one has succeeded.
        train: records in memory, in place of the configured data.
        dev: more of them. Without it, `data.dev_share` of train's sources is held out.
        test: and more. Without it, dev is reported.
    """
    resolved = resolve(config)
    if resolved.extraction.part is not None:
        raise InputError("extraction.part trains nothing; it is for `cemt train -m`")
    with ExitStack() as stack:
        path = Path(stack.enter_context(tempfile.TemporaryDirectory()) if output is None else output).expanduser()
        with RunFolder(path, RunInfo(as_overrides(config), resolved)).locked() as folder:
            result = run_job(resolved, folder, given(train=train, dev=dev, test=test))
        return result.estimator or load(path, trust_code=True)  # its code is what `config` names


def run(config: Config, folder: Path, events: Path, fingerprint: Fingerprint, records: Given | None) -> Estimator:
    """Read, extract, fit, measure, and save into an empty folder."""
    with Progress() as progress, ExitStack() as stack:
        with progress.stage("reading"):
            data = RunData(config, records)
        with progress.stage("extraction") as show:
            extracted = data.extract(progress=show)

        stack.enter_context(limit_threads(config.trainer.threads))
        board = stack.enter_context(closing(Board(events)))
        checkpoints = stack.enter_context(_checkpoints(data, fingerprint))

        def report(member: str, epoch: int, figures: Mapping[str, float]) -> None:
            board.add_epoch(member, epoch, figures)
            progress.show_epoch(member, epoch / config.trainer.epochs, figures)

        with progress.stage("fitting"):
            fitting = Fitting(data)
            estimator = fitting.fit(_trainer(data.config, report, checkpoints))
        with progress.stage("measuring"):
            metrics, outcomes = fitting.measure()
            board.add_results(data.config, metrics, outcomes)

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


def _trainer(config: Config, report: Callable[..., None], checkpoints: Path | None) -> Trainer:
    return Trainer(
        config.trainer,
        config.seed,
        recalibrated=config.calibration != "none",
        report=report,
        optimizer=config.optimizer,
        scheduler=config.scheduler,
        losses=config.losses(),
        checkpoints=checkpoints,
    )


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
