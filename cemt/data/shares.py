"""Where a source falls when data is split."""

import xxhash

from cemt.corpus.records import Segment, source_key


def place(segment: Segment, seed: int = 0) -> float:
    """A number in [0, 1) that the source alone decides, independent of its fold and of its place under other seeds."""
    return (xxhash.xxh3_64_intdigest(source_key(segment).to_bytes(8, "little"), seed) >> 11) / 2**53


def place_of_name(name: str) -> float:
    """A number in [0, 1) that a document's name alone decides."""
    return (xxhash.xxh3_64_intdigest(name.encode()) >> 11) / 2**53
