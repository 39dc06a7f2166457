"""The user's private cache folder: what is where, which entries are in use, and the limit on its size."""

import logging
import math
import os
import shutil
import stat
import uuid
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from cemt.errors import InputError

logger = logging.getLogger(__name__)

PARTS = {
    "arrays": "training text, with its labels and features",
    "vectors": "an encoder's pieces and vectors of training text",
    "encoders": "encoders converted to 8 bits",
    "checkpoints": "the weights of runs that have not finished",
    "judge": "a judge's replies, which quote the text",
    "downloads": "public data sets",
    "written": "checksums of the outputs that cemt may replace",
}
EVICTED = ("arrays", "vectors", "encoders", "checkpoints")  # the others cannot be computed again
DEFAULT_LIMIT_GB = 20
_KEY = "[0-9a-f]" * 32


def cache_root(root: str | Path | None = None) -> Path:
    """`root`, or else $CEMT_CACHE, or else the user's cache folder."""
    return Path(root or os.environ.get("CEMT_CACHE") or platformdirs.user_cache_dir("cemt")).expanduser().resolve()


def cache_folder(part: str, root: str | Path | None = None) -> Path:
    """The folder of one part of the cache. It exists, and only its owner can open it."""
    folder = cache_root(root) / part
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.access(folder, os.R_OK | os.W_OK):
        raise InputError(f"cannot write to {folder}; a cache serves one user, so set CEMT_CACHE to a folder of yours")
    if (mode := stat.S_IMODE(folder.stat().st_mode)) & 0o077:
        with suppress(PermissionError):  # some mounts have no modes
            folder.chmod(mode & ~0o077)
    return folder


class Claims:
    """The entries that a job uses, which are safe from eviction for as long as this object lives.

    Their keys are listed in a file, beside a lock that the system frees if the job is killed.
    """

    def __init__(self, root: Path) -> None:
        self._root, self._paths = root, dict[tuple[str, str], Path]()
        self._listing = cache_folder("claims", root) / uuid.uuid4().hex
        self._lock = FileLock(self._listing.with_suffix(".lock"), thread_local=False)

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Claims, (self._root,)  # another process makes claims of its own

    def entry(self, part: str, key: str) -> Path:
        """The place for one file or folder, under a key of 32 hex digits. It counts as used just now."""
        if (part, key) not in self._paths:
            path = cache_folder(part, self._root) / key[:2] / key
            with _eviction_lock(self._root), self._listing.open("a") as listing:
                if not self._lock.is_locked:
                    _keys_in_use(self._root)  # which clears away the claims of jobs that have ended
                    self._lock.acquire()
                listing.write(f"{key}\n")
                path.parent.mkdir(exist_ok=True)
                with suppress(FileNotFoundError):
                    os.utime(path)
            self._paths[part, key] = path
        return self._paths[part, key]


def cache_entry(part: str, key: str, root: str | Path | None = None) -> Path:
    """As `Claims.entry`, for an entry that is not to be evicted while this process lives."""
    cache_folder(part, root).joinpath(key[:2]).mkdir(exist_ok=True)  # the cache may have been deleted meanwhile
    return _process_claims(cache_root(root), os.getpid()).entry(part, key)


@cache
def _process_claims(root: Path, process: int) -> Claims:
    return Claims(root)


def _eviction_lock(root: Path) -> FileLock:
    return FileLock(cache_folder("claims", root) / "eviction")


def _keys_in_use(root: Path) -> set[str]:
    keys: set[str] = set()
    for lock in cache_folder("claims", root).glob("*.lock"):
        listing = lock.with_suffix("")
        try:
            with FileLock(lock, blocking=False):
                listing.unlink(missing_ok=True)
            lock.unlink(missing_ok=True)
        except Timeout:
            keys.update(listing.read_text().split())
    return keys


def size_of(path: Path) -> int:
    size = 0
    for file in (path, *path.rglob("*")):
        with suppress(FileNotFoundError):  # a running job's draft
            size += file.stat().st_size if file.is_file() else 0
    return size


def _entries(root: Path, parts: Iterable[str]) -> list[tuple[Path, list[Path]]]:
    """Each entry, with the files that it consists of: itself, its locks and its drafts. The longest unused is first.

    Only what is named by a key counts, since the root may be a folder that holds other things too.
    """
    entries = defaultdict(list)
    for part in parts:
        for path in (root / part).glob(f"??/{_KEY}*"):
            entries[path.with_name(path.name[:32])].append(path)
    return sorted(entries.items(), key=lambda item: item[0].stat().st_mtime if item[0].exists() else 0)


def size_limit() -> int:
    """In bytes."""
    given = os.environ.get("CEMT_CACHE_GB") or DEFAULT_LIMIT_GB
    with suppress(ValueError):
        if 0 <= float(given) < math.inf:
            return round(float(given) * 1e9)
    raise InputError(f"CEMT_CACHE_GB must be a number of gigabytes, such as 50, not {given!r}")


def evict(limit: int, parts: Iterable[str] = EVICTED, root: str | Path | None = None) -> int:
    """Delete the entries that were used longest ago, until `parts` fit in `limit` bytes. Returns the bytes left.

    Entries that a living process has asked for stay, even if they alone are over the limit.
    """
    root = cache_root(root)
    with _eviction_lock(root):
        for path in root.glob("encoder/*-[0-9].sqlite*"):  # where vectors were kept before; nothing reads them now
            path.unlink(missing_ok=True)
        entries, in_use = _entries(root, parts), _keys_in_use(root)
        sizes = {entry: sum(map(size_of, paths)) for entry, paths in entries}
        total = sum(sizes.values())
        for entry, paths in entries:
            if entry.name not in in_use and (total > limit or not sizes[entry]):
                for path in paths:
                    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
                total -= sizes[entry]
    return total


def enforce_limit(root: Path) -> None:
    if (size := evict(limit := size_limit(), root=root)) > limit:
        logger.warning(
            f"running jobs need {size / 1e9:.3g} GB of cache, and its limit is {limit / 1e9:g} GB;"
            " raise CEMT_CACHE_GB to keep their features for later runs"
        )
