"""Arrays on disk, under a key that says all they depend on."""

import logging
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import xxhash
from filelock import FileLock, Timeout

from cemt.cache import Claims
from cemt.datasets.hashing import hash_of, package_hash

logger = logging.getLogger(__name__)

Arrays = Mapping[str, np.ndarray]
_T = TypeVar("_T")
_PARTS = ("corpus", "formats", "data", "labels", "nn/alignment.py", "encoders", "resources", "features", "datasets")


def code_version() -> str:
    """A hash of the code that cached arrays come from, and of the libraries that define words and labels."""
    return package_hash(_PARTS, ("numpy", "rapidfuzz", "regex", "sacrebleu"))


def key_of(*parts: Any) -> str:
    return hash_of(code_version(), parts)


def _bytes(array: np.ndarray) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def checksum(arrays: Arrays) -> str:
    digest = xxhash.xxh3_128()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(_bytes(array))
    return digest.hexdigest()


def _save(path: Path, array: np.ndarray) -> None:
    """np.save writes through C, which can lose the error of a disk that fills up at the last block."""
    header = np.lib.format.header_data_from_array_1_0(array) | {"fortran_order": False}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        file.write(_bytes(array))


class Cache:
    """An entry is a folder of .npy files and their checksum. It appears whole, and one process at a time makes it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.claims = folder, Claims(folder)
        self.has_grown = False

    def _path(self, key: str) -> Path:
        return self.claims.entry("arrays", key)

    def array(self, key: str, name: str) -> np.ndarray:
        """One array, memory-mapped, of an entry that `has` has checked."""
        return np.load(self._path(key) / f"{name}.npy", mmap_mode="r")

    def open(self, key: str) -> dict[str, np.ndarray]:
        return {path.stem: self.array(key, path.stem) for path in self._path(key).glob("*.npy")}

    def has(self, key: str) -> bool:
        """Whether the entry exists and matches its checksum."""
        path = self._path(key)
        try:
            return (path / "checksum").read_text() == checksum(self.open(key))
        except Exception:  # a damaged header can fail in any of numpy's and Python's parsers
            return False

    def lock(self, key: str, purpose: str = "lock") -> FileLock:
        """A lock on the entry, which the system releases when its holder dies."""
        return FileLock(self._path(key).with_suffix(f".{purpose}"))

    def ensure(self, key: str, compute: Callable[[], Arrays]) -> bool:
        """Make the entry unless it is there. True if this call made it."""
        if self.has(key):
            return False
        with self.lock(key):
            if self.has(key):
                return False
            if self._path(key).exists():
                logger.warning(f"the cache entry {self._path(key)} is damaged; making it again")
            self.put(key, compute())
        return True

    def put(self, key: str, arrays: Arrays) -> None:
        """Write an entry, over any draft that a killed writer left. The caller holds the key's lock."""
        path = self._path(key)
        draft = path.with_suffix(".partial")
        try:
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            for name, array in arrays.items():
                _save(draft / f"{name}.npy", array)
            (draft / "checksum").write_text(checksum(arrays))
            shutil.rmtree(path, ignore_errors=True)
            draft.rename(path)
            self.has_grown = True
        except OSError as error:
            raise OSError(f"cannot write to the cache in {self.folder}; is the disk full? ({error})") from error
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def fetch(self, key: str, compute: Callable[[], Arrays]) -> dict[str, np.ndarray]:
        self.ensure(key, compute)
        return self.open(key)

    def share(self, tasks: Iterable[tuple[str, Callable[[], _T]]]) -> Iterator[_T]:
        """Run each keyed task. One that another process is running is put off until last."""
        postponed = []
        for key, task in tasks:
            try:
                with self.lock(key, "turn").acquire(blocking=False):
                    result = task()
            except Timeout:
                postponed.append((key, task))
            else:
                yield result
        for key, task in postponed:
            with self.lock(key, "turn"):
                result = task()
            yield result
