"""Arrays on disk, under a key that says all they depend on."""

import logging
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import xxhash
from filelock import FileLock

from cemt.files import staged

logger = logging.getLogger(__name__)

Arrays = Mapping[str, np.ndarray]
_PARTS = ("corpus", "formats", "labels", "resources", "features", "datasets")


@cache
def _code_version() -> str:
    """A hash of the code that cached arrays come from."""
    root = Path(__file__).parents[1]
    return xxhash.xxh3_128_hexdigest(
        b"".join(p.read_bytes() for part in _PARTS for p in sorted(root.glob(f"{part}/*.py")))
    )


def key_of(*parts: Any) -> str:
    return xxhash.xxh3_128_hexdigest(msgspec.json.encode([_code_version(), parts], order="sorted"))


def _checksum(arrays: Arrays) -> str:
    digest = xxhash.xxh3_128()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


class Cache:
    """An entry is a folder of .npy files and their checksum. It appears whole, and one process at a time makes it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _path(self, key: str) -> Path:
        return self.folder / "arrays" / key[:2] / key

    def array(self, key: str, name: str) -> np.ndarray:
        """One array, memory-mapped, of an entry that `has` vouched for."""
        return np.load(self._path(key) / f"{name}.npy", mmap_mode="r")

    def open(self, key: str) -> dict[str, np.ndarray]:
        return {path.stem: self.array(key, path.stem) for path in self._path(key).glob("*.npy")}

    def has(self, key: str) -> bool:
        """The entry is there, and undamaged."""
        try:
            return (self._path(key) / "checksum").read_text() == _checksum(self.open(key))
        except Exception:  # a damaged header can fail in any of numpy's and Python's parsers
            return False

    def ensure(self, key: str, compute: Callable[[], Arrays]) -> bool:
        """Make the entry unless it is there. True if this call made it."""
        if self.has(key):
            return False
        path = self._path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if self.has(key):
                return False
            if path.exists():
                logger.warning(f"the cache entry {path} is damaged; making it again")
            self.put(key, compute())
        return True

    def put(self, key: str, arrays: Arrays) -> None:
        try:
            with staged(self._path(key)) as draft:
                draft.mkdir()
                for name, array in arrays.items():
                    np.save(draft / f"{name}.npy", array)
                (draft / "checksum").write_text(_checksum(arrays))
        except OSError as error:
            raise OSError(f"cannot write to the cache in {self.folder}; is the disk full? ({error})") from error

    def fetch(self, key: str, compute: Callable[[], Arrays]) -> dict[str, np.ndarray]:
        self.ensure(key, compute)
        return self.open(key)
