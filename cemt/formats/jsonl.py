"""cemt's own records, one segment a line."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

import msgspec

from cemt.corpus.limits import MAX_LIST_READ, MAX_TEXT_LINE, too_many_hypotheses
from cemt.corpus.records import Segment
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.lines import extension, name_of, read_lines
from cemt.formats.options import Options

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
    decode, name = msgspec.json.Decoder(Segment).decode, name_of(path)
    lines = read_lines(path, options.encoding, json=True)
    for number, line in enumerate(lines, 1):
        if not line or line.isspace():
            continue
        if len(line) > MAX_TEXT_LINE and (cause := too_many_hypotheses(line.count('"text"'), MAX_LIST_READ)):
            raise InputError(f"{name}, line {number}: {cause}")  # before they fill the memory
        try:
            segment = decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            is_json = line.lstrip().startswith(("{", "[{")) or line.strip() == "["
            cause = _cause(line, error) if is_json else _other_format(line, [] if path == "-" else lines, path)
            raise InputError(f"{name}, line {number}: {cause}") from None
        segment.origin = f"{name}, line {number}"
        yield segment


def write(records: Iterable[object], stream: IO[bytes]) -> None:
    encode = msgspec.json.Encoder().encode
    stream.writelines(encode(record) + b"\n" for record in records)


def decode_json(text: str, origin: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{origin}: {non_finite(text) or lone_surrogate(text) or error}") from None


def lone_surrogate(text: str) -> str | None:
    """The complaint about an escape for half a character, as is left where a UTF-16 string was cut in two."""
    escapes = re.finditer(r"\\(?:ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f][0-9a-f]{2})|.)", text, re.I)
    lone = next((escape[0] for escape in escapes if escape[1]), None)
    return lone and f"{lone} is a lone surrogate, half of a character such as an emoji; restore the other or remove it"


def non_finite(text: str) -> str | None:
    """The complaint about NaN or Infinity, which Python writes into JSON, if the text has one outside its strings."""
    found = re.search(r"(?<=[:,\[])\s*(-?(?:nan|inf(?:inity)?))\b", re.sub(r'"(?:[^"\\]+|\\.)*+"', "", text), re.I)
    return f"{found[1]} is not allowed: scores and log-probabilities must be finite numbers" if found else None


def _cause(line: str, error: Exception) -> str:
    line = line.strip()
    if line in ("{", "[") or line.startswith("[{"):
        return "expected one whole JSON object on each line, with no indenting and no enclosing list"
    if '"choices"' in line and '"hypotheses"' not in line:
        return "not a record; for chat completions use --format openai (data.format=openai)"
    return non_finite(line) or lone_surrogate(line) or str(error)


def _other_format(line: str, following: Iterable[str], path: StrPath) -> str:
    """What to do with a file that is no JSON. Stdin has no `following` lines, as they may be long in coming."""
    start = "\n".join([line, *islice(following, _LOOK_AHEAD)])
    kind = _NOT_READ.get(extension(path))
    likely = next((format for format, sign in _SIGNS.items() if re.search(sign, start, re.MULTILINE)), None)
    if path == "-" and line.startswith(("<?xml", "#")):
        likely = "po" if line.startswith("#") else "xliff"
    if kind or (likely is None and re.match(r"\s*<[?!]", line)):
        return f"{kind or 'this kind of XML'} is not read; {_READ}"
    likely = likely or ("tsv" if "\t" in line else "text")
    return f"not a JSON record; if this is another format, name it, as in --format {likely} (data.format={likely})"
