"""Verdicts written into a PO file as comments and, on request, `fuzzy` flags. Every other byte stays as it was."""

import logging
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from cemt.errors import InputError
from cemt.formats.documents.edits import Edit, edited
from cemt.formats.documents.notes import Note, require_same_text
from cemt.formats.documents.po import NOTE, Catalogue, Message
from cemt.formats.documents.po_compiling import surely_compiles
from cemt.formats.lines import ENCODING

logger = logging.getLogger(__name__)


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
            if _is_held_back(message) or not surely_compiles(message, catalogue.plural_counts()):
                held += 1
            else:
                flag_edits, confirmed = list(_without_fuzzy(message)), True
        lines = (note.line(f"form {form}" if own[1:] else "", confirmed) for form, note in enumerate(own))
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
