"""The runs of a sweep, as their folders describe them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import msgspec

from cemt.errors import InputError, did_you_mean
from cemt.files import StrPath
from cemt.metrics.outcomes import Outcomes, load_outcomes
from cemt.tables import Estimate
from cemt.training.overrides import setting
from cemt.training.results import Metric
from cemt.training.run_folder import NEXT
from cemt.training.run_info import METRICS, RUN_INFO, Fingerprint, RunInfo

REPEATS = ("seed", "data.fold")  # runs that differ in these alone repeat one setting
_UNFINISHED = "it did not finish: it was killed, or is still running"


@dataclass
class Run:
    name: str
    folder: Path
    settings: dict[str, str] = field(default_factory=dict)  # its overrides
    metrics: dict[str, Any] = field(default_factory=dict)
    error: str | None = None
    later_error: str | None = None  # of a run that was to replace it
    objective: str | None = None
    fingerprint: Fingerprint | None = None

    @classmethod
    def read(cls, folder: Path, name: str) -> "Run":
        """A folder that is incomplete or damaged gives a failed run."""
        run, file = cls(name, folder), RUN_INFO
        try:
            info = RunInfo.read(folder)
            run.settings, run.fingerprint = dict(map(setting, info.overrides)), info.fingerprint
            run.objective = info.config.get("objective") if isinstance(info.config, dict) else None
            run.error, file = info.error, METRICS
            if run.error is None:
                run.metrics = msgspec.json.decode((folder / METRICS).read_bytes(), type=dict[str, Any])
        except FileNotFoundError:
            run.error = _UNFINISHED
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            run.error = f"{file} is damaged: {error}"
        if later := RunInfo.find(folder / NEXT):
            run.later_error = later.error or _UNFINISHED
        return run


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
    if any((folder / name).exists() for name in (RUN_INFO, NEXT, ".hydra")):  # a killed job may lack the first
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
    def short_name(self) -> str:
        """Many consecutive jobs are named by the first and the last, as 0-14."""

        def stretch(place: tuple[int, Run]) -> object:
            folder, _, number = place[1].name.rpartition("/")
            return (folder, int(number) - place[0]) if number.isdecimal() else place[0]

        parts = []
        for _, places in groupby(enumerate(self.runs), stretch):
            names = [run.name for _, run in places]
            parts += [f"{names[0]}-{names[-1].rpartition('/')[2]}"] if len(names) > 3 else names
        return ",".join(parts if len(parts) <= 5 else [*parts[:2], "...", parts[-1]])

    @property
    def error(self) -> str | None:
        """One failed run fails the row: the mean of the others would not be the mean that was asked for."""
        return next((run.error for run in self.runs if run.error is not None), None)

    def has(self, level: str, split: str) -> bool:
        return all(split in run.metrics.get(level, {}) for run in self.runs)

    def datasets(self, level: str, split: str) -> list[str]:
        """Those that the runs pooled."""
        return list(dict.fromkeys(name for run in self.runs for name in run.metrics[level][split].get("datasets", {})))

    def estimate(self, level: str, split: str, metric: Metric, dataset: str | None = None) -> Estimate | None:
        """The runs' mean and deviation, with the means of their intervals' bounds. None where it is undefined."""
        summaries = [run.metrics[level].get(split, {}) for run in self.runs]
        if dataset is not None:
            summaries = [summary.get("datasets", {}).get(dataset, {}) for summary in summaries]
        estimates: list[Any] = [metric.estimate(summary) for summary in summaries]
        if not all(estimates):
            return None
        values, intervals = [each.value for each in estimates], [each.interval for each in estimates]
        bounds = (fmean(low for low, _ in intervals), fmean(high for _, high in intervals)) if all(intervals) else None
        return Estimate(fmean(values), bounds, deviation=stdev(values) if len(values) > 1 else None)

    def value(self, level: str, split: str, metric: Metric, dataset: str | None = None) -> float | None:
        estimate = self.estimate(level, split, metric, dataset)
        return estimate.value if estimate else None

    def thresholds(self, level: str) -> list[dict[str, float]]:
        """Those that each run's figures were measured at. Empty if its model is gone, or was calibrated again."""
        found = []
        for run in self.runs:
            try:
                manifest = msgspec.json.decode((run.folder / "model" / "model.json").read_bytes())
                found.append({} if manifest.get("adapted_on") else manifest["levels"][level]["thresholds"])
            except (OSError, KeyError, msgspec.DecodeError):
                found.append({})
        return found

    def outcomes(self, level: str, split: str, top1: bool = False) -> list[Outcomes]:
        key = f"{level}.{split}"
        found = [load_outcomes(run.folder / "outcomes.npz", key)[key] for run in self.runs]
        return [rows.select(rows.top1) if top1 and rows.top1 is not None else rows for rows in found]


def rows_of(runs: Sequence[Run], mean_over: Collection[str] | None = None) -> list[Row]:
    """A row for each set of runs that differ in the settings `mean_over` alone; with none of those, for each run.

    By default they are seed and fold. A second run with the same seed and fold, as of another day's code, then starts
    a row of its own.
    """
    keys = list(dict.fromkeys(key for run in runs for key in run.settings))
    if unknown := [key for key in mean_over or () if key not in keys]:
        raise InputError(
            f"no run sets {unknown[0]}; they set {', '.join(keys) or 'nothing'}{did_you_mean(unknown[0], keys)}"
        )
    averaged = REPEATS if mean_over is None else mean_over
    known = [run for run in runs if run.settings or run.error is None]  # a job may die before it records its settings
    varied = [key for key in keys if key not in averaged and len({run.settings.get(key) for run in known}) > 1]
    groups = defaultdict(list)
    seen: Counter[tuple[str | None, ...]] = Counter()
    for run in runs:
        seen[settings := tuple(map(run.settings.get, [*varied, *averaged]))] += 1
        groups[settings[: len(varied)], 0 if mean_over else seen[settings]].append(run)
    return [Row(group, {key: group[0].settings.get(key, "") for key in varied}) for group in groups.values()]
