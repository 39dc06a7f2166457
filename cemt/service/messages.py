"""What the service is sent and what it answers, and how a request's faults are named."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any, TypeVar

import msgspec

from cemt.corpus.records import Segment
from cemt.decisions.tally import Tally
from cemt.decisions.triage import Verdict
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
    def __init__(self, status: int, detail: str, path: str = "") -> None:
        """`path` is that of the value at fault, such as `segments[1].source`."""
        path = path.removeprefix(".")
        within = re.fullmatch(r"segments\[(\d+)]\.?(.*)", path, re.DOTALL)
        segment, field = (int(within[1]), within[2]) if within else (None, path)
        self.status, self.problem = status, Problem(f"{path}: {detail}" if path else detail, segment, field or None)
        super().__init__(self.problem.detail)


_Request = TypeVar("_Request", ScoreRequest, TriageRequest)


def decode(body: bytes, kind: type[_Request]) -> _Request:
    """The request, whose segments have the ids that a file would give them."""
    try:
        text = body.decode("utf-8-sig")
        request = msgspec.json.decode(text, type=kind)
    except UnicodeDecodeError as error:
        raise Refusal(400, f"the body is not UTF-8 text, at byte {error.start}; encode it as UTF-8") from None
    except msgspec.ValidationError as error:
        cause, _, path = str(error).rpartition(" - at `$") if " - at `$" in str(error) else (str(error), "", "")
        named = re.fullmatch("Object (?:missing required|contains unknown) field `(.*)`", cause, re.DOTALL)
        if named or cause.startswith("Expected `object`"):
            cause += f"; the least that a request has is {_SHAPE}, and /docs lists the other fields"
        raise Refusal(422, cause, path.removesuffix("`") + (f".{named[1]}" if named else "")) from None
    except msgspec.DecodeError as error:
        with suppress(ValueError):  # Python and JavaScript write values that strict JSON lacks, such as NaN
            for path, cause in _unreadable_values(json.loads(text), ""):
                raise Refusal(422, cause, path.encode(errors="replace").decode()) from None
        raise Refusal(400, f"{error}; send one JSON object, such as {_SHAPE}") from None
    for position, segment in enumerate(request.segments):
        segment.origin = f"segments[{position}]"
        if segment.id is None:
            segment.id = str(position)
    return request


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
