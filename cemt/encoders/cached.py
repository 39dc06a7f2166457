"""A frozen encoder whose vectors are kept by text, so that no text is encoded twice."""

import logging
import sqlite3
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import xxhash
from torch import Tensor

from cemt.cache import cache_entry
from cemt.devices import resolve_device
from cemt.encoders.collator import like_lengths
from cemt.encoders.encoder import FROZEN_LAYERS, Encoder, PretrainedEncoder
from cemt.encoders.files import EncoderFiles
from cemt.errors import InputError

logger = logging.getLogger(__name__)

_BATCH_PIECES = 1024, 32768  # with the padding, on a CPU and on a GPU
_SAVED_TOGETHER = 512, 32768  # texts, on a CPU and on a GPU
_MEMORY = 2**29  # bytes of vectors that stay in memory; a GPU gives half of what it has free
_REPORT_EVERY = 60  # seconds
_VERSION = 3  # of what the store holds


def frozen_encoder(files: EncoderFiles, runtime: str) -> Encoder:
    """The implementation that `features.encoder_runtime` names."""
    if runtime == "float32":
        return PretrainedEncoder(files)
    if runtime == "int8":
        from cemt.encoders.quantized import QuantizedEncoder

        return QuantizedEncoder(files)
    raise InputError(f"features.encoder_runtime is {runtime!r}; choose float32 or int8")


class Vectors(NamedTuple):
    pieces: np.ndarray  # [pieces, 3]: the first character, the one after the last, and the id in the vocabulary
    states: Tensor  # [1 + pieces, FROZEN_LAYERS, width], in half precision; row 0 stands for the whole text


class Memory:
    """The most recently used vectors, up to `capacity` bytes."""

    def __init__(self, capacity: int) -> None:
        self._room = capacity
        self._kept: OrderedDict[str, Vectors] = OrderedDict()

    def get(self, texts: Iterable[str]) -> dict[str, Vectors]:
        found = {text: vectors for text in texts if (vectors := self._kept.pop(text, None))}
        self._kept |= found
        return found

    def put(self, found: Mapping[str, Vectors]) -> None:
        self._kept |= found
        self._room -= sum(vectors.states.nbytes for vectors in found.values())
        while self._room < 0 and self._kept:
            self._room += self._kept.popitem(last=False)[1].states.nbytes


class Store:
    """Vectors under a hash of their text, in one SQLite file. Each `put` is saved at once."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def _connect(self) -> closing[sqlite3.Connection]:
        database = sqlite3.connect(self._path, timeout=600)
        database.execute("pragma page_size = 16384")
        database.execute("create table if not exists vectors (key primary key, checksum, pieces, states)")
        return closing(database)

    def missing(self, texts: Iterable[str]) -> list[str]:
        """The texts without an entry. It reads no vectors."""
        with self._connect() as database:
            query = "select 1 from vectors where key = ?"
            return [text for text in texts if not database.execute(query, [_key(text)]).fetchone()]

    def get(self, texts: Iterable[str]) -> dict[str, Vectors]:
        found = {}
        with self._connect() as database:
            for text in texts:
                query = database.execute("select checksum, pieces, states from vectors where key = ?", [_key(text)])
                for checksum, pieces, states in query:
                    if checksum == _checksum(pieces, states):  # a damaged entry is encoded again
                        table = np.frombuffer(pieces, np.int32).reshape(-1, 3)
                        flat = torch.frombuffer(bytearray(states), dtype=torch.float16)
                        found[text] = Vectors(table, flat.view(1 + len(table), FROZEN_LAYERS, -1))
        return found

    def put(self, found: Mapping[str, Vectors]) -> None:
        with self._connect() as database, database:
            for text, vectors in found.items():
                pieces, states = vectors.pieces.tobytes(), vectors.states.cpu().numpy().tobytes()
                row = [_key(text), _checksum(pieces, states), pieces, states]
                database.execute("insert or replace into vectors values (?, ?, ?, ?)", row)


class CachedEncoder:
    """Gives the vectors of texts, from memory, from disk or from any frozen encoder.

    Args:
        cache: cemt's cache folder. A GPU does without, as it encodes faster than a disk is read.
    """

    def __init__(self, encoder: Encoder, device: str = "auto", cache: Path | None = None) -> None:
        self.encoder, self.device, self._cache = encoder, resolve_device(device), cache
        self._on_gpu = self.device.startswith("cuda")
        self._encoded, self._expected, self._reported = 0.0, 0, time.monotonic()

    @cached_property
    def _memory(self) -> Memory:
        return Memory(torch.cuda.mem_get_info(self.device)[0] // 2 if self._on_gpu else _MEMORY)

    @cached_property
    def _store(self) -> Store | None:
        if self._cache is None or self._on_gpu:
            return None
        key = xxhash.xxh3_128_hexdigest(f"{self.encoder.identity} {_VERSION}".encode())
        return Store(cache_entry("vectors", key, self._cache))

    def fill_cache(self, texts: Iterable[str], progress: Callable[[float], None] = lambda done: None) -> None:
        """Encode ahead of use, texts of like length together. What is done is kept, if this is interrupted."""
        ordered, size = sorted(set(texts), key=lambda text: (len(text), text)), _SAVED_TOGETHER[self._on_gpu]
        ordered = self._store.missing(ordered) if self._store else ordered
        self._encoded, self._expected = 0, len(ordered)
        for start in range(0, len(ordered), size):
            progress(start / len(ordered))
            self.vectors(ordered[start : start + size])

    def vectors(self, texts: Sequence[str]) -> list[Vectors]:
        """The vectors of each text, which is encoded only if it is neither in memory nor on disk."""
        found = self._memory.get(texts)
        if missing := set(texts) - found.keys():
            fresh = self._store.get(missing) if self._store else {}
            if missing := missing - fresh.keys():
                encoded = self._encode(sorted(missing))
                if self._store:
                    self._store.put(encoded)
                fresh |= encoded
            self._memory.put(fresh)
            found |= fresh
        return [found[text] for text in texts]

    def _encode(self, texts: list[str]) -> dict[str, Vectors]:
        """A long text goes through in windows, and windows of like length share a batch."""
        collator = self.encoder.collator
        tables = collator.split(texts)
        by_text = [collator.windows(table[:, 2]) for table in tables]
        windows = [window for found in by_text for window in found]
        states: dict[int, Tensor] = {}
        lengths = np.array([len(ids) + 2 for (ids,) in windows])
        for rows in like_lengths(lengths, len(windows), _BATCH_PIECES[self._on_gpu]):
            states.update(zip(rows.tolist(), self._states([windows[row] for row in rows]), strict=True))
            self._report(len(rows) * len(texts) / len(windows))
        in_order = (states.pop(row) for row in range(len(windows)))
        joined = [_joined([next(in_order) for _ in found]) for found in by_text]
        return dict(zip(texts, map(Vectors, tables, joined), strict=True))

    def _states(self, windows: Sequence[tuple[np.ndarray, ...]]) -> list[Tensor]:
        """Row 0 is the pieces' mean; at the last layer, a pooler's output instead. An empty text has only zeros.

        No result is a view of the batch, so dropping one frees its memory.
        """
        inputs = self.encoder.collator.pad(windows).to(self.device)
        with torch.no_grad(), torch.autocast(inputs.ids.device.type, enabled=False):  # the cache keeps one precision
            layers, pooled = self.encoder(inputs)
        found = []
        for row, pieces in enumerate(layers[inputs.sides == 0].split([len(ids) for (ids,) in windows])):
            whole = pieces.mean(0, keepdim=True) if len(pieces) else layers.new_zeros(1, FROZEN_LAYERS, layers.size(3))
            if pooled is not None and len(pieces):
                whole[0, -1] = pooled[row]
            found.append(torch.cat([whole, pieces]).to(self.device if self._on_gpu else "cpu", torch.float16))
        return found

    def _report(self, texts: float) -> None:
        """A line now and then, which shows in a log file too."""
        self._encoded += texts
        if time.monotonic() - self._reported > _REPORT_EVERY:
            total = f" of {self._expected:,}" if self._encoded <= self._expected else ""
            logger.info(f"encoded {self._encoded:,.0f}{total} texts")
            self._reported = time.monotonic()


def _joined(windows: list[Tensor]) -> Tensor:
    """The row of the whole text is the mean of the windows', weighted by their lengths."""
    if len(windows) == 1:
        return windows[0]
    pieces = [window[1:] for window in windows]
    whole = sum(window[:1].float() * (len(window) - 1) for window in windows) / sum(map(len, pieces))
    return torch.cat([torch.as_tensor(whole).half(), *pieces])


def _key(text: str) -> bytes:
    return xxhash.xxh3_128_digest(text.encode())


def _checksum(pieces: bytes, states: bytes) -> bytes:
    return xxhash.xxh3_64_digest(states, seed=xxhash.xxh3_64_intdigest(pieces))
