"""What the jobs of a sweep have in common, and what became of each."""

import logging
import shutil
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Transformer
from omegaconf import DictConfig, OmegaConf

from cemt.training.overrides import as_typed, setting
from cemt.training.run_folder import REPLACED, set_aside
from cemt.training.run_info import RUN_INFO, write_json

logger = logging.getLogger(__name__)


class JobStatus(msgspec.Struct):
    """A launcher may run a job on another machine, so this reaches its sweep through a file."""

    number: int
    status: str  # trained, reused, extracted or failed
    error: str | None = None


@dataclass
class Sweep:
    folder: Path
    keys: dict[str, bool]  # those that it varies, and whether all values of each are numbers
    reuse_from: Path  # where finished jobs are looked for
    numbered: bool  # its job folders are 0, 1, 2 and so on
    status_folder: str = field(default_factory=lambda: f".jobs-{uuid.uuid4().hex}")

    @classmethod
    def of(cls, hydra: DictConfig) -> "Sweep":
        """From Hydra's part of the sweep's configuration."""
        written: Any = OmegaConf.to_container(hydra)  # unresolved: ${hydra:job.num} has a value only within a job
        params = written["sweeper"].get("params") or {}
        given = [*(f"{key}={values}" for key, values in params.items()), *written["overrides"]["task"]]
        overrides = {o.get_key_element(): o for o in OverridesParser.create().parse_overrides(given)}
        keys = {setting(as_typed([key])[0])[0]: _is_numeric(o) for key, o in overrides.items() if o.is_sweep_override()}
        folder, raw = Path(hydra.sweep.dir).absolute(), written["sweep"]
        # A folder that is named for the time is new at each launch: the same sweep's earlier one lies beside it.
        reuse_from = folder.parent if "${now:" in Path(str(raw["dir"])).name else folder
        return cls(folder, keys, reuse_from, numbered=raw["subdir"] == "${hydra.job.num}")

    def swept(self, overrides: Sequence[str]) -> dict[str, str | float]:
        """One job's value of each swept key."""
        values = dict(map(setting, overrides))
        return {
            key: float(values[key]) if numeric else values[key] for key, numeric in self.keys.items() if key in values
        }

    def report(self, job: JobStatus) -> None:
        write_json(self.folder / self.status_folder / f"{job.number}.json", job)

    def collect(self) -> list[JobStatus]:
        """What the jobs of this launch have reported, in their order. The files are removed."""
        paths = (self.folder / self.status_folder).glob("*.json")
        jobs = [msgspec.json.decode(path.read_bytes(), type=JobStatus) for path in paths]
        shutil.rmtree(self.folder / self.status_folder, ignore_errors=True)
        return sorted(jobs, key=lambda job: job.number)

    def job_folders(self) -> list[Path]:
        """Those that an earlier sweep has left here, and that this one takes over by their numbers."""
        folders = (path.parent for path in self.folder.glob(f"*/{RUN_INFO}") if self.numbered)
        return sorted((folder for folder in folders if folder.name.isdecimal()), key=lambda folder: int(folder.name))

    def set_aside_surplus(self, jobs: int) -> None:
        """A longer sweep that ran here before left jobs that would pass for this one's."""
        if surplus := [folder for folder in self.job_folders() if int(folder.name) >= jobs]:
            for folder in surplus:
                set_aside(folder, self.folder / REPLACED)
            names = ", ".join(folder.name for folder in surplus)
            logger.info(f"this sweep has no job {names}; an earlier sweep's are now in {self.folder / REPLACED}")


def _is_numeric(override: Override) -> bool:
    if override.is_interval_sweep() or override.is_range_sweep():
        return True
    if override.is_choice_sweep():
        return all(type(value) in (int, float) for value in override.sweep_iterator(Transformer.identity))
    return False
