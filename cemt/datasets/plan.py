"""What is to be computed for each shard, and the cache key of every part of it."""

import inspect
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from cemt.datasets.cache import Cache, key_of
from cemt.datasets.spool import WHOLE, Records
from cemt.features.feature import Feature
from cemt.labels.sentence import SentenceLabels
from cemt.labels.word import WordLabels
from cemt.resources.bundle import ResourceSettings

_CONFIGURED = ("arpa", "encoder", "sentence_labels", "word_labels", "wordnet")  # needs that settings meet, not data


@dataclass(frozen=True)
class Block:
    """Features that are extracted and cached together, whichever of them a job chooses.

    They depend on the same settings, so a sweep over labels leaves the blocks that use none alone.
    """

    level: str
    numeric: tuple[str, ...]
    categorical: tuple[str, ...]
    needs: tuple[str, ...]
    code: str  # for a feature from outside: its version, settings and source

    @property
    def learned(self) -> list[str]:
        """The methods of Learner whose arrays it consults."""
        if "encoder" in self.needs:
            return ["text", "encoder"]
        by_need = {"word_labels": "priors", "sentence_labels": "lexical"}
        return ["text", *(name for need, name in by_need.items() if need in self.needs)]


def blocks_for(chosen: Sequence[Feature], available: Sequence[Feature], outside: Mapping[str, Any]) -> list[Block]:
    """The blocks that hold the chosen features. `outside` has the configuration of each outside feature, by name."""

    def kind(f: Feature) -> tuple[str, tuple[str, ...], str, bool]:
        needs = ("encoder",) if "encoder" in f.needs else tuple(need for need in _CONFIGURED if need in f.needs)
        return f.level, needs, _code(f, outside[f.name]) if f.name in outside else "", "BI" in f.groups

    members = defaultdict(list)
    for feature in available:
        members[kind(feature)].append(feature)
    blocks = []
    for key in dict.fromkeys(map(kind, chosen)):
        numeric, categorical = (tuple(f.name for f in members[key] if f.categorical == c) for c in (False, True))
        blocks.append(Block(key[0], numeric, categorical, key[1], key[2]))
    return blocks


def _code(feature: Feature, spec: Any) -> str:
    try:
        source = inspect.getsource(inspect.getmodule(feature) or type(feature))
    except (OSError, TypeError):  # typed at a prompt or in a notebook, where only its version can tell of a change
        source = ""
    return key_of(feature.version, spec, source)


@dataclass
class Plan:
    """Small and picklable: it is all that a worker process is told."""

    cache: Cache
    tokenizer: str
    settings: ResourceSettings
    sentence: SentenceLabels
    word: WordLabels
    met: list[str]
    outside_scores: list[str]
    extra: dict[str, Any]
    learning: list[Records]
    blocks: list[Block]
    device: str = "auto"
    _keys: dict[tuple[str, int], str] = field(default_factory=dict)

    @cached_property
    def learned(self) -> list[str]:
        return sorted({name for block in self.blocks for name in block.learned})

    @property
    def _measure(self) -> tuple[Any, ...]:
        """What sentence values depend on; the threshold and the head are no part of it."""
        labels = self.sentence
        return labels.measure, labels.name, labels.sign, labels.lowercase

    def resource_key(self, name: str, fold: int) -> str:
        if (name, fold) not in self._keys:
            depends: dict[str, Any] = {
                "text": self.settings.stem,
                "nist": self.sentence.lowercase,
                "priors": (self.settings.stem, self.word),
                "lexical": self._measure,
                "encoder": (self.settings.encoder_checksum, self._measure, self.word),
            }
            data = [records.digest for records in self.learning]
            self._keys[name, fold] = key_of(name, fold, self.tokenizer, data, depends[name])
        return self._keys[name, fold]

    def entries(self, shard: Records) -> dict[str | Block, str]:
        """The cache key of each thing that training reads about a shard."""
        parts: dict[str | Block, Any] = {"layout": ()}
        if self.sentence.measure != "none":
            parts["values"] = self._measure, self.sentence.measure == "nist" and self.resource_key("nist", WHOLE)
        if self.word.measure != "none":
            parts["correct"] = self.word
        if any(block.level == "word" for block in self.blocks):
            parts["words"] = ()
        settings, of_data = self.settings, [need for need in self.met if need not in _CONFIGURED]
        for block in self.blocks:
            pins = {"wordnet": settings.wordnet_version, "arpa": settings.arpa_checksum}
            parts[block] = (
                [self.resource_key(name, shard.fold) for name in block.learned],
                [pins.get(need) for need in block.needs],
                (of_data, settings.posterior_scale),
            )
        return {name: key_of(name, shard.digest, self.tokenizer, part) for name, part in parts.items()}
