"""What a frozen encoder makes of a text, and where that is kept: in memory, and in a file that outlives a run."""

import sqlite3
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import xxhash
from torch import Tensor

from cemt.encoders.encoder import FROZEN_LAYERS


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

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._path, timeout=600)
        database.execute("pragma page_size = 16384")
        database.execute("create table if not exists vectors (key primary key, checksum, pieces, states)")
        return database

    def missing(self, texts: Iterable[str]) -> list[str]:
        """Those without an entry. It reads no vectors."""
        with closing(self._connect()) as database:
            query = "select 1 from vectors where key = ?"
            return [text for text in texts if not database.execute(query, [_key(text)]).fetchone()]

    def get(self, texts: Iterable[str]) -> dict[str, Vectors]:
        found = {}
        with closing(self._connect()) as database:
            for text in texts:
                query = database.execute("select checksum, pieces, states from vectors where key = ?", [_key(text)])
                for checksum, pieces, states in query:
                    if checksum == _checksum(pieces, states):  # a damaged entry is encoded again
                        table = np.frombuffer(pieces, np.int32).reshape(-1, 3)
                        flat = torch.frombuffer(bytearray(states), dtype=torch.float16)
                        found[text] = Vectors(table, flat.view(1 + len(table), FROZEN_LAYERS, -1))
        return found

    def put(self, found: Mapping[str, Vectors]) -> None:
        with closing(self._connect()) as database, database:
            for text, vectors in found.items():
                pieces, states = vectors.pieces.tobytes(), vectors.states.cpu().numpy().tobytes()
                row = [_key(text), _checksum(pieces, states), pieces, states]
                database.execute("insert or replace into vectors values (?, ?, ?, ?)", row)


def _key(text: str) -> bytes:
    return xxhash.xxh3_128_digest(text.encode())


def _checksum(pieces: bytes, states: bytes) -> bytes:
    return xxhash.xxh3_64_digest(states, seed=xxhash.xxh3_64_intdigest(pieces))
