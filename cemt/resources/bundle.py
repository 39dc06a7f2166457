"""Everything that features consult, in one place."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from cemt.corpus.keys import Table
from cemt.corpus.text import Text
from cemt.resources import ngrams
from cemt.resources.arpa import Arpa
from cemt.resources.encoder import Encoder
from cemt.resources.wordnet import WordNet


class ResourceSettings(msgspec.Struct, frozen=True):
    """The settings that a model is saved with. Outside resources are named and pinned, not copied."""

    stem: int = 6
    posterior_scale: float = 1.0
    wordnet_version: str | None = None
    arpa: str | None = None
    arpa_checksum: str | None = None
    encoder: str | None = None
    encoder_checksum: str | None = None


class Outside:
    """The large outside resources, each opened when it is first used."""

    def __init__(self, settings: ResourceSettings, device: str = "auto", cache: Path | None = None) -> None:
        self._settings, self._device, self._cache = settings, device, cache

    @cached_property
    def wordnet(self) -> WordNet:
        return WordNet(self._settings.wordnet_version)

    @cached_property
    def arpa(self) -> Arpa:
        return Arpa(str(self._settings.arpa), self._settings.arpa_checksum)

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(str(self._settings.encoder), self._settings.encoder_checksum, self._device, self._cache)


class Resources:
    """`arrays` holds what was learned from the training data: for one fold, or from all of it."""

    def __init__(self, settings: ResourceSettings, arrays: Mapping[str, np.ndarray], outside: Outside) -> None:
        self.settings, self.arrays, self.outside = settings, arrays, outside
        self._tables: dict[str, Table] = {}

    def table(self, name: str) -> Table:
        if name not in self._tables:
            self._tables[name] = Table(self.arrays[f"{name}.keys"], self.arrays[f"{name}.values"])
        return self._tables[name]

    def read(self, lm: str, text: Text) -> ngrams.Reading:
        """What "source_lm" or "target_lm" says of a text."""
        tables = [(self.table(f"{lm}.{n}"), self.table(f"{lm}.{n}.history")) for n in range(1, ngrams.ORDER + 1)]
        return ngrams.read(text, tables, len(self.arrays[f"{lm}.1.keys"]))
