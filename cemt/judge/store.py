"""A judge's replies, kept in the private cache under all that was asked, so that none is paid for twice."""

import hashlib
from pathlib import Path
from typing import Any

import msgspec

from cemt.cache import cache_entry
from cemt.files import output
from cemt.judge.reply import Reply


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
