"""Changing parts of a document while all the rest stays as it was."""

import re
from collections.abc import Iterable
from typing import Any, AnyStr
from xml.sax.saxutils import quoteattr

from cemt.formats.documents.markup import Element

Edit = tuple[int, int, AnyStr]  # start, end, and what replaces the part between them

_ATTRIBUTE = re.compile(r"""\s+([^\s=<>]+)\s*=\s*("[^"]*"|'[^']*')""")


def edited(document: AnyStr, edits: Iterable[Edit[AnyStr]]) -> AnyStr:
    """The edits must not overlap. Insertions at one place keep their order."""
    pieces: list[Any] = []
    done = 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [document[done:start], replacement]
        done = end
    pieces.append(document[done:])
    return document[:0].join(pieces)


def with_attributes(xml: bytes, element: Element, attributes: dict[str, str], encoding: str) -> Edit[bytes]:
    """The start of an XML element, with these attributes changed or added."""
    text = xml[element.start : element.end].decode(encoding)
    end = len(f"<{element.prefix}:" if element.prefix else "<") + len(element.name)
    tag, missing, prefixes = text[:end], dict(attributes), {}
    names = iter(element.attributes)  # in the file's order, under their usual prefixes
    while found := _ATTRIBUTE.match(text, end):
        written, end = found[0], found.end()
        if found[1].partition(":")[0] != "xmlns":
            name = next(names)
            prefixes[name.rpartition(":")[0]] = found[1].rpartition(":")[0]
            if (value := missing.pop(name, None)) not in (None, element.attributes[name]):
                written = written.removesuffix(found[2]) + quoteattr(value)
        tag += written
    for name, value in missing.items():
        prefix, colon, local = name.rpartition(":")
        tag += f" {prefixes.get(prefix, prefix)}{colon}{local}={quoteattr(value)}"
    return element.start, element.start + len(text[:end].encode(encoding)), tag.encode(encoding)
