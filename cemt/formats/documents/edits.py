"""Changing parts of a document while all the rest stays as it was."""

from collections.abc import Iterable
from typing import AnyStr

Edit = tuple[int, int, AnyStr]  # start, end, and what replaces the part between them


def edited(document: AnyStr, edits: Iterable[Edit[AnyStr]]) -> AnyStr:
    """The edits must not overlap. Insertions at one place keep their order."""
    pieces, done = [], 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [document[done:start], replacement]
        done = end
    return document[:0].join([*pieces, document[done:]])
