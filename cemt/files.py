"""Files and folders that appear whole or not at all."""

import errno
import os
import shutil
import stat
import sys
import tempfile
import time
import uuid
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

StrPath = str | os.PathLike[str]

STDOUT = "stdout"  # what errors call it
_STAGES = f".{'[0-9a-f]' * 32}.partial"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_UNCLAIMED_SECONDS = 3600


def identity(path: StrPath) -> Hashable:
    """What all spellings of a path and all links to it share, whether or not it exists yet.

    None for a stream or a device, which may be read and written at once.
    """
    file = Path(path).expanduser()
    if path == "-" or (file.exists() and not (file.is_file() or file.is_dir())):
        return None
    file = Path(os.path.realpath(file))
    return (file.stat().st_dev, file.stat().st_ino) if file.exists() else file


@contextmanager
def naming(name: StrPath, draft: Path | None = None) -> Iterator[None]:
    """Put `name` in the error of a write that finds no room, which names no file, and of one that names `draft`."""
    try:
        yield
    except OSError as error:
        if error.filename is None:
            ours = error.errno in _NO_ROOM
        else:
            ours = draft is not None and any(str(draft) in str(path) for path in (error.filename, error.filename2))
        if ours:
            raise OSError(error.errno, f"cannot write: {error.strerror}", os.fspath(name)) from error
        raise


@contextmanager
def staged(path: StrPath) -> Iterator[Path]:
    """Yield a free name; the file or folder written there replaces `path`, with its permissions, if the block succeeds.

    The draft lies in a hidden folder beside `path`, which is locked while its writer lives. Those of dead writers are
    cleared away first.
    """
    from filelock import FileLock  # slow to import, and only writing needs it

    final = Path(os.path.realpath(os.path.expanduser(path)))
    final.parent.mkdir(parents=True, exist_ok=True)
    _clear_abandoned(final.parent)
    stage = final.with_name(f".{uuid.uuid4().hex}.partial")
    draft = stage / "new.partial"
    with naming(path, stage):
        try:
            stage.mkdir()
            stage.chmod(stat.S_IMODE(stage.stat().st_mode) & ~0o077)  # what it replaces may be private
            with FileLock(stage / "lock"):
                yield draft
                _keep_permissions(final, draft)
                if draft.is_dir() and final.is_dir():
                    _replace_folder(final, draft)
                else:
                    draft.replace(final)
        finally:
            _remove(stage)


def _clear_abandoned(folder: Path) -> None:
    from filelock import FileLock

    for stage in folder.glob(_STAGES):
        with suppress(OSError):  # its writer is alive, or is another user
            if (stage / "new.partial").exists() or (stage / "old").exists():
                with FileLock(stage / "lock", blocking=False):
                    pass
            elif time.time() - stage.stat().st_mtime < _UNCLAIMED_SECONDS:
                continue  # its writer may be about to take the lock
            _remove(stage)


def _remove(stage: Path) -> None:
    if not stage.is_dir():
        with suppress(OSError):
            stage.unlink()
    elif not ((stage / "old").exists() and (stage / "new.partial").exists()):  # else they are the only copies
        shutil.rmtree(stage, ignore_errors=True)


def _keep_permissions(old: Path, new: Path) -> None:
    if not old.exists() or old.is_dir() != new.is_dir():
        return
    for child in new.iterdir() if new.is_dir() else ():
        _keep_permissions(old / child.name, child)
    before = old.stat()
    if hasattr(os, "chown"):
        for owner in ((-1, before.st_gid), (before.st_uid, -1)):
            with suppress(OSError):  # only root may give a file away
                os.chown(new, *owner)
    with suppress(PermissionError):  # some mounts have no modes
        new.chmod(stat.S_IMODE(before.st_mode))


def _replace_folder(final: Path, draft: Path) -> None:
    old = draft.with_name("old")
    try:
        final.rename(old)
        draft.rename(final)
    finally:
        if not final.exists():
            old.rename(final)


@contextmanager
def output(path: StrPath | None) -> Iterator[IO[bytes]]:
    """A binary stream whose bytes reach `path` (stdout for None or "-") only if the block succeeds."""
    target = None if path is None or path == "-" else Path(path).expanduser()
    if target is not None and target.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if target is not None and (target.is_file() or not target.exists()):
        with staged(target) as draft, draft.open("wb") as file:
            yield file
        return
    name = STDOUT if target is None else target
    # A pipe or a device cannot be renamed into place.
    with naming(f"a temporary file in {tempfile.gettempdir()}, for {name}"), tempfile.TemporaryFile() as spool:
        yield spool
        spool.seek(0)
        with naming(name):
            if target is None:
                sys.stdout.flush()
                shutil.copyfileobj(spool, sys.stdout.buffer)
                sys.stdout.buffer.flush()
            else:
                with target.open("wb") as device:
                    shutil.copyfileobj(spool, device)
