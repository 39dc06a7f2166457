"""run.json, which says what a run was asked to do, what its results came from, and why it failed, if it did."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from cemt.datasets.hashing import file_digest
from cemt.errors import InputError
from cemt.files import output

RUN_INFO = "run.json"
METRICS = "metrics.json"  # the last file to appear: a run that has it has finished
OUTDATED = "outdated"  # holds the events of a job that its sweep has tried to replace
_MANIFEST = "model/model.json"  # `cemt threshold` stores its cut here, so it may change
_LONGEST_VALUE = 40
_LONGEST_NAME = 200  # bytes; file systems allow 255


@dataclass(frozen=True)
class Fingerprint:
    """Hashes of all that a run's results depend on."""

    config: str
    data: str
    code: str


class RunInfo(msgspec.Struct, omit_defaults=True):
    overrides: list[str]
    config: Any = None
    error: str | None = None
    swept: dict[str, str | float] = {}  # this job's value of each key that its sweep varies
    attempt: int = 1  # counts the runs in one folder that would otherwise have the same name
    fingerprint: Fingerprint | None = None
    files: dict[str, str] = {}  # a finished run's results, with their checksums

    @classmethod
    def read(cls, folder: Path) -> "RunInfo":
        return msgspec.json.decode((folder / RUN_INFO).read_bytes(), type=cls)

    @classmethod
    def find(cls, folder: Path) -> "RunInfo | None":
        """None if the folder has none that can be read."""
        try:
            return cls.read(folder)
        except (OSError, msgspec.DecodeError, UnicodeDecodeError):
            return None

    def write(self, folder: Path) -> None:
        write_json(folder / RUN_INFO, self)

    @property
    def label(self) -> str:
        """The swept settings, such as `model=mlp20,seed=1`."""
        pairs = (f"{key}={brief(value)[-_LONGEST_VALUE:]}" for key, value in self.swept.items())
        label = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", ",".join(pairs))
        return label.encode()[:_LONGEST_NAME].decode(errors="ignore").rstrip(". ")

    @property
    def name(self) -> str:
        """The folder of its events. An open TensorBoard keeps what it has read under a name, so none is used twice."""
        return self.label if self.attempt == 1 else f"{self.label},attempt={self.attempt}".lstrip(",")

    def is_intact(self, folder: Path) -> bool:
        """The run has finished, and each of its results in `folder` is still as it was written."""
        try:
            changed = {name for name, digest in self.files.items() if file_digest(folder / name) != digest}
        except OSError:
            return False
        return METRICS in self.files and changed <= {_MANIFEST}

    def event_files(self, folder: Path) -> list[Path]:
        """Its TensorBoard files in `folder`, also those that are marked as outdated or set aside."""
        return [path for place in (folder, folder / OUTDATED) for path in (place / self.name).glob("events.out.*")]


def describe(error: BaseException) -> str:
    """The message, after the error's type unless it is bad input."""
    if isinstance(error, InputError | OSError):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def brief(value: str | float) -> str:
    """A setting as people read it: a search draws numbers of seventeen digits."""
    text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    return f"{float(text):.4g}" if re.fullmatch(r"-?\d+\.\d{9,}(e-\d+)?", text) else text


def write_json(path: Path, content: Any) -> None:
    with output(path) as file:
        file.write(msgspec.json.format(msgspec.json.encode(content), indent=1) + b"\n")
