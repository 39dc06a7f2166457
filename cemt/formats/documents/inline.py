"""A source or target of XLIFF or TMX, as the text that a translator sees and the inline codes within it."""

import html
import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping
from itertools import groupby
from operator import itemgetter
from typing import Literal, NamedTuple, cast

import regex
from msgspec.structs import replace

from cemt.corpus.records import Code, Hypothesis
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
_PHRASE_KINDS: dict[int, Kind] = {1: "standalone", 2: "open", 3: "close"}  # by the group that matches
_BREAK = re.compile(r"""</?(\w+:)?(br|tab|p|div|li|td|th|tr|h[1-6])\b|^<mq:ch val="\s|^(\\[nrt]|\s)+$""", re.IGNORECASE)
_WITHIN_WORD = re.compile(r"\xad|&shy;|<wbr|soft\w*hyphen|bookmark", re.IGNORECASE)
_SPACED_LETTER = rf"[[\w]--{UNSPACED}]"
_TWO_WORDS = regex.compile(rf"(?:{_SPACED_LETTER}|[.,:;!?])(?!\p{{M}}){_SPACED_LETTER}", regex.V1)
_NONE, _BETWEEN_WORDS, _ALWAYS = range(3)  # where a code leaves a space


class Inline(NamedTuple):
    text: str
    codes: list[Code]
    protected: list[str]  # the parts of the text that are marked as not to be translated

    def hypothesis(self) -> Hypothesis:
        return Hypothesis(self.text, codes=self.codes or None)


class Style(NamedTuple):
    """How to read the inline content of one unit."""

    originals: Mapping[tuple[str, Kind], str] = {}  # what codes stand for, where that is said outside them
    text_tags: bool = False  # Phrase writes its codes as text, such as {1} and {b>bold<b}
    translate: bool = True  # if not, only what is marked translate="yes" is read
    keep_spaces: bool = False  # as under xml:space="preserve"


def read_inline(element: Element | None, style: Style, source: Inline | None = None) -> Inline:
    """With its `source`, a target's codes take the ids of the source's codes that they repeat."""
    if element is None:
        return Inline("", [], [])
    keep_spaces = style.keep_spaces or element.inherited("xml:space") == "preserve"
    reader = _Reader(style, keep_spaces)
    reader.read(element)
    text = "".join(characters for characters, _ in reader.pieces).rstrip("" if keep_spaces else " ")
    codes = [replace(code, position=min(code.position, len(text))) for code in reader.codes]
    runs = (run for is_protected, run in groupby(reader.pieces, key=itemgetter(1)) if is_protected)
    protected = ("".join(characters for characters, _ in run).strip() for run in runs)
    return Inline(text, _with_source_ids(source.codes, codes) if source else codes, list(filter(None, protected)))


class _Reader:
    """Walks through inline content, and gathers its text and codes."""

    def __init__(self, style: Style, keep_spaces: bool) -> None:
        self.pieces: list[tuple[str, bool]] = []  # of the text, each with whether it is protected
        self.codes: list[Code] = []
        self._style, self._keep_spaces, self._length, self._unnamed = style, keep_spaces, 0, 0
        self._previous: str | None = ""  # the latest text as the file has it, or None after a code
        self._gap = _NONE  # whether the next text gets a space before it, unless it has one
        self._translate = [style.translate]  # by the innermost mark last
        self._marks: set[str] = set()  # the <sm> that have set it
        self._opened: dict[str, str] = {}  # the id of each opening code, by the name that its other half uses

    def read(self, element: Element) -> None:
        for is_text, parts in groupby(element.content, key=lambda part: isinstance(part, str)):
            if is_text:
                self._text("".join(map(str, parts)))
            else:
                for part in parts:
                    self._element(cast(Element, part))

    def _element(self, element: Element) -> None:
        get = element.get
        translate = "no" if get("mtype") == "protected" else get("translate")
        if get("mtype") == "x-sdl-deleted" or get("mq:tctype") == "del":  # a tracked deletion
            return
        if element.name == "cp":  # a control character
            self._gap = _ALWAYS
        elif element.name in _CODES:
            self._own_code(element, _KINDS.get(get("pos", element.name), "standalone"), self._id(element))
            for sub in element.children("sub"):
                self._add_text(" ", protected=False)
                self.read(sub)
                self._add_text(" ", protected=False)
        elif element.name in _SPANS:
            name = self._id(element)
            self._own_code(element, "open", name)
            self.read(element)
            self._own_code(element, "close", name)
        elif element.name == "em" and get("startRef") in self._marks:
            self._marks.remove(get("startRef"))
            self._translate.pop()
        elif not translate:
            self.read(element)
        elif element.name == "sm":
            self._marks.add(get("id"))
            self._translate.append(translate != "no")
        else:
            self._translate.append(translate != "no")
            self.read(element)
            self._translate.pop()

    def _id(self, element: Element) -> str:
        get = element.get
        link = get("rid") or get("i")
        if _KINDS.get(element.name) == "close" and link in self._opened:
            return self._opened[link]
        if not (name := get("startRef") or get("id") or get("x") or link):
            self._unnamed += 1
            name = f"#{self._unnamed}"
        if link:
            self._opened[link] = name
        return name

    def _own_code(self, element: Element, kind: Kind, name: str) -> None:
        get, originals = element.get, self._style.originals
        half = {"open": "Start", "close": "End"}[kind] if element.name == "pc" else ""
        equivalent = get("equiv-text") or get(f"equiv{half}")
        content = "" if element.name in _SPANS else element.own_text()
        text = content or originals.get((get(f"dataRef{half}", name), kind)) or get(f"disp{half}") or equivalent
        if kind == "standalone" and (character := _character(text) or _character(equivalent)):
            self._text(character)
            return
        if get("xid").startswith("lockTU"):  # Trados gives locked content another id on each side
            text = "locked content"
        elif text == "{}":  # memoQ's content for bold, italic and the like
            text = get("ctype")
        if "lb" in (get("ctype"), get("type")) or get("subType") == "xlf:lb" or equivalent.isspace():
            self._gap = _ALWAYS
        self._add_code(name, kind, text, is_copy=bool(get("copyOf")))

    def _text(self, text: str) -> None:
        protected, done = not self._translate[-1], 0
        if protected and not self._style.translate:
            self._gap = _ALWAYS
            return
        for tag in _PHRASE_TAG.finditer(text) if self._style.text_tags else ():
            self._add_text(text[done : tag.start()], protected)
            done = tag.end()
            if tag.lastindex is None:  # {j} stands where two segments were joined
                self._gap = max(self._gap, _BETWEEN_WORDS)
            else:
                name, kind = tag[tag.lastindex], _PHRASE_KINDS[tag.lastindex]
                self._add_code(name, kind, self._style.originals.get((name, kind), tag[0]))
        self._add_text(text[done:], protected)

    def _add_code(self, name: str, kind: Kind, text: str, is_copy: bool = False) -> None:
        """A code records whether white space stands beside it, since the text gains and loses spaces there."""
        if (self._style.translate or self._translate[-1]) and not is_copy:
            self.codes.append(Code(self._length, name, kind, text, (self._previous or "")[-1:].isspace(), False))
            self._previous = None
        if _BREAK.search(text):
            self._gap = _ALWAYS
        elif kind == "standalone" and not _WITHIN_WORD.search(text):
            self._gap = max(self._gap, _BETWEEN_WORDS)

    def _add_text(self, text: str, protected: bool) -> None:
        if not text:
            return
        if self._previous is None:
            self.codes[-1] = replace(self.codes[-1], space_after=text[0].isspace())
        self._previous, last = text, self.pieces[-1][0][-1] if self.pieces else " "
        if not self._keep_spaces:
            text = re.sub(r"[ \t\r\n]+", " ", text).lstrip(" " if last == " " else "")
        if text:
            is_glued = not last.isspace() and not text[0].isspace()
            if is_glued and self._gap and (self._gap == _ALWAYS or _TWO_WORDS.fullmatch(last + text[0])):
                text = f" {text}"
            self.pieces.append((text, protected))
            self._length, self._gap = self._length + len(text), _NONE


def _character(code: str) -> str | None:
    """The letter or punctuation mark that a code stands for, as in `can<ph>&apos;</ph>t`. It is read as text."""
    code = re.sub(r'<mq:(?:ch|rxt) [^<>]*?\bval="([^"]*)"\s*/>', lambda found: html.unescape(found[1]), code)
    character = html.unescape(code) if code.endswith(";") else code
    if escape := re.fullmatch(r"""\\(['"])|\\u([0-9a-fA-F]{4})""", code):
        character = escape[1] or chr(int(escape[2], 16))
    if character == code:  # a bare `b` or `*` is the name of a tag
        return code if regex.fullmatch(r"['\u2019]|(?!\p{ASCII})\p{L}", code) else None
    return character if regex.fullmatch(r"[\p{L}\p{P}]", character) else None


def _with_source_ids(originals: list[Code], codes: list[Code]) -> list[Code]:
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
