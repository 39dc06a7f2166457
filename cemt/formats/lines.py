"""Bytes to lines, in the same way for files, gzip and stdin."""

import gzip
import io
import logging
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

from cemt.corpus.limits import MAX_LINE_BYTES, MAX_TEXT_LINE
from cemt.errors import InputError
from cemt.files import StrPath

logger = logging.getLogger(__name__)

ENCODING = "utf-8-sig"
_GZIP_MAGIC = b"\x1f\x8b"
_JSON_KEY = re.compile(r'"(?<!\\")\s*:')


def name_of(path: StrPath) -> str:
    """What messages call a path."""
    return "stdin" if path == "-" else os.fspath(path)


def extension(path: StrPath) -> str:
    """The extension in lower case, without its dot and ignoring `.gz`."""
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix[1:]


@contextmanager
def open_bytes(path: StrPath) -> Iterator[IO[bytes]]:
    """The content of a file or of stdin ("-"), unpacked if it is gzip."""
    with ExitStack() as stack:
        if path == "-":
            raw = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)  # a second buffer would wait until it is full
            file: io.BufferedReader = io.BufferedReader(cast(io.RawIOBase, raw))
            stack.callback(lambda: file.closed or file.detach())  # stdin stays open
        else:
            try:
                file = stack.enter_context(open(os.path.expanduser(path), "rb"))
            except OSError as error:
                raise InputError(f"{name_of(path)}: {error.strerror}") from None
        try:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if file.peek(2).startswith(_GZIP_MAGIC) else file
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{name_of(path)}: damaged or truncated gzip file ({error})") from None


def read_lines(path: StrPath, encoding: str = ENCODING, json: bool = False) -> Iterator[str]:
    """Every line, blank ones too, without its end. Only LF ends a line, and one CR before it is dropped.

    A line of `json` may hold a whole list of translations, so it may be longer than others.
    """
    with open_bytes(path) as stream:
        yield from decode_lines(stream, name_of(path), encoding, json)


def filled_lines(path: StrPath, encoding: str = ENCODING, json: bool = False) -> Iterator[tuple[str, str]]:
    """The lines that are not blank, each after its place for messages, such as "file, line 7"."""
    name, lines = name_of(path), enumerate(read_lines(path, encoding, json), 1)
    return ((f"{name}, line {number}", line) for number, line in lines if line and not line.isspace())


def decode_lines(stream: IO[bytes], name: str, encoding: str = ENCODING, json: bool = False) -> Iterator[str]:
    """`read_lines` for a stream that is already open."""
    try:
        text = io.TextIOWrapper(stream, encoding, newline="\n")
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None
    number, block = 0, min(MAX_TEXT_LINE, MAX_LINE_BYTES // 4)
    try:
        while line := text.readline(block):
            if len(line) == block:
                line = _long_line(line, text, json, f"{name}, line {number + 1}")
            number += 1
            if line[-1] == "\n":
                line = line[:-1].removesuffix("\r")
            elif number == 1 and "\r" in line:
                logger.warning("%s is one line, since only LF ends a line; if it uses CR alone, save it with LF", name)
            if "\0" in line:
                raise _undecodable(name, number, "a NUL byte", encoding)
            yield line if number > 1 else line.removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        number += 1 + error.object.count(b"\n", 0, error.start)  # the decoder works a block ahead
        raise _undecodable(name, number, f"byte 0x{error.object[error.start]:02X}", encoding) from None
    except UnicodeError as error:
        raise _undecodable(name, number + 1, str(error), encoding) from None
    finally:
        if not stream.closed:
            text.detach()  # the stream is the caller's to close


def _long_line(start: str, text: IO[str], json: bool, origin: str) -> str:
    """The whole of a line, read in blocks so that one past a limit is refused without being held."""
    blocks, block, size, length, too_long = [], start, 0, 0, False
    while block:
        content = block.removesuffix("\n").removesuffix("\r")
        size, length = size + len(content.encode()), length + len(content)
        if size > MAX_LINE_BYTES:
            raise InputError(f"{origin}: longer than the limit of {MAX_LINE_BYTES:,} bytes")
        too_long |= len(block) == MAX_TEXT_LINE and not _JSON_KEY.search(block) if json else length > MAX_TEXT_LINE
        if not too_long:
            blocks.append(block)
        block = "" if block.endswith("\n") else text.readline(len(start))
    if too_long:
        hint = "; only LF ends a line, so if the file uses CR alone, save it with LF" if "\r" in start else ""
        raise InputError(f"{origin}: {'a value ' * json}longer than the limit of {MAX_TEXT_LINE:,} characters{hint}")
    return "".join(blocks)


def _undecodable(name: str, number: int, found: str, encoding: str) -> InputError:
    return InputError(
        f"{name}, line {number}: not {'UTF-8' if encoding == ENCODING else encoding} text ({found}); "
        "save it as UTF-8, or name its encoding with --encoding (data.encoding), such as cp1252 or utf-16"
    )
