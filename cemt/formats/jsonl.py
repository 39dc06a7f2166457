"""cemt's own records, one segment a line."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import msgspec

from cemt.corpus.limits import MAX_LIST_READ, MAX_TEXT_LINE, too_many_hypotheses
from cemt.corpus.records import Segment
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.inputs import Options
from cemt.formats.lines import extension, filled_lines

# What the first lines of another format look like
_SIGNS = {
    "xliff": r"<(\w+:)?xliff\b",
    "tmx": r"<tmx\b",
    "po": r'^msgid "',
    "fairseq": r"^[STH]-\d+\t|\| fairseq",
    "nbest": r"\|\|\|",
}
_LOOK_AHEAD = 100  # lines, for those signs
_NOT_READ = {  # by extension
    **dict.fromkeys(("md", "markdown", "mdx"), "Markdown"),
    **dict.fromkeys(("html", "htm"), "HTML"),
    **dict.fromkeys(("yml", "yaml"), "YAML"),
    **dict.fromkeys(("srt", "vtt"), "the format of subtitles"),
    "ts": "Qt's format",
    "rst": "reStructuredText",
    "strings": "Apple's format of strings",
    "properties": "Java's format of properties",
}
_READ = (
    "cemt reads XLIFF, PO, TMX, CSV, TSV, .xlsx, JSON Lines records, decoders' output, and one translation a line "
    "(--format text); convert the file to one of those"
)


def read(path: StrPath, options: Options) -> Iterator[Segment]:
    decode, lines = msgspec.json.Decoder(Segment).decode, filled_lines(path, options.encoding, json=True)
    for origin, line in lines:
        if len(line) > MAX_TEXT_LINE and (cause := too_many_hypotheses(line.count('"text"'), MAX_LIST_READ)):
            raise InputError(f"{origin}: {cause}")  # before they fill the memory
        try:
            segment = decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{origin}: {_why_no_record(line, lines, path) or _bad_value(line) or error}") from None
        segment.origin = origin
        yield segment


def decode_json(text: str, origin: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{origin}: {_bad_value(text) or error}") from None


def _bad_value(text: str) -> str | None:
    """What programs write although JSON forbids it: NaN, Infinity, and half of a UTF-16 pair that was cut in two."""
    outside_strings = re.sub(r'"(?:[^"\\]+|\\.)*+"', "", text)
    if found := re.search(r"(?<=[:,\[])\s*(-?(?:nan|inf(?:inity)?))\b", outside_strings, re.I):
        return f"{found[1]} is not allowed: scores and log-probabilities must be finite numbers"
    escapes = re.finditer(r"\\(?:ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f][0-9a-f]{2})|.)", text, re.I)
    lone = next((escape[0] for escape in escapes if escape[1]), None)
    return lone and f"{lone} is a lone surrogate, half of a character such as an emoji; restore the other or remove it"


def _why_no_record(line: str, following: Iterator[tuple[str, str]], path: StrPath) -> str | None:
    """What to do if the file is in another format. Stdin's `following` lines may be long in coming, and stay unread."""
    if line.strip() in ("{", "[") or line.lstrip().startswith("[{"):
        return "expected one whole JSON object on each line, with no indenting and no enclosing list"
    if line.lstrip().startswith("{"):
        is_chat = '"choices"' in line and '"hypotheses"' not in line
        return "not a record; for chat completions use --format openai (data.format=openai)" if is_chat else None
    start = "\n".join([line, *(text for _, text in islice(following, 0 if path == "-" else _LOOK_AHEAD))])
    kind = _NOT_READ.get(extension(path))
    likely = next((format for format, sign in _SIGNS.items() if re.search(sign, start, re.MULTILINE)), None)
    if path == "-" and line.startswith(("<?xml", "#")):
        likely = "po" if line.startswith("#") else "xliff"
    if kind or (likely is None and re.match(r"\s*<[?!]", line)):
        return f"{kind or 'this kind of XML'} is not read; {_READ}"
    likely = likely or ("tsv" if "\t" in line else "text")
    return f"not a JSON record; if this is another format, name it, as in --format {likely} (data.format={likely})"
