"""What the service is sent and what it answers, and how a request's faults are named."""

import json
import math
import re
from collections.abc import Iterator
from typing import Annotated, Any, TypeVar

import msgspec

from cemt.corpus.records import Segment
from cemt.decisions.tally import Tally
from cemt.decisions.verdicts import Verdict
from cemt.errors import InputError
from cemt.estimator.results import Result

_SHAPE = '{"segments": [{"source": "...", "hypotheses": [{"text": "..."}]}]}'


class ScoreRequest(msgspec.Struct, forbid_unknown_fields=True):
    """Segments, with the options of `cemt score`."""

    segments: list[Segment]
    top: Annotated[int, msgspec.Meta(ge=1)] | None = None
    rerank: bool = False
    explain: bool = False


class TriageRequest(msgspec.Struct, forbid_unknown_fields=True):
    """Segments, and perhaps a cut of your own."""

    segments: list[Segment]
    confidence: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None


class ScoreResponse(msgspec.Struct, omit_defaults=True):
    """One result a segment, in order: the lines of `cemt score`."""

    results: list[Result]
    warnings: list[str] = []


class AppliedCut(msgspec.Struct):
    """The confidence from which segments were accepted, and the precision that is proved for it, if any is."""

    confidence: float | None
    precision: float | None


class TriageResponse(msgspec.Struct, omit_defaults=True):
    """One verdict a segment, in order: the lines of `cemt triage`."""

    results: list[Verdict]
    tally: Tally
    cut: AppliedCut
    languages: dict[str, AppliedCut | None]
    request_only_checks: list[str]
    warnings: list[str] = []


class Health(msgspec.Struct):
    """The model is loaded, and requests are answered."""

    status: str
    version: str


class Problem(msgspec.Struct, omit_defaults=True):
    """Why a request is refused."""

    detail: str
    segment: int | None = None
    field: str | None = None


class Refusal(Exception):
    def __init__(self, status: int, problem: Problem) -> None:
        super().__init__(problem.detail)
        self.status, self.problem = status, problem


_Request = TypeVar("_Request", ScoreRequest, TriageRequest)


def decode(body: bytes, kind: type[_Request]) -> _Request:
    """The request, whose segments have the ids that a file would give them."""
    try:
        text = body.decode("utf-8-sig")
        request = msgspec.json.decode(text, type=kind)
    except UnicodeDecodeError as error:
        raise Refusal(400, Problem(f"the body is not UTF-8 text, at byte {error.start}; encode it as UTF-8")) from None
    except msgspec.ValidationError as error:
        cause, _, path = str(error).rpartition(" - at `$") if " - at `$" in str(error) else (str(error), "", "")
        named = re.fullmatch("Object (?:missing required|contains unknown) field `(.*)`", cause, re.DOTALL)
        if named or cause.startswith("Expected `object`"):
            cause += f"; the least that a request has is {_SHAPE}, and /docs lists the other fields"
        raise invalid(path.removesuffix("`") + (f".{named[1]}" if named else ""), cause) from None
    except msgspec.DecodeError as error:
        raise _malformed(text, error) from None
    for position, segment in enumerate(request.segments):
        segment.origin = f"segments[{position}]"
        if segment.id is None:
            segment.id = str(position)
    return request


def refusal_of(error: InputError) -> Refusal:
    """For input that has the right types, and that cannot be used all the same."""
    origin, _, cause = str(error).partition(": ")
    return invalid(origin, cause) if re.fullmatch(r"segments\[\d+]", origin) else invalid("", str(error))


def invalid(path: str, cause: str) -> Refusal:
    """A refusal of the value at a path such as `segments[1].source`."""
    if not (path := path.removeprefix(".")):
        return Refusal(422, Problem(cause))
    within = re.fullmatch(r"segments\[(\d+)]\.?(.*)", path, re.DOTALL)
    segment, field = (int(within[1]), within[2] or None) if within else (None, path)
    return Refusal(422, Problem(f"{path}: {cause}", segment, field))


def _malformed(text: str, error: msgspec.DecodeError) -> Refusal:
    """Python and JavaScript write some values that strict JSON lacks; the lenient parser finds where they stand."""
    try:
        for path, cause in _unreadable_values(json.loads(text), ""):
            return invalid(path.encode(errors="replace").decode(), cause)
    except ValueError:
        pass
    return Refusal(400, Problem(f"{error}; send one JSON object, such as {_SHAPE}"))


def _unreadable_values(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _unreadable_values(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for position, inner in enumerate(value):
            yield from _unreadable_values(inner, f"{path}[{position}]")
    elif isinstance(value, float) and not math.isfinite(value):
        yield path, f"{value} is not allowed: numbers must be finite"
    elif isinstance(value, str) and (half := re.search(r"[\ud800-\udfff]", value)):
        yield path, f"\\u{ord(half[0]):x} is a lone surrogate, half of a character; send the whole character"
