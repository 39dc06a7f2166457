"""Where each kind of XLIFF keeps its segments, their state, lock and origin, and the translations proposed for them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from cemt.formats.documents.entries import Status
from cemt.formats.documents.inline import Style, read_inline
from cemt.formats.documents.markup import Element

_MACHINE = re.compile(
    r"(?<![a-z])[na]?mt(?![a-z])|machine[-_ ]?trans|^machine$|deepl|google[-_ ]?transl|microsoft[-_ ]?transl",
    re.IGNORECASE,
)
_MEMORY = re.compile(r"(?<![a-z])tm(?![a-z])|memory|-match|leveraged-(repository|inherited)", re.IGNORECASE)


class Candidate(NamedTuple):
    element: Element  # it has a <target>, and perhaps a <source>
    origin: str | None  # "mt", "tm", or None where nothing says
    is_addressed: bool = False  # whether it names the segment, so that its own source need not be compared


class Place(NamedTuple):
    """Where a segment stands in its unit."""

    name: str  # tells it from the unit's others, if there are any
    source: Element | None
    target: Element | None
    status: Status
    candidates: Iterator[Candidate]


def places_of(unit: Element) -> list[Place]:
    """A 1.2 unit is one segment, unless `seg-source` marks several and the target follows it."""
    target = unit.child("target")
    sources, targets = _marked(unit.child("seg-source")), _marked(target)
    if unit.name == "unit":
        places = [_place_2_0(unit, segment, number) for number, segment in enumerate(unit.children("segment"), 1)]
    elif sources and (targets or not read_inline(target, Style()).text.strip()):
        places = [
            Place(mid, source, targets.get(mid), _state_1_2(unit, mid), _candidates_1_2(unit, mid, len(sources) == 1))
            for mid, source in sources.items()
        ]
    else:
        places = [Place("", unit.child("source"), target, _state_1_2(unit, ""), _candidates_1_2(unit, "", True))]
    return places if len(places) > 1 else [place._replace(name="") for place in places]


def _marked(element: Element | None) -> dict[str, Element]:
    found = {}
    for child in element.children("mrk", "g") if element else ():
        if child.get("mtype") == "seg":
            found[child.get("mid", str(child.start))] = child
        else:
            found.update(_marked(child))
    return found


def _state_1_2(unit: Element, mid: str) -> Status:
    """By what the unit holds, since tools also save their own kind as .xlf. `mid` is empty for the whole unit."""
    definitions = [each for group in unit.children("seg-defs") for each in group.children("seg")]
    for definition in definitions:
        # Trados writes the space in the id of a split segment, "3 a", as "3_x0020_a" in its mark.
        if definition.attributes.get("id") == mid.replace("_x0020_", " ") or (not mid and len(definitions) == 1):
            return _trados(definition)
    if any(name.startswith("mq:") for name in unit.attributes):
        return _memoq(unit)
    if any(name.startswith("m:") for name in unit.attributes):
        return _phrase(unit)
    return _standard(unit.child("target") or unit)


def _trados(seg: Element) -> Status:
    """<sdl:seg conf="Draft" origin="mt" percent="100" locked="true"/>"""
    return Status(
        seg.get("conf"),
        confirmed=seg.get("conf") in ("Translated", "ApprovedTranslation", "ApprovedSignOff"),
        origin=_origin(seg.get("origin")) or seg.attributes.get("origin"),
        match=_percent(seg.get("percent")),
        locked=seg.get("locked").lower() == "true",
        rejected=seg.get("conf").startswith("Rejected"),
        element=seg,
        on_accept={"conf": "Translated"},
        on_review={"conf": "Draft"},
    )


def _memoq(unit: Element) -> Status:
    """<trans-unit mq:status="MachineTranslated" mq:percent="100" mq:locked="locked">"""
    state, match = unit.attributes.get("mq:status"), _percent(unit.get("mq:percent"))
    inserted = unit.child("insertedmatch")
    machine = state == "MachineTranslated" or (inserted is not None and _is_from_engine(inserted))
    return Status(
        state,
        confirmed=None if state is None else state.endswith("Confirmed") or state == "Proofread",
        origin="mt" if machine else "tm" if inserted or match else None,
        match=match or (_percent(inserted.get("matchrate")) if inserted else None),
        locked=unit.get("mq:locked").lower() in ("locked", "true"),
        rejected=state == "Rejected",
        element=unit,
        on_accept={"mq:status": "ManuallyConfirmed"},
        on_review={"mq:status": "PreTranslated"} if state in (None, "NotStarted") else {},
    )


def _phrase(unit: Element) -> Status:
    """<trans-unit m:confirmed="0" m:trans-origin="mt" m:score="1.01" m:locked="true">

    `m:confirmed` is the workflow step in which the segment was confirmed, and the root's `m:level` is the file's step.
    """
    step, origin = unit.attributes.get("m:confirmed"), unit.get("m:trans-origin", "null").lower()
    level = int(unit.inherited("m:level")) if unit.inherited("m:level").isdecimal() else 1
    state, confirmed = None, None
    if step in ("0", "false"):
        state, confirmed = "unconfirmed", False
    elif step is not None and step.isdecimal() and int(step) < level:
        state = f"confirmed in step {step}"  # a person's work, but still open in this step
    elif step is not None:
        state, confirmed = "confirmed", True
    return Status(
        state,
        confirmed,
        origin=None if origin == "null" else origin,
        match=_percent(unit.get("m:score"), scale=100),
        locked=unit.get("m:locked").lower() == "true",
        element=unit,
        on_accept={"m:confirmed": str(level)},
        on_review={"m:confirmed": unit.get("m:confirmed", "0")},
    )


def _standard(target: Element) -> Status:
    """<target state="needs-review-translation" state-qualifier="leveraged-mt">, as Xcode and most others write it."""
    state, qualifier, approved = target.get("state"), target.get("state-qualifier"), target.inherited("approved")
    confirmed = False if state.startswith(("new", "needs-")) or approved == "no" else None
    if approved == "yes" or state in ("final", "signed-off"):
        confirmed = True
    elif state == "translated":
        confirmed = _origin(qualifier) != "mt"  # engines set that state too, and then say so
    return Status(
        state,
        confirmed,
        origin=_origin(qualifier),
        match=100 if qualifier == "exact-match" else None,
        rejected=qualifier.startswith("rejected-"),
        element=target,
        on_accept={} if state.startswith("x-") else {"state": "translated"},
        on_review={} if state.startswith(("x-", "needs-review-")) else {"state": "needs-review-translation"},
    )


def _place_2_0(unit: Element, segment: Element, number: int) -> Place:
    """<segment state="initial">. A subState describes its state, so it changes with it."""
    state, name = segment.attributes.get("state"), segment.get("id", str(number))
    status = Status(
        state,
        confirmed=None if state is None else state != "initial",
        origin=_origin(segment.get("subState")),
        element=segment,
        on_accept={"state": "translated", "subState": "cemt:accept"},
        on_review={"state": "initial", "subState": segment.get("subState", "cemt:review")},
    )
    return Place(name, segment.child("source"), segment.child("target"), status, _candidates_2_0(unit, segment))


def _candidates_1_2(unit: Element, mid: str, whole: bool) -> Iterator[Candidate]:
    """Those for the segment `mid`, which may be the `whole` unit."""
    for inserted in unit.children("insertedmatch"):
        yield Candidate(inserted, "mt" if _is_from_engine(inserted) else "tm")
    for alternative in unit.children("alt-trans"):
        get, target = alternative.get, alternative.child("target")
        if target is not None and (get("mid") == mid or (whole and not get("mid"))):
            origin = _origin(target.get("state-qualifier"), get("origin"), get("tool-id"), get("match-quality"))
            if origin == "mt" or get("alttranstype", "proposal") == "proposal":
                yield Candidate(alternative, origin or ("tm" if get("match-quality") else None))


def _candidates_2_0(unit: Element, segment: Element) -> Iterator[Candidate]:
    """The matches that refer to the segment, to a mark in it, or to nothing in the unit."""
    matches = [match for group in unit.children("matches") for match in group.children("match")]
    if not matches:
        return
    elsewhere = {name for other in unit.children("segment") for name in _ids(other)} - _ids(segment)
    for match in matches:
        referent = re.split("[#/=]", match.get("ref"))[-1]
        if referent not in elsewhere:
            origin = "mt" if match.get("type") == "mt" else "tm"
            yield Candidate(match, origin, is_addressed=referent == segment.attributes.get("id"))


def _ids(segment: Element) -> set[str]:
    return {each.attributes["id"] for each in (segment, *segment.descendants()) if "id" in each.attributes}


def _is_from_engine(inserted: Element) -> bool:
    return inserted.get("matchtype") == "1" or inserted.get("source").startswith("MT /")


def _origin(*marks: str) -> str | None:
    """Whether one of the marks on a translation says that it comes from a memory (tm) or a machine (mt)."""
    for mark in marks:
        if _MEMORY.search(mark):
            return "tm"
        if _MACHINE.search(mark):
            return "mt"
    return None


def _percent(text: str, scale: int = 1) -> int | None:
    with suppress(ValueError, OverflowError):
        return max(round(float(text) * scale), 0) or None
    return None
