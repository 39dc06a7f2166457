"""The runs of a sweep, as their folders describe them."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec

from cemt.errors import InputError
from cemt.files import StrPath
from cemt.metrics.outcomes import Outcomes, load_outcomes
from cemt.reports.tables import Estimate

_UNFINISHED = "it did not finish: it was killed, or is still running"


class _Record(msgspec.Struct):
    overrides: list[str]
    error: str | None = None


@dataclass
class Run:
    name: str
    folder: Path
    settings: dict[str, str] = field(default_factory=dict)  # its overrides
    metrics: dict[str, Any] = field(default_factory=dict)
    error: str | None = None

    @classmethod
    def read(cls, folder: Path, name: str) -> "Run":
        """A folder that is incomplete or damaged gives a failed run."""
        run, path = cls(name, folder), folder / "run.json"
        try:
            record = msgspec.json.decode(path.read_bytes(), type=_Record)
            run.settings = dict(map(_setting, record.overrides))
            run.error, path = record.error, folder / "metrics.json"
            if run.error is None:
                run.metrics = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
        except FileNotFoundError:
            run.error = _UNFINISHED
        except msgspec.DecodeError as error:
            run.error = f"{path.name} is damaged: {error}"
        return run


def _setting(override: str) -> tuple[str, str]:
    key, _, value = override.partition("=")
    return key.lstrip("+"), re.sub(r"^'(.*)'$", r"\1", value)


def find_runs(paths: Sequence[StrPath]) -> list[Run]:
    """Every run in or under these folders, each named by its path from their common parent."""
    folders: dict[Path, None] = {}
    for path in paths:
        root = Path(path).expanduser().resolve()
        if not root.is_dir():
            raise InputError(f"{path} is not a folder; give the folder of a sweep or of a run")
        if not (found := dict.fromkeys(_run_folders(root))):
            raise InputError(f"{path} holds no run of `cemt train`")
        folders |= found
    parent = os.path.commonpath([folder.parent for folder in folders])
    return [Run.read(folder, folder.relative_to(parent).as_posix()) for folder in folders]


def _run_folders(folder: Path) -> Iterator[Path]:
    if (folder / "run.json").exists() or (folder / ".hydra").is_dir():  # Hydra writes the latter before a job starts
        yield folder
    for child in sorted(folder.iterdir(), key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(12), path.name)):
        if child.is_dir() and not child.is_symlink() and not child.name.startswith("."):
            yield from _run_folders(child)


@dataclass
class Row:
    """One run, or several whose figures are averaged, such as the seeds of one configuration."""

    runs: list[Run]
    settings: dict[str, str] = field(default_factory=dict)  # those that tell it from the other rows

    @property
    def name(self) -> str:
        return ",".join(run.name for run in self.runs)

    @property
    def error(self) -> str | None:
        """One failed run fails the row: the mean of the others would not be the mean that was asked for."""
        return next((run.error for run in self.runs if run.error is not None), None)

    def has(self, level: str, split: str) -> bool:
        return all(split in run.metrics.get(level, {}) for run in self.runs)

    def estimate(self, level: str, split: str, metric: str) -> Estimate | None:
        """The runs' mean, with the means of their intervals' bounds. None where the metric is undefined."""
        summaries = [run.metrics[level][split] for run in self.runs]
        values, intervals = [s[metric] for s in summaries], [s["intervals"].get(metric) for s in summaries]
        if None in values:
            return None
        if None in intervals:
            return Estimate(fmean(values))
        return Estimate(fmean(values), (fmean(low for low, _ in intervals), fmean(high for _, high in intervals)))

    def value(self, level: str, split: str, metric: str) -> float | None:
        estimate = self.estimate(level, split, metric)
        return estimate.value if estimate else None

    def outcomes(self, level: str, split: str) -> list[Outcomes]:
        key = f"{level}.{split}"
        return [load_outcomes(run.folder / "outcomes.npz", key)[key] for run in self.runs]


def rows_of(runs: Sequence[Run], mean_over: Collection[str] = ()) -> list[Row]:
    """A row for each run; with `mean_over`, for each set of runs that differ in those settings alone."""
    keys = list(dict.fromkeys(key for run in runs for key in run.settings))
    if unknown := [key for key in mean_over if key not in keys]:
        raise InputError(f"no run sets {unknown[0]}; they set {', '.join(keys) or 'nothing'}")
    known = [run for run in runs if run.settings or run.error is None]  # a job may die before it records its settings
    varied = [key for key in keys if key not in mean_over and len({run.settings.get(key) for run in known}) > 1]
    groups = defaultdict(list)
    for run in runs:
        groups[tuple(map(run.settings.get, varied)) if mean_over else run.folder].append(run)
    return [Row(its, {key: its[0].settings.get(key, "") for key in varied}) for its in groups.values()]
