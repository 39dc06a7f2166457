"""A run folder, which takes a new run's results only when they are whole, and sets the earlier run's aside.

It may hold files of the user's too, or be the working directory, so only what a run wrote is ever moved.
"""

import logging
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Self

import msgspec
from filelock import FileLock, Timeout

from cemt.datasets.hashing import file_digest
from cemt.errors import InputError
from cemt.training.run_info import METRICS, OUTDATED, RUN_INFO, RunInfo, describe

logger = logging.getLogger(__name__)

NEXT = ".next"  # the run in progress, or the run.json of one that failed to replace the folder's
REPLACED = ".replaced"
_UNLISTED = ("holdout.jsonl", "outcomes.npz", "features/*.csv.gz")  # the results of a run whose run.json lists none


@dataclass
class RunFolder:
    """The new run writes its results to `draft`, and its events, which are read while it trains, to `events`."""

    path: Path
    info: RunInfo  # of the new run
    sweep: Path | None = None  # the folder of its sweep
    hydra_files: Mapping[str, str] = field(default_factory=dict)
    _info_folder: Path | None = None  # where its run.json is, once it has begun

    @property
    def draft(self) -> Path:
        return self.path / NEXT / "results"

    @property
    def events(self) -> Path:
        return self.path / self.info.name

    @contextmanager
    def locked(self) -> Iterator[Self]:
        """For one run at a time. An error in the block is recorded, and leaves the earlier run's results in place."""
        scratch = self.path / NEXT
        scratch.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(scratch / "lock", blocking=False).acquire()
        except Timeout:
            raise InputError(f"another run is training in {self.path}; wait for it, or choose another folder") from None
        with lock:
            try:
                yield self
            except BaseException as error:
                self.info.error, self.info.files = describe(error), {}
                if self._info_folder is None:
                    self.begin()
                elif self._info_folder == scratch:
                    _delete(self.info.event_files(self.path))
                self.info.write(self._info_folder or scratch)
                raise
            finally:
                shutil.rmtree(self.draft, ignore_errors=True)
                _delete([scratch / "lock"])

    def begin(self) -> None:
        """Give the new run a name and a draft. Where no results are at stake, its run.json is the folder's at once."""
        scratch, info = self.path / NEXT, self.info
        finished = (self.path / METRICS).exists() or (self.path / "model").exists()
        earlier, failed = RunInfo.find(self.path), self._clear_failed()
        for other in (earlier, failed):
            if other and other.label == info.label:
                resumes = not other.files and other.fingerprint and other.fingerprint == info.fingerprint
                shown = other is failed or other.event_files(self.path)
                info.attempt = max(info.attempt, other.attempt + bool(shown and not resumes))
        if earlier and not finished:
            _delete([*_descriptions(self.path), *earlier.event_files(self.path)])
        elif self.sweep:
            mark_outdated(self.path)
        while info.event_files(self.path):  # the user's own
            info.attempt += 1
        self._info_folder = scratch if finished or _descriptions(self.path) else self.path
        self.draft.mkdir()
        if self._info_folder == self.path:
            self._write_descriptions(self.path)
        else:
            info.write(scratch)

    def _clear_failed(self) -> RunInfo | None:
        """Remove what an earlier try to replace the folder's run has left, and return its run.json."""
        failed, current = RunInfo.find(self.path / NEXT), RunInfo.find(self.path)
        if failed and not (current and current.name == failed.name):
            _delete(failed.event_files(self.path))
        for path in (self.path / NEXT).iterdir():
            if path.name != "lock":
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        return failed

    def _write_descriptions(self, folder: Path) -> None:
        self.info.write(folder)
        for name, text in self.hydra_files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")

    def keep(self, earlier: RunInfo) -> bool:
        """The folder's results serve the new run. True if its run.json differs, as its sweep may vary other keys."""
        self._clear_failed()
        self.info.files, self.info.attempt = earlier.files, earlier.attempt if earlier.label == self.info.label else 1
        _move((path, self.events / path.name) for path in earlier.event_files(self.path) if path.parent != self.events)
        if differs := msgspec.json.encode(self.info) != msgspec.json.encode(earlier):
            self._write_descriptions(self.path)
        return differs

    def copy_finished(self, within: Path) -> Path | None:
        """Make the draft a copy of a run below `within` with the same fingerprint, and say which, if there is one.

        The copy is checked and not the original, which a job in another process may be setting aside.
        """
        for source in [path.parent for depth in ("*", "*/*") for path in within.glob(f"{depth}/{RUN_INFO}")]:
            info = RunInfo.find(source)
            if not info or not info.files or info.fingerprint != self.info.fingerprint:
                continue
            with suppress(FileNotFoundError):
                for name in info.files:
                    (self.draft / name).parent.mkdir(exist_ok=True)
                    shutil.copy2(source / name, self.draft / name)
                if info.is_intact(self.draft):
                    self.events.mkdir(exist_ok=True)
                    for path in info.event_files(source):
                        shutil.copy2(path, self.events / path.name.replace("out.replaced", "out.tfevents"))
                    return source
            shutil.rmtree(self.draft)
            self.draft.mkdir()
        return None

    def commit(self) -> None:
        """Put the draft in place."""
        self.info.files = {name.as_posix(): file_digest(self.draft / name) for name in _files(self.draft)}
        self._write_descriptions(self.draft)
        if self._info_folder == self.path:
            _delete(_descriptions(self.path))
        written = _files(self.draft)
        for name in (*written, Path("model")):
            with suppress(OSError):  # there was no such file, or the mount has no modes
                shutil.copymode(self.path / name, self.draft / name)
        old = [name for name in _units([*self._earlier_files(), *written]) if (self.path / name).exists()]
        aside = _free_name((self.sweep or self.path) / REPLACED, self.path)
        leaving = [(self.path / name, aside / _unwatched(name)) for name in old]
        _move([*leaving, *((self.draft / name, self.path / name) for name in reversed(_units(written)))])
        _delete([self.path / NEXT / RUN_INFO])
        if old:
            logger.info(f"what {self.path} held before is now in {aside}")

    def _earlier_files(self) -> list[Path]:
        paths = _descriptions(self.path)
        if earlier := RunInfo.find(self.path):
            names = (name for name in earlier.files if not Path(name).is_absolute() and ".." not in Path(name).parts)
            paths += [*earlier.event_files(self.path), *(self.path / name for name in names)]
        if (self.path / RUN_INFO).exists() and not (earlier and earlier.files):
            paths += [path for pattern in _UNLISTED for path in self.path.glob(pattern)]
        return [path.relative_to(self.path) for path in paths]


def mark_outdated(folder: Path) -> None:
    """So that TensorBoard does not show a job of an earlier sweep as if it were one of the new."""
    if (info := RunInfo.find(folder)) and (folder / METRICS).exists():
        _move((path, folder / OUTDATED / info.name / path.name) for path in (folder / info.name).glob("events.out.*"))


def set_aside(folder: Path) -> None:
    """Move a whole job folder to its sweep's .replaced."""
    aside = _free_name(folder.parent / REPLACED, folder)
    _move([(folder, aside)])
    _move((path, _unwatched(path)) for path in aside.rglob("events.out.*"))


def _descriptions(folder: Path) -> list[Path]:
    """The files that say what a run was asked to do."""
    return [*folder.glob(RUN_INFO), *folder.glob(".hydra/*.yaml")]


def _files(folder: Path) -> list[Path]:
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


def _units(names: Iterable[Path]) -> list[Path]:
    """What is moved, in the order of leaving: first metrics.json, which marks a finished run; last model/ whole."""
    units = dict.fromkeys(Path("model") if name.parts[0] == "model" else name for name in names)
    return sorted(units, key=lambda name: (name != Path(METRICS), name == Path("model")))


def _free_name(replaced: Path, folder: Path) -> Path:
    return replaced / f"{folder.name}_{datetime.now():%Y-%m-%d_%H-%M-%S_%f}"


def _unwatched(path: Path) -> Path:
    """TensorBoard reads every file with `tfevents` in its name, in hidden folders too."""
    return path.with_name(path.name.replace("tfevents", "replaced"))


def _move(moves: Iterable[tuple[Path, Path]]) -> None:
    """Move each source to its target: all of them, or none."""
    done = []
    try:
        for source, target in list(moves):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(source, target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            shutil.move(target, source)
        raise
    _delete(source for source, _ in done if not source.exists())


def _delete(files: Iterable[Path]) -> None:
    """Delete files, and the folders that this leaves empty. A run folder never is, as it holds the lock."""
    for path in files:
        path.unlink(missing_ok=True)
        with suppress(OSError):
            path.parent.rmdir()
            if path.parent.parent.name == OUTDATED:
                path.parent.parent.rmdir()
