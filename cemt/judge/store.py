"""A judge's replies, kept in the private cache under all that was asked, so that none is paid for twice.

A batch API fills the same store, through files in OpenAI's layout.
"""

import hashlib
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec

from cemt.cache import cache_entry
from cemt.errors import InputError
from cemt.files import StrPath, output
from cemt.formats.lines import filled_lines, name_of
from cemt.formats.writing import write_records
from cemt.judge.reply import Reply

logger = logging.getLogger(__name__)


def digest(asked: Any) -> str:
    """32 hex digits. The hash is cryptographic, so that no text can be written to take another's reply."""
    return hashlib.sha256(msgspec.json.encode(asked, order="sorted")).hexdigest()[:32]


class ReplyStore:
    """The replies of one server, a file each. Servers are kept apart, as a local one answers to any model's name."""

    def __init__(self, url: str | None) -> None:
        self._folder = cache_entry("judge", digest(url))

    def get(self, request_digest: str) -> Reply | None:
        try:
            return msgspec.json.decode(self._path(request_digest).read_bytes(), type=Reply)
        except (FileNotFoundError, msgspec.DecodeError):  # a power cut can leave an empty file
            return None

    def put(self, request_digest: str, reply: Reply) -> None:
        with output(self._path(request_digest)) as file:
            file.write(msgspec.json.encode(reply))

    def _path(self, request_digest: str) -> Path:
        return self._folder / request_digest[:2] / f"{request_digest}.json"


def write_requests(requests: Mapping[str, Mapping[str, Any]], path: StrPath) -> None:
    """`requests` are by digest, which finds each reply its place whatever their order."""
    common = {"method": "POST", "url": "/v1/chat/completions"}
    write_records(({"custom_id": key, **common, "body": body} for key, body in sorted(requests.items())), path)


class _BatchLine(msgspec.Struct):
    custom_id: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{32}\Z")]  # the request's digest
    response: dict[str, Any] | None = None
    error: Any = None


def store_replies(path: StrPath, store: ReplyStore) -> None:
    """A request that failed leaves nothing in the store, so it is in the next file of requests."""
    stored = failed = 0
    for origin, text in filled_lines(path, json=True):
        try:
            line = msgspec.json.decode(text, type=_BatchLine)
            if line.response is None and line.error is None:
                raise msgspec.DecodeError("it has no response and no error")
            if line.response is None or line.response.get("status_code", 200) != 200:
                failed += 1
            else:
                store.put(line.custom_id, Reply.from_completion(line.response.get("body")))
                stored += 1
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{origin}: not a reply to --batch-out ({error})") from None
    logger.info(f"{name_of(path)}: {stored:,} replies are stored" + (f"; {failed:,} requests failed" if failed else ""))
