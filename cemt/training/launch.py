"""Hydra's side of `cemt train`: composition, run folders, sweeps and launchers."""

import logging
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from cemt.errors import InputError
from cemt.training.config import configuration_errors, register_schema, typed
from cemt.training.overrides import as_typed, for_hydra
from cemt.training.record import recorded
from cemt.training.run import run
from cemt.training.tables import print_closing

logger = logging.getLogger(__name__)


def launch(arguments: Sequence[str], set_up_logging: Callable[[], None]) -> None:
    """`set_up_logging` runs in every job, since a launcher may start it in another process."""
    refusals: list[Exception] = []  # a lone run's, kept from Hydra, which would print a message of its own

    def job(composed: DictConfig) -> None:
        set_up_logging()
        settings = HydraConfig.get()
        folder, overrides = Path(settings.runtime.output_dir), as_typed(settings.overrides.task)
        in_sweep = settings.mode == RunMode.MULTIRUN
        if in_sweep:
            logger.info(f"\njob {settings.job.num}: {' '.join(overrides)}")
        try:
            with recorded(folder, overrides, composed):
                estimator = run(typed(composed), folder, overrides)
        except (InputError, OSError) as error:
            if in_sweep:  # the other jobs go on, and Hydra raises the first failure when all have ended
                logger.warning(f"job {settings.job.num} failed: {error}")
                raise
            refusals.append(error)
        else:
            if estimator:
                print_closing(estimator, folder)

    register_schema()
    with _command_line(arguments), configuration_errors():
        hydra.main(config_path="pkg://cemt.conf", config_name="config", version_base="1.3")(job)()
    if refusals:
        raise refusals[0]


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
