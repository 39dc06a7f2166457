"""gettext's PO files: reading them as msgfmt does, and adding verdicts while every other byte stays as it was."""

import codecs
import gettext
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from cemt.corpus.limits import MAX_TEXT_LINE
from cemt.corpus.records import Hypothesis, Plural, Segment
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.documents.entries import Entry, Status
from cemt.formats.documents.notes import AUTHOR, CONFIRMED, Edit, Note, edited, require_same_text
from cemt.formats.inputs import Options
from cemt.formats.lines import ENCODING, name_of, open_bytes
from cemt.formats.values import is_tag, pair

logger = logging.getLogger(__name__)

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
_PRINTF = r"%(?:\([^)]*\)?)?[^a-zA-Z%]*[hlLqjztI]*.?"
_BRACES = r"\{\{|\}\}|\{[^{}]*\}|[{}]"
_DIRECTIVES = {
    **dict.fromkeys(("c", "objc", "python", "php", "javascript"), _PRINTF),
    **dict.fromkeys(("python-brace", "csharp"), _BRACES),
    **dict.fromkeys(("qt", "qt-plural", "kde"), r"%L?(?:\d+|n)"),
}
_ANY_DIRECTIVE = re.compile(r"[%{}$~]")
_OFTEN = 5  # a plural form that serves fewer counts may leave the count out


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
                    source=_source_of_form(message.strings["msgid"], plural),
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


def _source_of_form(singular: str, plural: Plural | None) -> str:
    """The form for a count of 1 translates the singular, unless it also serves 2, or 21 without showing the count."""
    if plural is None or plural.source is None:
        return singular
    counts = plural.counts or []
    hides_count = not re.search("[%{]", singular) and re.search("[%{]", plural.source)
    is_singular = 1 in counts and counts != [0, 1, 2, 3, 4] and not (hides_count and max(counts) > 1)
    return singular if is_singular else plural.source


def with_verdicts(
    po: bytes, notes: Sequence[Note], name: str, set_state: bool = False, encoding: str = ENCODING
) -> bytes:
    """With `set_state`, a message to review becomes fuzzy, and one that is accepted ceases to be if that is safe."""
    catalogue = Catalogue(po, name, encoding)
    encoding = catalogue.encoding
    if catalogue.text.encode(encoding, "surrogateescape") != po:
        raise InputError(f"{name}: writing it again in {encoding} would change it; save it as UTF-8")
    messages = list(catalogue.entries())
    require_same_text([entry.segment for _, entries in messages for entry in entries], notes, name)
    end = "\r\n" if catalogue.text.partition("\n")[0].endswith("\r") else "\n"
    edits: list[Edit[str]] = []
    remaining, held, escaped = iter(notes), 0, False
    for message, entries in messages:
        own, confirmed = list(islice(remaining, len(entries))), entries[0].confirmed_by_cemt
        flag_edits: list[Edit[str]] = []
        if set_state and not all(note.accept for note in own):
            if not message.is_fuzzy() and any(message.translations()):
                flag_edits, confirmed = [_with_fuzzy(message, end)], False
        elif set_state and message.is_fuzzy():
            if _is_held_back(message) or not _surely_compiles(message, catalogue.plural_counts):
                held += 1
            else:
                flag_edits, confirmed = list(_without_fuzzy(message)), True
        lines = (note.line(entry.label, confirmed) for entry, note in zip(entries, own, strict=True))
        text = "".join(NOTE + line + " " * line.endswith("\\") + end for line in lines if line)  # `\` would join lines
        written = text.encode(encoding, "backslashreplace").decode(encoding)
        escaped |= written != text
        top = _note_position(message)
        edits += [(top, top, written), *((*old.span(), "") for old in message.comment_lines(NOTE)), *flag_edits]
    if held:
        logger.warning(
            f"{name}: {held:,} accepted messages stay fuzzy, since they have a person's comment, were written for "
            "another source, or might not pass msgfmt --check"
        )
    if escaped:
        logger.warning(f"{name}: characters that {encoding} lacks stand in the notes as escapes, like \\u4f60")
    return edited(catalogue.text, edits).encode(encoding, "surrogateescape")


def _note_position(message: Message) -> int:
    """The start of its first comment that has a line of its own, or else of its first keyword."""
    starts = (each.start() for each in message.comments if each.string[each.start() - 1 : each.start()] in "\n\ufeff")
    return next(starts, message.start)


def _is_held_back(message: Message) -> bool:
    """Whether it has a previous source (`#|`) or a translator's comment, which may say why it is fuzzy."""
    comments = (comment["comment"] for comment in message.comments)
    return any(not re.match(r"#([.:,=~]|\s*$)", text) and not text.startswith(NOTE) for text in comments)


def _with_fuzzy(message: Message, end: str) -> Edit[str]:
    """The flag joins the last line of flags, or gets one before the previous source."""
    if flags := message.comment_lines("#,"):
        at = flags[-1].start("comment") + len("#,")
        return at, at, " fuzzy,"
    at = next((previous.start() for previous in message.comment_lines("#|")), message.start)
    return at, at, f"#, fuzzy{end}"


def _without_fuzzy(message: Message) -> Iterator[Edit[str]]:
    for line in message.comment_lines("#,"):
        rest = re.sub(r"(?<=[,\s])fuzzy(?:, *| +)(?=\S)|,[ \t]*fuzzy,?(?=\s*$)|[ \t]+fuzzy(?=\s*$)", "", line[0])
        yield *line.span(), rest if rest.strip().strip("#,") else ""


def _surely_compiles(message: Message, plural_counts: dict[int, list[int]] | None) -> bool:
    """Whether it would pass `msgfmt --check` if it were not fuzzy: its directives are the source's, to the letter."""
    singular, plural = message.strings["msgid"], message.strings.get("msgid_plural")
    translations = message.translations()
    source = singular if plural is None else plural
    if len({(text.startswith("\n"), text.endswith("\n")) for text in (singular, source, *translations)}) > 1:
        return False
    if plural is not None and len(translations) != len(plural_counts or ()):
        return False
    is_rare = [len(counts) < _OFTEN for counts in plural_counts.values()] if plural and plural_counts else [False]
    flags = (re.fullmatch(r"(?!no-)(?:possible-)?(.+)-format", flag) for flag in message.flags())
    return all(
        _same_directives(flag[1], source, translation, may_omit)
        for flag in filter(None, flags)
        for translation, may_omit in zip(translations, is_rare, strict=True)
    )


def _same_directives(language: str, source: str, translation: str, may_omit: bool) -> bool:
    if language not in _DIRECTIVES:
        return not _ANY_DIRECTIVE.search(source + translation)
    wanted, found = (
        [each for each in re.findall(_DIRECTIVES[language], text, re.DOTALL) if each not in ("%%", "{{", "}}")]
        for text in (source, translation)
    )
    is_named = all(each.startswith(("%(", "{")) for each in wanted)
    if may_omit and not found and (language == "c" or (is_named and language.startswith("python"))):
        return True
    if is_named or _DIRECTIVES[language] != _PRINTF:
        return set(found) == set(wanted) and not {"{", "}"} & set(found)
    numbered = [each if "$" in each else f"%{number}${each[1:]}" for number, each in enumerate(wanted, 1)]
    can_be_numbered = language != "python" and not re.search(r"[*m]", "".join(wanted))
    return found == wanted or (can_be_numbered and sorted(found) == sorted(numbered))
