"""Requests and replies as the files of a batch API, in OpenAI's layout."""

import logging
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec

from cemt.errors import InputError
from cemt.files import StrPath, output
from cemt.formats.lines import name_of, read_lines
from cemt.judge.reply import Reply
from cemt.judge.store import ReplyStore

logger = logging.getLogger(__name__)


class _Response(msgspec.Struct):
    body: msgspec.Raw = msgspec.Raw(b"null")
    status_code: int = 200


class _Line(msgspec.Struct):
    custom_id: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{32}\Z")]  # the request's digest
    response: _Response | None = None
    error: Any = None


def write_requests(requests: Mapping[str, Mapping[str, Any]], path: StrPath) -> None:
    """`requests` are by digest, which finds each reply its place whatever their order."""
    with output(path) as file:
        for custom_id, body in sorted(requests.items()):
            line = {"custom_id": custom_id, "method": "POST", "url": "/v1/chat/completions", "body": body}
            file.write(msgspec.json.encode(line) + b"\n")


def store_replies(path: StrPath, store: ReplyStore) -> None:
    """A request that failed leaves nothing in the store, so it is in the next file of requests."""
    stored = failed = 0
    for number, text in enumerate(read_lines(path, json=True), 1):
        if not text.strip():
            continue
        try:
            line = msgspec.json.decode(text, type=_Line)
            if line.response is None and line.error is None:
                raise msgspec.DecodeError("it has no response and no error")
            if line.response is None or line.response.status_code != 200:
                failed += 1
                continue
            reply = Reply.from_completion(bytes(line.response.body))
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{name_of(path)}, line {number}: not a reply to --batch-out ({error})") from None
        store.put(line.custom_id, reply)
        stored += 1
    logger.info(f"{name_of(path)}: {stored:,} replies are stored" + (f"; {failed:,} requests failed" if failed else ""))
