"""Hydra's side of `cemt train`: composition, run folders, sweeps and launchers."""

import logging
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from cemt.training.config import configuration_errors, register_schema, typed
from cemt.training.overrides import for_hydra
from cemt.training.record import recorded
from cemt.training.run import run
from cemt.training.tables import print_closing

logger = logging.getLogger(__name__)


def launch(arguments: Sequence[str], set_up_logging: Callable[[], None]) -> None:
    """`set_up_logging` runs in every job, since a launcher may start it in another process."""

    def job(composed: DictConfig) -> None:
        set_up_logging()
        hydra_config = HydraConfig.get()
        folder, overrides = Path(hydra_config.runtime.output_dir), list(hydra_config.overrides.task)
        if hydra_config.mode == RunMode.MULTIRUN:
            logger.info(f"\njob {hydra_config.job.num}: {' '.join(overrides)}")
        with recorded(folder, overrides, composed):
            estimator = run(typed(composed), folder, overrides)
        if estimator:
            print_closing(estimator, folder)

    register_schema()
    argv, environment = sys.argv, dict(os.environ)
    sys.argv = ["cemt train", *for_hydra(arguments, sweep=bool({"-m", "--multirun"} & set(arguments)))]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # or Hydra prints a traceback and exits with status 1
    try:
        with configuration_errors():
            hydra.main(config_path="pkg://cemt.conf", config_name="config", version_base="1.3")(job)()
    finally:
        sys.argv = argv
        if "HYDRA_FULL_ERROR" not in environment:
            del os.environ["HYDRA_FULL_ERROR"]
