"""One run in its folder: reused if it has finished before, and else trained."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from cemt.data.in_memory import Given
from cemt.training.config import Config
from cemt.training.reuse import copy_finished, fingerprint, is_intact
from cemt.training.run_folder import RunFolder
from cemt.training.run_info import METRICS, Fingerprint, RunInfo

if TYPE_CHECKING:
    from cemt.estimator.estimator import Estimator

logger = logging.getLogger(__name__)


class JobResult(NamedTuple):
    status: str  # trained, reused, or extracted: it only filled the cache
    metrics: dict[str, Any]
    estimator: "Estimator | None" = None  # if it was trained


def run_job(
    config: Config, folder: RunFolder, records: Given | None = None, reuse_from: Path | None = None
) -> JobResult:
    """`folder` is locked. `reuse_from` is where another job may have done the same; by default, in its sweep."""
    info, earlier, hashes = folder.info, RunInfo.find(folder.path), fingerprint(config, records)
    info.fingerprint = None if records or config.extraction.part is not None else hashes
    reuse = info.fingerprint and (folder.sweep is not None if config.reuse is None else config.reuse)
    if reuse and earlier and earlier.fingerprint == hashes and is_intact(folder.path, earlier):
        config.dev_objective()  # all else was checked when it was trained
        logger.info("reused: it has finished before, and nothing has changed")
        metrics = _read_metrics(folder.path)
        if folder.keep(earlier):
            _write_hparams(folder, config, metrics)
        return JobResult("reused", metrics)

    # torch takes seconds to import, which --help and a job that is reused in place are spared
    from cemt.estimator.folder import check_replaceable
    from cemt.training import run

    config.check()
    if config.extraction.part is not None:
        if not (folder.path / METRICS).exists():
            folder.begin()
        run.extract_part(config)
        return JobResult("extracted", {})

    check_replaceable(folder.path / "model")
    folder.begin()
    within, estimator = reuse_from or folder.sweep, None
    if source := reuse and within and copy_finished(within, folder):
        logger.info(f"reused: copied from {source}, which has the same configuration, data and code")
    else:
        if reuse and earlier and earlier.files and earlier.fingerprint:
            logger.info(f"the folder's finished run is not reused: its {_changes(earlier.fingerprint, hashes)} changed")
        estimator = run.run(config, folder.draft, folder.events, hashes, records)
    metrics = _read_metrics(folder.draft)
    _write_hparams(folder, config, metrics)
    folder.commit()
    return JobResult("reused" if source else "trained", metrics, estimator)


def _changes(earlier: Fingerprint, now: Fingerprint) -> str:
    names = [name for name in Fingerprint.__struct_fields__ if getattr(earlier, name) != getattr(now, name)]
    return " and ".join(names) or "results"


def _read_metrics(folder: Path) -> dict[str, Any]:
    return msgspec.json.decode((folder / METRICS).read_bytes())


def _write_hparams(folder: RunFolder, config: Config, metrics: dict[str, Any]) -> None:
    from cemt.training.hparams import write_row  # TensorBoard is slow to import

    write_row(folder.events, folder.info, config, metrics)
