"""A chat-completions server, with the retries, pauses and limits that asking it needs."""

import logging
import os
import random
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import msgspec

from cemt.errors import InputError, require
from cemt.judge.reply import Reply

logger = logging.getLogger(__name__)

ATTEMPTS = 5  # for a request that the server turns away
FIRST_PAUSE = 0.25  # seconds; it doubles with each attempt
_LONGEST_PAUSE = 300
_FAILURES_TO_REST = 20  # in a row
_REST = 300  # seconds without a request after them
_OPTIONAL = ("response_format", "temperature", "max_tokens")  # parameters that some servers or models reject
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class NoReply(Exception):
    """Its message completes "The judge gave no verdict: ..."."""


def api_key(url: str) -> str | None:
    """$CEMT_JUDGE_KEY, or else $OPENAI_API_KEY, which goes to no other provider unless $OPENAI_BASE_URL names it."""
    trusted = *_THIS_MACHINE, "api.openai.com", urlsplit(os.environ.get("OPENAI_BASE_URL", "")).hostname
    openai_key = os.environ.get("OPENAI_API_KEY") if urlsplit(url).hostname in trusted else None
    key = (os.environ.get("CEMT_JUDGE_KEY") or openai_key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError("the judge's key in the environment has a character that no key has, such as a line break")
    return key or None


def base_url(url: str) -> str:
    """The URL up to "/chat/completions"."""
    if "@" in url or "?" in url:
        raise InputError("the judge's URL must hold no password or query; put the key in CEMT_JUDGE_KEY")
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url.rstrip("/").removesuffix("/chat/completions")
    raise InputError("the judge's URL must be that of a chat-completions server, such as http://localhost:8080/v1")


class Server:
    """Any number of threads may call `complete`. A pause that the server asks for holds them all."""

    def __init__(self, url: str, timeout: float, max_requests: int | None) -> None:
        self._openai, self._key = require("openai", "judge"), api_key(url)
        self._client = self._openai.OpenAI(
            base_url=url,
            api_key=self._key or "none",
            timeout=timeout,
            max_retries=0,
            http_client=self._openai.DefaultHttpxClient(  # text goes only where the user said
                follow_redirects=False,
                trust_env=urlsplit(url).hostname not in _THIS_MACHINE,  # and not through a proxy to this machine
            ),
        )
        self._timeout, self._max_requests = timeout, max_requests
        self._lock = threading.Lock()
        self._sent = self._failures = 0
        self._paused_until = self._resting_until = 0.0
        self._rejected: set[str] = set()

    def complete(self, request: Mapping[str, Any], cancelled: threading.Event) -> Reply:
        """Raises NoReply. A server that fails again and again is left alone for a while, so that the job ends."""
        if time.monotonic() < self._resting_until:
            raise NoReply("it was not asked, as the server keeps failing")
        try:
            reply = self._with_retries(request, cancelled)
        except NoReply as error:
            with self._lock:
                self._failures += 1
                if self._failures >= _FAILURES_TO_REST and self._sent != self._max_requests:
                    self._resting_until = time.monotonic() + _REST
            raise NoReply(self._without_key(str(error))[:300]) from None
        self._failures = 0
        return msgspec.structs.replace(reply, content=reply.content and self._without_key(reply.content))

    def _with_retries(self, request: Mapping[str, Any], cancelled: threading.Event) -> Reply:
        """Only a request that was turned away is sent again. One that timed out or broke off may be paid for."""
        left_out, attempt, pause = set(self._rejected), 0, 0.0
        while attempt < ATTEMPTS:
            self._take_turn(pause, cancelled)
            body = {name: value for name, value in request.items() if name not in left_out}
            try:
                return self._post(body, left_out)
            except self._openai.APITimeoutError:
                raise NoReply(f"the server did not answer within {self._timeout:g} seconds") from None
            except self._openai.APIConnectionError:
                cause = "the server cannot be reached"
            except self._openai.APIStatusError as error:
                status, said = error.status_code, " ".join(error.response.text.split())
                cause = f"the server answered {status}" + (f" ({said})" if said else "")
                if parameter := _rejected_parameter(status, said, body):
                    left_out.add(parameter)
                    continue
                if status not in (408, 409, 429) and status < 500:
                    break
                if (asked := _retry_after(error.response.headers)) > _LONGEST_PAUSE:
                    self._resting_until = time.monotonic() + asked
                    break
                self._paused_until = max(self._paused_until, time.monotonic() + asked)
            attempt, pause = attempt + 1, FIRST_PAUSE * 2**attempt * random.uniform(1, 1.5)
        raise NoReply(cause)

    def _take_turn(self, pause: float, cancelled: threading.Event) -> None:
        """Wait out the pauses, and count the request against the cap."""
        cancelled.wait(pause)
        while not cancelled.is_set() and (left := self._paused_until - time.monotonic()) > 0:
            cancelled.wait(left)
        with self._lock:
            if cancelled.is_set():
                raise NoReply("the run was stopped")
            if self._sent == self._max_requests:
                raise NoReply(f"the cap of {self._max_requests:,} requests is reached")
            self._sent += 1

    def _post(self, body: dict[str, Any], left_out: set[str]) -> Reply:
        create = self._client.chat.completions.with_streaming_response.create
        with create(model=body["model"], messages=body["messages"], extra_body=body) as response:
            try:
                content = response.read()
            except Exception:  # the class depends on the client's HTTP library
                raise NoReply("the server's answer broke off") from None
        try:
            reply = Reply.from_completion(msgspec.json.decode(content))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise NoReply("the server's answer is no chat completion") from None
        with self._lock:
            for parameter in left_out - self._rejected:
                logger.info(f"the judge's server rejects {parameter}, so it is asked without")
            self._rejected |= left_out
        return reply

    def _without_key(self, text: str) -> str:
        """Some servers repeat the key in their message. One of a few letters is a local server's placeholder."""
        return text.replace(self._key, "[key]") if self._key and len(self._key) >= 8 else text


def _rejected_parameter(status: int, message: str, body: Mapping[str, Any]) -> str | None:
    """The optional parameter that a complaint names. One that names none may be about the schema."""
    named = [name for name in _OPTIONAL if name in body and name in message]
    if status in (400, 422, 501):
        named.append("response_format")
    return next((name for name in named if name in body), None) if status in (400, 422, 500, 501) else None


def _retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that the server asks for, as a number or a date; 0 if it does not say."""
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return parsedate_to_datetime(value).timestamp() - time.time()
    return 0.0
