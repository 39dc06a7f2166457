"""run.json, which says what a run was asked to do and why it failed, if it did."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from omegaconf import DictConfig, OmegaConf

from cemt.files import output


def write_json(path: Path, content: Any) -> None:
    with output(path) as file:
        file.write(msgspec.json.format(msgspec.json.encode(content), indent=1) + b"\n")


@contextmanager
def recorded(folder: Path, overrides: Sequence[str], config: Any) -> Iterator[None]:
    settings = OmegaConf.to_container(config) if isinstance(config, DictConfig) else config
    record = {"overrides": list(overrides), "config": settings}
    write_json(folder / "run.json", record)
    (folder / "metrics.json").unlink(missing_ok=True)  # an earlier run's would pass for this one's
    try:
        yield
    except BaseException as error:
        write_json(folder / "run.json", record | {"error": str(error) or type(error).__name__})
        raise
