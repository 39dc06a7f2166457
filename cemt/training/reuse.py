"""When a finished run can stand for a new one: its configuration, its data and the code are all unchanged."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path

from cemt.data.in_memory import Given
from cemt.data.splits import input_files
from cemt.datasets import hashing
from cemt.training.config import Config
from cemt.training.run_folder import RunFolder, events_of
from cemt.training.run_info import METRICS, RUN_INFO, Fingerprint, RunInfo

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
_MANIFEST = "model/model.json"  # `cemt threshold` stores its cut here, so it may change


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


def is_intact(folder: Path, info: RunInfo) -> bool:
    """The run has finished, and each of its results is still as it was written."""
    try:
        digests = {name: hashing.file_digest(folder / name) for name in info.files}
    except OSError:
        return False
    return METRICS in digests and all(digests[name] == info.files[name] for name in digests if name != _MANIFEST)


def copy_finished(within: Path, folder: RunFolder) -> Path | None:
    """Copy a run with the new run's fingerprint from below `within`, and say which. None if there is none.

    The copy is checked and not the original, which a job in another process may be setting aside.
    """
    for source, info in _finished_runs(within):
        if info.fingerprint == folder.info.fingerprint:
            with suppress(FileNotFoundError):
                for name in info.files:
                    (folder.draft / name).parent.mkdir(exist_ok=True)
                    shutil.copy2(source / name, folder.draft / name)
                if is_intact(folder.draft, info):
                    folder.events.mkdir(exist_ok=True)
                    for path in events_of(source, info):
                        shutil.copy2(path, folder.events / path.name.replace("out.replaced", "out.tfevents"))
                    return source
            shutil.rmtree(folder.draft)
            folder.draft.mkdir()
    return None


def _finished_runs(within: Path) -> Iterator[tuple[Path, RunInfo]]:
    for path in (*within.glob(f"*/{RUN_INFO}"), *within.glob(f"*/*/{RUN_INFO}")):
        if (info := RunInfo.find(path.parent)) and info.files:
            yield path.parent, info
