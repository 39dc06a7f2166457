"""Hydra's side of `cemt train`: a lone run, or the jobs of a sweep under any launcher."""

import json
import logging
import re
import shlex
import shutil
import signal
import sys
import traceback
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Transformer
from hydra.core.utils import env_override
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf, read_write

from cemt.errors import InputError
from cemt.training.config import register_schema, typed
from cemt.training.job import run_job
from cemt.training.overrides import anchored, as_typed, configuration_errors, for_hydra, setting
from cemt.training.results import Metric, print_results
from cemt.training.run_folder import REPLACED, RunFolder, mark_outdated, set_aside
from cemt.training.run_info import RUN_INFO, RunInfo, describe, write_json

logger = logging.getLogger(__name__)

_sweeps: ContextVar[list["Sweep"]] = ContextVar("sweeps")


def launch(arguments: Sequence[str], set_up_logging: Callable[[], None]) -> None:
    """`set_up_logging` runs in every job, since a launcher may start it in another process."""
    sweeps: list[Sweep] = []  # SweepStart adds one, unless this is a lone run

    def job(composed: DictConfig) -> float | None:
        set_up_logging()
        if sweeps:
            return sweeps[0].run(composed)
        with _past_hydra():
            return _run(composed, None)[1]

    register_schema()
    _sweeps.set(sweeps)
    # Hydra reads sys.argv, and takes no flag between two overrides.
    argv, ordered = sys.argv, sorted(arguments, key=lambda word: word.startswith("-") or not re.search("^~|=", word))
    sys.argv = ["cemt train", *for_hydra(ordered, sweep=bool({"-m", "--multirun"} & set(arguments)))]
    try:
        with env_override({"HYDRA_FULL_ERROR": "1"}), configuration_errors():  # else Hydra prints errors and exits
            hydra.main(config_path="pkg://cemt.conf", config_name="config", version_base="1.3")(job)()
        if sweeps:
            sweeps[0].finish()
    except _Refusal as refusal:
        raise refusal.__cause__ or refusal from None
    except ValueError:  # as from a search in which no trial succeeded: the jobs know why
        if sweeps:
            sweeps[0].raise_failures()
        raise
    finally:
        sys.argv = argv
        if sweeps:
            shutil.rmtree(sweeps[0].reports, ignore_errors=True)


class _Refusal(BaseException):
    """Hydra would reword an Exception, or make a warning of it."""


@contextmanager
def _past_hydra() -> Iterator[None]:
    """Carry bad input out to `launch`."""
    try:
        with configuration_errors():
            yield
    except (InputError, OSError) as error:
        raise _Refusal from error


class SweepStart(Callback):
    """Hydra calls this before a sweep's first job. It shows the whole sweep to nothing else."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        with _past_hydra():
            _sweeps.get().append(Sweep(config))


class Sweep:
    """What the jobs of a sweep have in common, and what became of each.

    Attributes:
        keys: those that it varies, and whether all values of each are numbers.
        reuse_from: where finished jobs are looked for.
        reports: a launcher may run a job on another machine, so each leaves its status and error in this folder.
    """

    def __init__(self, config: DictConfig) -> None:
        objective, sweeper = Metric.parse(config.objective, "objective"), config.hydra.sweeper
        written: Any = OmegaConf.to_container(config.hydra)  # unresolved: ${hydra:job.num} has no value yet
        params = [f"{key}={values}" for key, values in (written["sweeper"].get("params") or {}).items()]
        parsed = OverridesParser.create().parse_overrides([*params, *written["overrides"]["task"]])
        overrides = {override.get_key_element(): override for override in parsed}
        self.keys = {setting(as_typed(key))[0]: _is_numeric(o) for key, o in overrides.items() if o.is_sweep_override()}
        self.folder = Path(config.hydra.sweep.dir).absolute()
        # A folder that is named for the time is new at each launch: the same sweep's earlier one lies beside it.
        self.reuse_from = self.folder.parent if "${now:" in Path(str(written["sweep"]["dir"])).name else self.folder
        self.reports = self.folder / f".jobs-{uuid.uuid4().hex}"
        self._numbered = written["sweep"]["subdir"] == "${hydra.job.num}"

        if "direction" in sweeper:  # Optuna's
            if not self.keys and not sweeper.custom_search_space:
                raise InputError("a search needs keys to vary, such as 'model.dropout=interval(0,0.5)', or search=mlp")
            with read_write(sweeper):
                sweeper.direction = "maximize" if objective.higher_is_better else "minimize"
        if config.extraction.parts == 1:  # it is to train
            for folder in self._job_folders():
                with suppress(OSError):  # the job that needs this folder reports it, and the others go on
                    mark_outdated(folder)

    def swept(self, overrides: Sequence[str]) -> dict[str, str | float]:
        """One job's value of each swept key."""
        own = dict(map(setting, overrides))
        return {key: float(own[key]) if numeric else own[key] for key, numeric in self.keys.items() if key in own}

    def run(self, composed: DictConfig) -> float | None:
        """Run a job, and return its dev objective. A failure gives None, which fails one trial; NaN ends a search."""
        number, cause = HydraConfig.get().job.num, None
        logger.info(f"\njob {number}: {' '.join(map(as_typed, HydraConfig.get().overrides.task))}")
        try:
            status, objective = _run(composed, self)
        except (Exception, SystemExit) as error:
            if isinstance(error, SystemExit) and error.code == 128 + signal.SIGTERM:
                raise
            if not isinstance(error, InputError | OSError):
                traceback.print_exc()
            status, objective, cause = "failed", None, describe(error)
            logger.warning(f"job {number} failed: {cause}")
        write_json(self.reports / f"{number}.json", [number, status, cause])
        return objective

    def finish(self) -> None:
        counts = Counter(status for _, status, _ in self._reported())
        logger.info(f"\njobs: {', '.join(f'{count} {status}' for status, count in counts.items())}")
        # A longer sweep that ran here before left jobs that would pass for this one's.
        surplus = [folder for folder in self._job_folders() if int(folder.name) >= counts.total()]
        if surplus and not counts["failed"] and not counts["extracted"]:
            for folder in surplus:
                set_aside(folder)
            names = ", ".join(folder.name for folder in surplus)
            logger.info(f"this sweep has no job {names}; an earlier sweep's are now in {self.folder / REPLACED}")
        if counts["trained"] or counts["reused"]:
            print(f"Table with:  cemt summarize {_shown(self.folder, Path.cwd())}")
            print(f"Curves with: tensorboard --logdir {_shown(self.folder, Path.cwd())}")
        self.raise_failures()

    def raise_failures(self) -> None:
        jobs = self._reported()
        if failed := [f"job {number}: {cause}" for number, status, cause in jobs if status == "failed"]:
            raise InputError(f"{len(failed)} of {len(jobs)} jobs failed; {failed[0]}")

    def _reported(self) -> list[tuple[int, str, str | None]]:
        return sorted(json.loads(path.read_bytes()) for path in self.reports.glob("*.json"))

    def _job_folders(self) -> list[Path]:
        """The numbered ones, which this sweep takes over from an earlier one."""
        folders = (path.parent for path in self.folder.glob(f"*/{RUN_INFO}") if self._numbered)
        return sorted((folder for folder in folders if folder.name.isdecimal()), key=lambda folder: int(folder.name))


def _is_numeric(override: Override) -> bool:
    if override.is_choice_sweep():
        return all(type(value) in (int, float) for value in override.sweep_iterator(Transformer.identity))
    return override.is_interval_sweep() or override.is_range_sweep()


def _run(composed: DictConfig, sweep: Sweep | None) -> tuple[str, float | None]:
    """Run Hydra's current job and print its figures. Returns its status and its objective."""
    settings = HydraConfig.get()
    path, start = Path(settings.runtime.output_dir), Path(settings.runtime.cwd)
    overrides = list(map(as_typed, settings.overrides.task))
    info = RunInfo(overrides, OmegaConf.to_container(composed), swept=sweep.swept(overrides) if sweep else {})
    # Left to itself, Hydra would write these first, over those of a run that is to be kept.
    parts = {"config": composed, "hydra": HydraConfig.instance().cfg, "overrides": settings.overrides.task}
    hydra_files = {f".hydra/{name}.yaml": OmegaConf.to_yaml(part) for name, part in parts.items()}
    if any(override.startswith("hydra.output_subdir=") for override in settings.overrides.hydra):
        hydra_files = {}

    with RunFolder(path, info, sweep.folder if sweep else None, hydra_files).locked() as folder:
        config = typed(anchored(composed, start) if settings.job.chdir else composed, overrides)
        status, metrics, _ = run_job(config, folder, reuse_from=sweep.reuse_from if sweep else None)
    if not metrics:
        return status, None
    if status == "trained" or not sweep:
        print_results(metrics)
    if not sweep:
        print(f"Score with:  cemt score {_shown(path / 'model', start)} INPUT")
        print(f"Curves with: tensorboard --logdir {_shown(path, start)}")
    if (value := config.dev_objective().value(metrics, "dev")) is None:
        logger.warning(f"the objective, {config.dev_objective()} on dev, is undefined for this run")
    return status, value


def _shown(path: Path, start: Path) -> str:
    """`start` is the directory that the command was typed in."""
    return shlex.quote(str(path.relative_to(start) if path.is_relative_to(start) else path))
