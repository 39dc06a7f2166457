"""One run in its folder: reused if a finished run has the same configuration, data and code, and else trained."""

import json
import logging
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from cemt.data.in_memory import Given
from cemt.data.splits import input_files
from cemt.datasets import hashing
from cemt.training.run_folder import RunFolder
from cemt.training.run_info import METRICS, RUN_INFO, Fingerprint, RunInfo
from cemt.training.schema import Config

if TYPE_CHECKING:
    from cemt.estimator.estimator import Estimator

logger = logging.getLogger(__name__)

_WITHOUT_EFFECT = ("objective", "reuse", "extraction.cache", "extraction.workers", "trainer.checkpoint_seconds")
_AFTER_TRAINING = ("cli", "comparison", "conf", "judge", "reports", "service", "translate", "__pycache__")
_LIBRARIES = (
    "lightgbm",
    "numba",
    "numpy",
    "onnxruntime",
    "peft",
    "regex",
    "sacrebleu",
    "scipy",
    "torch",
    "transformers",
)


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
    if reuse and earlier and earlier.fingerprint == hashes and earlier.is_intact(folder.path):
        config.dev_objective()  # all else was checked when it was trained
        logger.info("reused: it has finished before, and nothing has changed")
        metrics = json.loads((folder.path / METRICS).read_bytes())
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
    if source := reuse and within and folder.copy_finished(within):
        logger.info(f"reused: copied from {source}, which has the same configuration, data and code")
    else:
        if reuse and earlier and earlier.files and earlier.fingerprint:
            changed = [part for part, now in asdict(hashes).items() if getattr(earlier.fingerprint, part) != now]
            logger.info(f"the folder's finished run is not reused: its {' and '.join(changed) or 'results'} changed")
        estimator = run.run(config, folder.draft, folder.events, hashes, records)
    metrics = json.loads((folder.draft / METRICS).read_bytes())
    _write_hparams(folder, config, metrics)
    folder.commit()
    return JobResult("reused" if source else "trained", metrics, estimator)


def _write_hparams(folder: RunFolder, config: Config, metrics: dict[str, Any]) -> None:
    from cemt.training.hparams import write_row  # TensorBoard is slow to import

    write_row(folder.events, folder.info, config, metrics)


def fingerprint(config: Config, records: Given | None = None) -> Fingerprint:
    """With `records` in memory, it covers all but them."""
    settings = asdict(config)
    for group, _, name in (key.rpartition(".") for key in _WITHOUT_EFFECT):
        del settings.get(group, settings)[name]
    strings = list(hashing.strings_in(settings))
    files = [*input_files(config.data, records), *hashing.named_files(text for _, text in strings)]
    files += [path for key, name in strings if key in ("init", "encoder") for path in _model_files(name)]
    parts = tuple(sorted({path.name for path in hashing.PACKAGE.glob("[!.]*")} - set(_AFTER_TRAINING)))
    targets = [name for key, name in strings if key in ("_target_", "target") and not name.startswith("torch.")]
    return Fingerprint(
        config=hashing.hash_of(settings),
        data=hashing.hash_of([_digest(path, path.stat().st_ctime_ns, path.stat().st_ino) for path in files]),
        code=hashing.hash_of(hashing.package_hash(parts, _LIBRARIES), hashing.user_code_hash(targets)),
    )


@cache
def _digest(path: Path, *version: int) -> str:
    """The jobs of a sweep read a large file once between them."""
    return hashing.input_digest(path)


def _model_files(name: str) -> list[Path]:
    folder = Path(name).expanduser()
    return hashing.files_in(folder / "model" if (folder / RUN_INFO).exists() else folder)
