"""cemt's own records, one segment a line."""

import gzip
import re
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import IO

import msgspec

from cemt.corpus.records import Segment
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.lines import name_of, read_lines
from cemt.formats.options import Options


def read(path: StrPath, options: Options) -> Iterator[Segment]:
    decode, name = msgspec.json.Decoder(Segment).decode, name_of(path)
    for number, line in enumerate(read_lines(path, options.encoding), 1):
        if not line or line.isspace():
            continue
        try:
            segment = decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{name}, line {number}: {_cause(line, error)}") from None
        segment.origin = f"{name}, line {number}"
        yield segment


def write(records: Iterable[msgspec.Struct], stream: IO[bytes], compress: bool = False) -> None:
    encode = msgspec.json.Encoder().encode
    with gzip.GzipFile("", "wb", 6, stream, mtime=0) if compress else nullcontext(stream) as file:
        for record in records:
            file.write(encode(record) + b"\n")


def non_finite(text: str) -> str | None:
    """The complaint about NaN or Infinity, which Python writes into JSON, if the text has one outside its strings."""
    found = re.search(r"(?<=[:,\[])\s*(-?(?:nan|inf(?:inity)?))\b", re.sub(r'"(?:[^"\\]+|\\.)*+"', "", text), re.I)
    return f"{found[1]} is not allowed: scores and log-probabilities must be finite numbers" if found else None


def _cause(line: str, error: Exception) -> str:
    line = line.strip()
    if line in ("{", "[") or line.startswith("[{"):
        return "expected one whole JSON object on each line, with no indenting and no enclosing list"
    if not line.startswith("{"):
        likely = "nbest" if "|||" in line else "tsv" if "\t" in line else "text"
        return f"not a JSON record; if this is another format, name it, as in --format {likely} (data.format={likely})"
    if '"choices"' in line and '"hypotheses"' not in line:
        return "not a record; for chat completions use --format openai (data.format=openai)"
    return non_finite(line) or str(error)
