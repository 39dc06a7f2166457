"""OpenAI-style chat completions: the translation in each reply, and the tokens that spell it, without any thought."""

import math
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Annotated, Any, TypeGuard

import msgspec

from cemt.corpus.records import Hypothesis, Segment
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.jsonl import decode_json
from cemt.formats.lines import filled_lines, name_of

Content = str | list[dict[str, Any]] | None
Reply = tuple[str | None, Segment]  # with its request's `custom_id`, if it comes from a batch

# How reasoning models open and close a thought.
THOUGHTS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<seed:think>": "</seed:think>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel|>analysis": "<|channel|>final<|message|>",
}
_END = re.compile(r"<\|.+\|>|<｜.+｜>|</s>|<eos>|<end_of_turn>".encode())  # servers of open models print the stop token
_LOST = "\ufffd".encode()
_CUT_OFF = ("length", "max_tokens", "model_length")


class _Alternative(msgspec.Struct):
    logprob: float | None = None


class _Token(msgspec.Struct):
    token: str
    logprob: float | None
    bytes: list[Annotated[int, msgspec.Meta(ge=0, le=255)]] | None = None
    top_logprobs: list[_Alternative] | None = None


class _Logprobs(msgspec.Struct):
    content: list[_Token] | None = None
    # The older layout, in parallel lists
    tokens: list[str] | None = None
    token_logprobs: list[float | None] | None = None
    top_logprobs: list[dict[str, float] | None] | dict[str, float] | None = None


class _Message(msgspec.Struct):
    content: Content = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Choice(msgspec.Struct):
    message: _Message
    logprobs: _Logprobs | None = None
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    id: str | None = None


def replies(path: StrPath, encoding: str) -> Iterator[Reply]:
    """Of a file with one response, a list of them, one on each line, or the Batch API's output."""
    lines = filled_lines(path, encoding, json=True)
    for origin, line in lines:
        if line.lstrip().startswith("{") and line.rstrip().endswith("}"):
            yield _reply(decode_json(line, origin), origin)
            continue
        text = "\n".join([line, *(rest for _, rest in lines)])
        whole = decode_json(text, ", from line".join(origin.rsplit(", line", 1)))
        for count, document in enumerate(whole if isinstance(whole, list) else [whole], 1):
            yield _reply(document, f"{name_of(path)}, response {count}")


def _reply(document: Any, origin: str) -> Reply:
    request = None
    if isinstance(document, dict) and "custom_id" in document:
        request = str(document["custom_id"])
        if isinstance(document.get("response"), dict):
            document = document["response"].get("body")
    if isinstance(document, dict) and document.get("error"):
        raise InputError(f"{origin}: the request failed: {document['error']}")
    try:
        completion = msgspec.convert(document, _Completion)
        hypotheses = [_hypothesis(choice) for choice in completion.choices]
    except (msgspec.ValidationError, ValueError) as error:
        raise InputError(f"{origin}: not a chat completion: {error}") from None
    segment = Segment(id=request or completion.id, hypotheses=hypotheses, ranked=len(hypotheses) == 1)
    segment.origin = origin
    return request, segment


def _hypothesis(choice: _Choice) -> Hypothesis:
    message, reason = choice.message, (choice.finish_reason or "stop").strip().lower()
    hypothesis = Hypothesis(without_thought(text_of(message.content)))
    if reason != "stop":
        hypothesis.finish_reason = "length" if reason in _CUT_OFF else reason
        hypothesis.meta = {"finish_reason": choice.finish_reason}
    reasoned = bool(message.reasoning or message.reasoning_content) or hypothesis.text != (message.content or "")
    tokens = _tokens(choice.logprobs or _Logprobs())
    if any(token.logprob is None for token in tokens):
        return hypothesis
    spellings = [_spelling(token, hypothesis.text) for token in tokens]
    pieces, span = _answer(spellings, hypothesis.text, reasoned, finished=reason not in _CUT_OFF)
    logprobs, tops = [], []
    for token in tokens[span]:
        top = [each.logprob for each in token.top_logprobs or () if _is_listed(each.logprob)]
        # An unlisted token gets the most that it can have had: no more than any listed one, nor than one part in 21.
        logprobs.append(token.logprob if _is_listed(token.logprob) else min([-math.log(21), *top]))
        tops.append(top)
    if logprobs:
        hypothesis.pieces, hypothesis.logprobs, hypothesis.score = pieces, logprobs, math.fsum(logprobs)
        hypothesis.top_logprobs = tops if any(tops) else None
    return hypothesis


def _is_listed(logprob: float | None) -> TypeGuard[float]:
    return logprob is not None and logprob > -9999  # what the API prints for a token outside the likeliest 20


def _tokens(given: _Logprobs) -> list[_Token]:
    """Those of either layout."""
    if given.content or not (given.tokens and given.token_logprobs):
        return given.content or []
    listed = given.top_logprobs if isinstance(given.top_logprobs, list) else None
    tops = listed or [None] * len(given.tokens)
    if not len(given.tokens) == len(given.token_logprobs) == len(tops):
        raise ValueError(f"its {len(given.tokens)} tokens do not have one entry each in the lists of logprobs")
    return [
        _Token(token, logprob, None, [_Alternative(value) for value in (top or {}).values()])
        for token, logprob, top in zip(given.tokens, given.token_logprobs, tops, strict=True)
    ]


def text_of(content: Content) -> str:
    """A message's text. Of a list of parts, those of other types, such as `thinking` and `refusal`, are left out."""
    if isinstance(content, list):
        return "".join(str(part.get("text") or "") for part in content if part.get("type", "text") == "text")
    return content or ""


def without_thought(text: str) -> str:
    """What follows a thought at the start of a reply; nothing, if the thought never ends."""
    for opening, closing in THOUGHTS.items():
        before, closed, after = text.partition(closing)
        if text.lstrip().startswith(opening):
            return after.lstrip()
        # Some chat templates open the thought themselves. A mark that a sentence only mentions stands after a space.
        if closed and opening not in before and (after.startswith("\n") or not before.endswith((" ", "`", '"'))):
            return after.lstrip()
    return text


def _spelling(token: _Token, text: str) -> bytes:
    r"""Where a token comes without its bytes, parts of a character may be written out, as in `bytes:\xe4`."""
    if token.bytes or "\\x" not in token.token or token.token.strip() in text:
        return bytes(token.bytes or token.token.encode())
    escaped = token.token.removeprefix("bytes:").encode()
    return re.sub(rb"\\x([0-9a-f]{2})", lambda byte: bytes([int(byte[1], 16)]), escaped)


def _answer(spellings: list[bytes], text: str, reasoned: bool, finished: bool) -> tuple[list[str], slice]:
    """The pieces of `text`, and where their tokens are, with that for the end of the sentence if the server gave it.

    Both are empty where the model `reasoned` and its answer cannot be told from its thought.
    """
    answer, stop = text.strip().encode(), len(spellings)
    while stop and _is_end(spellings[stop - 1], answer, finished):
        stop -= 1
    body = spellings[:stop]
    if start := _answer_start(b"".join(body), answer):
        ends = accumulate(map(len, body))
        body = [spelling[start - end :] for spelling, end in zip(body, ends, strict=True) if end > start]
    pieces = [_piece(spelling) for spelling in _with_lost_bytes(body, answer)]
    fits = any(body) if answer else not reasoned and not b"".join(body).strip()
    if fits and reasoned and "".join(pieces).strip() != text.strip():
        from cemt.corpus.pieces import spell  # slow to import, and most replies need no alignment

        fits = spell(pieces, text)
    return (pieces, slice(stop - len(body), stop + 1)) if fits else ([], slice(0))


def _is_end(spelling: bytes, answer: bytes, finished: bool) -> bool:
    """A stop token is printed by name, or as nothing. In a reply that was cut off, nothing is part of a character."""
    return bool(_END.fullmatch(spelling)) and not answer.endswith(spelling) if spelling else finished


def _answer_start(spelt: bytes, answer: bytes) -> int:
    """Servers keep a thought out of the message, but not out of its tokens. 0 if only white space comes first."""
    if answer and spelt.rstrip().endswith(answer):
        start = len(spelt.rstrip()) - len(answer)
        return start if spelt[:start].decode(errors="replace").strip("▁Ġ \t\r\n") else 0
    for closing in map(str.encode, THOUGHTS.values()):
        if closing in spelt and closing not in answer:
            return len(spelt) - len(re.sub("^(?:\\s|Ċ)+".encode(), b"", spelt.partition(closing)[2]))
    return 0


def _with_lost_bytes(spellings: list[bytes], answer: bytes) -> list[bytes]:
    """Some servers print U+FFFD for a part of a character. Each run of them shares out the bytes that it stands for."""
    spelt = b"".join(spellings).strip()
    if _LOST not in spelt or spelt == answer:
        return spellings
    first, *rest = re.split(b"((?:%s)+)" % _LOST, spelt)
    if not answer.startswith(first):
        return spellings
    shares, at = [], len(first)
    for n in range(0, len(rest), 2):
        count, following = len(rest[n]) // len(_LOST), rest[n + 1]
        stop = answer.rfind(following, at) if n + 2 == len(rest) else answer.find(following, at + max(count, 2))
        if stop < 0 or min(answer[at:stop], default=0) < 0x80:  # ASCII is never split
            return spellings
        shares += [answer[at + (stop - at) * i // count : at + (stop - at) * (i + 1) // count] for i in range(count)]
        at = stop + len(following)
    remaining = iter(shares)
    return [re.sub(_LOST, lambda _: next(remaining), spelling) for spelling in spellings]


def _piece(spelling: bytes) -> str:
    text = spelling.decode(errors="surrogateescape")  # bytes that are only part of a character
    return re.sub("[\udc80-\udcff]", lambda byte: f"<0x{ord(byte[0]) - 0xDC00:02X}>", text)
