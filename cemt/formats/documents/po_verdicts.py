"""Verdicts written into a PO file as comments and, on request, `fuzzy` flags. Every other byte stays as it was."""

import logging
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from cemt.errors import InputError
from cemt.formats.documents.notes import Edit, Note, edited, require_same_text
from cemt.formats.documents.po import NOTE, Catalogue, Message
from cemt.formats.lines import ENCODING

logger = logging.getLogger(__name__)

_PRINTF = r"%(?:\([^)]*\)?)?[^a-zA-Z%]*[hlLqjztI]*.?"
_BRACES = r"\{\{|\}\}|\{[^{}]*\}|[{}]"
_DIRECTIVES = {
    **dict.fromkeys(("c", "objc", "python", "php", "javascript"), _PRINTF),
    **dict.fromkeys(("python-brace", "csharp"), _BRACES),
    **dict.fromkeys(("qt", "qt-plural", "kde"), r"%L?(?:\d+|n)"),
}
_ANY_DIRECTIVE = re.compile(r"[%{}$~]")
_OFTEN = 5  # a plural form that serves fewer counts may leave the count out


def with_verdicts(
    po: bytes, notes: Sequence[Note], name: str, set_state: bool = False, encoding: str = ENCODING
) -> bytes:
    """With `set_state`, a message to review becomes fuzzy, and one that is accepted ceases to be if that is safe."""
    catalogue = Catalogue(po, name, encoding)
    if catalogue.text.encode(catalogue.encoding, "surrogateescape") != po:
        raise InputError(f"{name}: writing it again in {catalogue.encoding} would change it; save it as UTF-8")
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
        written = text.encode(catalogue.encoding, "backslashreplace").decode(catalogue.encoding)
        escaped |= written != text
        top = _top(message)
        edits += [(top, top, written), *((*old.span(), "") for old in message.comment_lines(NOTE)), *flag_edits]
    if held:
        logger.warning(
            f"{name}: {held:,} accepted messages stay fuzzy, since they have a person's comment, were written for "
            "another source, or might not pass msgfmt --check"
        )
    if escaped:
        logger.warning(
            f"{name}: characters that {catalogue.encoding} lacks stand in the notes as escapes, like \\u4f60"
        )
    return edited(catalogue.text, edits).encode(catalogue.encoding, "surrogateescape")


def _top(message: Message) -> int:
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
        _fits(flag[1], source, translation, may_omit)
        for flag in filter(None, flags)
        for translation, may_omit in zip(translations, is_rare, strict=True)
    )


def _fits(language: str, source: str, translation: str, may_omit: bool) -> bool:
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
