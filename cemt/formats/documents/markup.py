"""XML as XLIFF, TMX and worksheets need it: streamed a unit at a time, with byte offsets, and without entities."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from html import escape
from typing import IO, Any
from xml.parsers import expat

from cemt.corpus.limits import MAX_LINE_BYTES, MAX_XML_TEXT_BYTES
from cemt.errors import InputError

_MAX_DEPTH = 200
_ATTRIBUTE = re.compile(r"""\s+([^\s=<>]+)\s*=\s*("[^"]*"|'[^']*')""")
_TEXTS = ("source", "seg-source", "target", "seg")
# Attributes of these namespaces go by the usual prefix, whichever the file has chosen.
_PREFIXES = {
    "MQXliff": "mq",
    "http://www.memsource.com/mxlf/2.0": "m",
    "urn:oasis:names:tc:xliff:sizerestriction:2.0": "slr",
}


@dataclass(eq=False)
class Element:
    """An element by its local name. Offsets count bytes; `indent` is where the white space before it starts."""

    name: str
    prefix: str  # with its colon
    attributes: dict[str, str]
    parent: "Element | None"
    line: int
    indent: int
    start: int
    end: int = 0
    content: "list[str | Element]" = field(default_factory=list)

    def get(self, attribute: str, default: str = "") -> str:
        return self.attributes.get(attribute, default)

    def children(self, *names: str) -> "list[Element]":
        return [child for child in self.content if isinstance(child, Element) and child.name in names]

    def child(self, name: str) -> "Element | None":
        return next(iter(self.children(name)), None)

    def inherited(self, attribute: str) -> str:
        """The attribute's value here, or on the nearest ancestor that has it."""
        if attribute in self.attributes or self.parent is None:
            return self.get(attribute)
        return self.parent.inherited(attribute)

    def descendants(self) -> "Iterator[Element]":
        for child in self.content:
            if isinstance(child, Element):
                yield child
                yield from child.descendants()

    def own_text(self) -> str:
        """The characters directly inside it."""
        return "".join(part for part in self.content if isinstance(part, str))


class Document:
    """Iterates over the elements with the given names. Each is whole; its ancestors have only their attributes."""

    def __init__(self, stream: IO[bytes], name: str, root: str, units: Collection[str]) -> None:
        self._declared_encoding, self._first_bytes = "utf-8", b""
        self._stream, self._name, self._root, self._units = stream, name, root, units
        self._open: list[Element] = []
        self._unit: Element | None = None
        self._text: Element | None = None  # the source or target that is being read
        self._closed: Element | None = None  # expat tells where an element ends only by where the next thing starts
        self._ready: list[Element] = []
        self._space_from: int | None = None
        self._parser = parser = expat.ParserCreate(namespace_separator=" ")
        parser.namespace_prefixes = True
        parser.XmlDeclHandler = self._on_declaration
        parser.StartElementHandler = self._on_start
        parser.EndElementHandler = self._on_end
        parser.CharacterDataHandler = self._on_text
        parser.DefaultHandlerExpand = lambda _: self._advance()
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._on_entity

    @property
    def encoding(self) -> str:
        """Of the text within the file, by XML's own rule for UTF-16. Known once the reading has begun."""
        if self._first_bytes in (b"\xff\xfe", b"<\0"):
            return "utf-16-le"
        return "utf-16-be" if self._first_bytes in (b"\xfe\xff", b"\0<") else self._declared_encoding

    def __iter__(self) -> Iterator[Element]:
        while True:
            block = self._stream.read(2**16)
            self._first_bytes = self._first_bytes or block[:2]
            try:
                self._parser.Parse(block, not block)
            except expat.ExpatError as error:
                cause = expat.ErrorString(error.code)
                raise InputError(f"{self._name}, line {error.lineno}: malformed XML: {cause}") from None
            except InputError:
                raise
            except (ValueError, LookupError):
                raise self._fault(f"XML in {self._declared_encoding} is not read; save it as UTF-8") from None
            yield from self._ready
            self._ready.clear()
            if not block:
                return

    def _fault(self, cause: str) -> InputError:
        return InputError(f"{self._name}, line {self._parser.CurrentLineNumber}: {cause}")

    def _advance(self, blank: bool = False) -> int:
        """Note that something starts here, and return where the white space before it began."""
        here = self._parser.CurrentByteIndex
        if self._closed is not None:
            self._closed.end, self._closed = here, None
        for element, limit in ((self._text, MAX_XML_TEXT_BYTES), (self._unit, MAX_LINE_BYTES)):
            if element is not None and here - element.start > limit:
                raise self._fault(f"a <{element.name}> longer than the limit of {limit:,} bytes")
        since = here if self._space_from is None else self._space_from
        self._space_from = since if blank else None
        return since

    def _on_declaration(self, version: str, encoding: str | None, standalone: int) -> None:
        self._declared_encoding = encoding or "utf-8"

    def _on_entity(self, name: str, *_: Any) -> None:
        raise self._fault(f"the entity {name!r} is not read; only XML's own five and character numbers are")

    def _on_start(self, tag: str, attributes: dict[str, str]) -> None:
        parser, parent = self._parser, self._open[-1] if self._open else None
        _, name, prefix = _split(tag)
        if parent is None and name != self._root:
            hint = f"; use --format {name} (data.format={name})" if name in ("xliff", "tmx") else ""
            raise self._fault(f"expected <{self._root}>, but the document is a <{name}>{hint}")
        if len(self._open) == _MAX_DEPTH:
            raise self._fault(f"elements nested more than {_MAX_DEPTH} deep")
        own = {_attribute_name(key): value for key, value in attributes.items()}
        indent, start = self._advance(), parser.CurrentByteIndex
        element = Element(name, prefix and f"{prefix}:", own, parent, parser.CurrentLineNumber, indent, start)
        if self._unit is not None:
            self._open[-1].content.append(element)
            if self._text is None and name in _TEXTS:
                self._text = element
        elif name in self._units:
            self._unit = element
        self._open.append(element)

    def _on_end(self, tag: str) -> None:
        self._advance()
        self._closed = self._open.pop()
        if self._closed is self._text:
            self._text = None
        elif self._closed is self._unit:
            self._ready.append(self._closed)
            self._unit = None

    def _on_text(self, text: str) -> None:
        self._advance(blank=text.isspace())
        if self._unit is not None:
            self._open[-1].content.append(text)


def _split(tag: str) -> tuple[str, str, str]:
    """expat's "namespace name prefix", of which only the name is always there."""
    parts = tag.split(" ")
    return ("", tag, "") if len(parts) == 1 else (parts[0], parts[1], "".join(parts[2:]))


def _attribute_name(key: str) -> str:
    namespace, name, prefix = _split(key)
    return f"{_PREFIXES.get(namespace, prefix)}:{name}" if prefix else name


def with_attributes(xml: bytes, element: Element, attributes: dict[str, str], encoding: str) -> tuple[int, int, bytes]:
    """An edit of the element's start tag that changes or adds these attributes."""
    text = xml[element.start : element.end].decode(encoding)
    end = len(f"<{element.prefix}{element.name}")
    tag, missing, prefixes = text[:end], dict(attributes), {}
    names = iter(element.attributes)  # in the file's order, under their usual prefixes
    while found := _ATTRIBUTE.match(text, end):
        written, end = found[0], found.end()
        if found[1].partition(":")[0] != "xmlns":
            name = next(names)
            prefixes[name.rpartition(":")[0]] = found[1].rpartition(":")[0]
            if (value := missing.pop(name, None)) not in (None, element.attributes[name]):
                written = written.removesuffix(found[2]) + f'"{escape(value)}"'
        tag += written
    for name, value in missing.items():
        prefix, colon, local = name.rpartition(":")
        tag += f' {prefixes.get(prefix, prefix)}{colon}{local}="{escape(value)}"'
    return element.start, element.start + len(text[:end].encode(encoding)), tag.encode(encoding)
