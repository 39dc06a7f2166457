"""A data set made of records that a program holds."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

from cemt.corpus.records import Segment, checked
from cemt.errors import InputError

Given = Mapping[str, Iterable[Segment]]  # by split


def splits(records: Given) -> Iterator[tuple[str, Segment]]:
    """Each record is copied, so the caller's stay as they are."""
    for split, segments in records.items():
        segment = None
        for number, segment in enumerate(checked(segments)):
            yield split, _copy(segment, segment.origin or f"{split}[{number}]")
        if segment is None:
            raise InputError(f"{split} has no segments; an iterator such as cemt.read's can be read only once")


def _copy(segment: Segment, origin: str) -> Segment:
    try:
        copy = msgspec.convert(msgspec.to_builtins(segment, enc_hook=_plain), Segment)
    except (msgspec.ValidationError, TypeError) as error:
        raise InputError(f"{origin}: {error}") from None
    copy.origin = origin
    return copy


def _plain(value: Any) -> Any:
    """numpy's and torch's numbers as Python's."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"a record cannot hold a {type(value).__name__}")
    return value.tolist()
