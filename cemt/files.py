"""Files and folders that appear whole or not at all."""

import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

StrPath = str | os.PathLike[str]


@contextmanager
def staged(path: StrPath) -> Iterator[Path]:
    """Yield a free name beside `path`; the file or folder written there replaces `path` if the block succeeds."""
    final = Path(path).expanduser().resolve()
    final.parent.mkdir(parents=True, exist_ok=True)
    draft = final.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield draft
        if draft.is_dir() and final.is_dir():
            _replace_folder(final, draft)
        else:
            draft.replace(final)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


def _replace_folder(final: Path, draft: Path) -> None:
    old = draft.with_suffix(".old")
    try:
        final.rename(old)
        draft.rename(final)
    finally:
        if not final.exists():
            old.rename(final)
        elif old.exists():
            shutil.rmtree(old)


@contextmanager
def output(path: StrPath | None) -> Iterator[IO[bytes]]:
    """A binary stream whose bytes reach `path` (stdout for None or "-") only if the block succeeds."""
    to_stdout = path is None or path == "-"
    if path is not None and not to_stdout and (Path(path).is_file() or not Path(path).exists()):
        with staged(path) as draft, draft.open("wb") as file:
            yield file
        return
    with tempfile.TemporaryFile() as spool:  # a pipe or a device cannot be renamed into place
        yield spool
        spool.seek(0)
        if to_stdout:
            sys.stdout.flush()
            shutil.copyfileobj(spool, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        else:
            with open(str(path), "wb") as device:
                shutil.copyfileobj(spool, device)
