"""One pass over a data set, which leaves it in the cache as shards of records."""

import gc
import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import msgspec
import numpy as np
import xxhash

from cemt.corpus.chunk import weight
from cemt.corpus.limits import too_long
from cemt.corpus.profile import Profile, check_provides
from cemt.corpus.records import Hypothesis, Segment, changed, fault, source_key
from cemt.corpus.tokens import tokenizer
from cemt.data.config import DataConfig
from cemt.data.in_memory import Given
from cemt.data.splits import input_files, iter_splits
from cemt.datasets.cache import Cache, key_of
from cemt.datasets.hashing import input_digest
from cemt.errors import InputError
from cemt.resources.resource import FOLDS, WHOLE

logger = logging.getLogger(__name__)

SHARD_SIZE = 1_000_000  # characters, roughly
LEARNED_FROM = 16  # hypotheses of each list that priors are learned from, spread evenly over its ranks
_LEARNED_FIELDS = ("text", "words", "tags", "source_tags", "quality", "errors", "errors_by")
_SOURCELESS_SHARE, _MOST_SOURCELESS = 0.1, 10_000  # up to these, records without a source are left out

_T = TypeVar("_T")


def evenly(items: Sequence[_T], count: int) -> Sequence[_T]:
    """At most `count` of them, at even steps."""
    return items[:: -(-len(items) // count) or 1]


class RecordShard(msgspec.Struct, frozen=True):
    """Some segments in the cache. `digest` depends on their content alone, not on where they were read."""

    key: str
    digest: str
    split: str
    fold: int
    size: int

    def read(self, cache: Cache) -> list[Segment]:
        segments = msgspec.msgpack.decode(cache.array(self.key, "segments").data, type=list[Segment])
        origins = msgspec.msgpack.decode(cache.array(self.key, "origins").data)
        for segment, origin in zip(segments, origins, strict=True):
            segment.origin = origin
        return segments


class Corpus(msgspec.Struct):
    shards: list[RecordShard]  # of train, dev and test
    learning: list[RecordShard]  # train with its lists thinned, and the extra text: what resources are learned from
    holdout: list[RecordShard]
    profiles: dict[str, Profile]
    dropped: list[str] = []  # where the records stand that were left out for want of a source

    def split(self, name: str) -> list[RecordShard]:
        return [shard for shard in self.shards if shard.split == name]

    def check_provides(self, cache: Cache, needs: Collection[str]) -> None:
        """Refuse a dev or test split that lacks what the features got from train."""
        for split, profile in self.profiles.items():
            if any(profile.lack(need) for need in needs):
                for shard in self.split(split):
                    for segment in shard.read(cache):
                        check_provides(segment, needs)


@contextmanager
def rare_collection() -> Iterator[None]:
    """Records are many small objects that form no cycles; looking for cycles among them takes as long as reading."""
    before = gc.get_threshold()
    gc.set_threshold(2_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*before)


def read_corpus(config: DataConfig, cache: Cache, given: Given | None = None) -> Corpus:
    """Read the data set, unless files with this content have been read with these settings."""
    corpus = _read(config, cache, given) if given else _cached(config, cache)
    if corpus.dropped:
        logger.warning(
            f"{len(corpus.dropped):,} segments are left out, as they have no source and the others do; the first is at"
            f" {corpus.dropped[0]}"
        )
    return corpus


def _cached(config: DataConfig, cache: Cache) -> Corpus:
    key = key_of("corpus", config, [input_digest(path) for path in input_files(config)])
    with cache.lock(key):
        if cache.has(key):
            corpus = msgspec.json.decode(cache.array(key, "corpus").data, type=Corpus)
            if all(cache.has(records.key) for records in corpus.shards + corpus.learning + corpus.holdout):
                return corpus
        corpus = _read(config, cache)
        cache.put(key, {"corpus": _array(msgspec.json.encode(corpus))})
    return corpus


def _array(data: bytes) -> np.ndarray:
    return np.frombuffer(data, np.uint8)


class _Writer:
    """Gathers the segments of each split and fold, and writes them a shard at a time."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._waiting: dict[tuple[str, int], list[tuple[int, Segment]]] = defaultdict(list)
        self._sizes: dict[tuple[str, int], int] = defaultdict(int)
        self._written: list[RecordShard] = []

    def add(self, split: str, fold: int, position: int, segment: Segment) -> None:
        self._waiting[split, fold].append((position, segment))
        self._sizes[split, fold] += weight(segment)
        if self._sizes[split, fold] >= SHARD_SIZE:
            self._flush(split, fold)

    def _flush(self, split: str, fold: int) -> None:
        positions, segments = zip(*self._waiting.pop((split, fold)), strict=True)
        content, origins = msgspec.msgpack.encode(segments), [segment.origin for segment in segments]
        digest = xxhash.xxh3_128_hexdigest(content)
        records = RecordShard(key_of(digest, origins, positions), digest, split, fold, self._sizes.pop((split, fold)))
        arrays = {
            "segments": _array(content),
            "origins": _array(msgspec.msgpack.encode(origins)),
            "positions": np.array(positions),
        }
        self._cache.ensure(records.key, lambda: arrays)
        self._written.append(records)

    def close(self) -> list[RecordShard]:
        for split, fold in list(self._waiting):
            self._flush(split, fold)
        return sorted(self._written, key=lambda records: (records.split, records.fold))


@rare_collection()
def _read(config: DataConfig, cache: Cache, given: Given | None = None) -> Corpus:
    shards, learning, holdout = _Writer(cache), _Writer(cache), _Writer(cache)
    profiles: dict[str, Profile] = defaultdict(Profile)
    dropped: list[str] = []
    for split, position, segment in _drop_sourceless(_within_limits(config, given), dropped):
        if split in ("extra", "holdout"):
            (learning if split == "extra" else holdout).add(split, WHOLE, 0, segment)
            continue
        fold = source_key(segment) % FOLDS if split == "train" else WHOLE
        shards.add(split, fold, position, segment)
        profiles[split].add(segment)
        if split == "train":
            learning.add(split, fold, 0, _thinned(segment))
    for split in ("train", "dev"):
        if split not in profiles:
            raise InputError(f"the {split} split is empty: give more data, or a data.{split} that has some")
    return Corpus(shards.close(), learning.close(), holdout.close(), dict(profiles), dropped)


def _within_limits(config: DataConfig, given: Given | None) -> Iterator[tuple[str, Segment]]:
    tokenize = tokenizer(config.tokenizer)
    for split, segment in iter_splits(config, given):
        if cause := too_long(segment, tokenize, references=True):
            raise fault(segment, cause)
        yield split, segment


def _drop_sourceless(segments: Iterable[tuple[str, Segment]], dropped: list[str]) -> Iterator[tuple[str, int, Segment]]:
    """Each segment with its place in its split.

    A few segments without a source would switch the source features off for all, so they are left out, and their
    origins go into `dropped`. If there are many, they are kept."""
    sizes: Counter[str] = Counter()
    sourceless: Counter[str] = Counter()
    waiting = []
    for split, segment in segments:
        waiting.append((split, sizes[split], segment))
        sizes[split] += 1
        if segment.source is not None or split == "extra":
            yield waiting.pop()
            continue
        sourceless[split] += 1
        if sourceless.total() > _MOST_SOURCELESS:
            yield from waiting
            waiting.clear()
    few = sourceless.total() <= _SOURCELESS_SHARE * (sizes.total() - sizes["extra"])
    if few and all(count < sizes[split] for split, count in sourceless.items()):
        dropped += [segment.origin or f"segment {segment.id}" for *_, segment in waiting]
    else:
        yield from waiting


def _thinned(segment: Segment) -> Segment:
    """With at most `LEARNED_FROM` hypotheses, and only their text and labels."""
    count = len(segment.hypotheses)
    kept = min(count, LEARNED_FROM)
    chosen = (segment.hypotheses[n * count // kept] for n in range(kept))
    hypotheses = [Hypothesis(**{name: getattr(h, name) for name in _LEARNED_FIELDS}) for h in chosen]
    return changed(segment, hypotheses=hypotheses)
