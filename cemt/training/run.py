"""Training as a plain function, which Hydra calls too."""

import logging
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from cemt.datasets.extraction import extract
from cemt.errors import InputError
from cemt.estimator.estimator import Estimator
from cemt.files import StrPath
from cemt.metrics.outcomes import save_outcomes
from cemt.threads import limit_threads
from cemt.training.board import Board
from cemt.training.config import Config, resolve
from cemt.training.export import export_holdout, export_matrices
from cemt.training.fitting import Fitting
from cemt.training.preparation import device_for, prepare
from cemt.training.progress import Progress
from cemt.training.record import recorded, write_json

logger = logging.getLogger(__name__)


def train(config: Sequence[str] | Mapping[str, Any] | None = None, output: StrPath | None = None) -> Estimator:
    """Train from overrides (["sentence=nist", "model.hidden=10"]) or a mapping ({"sentence": "nist", "seed": 1}).

    `output` is the run folder: it gets model/, metrics.json and TensorBoard's events. Without it nothing is kept.
    """
    typed = resolve(config)
    if typed.extraction.part is not None:
        raise InputError("extraction.part trains nothing; it is for `cemt train -m`")
    overrides = [f"{k}={v}" for k, v in config.items()] if isinstance(config, Mapping) else list(config or [])
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()) if output is None else output).expanduser()
        with recorded(folder, overrides, typed):
            estimator = run(typed, folder, overrides)
    assert estimator is not None
    return estimator


def run(config: Config, folder: Path, overrides: Sequence[str]) -> Estimator | None:
    """One job. It returns None if it was only to fill the cache with one part of the shards."""
    config = replace(config, trainer=replace(config.trainer, device=device_for(config.trainer.device)))
    part, clock = config.extraction.part, [time.perf_counter()]
    with Progress() as progress:
        progress.show("reading", None)
        prepared = prepare(config)
        progress.show("reading", 1)
        clock.append(time.perf_counter())
        shards = prepared.corpus.shards if part is None else prepared.corpus.shards[part :: config.extraction.parts]
        progress.show("features", None)
        workers = config.extraction.workers
        extracted = extract(
            prepared.plan, shards, prepared.outside, workers, lambda done: progress.show("features", done)
        )
        progress.show("features", 1)
        clock.append(time.perf_counter())
        if part is not None:
            return None

        with limit_threads(config.trainer.threads), closing(Board(folder)) as board:

            def report(name: str, epoch: int, figures: Mapping[str, float]) -> None:
                board.add_epoch(name, epoch, figures)
                progress.show_epoch(name, epoch / config.trainer.epochs, figures)

            fitting = Fitting(config, prepared)
            estimator = fitting.fit(report)
            clock.append(time.perf_counter())
            metrics, outcomes = fitting.measure()
            board.add_results(config, overrides, metrics, outcomes)
    clock.append(time.perf_counter())

    stages = ("reading", "extraction", "fitting", "measuring")
    seconds = {stage: round(clock[n + 1] - clock[n], 2) for n, stage in enumerate(stages)}
    if config.extraction.export:
        export_matrices(fitting, folder / "features")
    export_holdout(prepared, folder / "holdout.jsonl")
    save_outcomes(folder / "outcomes.npz", outcomes)
    estimator.save(folder / "model")
    write_json(folder / "metrics.json", metrics | {"seconds": seconds, "shards_extracted": extracted})
    return estimator
