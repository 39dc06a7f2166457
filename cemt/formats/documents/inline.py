"""A source or target of XLIFF or TMX, as the text that a translator sees and the inline codes within it."""

import html
import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from itertools import groupby
from typing import Literal, NamedTuple

import regex
from msgspec.structs import replace

from cemt.corpus.records import Code
from cemt.corpus.tokens import UNSPACED
from cemt.formats.documents.markup import Element

Kind = Literal["open", "close", "standalone"]

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("x", "ph", "ut", "it"), "standalone"),
    **dict.fromkeys(("bpt", "bx", "sc", "open", "begin"), "open"),  # the last two are positions of an <it>
    **dict.fromkeys(("ept", "ex", "ec", "close", "end"), "close"),
}
_CODES = ("x", "ph", "ut", "it", "bpt", "ept", "bx", "ex", "sc", "ec")
_SPANS = ("g", "pc", "hi")
_PHRASE_TAG = re.compile(r"\{j\}|\{([1-9]\d*)\}|\{(\d+|[biu_^]{1,5})>|<(\d+|[biu_^]{1,5})\}")
_BREAK = re.compile(r"""</?(\w+:)?(br|tab|p|div|li|td|th|tr|h[1-6])\b|^<mq:ch val="\s|^(\\[nrt]|\s)+$""", re.IGNORECASE)
_WITHIN_WORD = re.compile(r"\xad|&shy;|<wbr|soft\w*hyphen|bookmark", re.IGNORECASE)
_SPACED_LETTER = rf"[[\w]--{UNSPACED}]"
_TWO_WORDS = regex.compile(rf"(?:{_SPACED_LETTER}|[.,:;!?])(?!\p{{M}}){_SPACED_LETTER}", regex.V1)


class Inline(NamedTuple):
    text: str
    codes: list[Code]
    protected: list[str]  # the parts of the text that are marked as not to be translated


class Style(NamedTuple):
    """How to read the inline content of one unit."""

    originals: Mapping[tuple[str, Kind], str] = {}  # what codes stand for, where that is said outside them
    text_tags: bool = False  # Phrase writes its codes as text, such as {1} and {b>bold<b}
    translate: bool = True  # if not, only what is marked translate="yes" is read
    keep_spaces: bool = False  # as under xml:space="preserve"


class _Text(NamedTuple):
    characters: str
    protected: bool


_Gap = Literal["between words", "always"]  # a place that gets a space, unless it has one
_Item = _Text | Code | _Gap


def read_inline(element: Element | None, style: Style, source: Inline | None = None) -> Inline:
    """With its `source`, a target's codes take the ids of the source's codes that they repeat."""
    if element is None:
        return Inline("", [], [])
    items = _with_spacing(list(_Walk(style).content(element)))
    inline = _joined(items, style.keep_spaces or element.inherited("xml:space") == "preserve")
    return inline if source is None else inline._replace(codes=_like(source.codes, inline.codes))


class _Walk:
    def __init__(self, style: Style) -> None:
        self._style = style
        self._translate = [style.translate]  # by the innermost mark last
        self._marks: set[str | None] = set()  # the <sm> that have set it
        self._opened: dict[str, str] = {}  # the id of each opening code, by the name that its other half uses
        self._unnamed = 0

    def content(self, element: Element) -> Iterator[_Item]:
        for is_text, parts in groupby(element.content, key=lambda part: isinstance(part, str)):
            if is_text:
                yield from self._text("".join(map(str, parts)))
            else:
                yield from (item for part in parts if isinstance(part, Element) for item in self._element(part))

    def _text(self, text: str) -> Iterator[_Item]:
        if not self._style.translate and not self._translate[-1]:
            yield "always"
            return
        done = 0
        for tag in _PHRASE_TAG.finditer(text) if self._style.text_tags else ():
            yield _Text(text[done : tag.start()], not self._translate[-1])
            done = tag.end()
            if tag.lastindex is None:  # {j} stands where two segments were joined
                yield "between words"
            else:
                kinds: tuple[Kind, ...] = ("standalone", "open", "close")
                name, kind = tag[tag.lastindex], kinds[tag.lastindex - 1]
                yield from self._code(name, kind, self._style.originals.get((name, kind), tag[0]))
        yield _Text(text[done:], not self._translate[-1])

    def _element(self, element: Element) -> Iterator[_Item]:
        get = element.attributes.get
        translate = "no" if get("mtype") == "protected" else get("translate")
        if get("mtype") == "x-sdl-deleted" or get("mq:tctype") == "del":  # a tracked deletion
            return
        if element.name == "cp":  # a control character
            yield "always"
        elif element.name in _CODES:
            yield from self._own_code(element, _KINDS.get(get("pos", element.name), "standalone"), self._id(element))
            for sub in element.children("sub"):
                yield from (_Text(" ", False), *self.content(sub), _Text(" ", False))
        elif element.name in _SPANS:
            name = self._id(element)
            yield from self._own_code(element, "open", name)
            yield from self.content(element)
            yield from self._own_code(element, "close", name)
        elif element.name == "em" and get("startRef") in self._marks:
            self._marks.remove(get("startRef"))
            self._translate.pop()
        elif translate is None:
            yield from self.content(element)
        elif element.name == "sm":
            self._marks.add(get("id"))
            self._translate.append(translate != "no")
        else:
            self._translate.append(translate != "no")
            yield from self.content(element)
            self._translate.pop()

    def _id(self, element: Element) -> str:
        get = element.attributes.get
        link = get("rid") or get("i")
        if _KINDS.get(element.name) == "close" and link in self._opened:
            return self._opened[link]
        name = get("startRef") or get("id") or get("x") or link
        if name is None:
            self._unnamed += 1
            name = f"#{self._unnamed}"
        if link:
            self._opened[link] = name
        return name

    def _own_code(self, element: Element, kind: Kind, name: str) -> Iterator[_Item]:
        get, originals = element.attributes.get, self._style.originals
        half = {"open": "Start", "close": "End"}[kind] if element.name == "pc" else ""
        equivalent = get("equiv-text") or get(f"equiv{half}") or ""
        text = (
            ("" if element.name in _SPANS else element.own_text())
            or originals.get((get(f"dataRef{half}", name), kind))
            or get(f"disp{half}")
            or equivalent
        )
        if kind == "standalone" and (character := _character(text) or _character(equivalent)):
            yield from self._text(character)
            return
        if get("xid", "").startswith("lockTU"):  # Trados gives locked content another id on each side
            text = "locked content"
        elif text == "{}":  # memoQ's content for bold, italic and the like
            text = get("ctype", "")
        if "lb" in (get("ctype"), get("type")) or get("subType") == "xlf:lb" or equivalent.isspace():
            yield "always"
        yield from (item for item in self._code(name, kind, text) if not (get("copyOf") and isinstance(item, Code)))

    def _code(self, name: str, kind: Kind, text: str) -> Iterator[_Item]:
        if self._style.translate or self._translate[-1]:
            yield Code(0, name, kind, text)
        if _BREAK.search(text):
            yield "always"
        elif kind == "standalone" and not _WITHIN_WORD.search(text):
            yield "between words"


def _character(code: str) -> str | None:
    """The letter or punctuation mark that a code stands for, as in `can<ph>&apos;</ph>t`. It is read as text."""
    code = re.sub(r'<mq:(?:ch|rxt) [^<>]*?\bval="([^"]*)"\s*/>', lambda found: html.unescape(found[1]), code)
    character = html.unescape(code) if code.endswith(";") else code
    if escape := re.fullmatch(r"""\\(['"])|\\u([0-9a-fA-F]{4})""", code):
        character = escape[1] or chr(int(escape[2], 16))
    if character == code:  # a bare `b` or `*` is the name of a tag
        return code if regex.fullmatch(r"['\u2019]|(?!\p{ASCII})\p{L}", code) else None
    return character if regex.fullmatch(r"[\p{L}\p{P}]", character) else None


def _with_spacing(items: list[_Item]) -> list[_Item]:
    """Each code says whether white space stands beside it, since the joined text gains and loses spaces there."""
    items = [item for item in items if not isinstance(item, _Text) or item.characters]
    written = [(index, item) for index, item in enumerate(items) if not isinstance(item, str)]
    texts = ["", *(item.characters if isinstance(item, _Text) else "" for _, item in written), ""]
    for (index, item), before, after in zip(written, texts, texts[2:], strict=False):
        if isinstance(item, Code):
            items[index] = replace(item, space_before=before[-1:].isspace(), space_after=after[:1].isspace())
    return items


def _joined(items: list[_Item], keep_spaces: bool) -> Inline:
    pieces: list[_Text] = []
    codes, length, last = [], 0, " "
    gaps: set[str] = set()
    for item in items:
        if isinstance(item, Code):
            codes.append(replace(item, position=length))
        elif isinstance(item, str):
            gaps.add(item)
        else:
            text = item.characters if keep_spaces else re.sub(r"[ \t\r\n]+", " ", item.characters)
            if not text or not (text := text.lstrip(" ") if last == " " and not keep_spaces else text):
                continue
            glued = not last.isspace() and not text[0].isspace()
            if glued and ("always" in gaps or (gaps and _TWO_WORDS.fullmatch(last + text[0]))):
                text = f" {text}"
            pieces.append(_Text(text, item.protected))
            length, last = length + len(text), text[-1]
            gaps.clear()
    text = "".join(piece.characters for piece in pieces)
    text = text if keep_spaces else text.rstrip(" ")
    runs = groupby(pieces, key=lambda piece: piece.protected)
    protected = ["".join(piece.characters for piece in run).strip() for is_protected, run in runs if is_protected]
    codes = [replace(code, position=min(code.position, len(text))) for code in codes]
    return Inline(text, codes, [part for part in protected if part])


def _like(originals: list[Code], codes: list[Code]) -> list[Code]:
    """memoQ numbers each side's codes in their own order, and TMX need not number them, so content counts first."""
    likenesses: list[Callable[[Code], Hashable]] = [
        lambda code: (code.id, code.text),
        lambda code: code.text or object(),
        lambda code: code.id,
    ]
    free = dict(enumerate(originals))
    ids: dict[int, str] = {}
    for likeness in likenesses:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for number, code in free.items():
            waiting[code.kind, likeness(code)].append(number)
        for number, code in enumerate(codes):
            if number not in ids and (twins := waiting[code.kind, likeness(code)]):
                ids[number] = free.pop(twins.popleft()).id
    opened = {code.id: ids.get(number, code.id) for number, code in enumerate(codes) if code.kind == "open"}
    return [
        replace(code, id=opened[code.id] if code.kind == "close" and code.id in opened else ids.get(number, code.id))
        for number, code in enumerate(codes)
    ]
