"""gettext's PO files, read as msgfmt reads them, with the place of each comment so that verdicts can be added."""

import codecs
import gettext
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from cemt.corpus.limits import MAX_TEXT_LINE
from cemt.corpus.records import Hypothesis, Plural, Segment
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.documents.entries import Entry, Status
from cemt.formats.documents.notes import AUTHOR, CONFIRMED
from cemt.formats.inputs import Options
from cemt.formats.lines import ENCODING, name_of, open_bytes
from cemt.formats.values import is_tag, pair

NOTE = f"# {AUTHOR}: "

_TOKEN = re.compile(
    r"""[ \t]*+(?:
        (?P<obsolete>\#~[ \t]*(?:msg|").*\n?)
      | (?P<comment>\#(?:\\\n|.)*+\n?)
      | (?P<keyword>msgctxt|msgid_plural|msgid|msgstr(?:\s*\[\s*\d{1,3}\s*\])?)
      | "(?P<string>(?:[^"\\\n]++|\\[abfnrtv"\\0-7\n]|\\x[0-9a-fA-F])*+)"
      | (?P<space>\s|\\\n|\Z|domain\s*"[^"\n]*")
      | (?P<other>.)
    )""",
    re.VERBOSE,
)
_KEYWORDS = re.compile(r"(msgctxt )?msgid (msgstr|msgid_plural( msgstr\[\d+\])+)")


@dataclass
class Message:
    line: int
    comments: list[re.Match[str]]  # those before it, each with its line's end
    start: int  # where its first keyword is
    pieces: dict[str, list[str]] = field(default_factory=dict)  # the strings after each keyword

    @cached_property
    def strings(self) -> dict[str, str]:
        return {keyword: "".join(pieces) for keyword, pieces in self.pieces.items()}

    def comment_lines(self, *marks: str) -> list[re.Match[str]]:
        return [comment for comment in self.comments if comment["comment"].startswith(marks)]

    def flags(self) -> list[str]:
        return [flag for line in self.comment_lines("#,", "#=") for flag in re.split(r"[,\s]+", line["comment"][2:])]

    def is_fuzzy(self) -> bool:
        """gettext 0.21 reads only the last line of flags."""
        return any("fuzzy" in re.split(r"[,\s]+", line["comment"]) for line in self.comment_lines("#,")[-1:])

    def translations(self) -> list[str]:
        return [text for keyword, text in self.strings.items() if keyword.startswith("msgstr")]


class Catalogue:
    """A PO file's text, its header and its messages, without the obsolete ones."""

    def __init__(self, data: bytes, name: str, encoding: str = ENCODING) -> None:
        self.name, self.encoding = name, _encoding_of(data, encoding)
        try:
            self.text = data.decode(self.encoding, "surrogateescape")  # msgfmt allows any bytes in a comment
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{name}: cannot be read as {self.encoding} ({error})") from None
        if "\r" in self.text and "\n" not in self.text:
            raise InputError(f"{name}, line 1: the lines end in CR alone; save the file with LF or CRLF")
        self.messages, self.header = [], {}
        for message in self._messages():
            if not _KEYWORDS.fullmatch(" ".join(message.strings)):
                raise InputError(f"{name}, line {message.line}: a message needs a msgid and then a msgstr")
            if message.strings["msgid"] or "msgctxt" in message.strings:
                self.messages.append(message)
            else:
                self.header = dict(re.findall(r"(?m)^(.*?): *(.*)", message.translations()[0]))
        self.plural_counts = _plural_counts(self.header.get("Plural-Forms", ""))

    def _messages(self) -> Iterator[Message]:
        message, keyword, line = None, "", 1
        comments: list[re.Match[str]] = []
        for token in _TOKEN.finditer(self.text, self.text.startswith("\ufeff")):
            kind, origin = token.lastgroup, f"{self.name}, line {line}"
            if token.end() - token.start() > MAX_TEXT_LINE:
                raise InputError(f"{origin}: longer than the limit of {MAX_TEXT_LINE:,} characters")
            if kind == "obsolete":
                comments = []  # they were that message's
            elif kind == "comment":
                comments.append(token)
            elif kind == "keyword":
                previous, keyword = keyword, re.sub(r"\s", "", token[kind])
                if message is None or keyword == "msgctxt" or (keyword == "msgid" and previous != "msgctxt"):
                    yield from [message] if message else []
                    message, comments = Message(line, comments, token.start()), []
                if keyword in message.pieces:
                    raise InputError(f"{origin}: a message needs a msgid and then a msgstr")
                message.pieces[keyword] = []
            elif kind == "string" and message:
                message.pieces[keyword].append(self._unescaped(token[kind], origin))
            elif kind != "space":
                self._refuse_undecoded(self.text[token.start() :][:2], origin)
                raise InputError(f"{origin}: not PO; expected a keyword such as msgid, and a whole string")
            line += token[0].count("\n")
        yield from [message] if message else []

    def _unescaped(self, string: str, origin: str) -> str:
        """The escapes are C's. Those by number stand for bytes in the file's encoding."""
        encoding = self.encoding if "\n".encode(self.encoding) == b"\n" else "utf-8"
        string = re.sub(
            r"(?:\\(?:[0-3]?[0-7]{1,2}|x[0-9a-fA-F]{2}|[^0-9x]))+",
            lambda run: run[0].encode().decode("unicode_escape").encode("latin-1").decode(encoding, "surrogateescape"),
            string,
        )
        self._refuse_undecoded(string, origin)
        return string

    def _refuse_undecoded(self, text: str, origin: str) -> None:
        if re.search("[\0\udc80-\udcff]", text):
            raise InputError(
                f"{origin}: not {self.encoding} text; save it as UTF-8, or name its encoding with --encoding "
                "(data.encoding), such as cp1252"
            )

    def entries(self) -> Iterator[tuple[Message, list[Entry]]]:
        """Each message, with an entry for each of its plural forms."""
        locales = (self.header.get(key, "") for key in ("X-Source-Language", "Language"))
        tags = (re.sub(r"\.[\w-]*", "", locale).strip() for locale in locales)  # without an encoding
        languages = pair(*(tag if is_tag(tag) else None for tag in tags))
        counts = self.plural_counts or {0: [1], 1: [0, 2, 3, 4, 5]}
        for number, message in enumerate(self.messages, 1):
            status = Status()
            if message.is_fuzzy():  # with a previous source, msgmerge took the translation from a similar message
                status = Status("fuzzy", confirmed=False, origin="tm" if message.comment_lines("#| msgid") else None)
            by_cemt = any(line[0].rstrip().endswith(CONFIRMED) for line in message.comment_lines(NOTE))
            note = "\n".join(line["comment"][2:].strip() for line in message.comment_lines("#."))
            source, key, entries = message.strings.get("msgid_plural"), message.strings.get("msgctxt"), []
            for form, text in enumerate(message.translations()):
                plural = None if source is None else Plural(str(form), counts.get(form, []), source)
                segment = Segment(
                    id=f"{number}/{form}" if plural else str(number),
                    source=_source(message.strings["msgid"], plural),
                    hypotheses=[Hypothesis(text)],
                    meta=status.meta(),
                    languages=languages,
                    key=key,
                    note=re.sub("[\udc80-\udcff]", "\ufffd", note) or None,
                    string_formats=[flag for flag in message.flags() if re.fullmatch(r"[a-z-]+-format", flag)],
                    plural=plural,
                )
                segment.origin, segment.has_own_id = f"{self.name}, line {message.line}", False
                label = f"form {form}" if len(message.translations()) > 1 else ""
                entries.append(Entry(segment, status, (key, form if plural else None), label, by_cemt))
            yield message, entries


def read(path: StrPath, options: Options) -> Iterator[Segment]:
    return (entry.segment for entry in entries(path, options))


def entries(path: StrPath, options: Options) -> Iterator[Entry]:
    with open_bytes(path) as stream:
        catalogue = Catalogue(stream.read(), name_of(path), options.encoding)
    yield from (entry for _, forms in catalogue.entries() for entry in forms)


def _encoding_of(data: bytes, named: str) -> str:
    """The encoding that the user has named, or else the header's."""
    if named != ENCODING:
        return named
    if declared := re.search(rb'(?:"|\\n)Content-Type:[^"]{0,200}charset=([\w.:-]+)', data):
        with suppress(LookupError):  # a template has the word CHARSET there
            return codecs.lookup(declared[1].decode()).name
    return "utf-8"


def _plural_counts(plural_forms: str) -> dict[int, list[int]] | None:
    """For each plural form, the first five numbers up to 1,000 that take it. None if the header does not say."""
    if found := re.search(r"\bnplurals=\s*(\d{1,2})\b.*?\bplural=([^;]+)", plural_forms):
        with suppress(ValueError, ZeroDivisionError):  # a template has the word EXPRESSION there
            forms = list(map(gettext.c2py(found[2].strip()), range(1001)))
            if 0 <= min(forms) <= max(forms) < int(found[1]):
                return {form: [n for n, own in enumerate(forms) if own == form][:5] for form in range(int(found[1]))}
    return None


def _source(singular: str, plural: Plural | None) -> str:
    """The form for a count of 1 translates the singular, unless it also serves 2, or 21 without showing the count."""
    if plural is None or plural.source is None:
        return singular
    counts = plural.counts or []
    hides_count = not re.search("[%{]", singular) and re.search("[%{]", plural.source)
    is_singular = 1 in counts and counts != [0, 1, 2, 3, 4] and not (hides_count and max(counts) > 1)
    return singular if is_singular else plural.source
