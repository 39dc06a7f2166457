"""Hydra's side of `cemt train`: composition, run folders, sweeps and launchers."""

import logging
import os
import re
import shlex
import signal
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf, read_write

from cemt.errors import InputError
from cemt.training.config import register_schema, typed
from cemt.training.config_errors import configuration_errors
from cemt.training.job import run_job
from cemt.training.objective import Metric
from cemt.training.overrides import anchored, as_typed, for_hydra
from cemt.training.run_folder import RunFolder, describe, mark_outdated
from cemt.training.run_info import RunInfo
from cemt.training.sweep import JobStatus, Sweep
from cemt.training.tables import print_results

logger = logging.getLogger(__name__)

_launch: ContextVar["_Launch"] = ContextVar("launch")


class _Refusal(BaseException):
    """Carries bad input out through Hydra, which would reword an Exception, or make a warning of it."""


class SweepStart(Callback):
    """Hydra calls this before a sweep's first job. It shows the whole sweep to nothing else."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        try:
            with configuration_errors():
                _launch.get().start_sweep(config)
        except InputError as error:
            raise _Refusal from error


class _Launch:
    """`set_up_logging` runs in every job, since a launcher may start it in another process."""

    def __init__(self, set_up_logging: Callable[[], None]) -> None:
        self._set_up_logging = set_up_logging
        self.sweep: Sweep | None = None

    def start_sweep(self, config: DictConfig) -> None:
        objective, self.sweep = Metric.parse(config.objective, "objective"), Sweep.of(config.hydra)
        if "direction" in config.hydra.sweeper:  # Optuna's
            if not self.sweep.keys and not config.hydra.sweeper.custom_search_space:
                raise InputError("a search needs keys to vary, such as 'model.dropout=interval(0,0.5)', or search=mlp")
            with read_write(config.hydra.sweeper):
                config.hydra.sweeper.direction = "maximize" if objective.higher_is_better else "minimize"
        if config.extraction.parts == 1:  # it is to train
            for folder in self.sweep.job_folders():
                mark_outdated(folder)

    def run(self, composed: DictConfig) -> float | None:
        """The dev objective, or None from a sweep's failed job. That fails one trial, where NaN ends a search."""
        self._set_up_logging()
        if self.sweep is None:
            try:
                return _job(composed, None)[1]
            except (InputError, OSError) as error:
                raise _Refusal from error

        number = HydraConfig.get().job.num
        logger.info(f"\njob {number}: {' '.join(as_typed(HydraConfig.get().overrides.task))}")
        try:
            status, objective = _job(composed, self.sweep)
        except (Exception, SystemExit) as error:
            if isinstance(error, SystemExit) and error.code == 128 + signal.SIGTERM:
                raise
            if not isinstance(error, InputError | OSError):
                traceback.print_exc()
            logger.warning(f"job {number} failed: {describe(error)}")
            self.sweep.report(JobStatus(number, "failed", describe(error)))
            return None
        self.sweep.report(JobStatus(number, status))
        return objective


def _job(composed: DictConfig, sweep: Sweep | None) -> tuple[str, float | None]:
    """Run it and print its figures. Returns its status and its objective."""
    settings = HydraConfig.get()
    path, start = Path(settings.runtime.output_dir), Path(settings.runtime.cwd)
    overrides = as_typed(settings.overrides.task)
    info = RunInfo(overrides, OmegaConf.to_container(composed), swept=sweep.swept(overrides) if sweep else {})
    with RunFolder(path, info, sweep.folder if sweep else None, _hydra_files(composed)).locked() as folder:
        config = typed(anchored(composed, start) if settings.job.chdir else composed, overrides)
        status, metrics, _ = run_job(config, folder, reuse_from=sweep.reuse_from if sweep else None)
    if not metrics:
        return status, None
    if status == "trained" or not sweep:
        print_results(metrics)
    if not sweep:
        print(f"Score with:  cemt score {_shown(path / 'model', start)} INPUT")
        print(f"Curves with: tensorboard --logdir {_shown(path, start)}")
    metric = config.dev_objective()
    if (value := metric.value(metrics.get(str(metric.level), {}).get("dev", {}))) is None:
        logger.warning(f"the objective, {metric.level} {metric.title} on dev, is undefined for this run")
    return status, value


def launch(arguments: Sequence[str], set_up_logging: Callable[[], None]) -> None:
    state = _Launch(set_up_logging)

    def job(composed: DictConfig) -> float | None:  # Hydra takes a plain function
        return state.run(composed)

    register_schema()
    _launch.set(state)
    try:
        with _command_line(arguments), configuration_errors():
            hydra.main(config_path="pkg://cemt.conf", config_name="config", version_base="1.3")(job)()
    except _Refusal as refusal:
        raise refusal.__cause__ or refusal from None
    except ValueError:  # as from a search in which no trial succeeded: the jobs know why
        _raise_failures(state.sweep.collect() if state.sweep else [])
        raise
    finally:
        jobs = state.sweep.collect() if state.sweep else []
    if state.sweep:
        counts = Counter(job.status for job in jobs)
        logger.info(f"\njobs: {', '.join(f'{count} {status}' for status, count in counts.items())}")
        if not counts["failed"] and not counts["extracted"]:
            state.sweep.set_aside_surplus(len(jobs))
        if counts["trained"] or counts["reused"]:
            print(f"Table with:  cemt summarize {_shown(state.sweep.folder, Path.cwd())}")
            print(f"Curves with: tensorboard --logdir {_shown(state.sweep.folder, Path.cwd())}")
        _raise_failures(jobs)


def _raise_failures(jobs: Sequence[JobStatus]) -> None:
    if failed := [job for job in jobs if job.error is not None]:
        raise InputError(f"{len(failed)} of {len(jobs)} jobs failed; job {failed[0].number}: {failed[0].error}")


def _shown(path: Path, start: Path) -> str:
    """`start` is the directory that the command was typed in."""
    return shlex.quote(str(path.relative_to(start) if path.is_relative_to(start) else path))


def _hydra_files(composed: DictConfig) -> dict[str, str]:
    """What Hydra saves of a job. Left to itself it would write them first, over those of a run that is to be kept."""
    settings = HydraConfig.get()
    if any(override.startswith("hydra.output_subdir=") for override in settings.overrides.hydra):
        return {}
    parts = {"config": composed, "hydra": HydraConfig.instance().cfg, "overrides": settings.overrides.task}
    return {f".hydra/{name}.yaml": OmegaConf.to_yaml(part) for name, part in parts.items()}


@contextmanager
def _command_line(arguments: Sequence[str]) -> Iterator[None]:
    """Hydra reads sys.argv, and takes no flag between two overrides."""
    ordered = sorted(arguments, key=lambda argument: argument.startswith("-") or not re.search("^~|=", argument))
    argv, environment = sys.argv, dict(os.environ)
    sys.argv = ["cemt train", *for_hydra(ordered, sweep=bool({"-m", "--multirun"} & set(arguments)))]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # or Hydra prints a traceback and exits with status 1
    try:
        yield
    finally:
        sys.argv = argv
        if "HYDRA_FULL_ERROR" not in environment:
            del os.environ["HYDRA_FULL_ERROR"]
