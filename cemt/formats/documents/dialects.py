"""Where each kind of XLIFF keeps a segment's state, lock and origin, and which state a verdict stands for."""

import re
from abc import ABC, abstractmethod
from contextlib import suppress

from cemt.formats.documents.entries import Status
from cemt.formats.documents.markup import Element

_MACHINE = re.compile(
    r"(?<![a-z])[na]?mt(?![a-z])|machine[-_ ]?trans|^machine$|deepl|google[-_ ]?transl|microsoft[-_ ]?transl",
    re.IGNORECASE,
)
_MEMORY = re.compile(r"(?<![a-z])tm(?![a-z])|memory|-match|leveraged-(repository|inherited)", re.IGNORECASE)


def origin_of(*marks: str | None) -> str | None:
    """ "mt" or "tm", if one of the marks on a translation says so."""
    for mark in filter(None, marks):
        if _MEMORY.search(mark):
            return "tm"
        if _MACHINE.search(mark):
            return "mt"
    return None


class Dialect(ABC):
    """One segment's state. `element` is the one that holds it."""

    def __init__(self, element: Element) -> None:
        self.element = element
        self._get = element.attributes.get

    @abstractmethod
    def status(self) -> Status: ...

    @abstractmethod
    def attributes(self, accept: bool) -> dict[str, str]:
        """Those that `element` gets for a verdict on a translation that is neither confirmed nor rejected."""


class Trados(Dialect):
    """<sdl:seg conf="Draft" origin="mt" percent="100" locked="true"/>"""

    def status(self) -> Status:
        state, origin = self._get("conf", ""), self._get("origin")
        return Status(
            state,
            confirmed=state in ("Translated", "ApprovedTranslation", "ApprovedSignOff"),
            origin=origin_of(origin) or origin,
            match=_percent(self._get("percent")),
            locked=self._get("locked", "").lower() == "true",
            rejected=state.startswith("Rejected"),
        )

    def attributes(self, accept: bool) -> dict[str, str]:
        return {"conf": "Translated" if accept else "Draft"}


class MemoQ(Dialect):
    """<trans-unit mq:status="MachineTranslated" mq:percent="100" mq:locked="locked">"""

    def status(self) -> Status:
        state, match = self._get("mq:status"), _percent(self._get("mq:percent"))
        inserted = self.element.child("insertedmatch")
        machine = state == "MachineTranslated" or (inserted is not None and self.is_machine(inserted))
        return Status(
            state,
            confirmed=None if state is None else state.endswith("Confirmed") or state == "Proofread",
            origin="mt" if machine else "tm" if inserted or match else None,
            match=match or (_percent(inserted.attributes.get("matchrate")) if inserted else None),
            locked=self._get("mq:locked", "").lower() in ("locked", "true"),
            rejected=state == "Rejected",
        )

    def attributes(self, accept: bool) -> dict[str, str]:
        if accept:
            return {"mq:status": "ManuallyConfirmed"}
        return {"mq:status": "PreTranslated"} if self._get("mq:status") in (None, "NotStarted") else {}

    @staticmethod
    def is_machine(inserted: Element) -> bool:
        get = inserted.attributes.get
        return get("matchtype") == "1" or get("source", "").startswith("MT /")


class Phrase(Dialect):
    """<trans-unit m:confirmed="0" m:trans-origin="mt" m:score="1.01" m:locked="true">

    `m:confirmed` is the workflow step in which the segment was confirmed, and the root's `m:level` is the file's step.
    """

    def status(self) -> Status:
        step, origin = self._get("m:confirmed"), self._get("m:trans-origin", "null").lower()
        state, confirmed = None, None
        if step in ("0", "false"):
            state, confirmed = "unconfirmed", False
        elif step is not None and step.isdecimal() and int(step) < self._level():
            state = f"confirmed in step {step}"  # a person's work, but still open in this step
        elif step is not None:
            state, confirmed = "confirmed", True
        return Status(
            state,
            confirmed,
            origin=None if origin == "null" else origin,
            match=_percent(self._get("m:score"), scale=100),
            locked=self._get("m:locked", "").lower() == "true",
        )

    def attributes(self, accept: bool) -> dict[str, str]:
        return {"m:confirmed": str(self._level()) if accept else self._get("m:confirmed", "0")}

    def _level(self) -> int:
        level = self.element.inherited("m:level") or ""
        return int(level) if level.isdecimal() else 1


class Standard1(Dialect):
    """<target state="needs-review-translation" state-qualifier="leveraged-mt">, as Xcode and most others write it."""

    def status(self) -> Status:
        state, qualifier = self._get("state", ""), self._get("state-qualifier", "")
        approved, origin = self.element.inherited("approved"), origin_of(qualifier)
        confirmed: bool | None
        if approved == "yes" or state in ("final", "signed-off"):
            confirmed = True
        elif state == "translated":
            confirmed = origin != "mt"  # engines set that state too, and then say so
        else:
            confirmed = False if state.startswith(("new", "needs-")) or approved == "no" else None
        match = 100 if qualifier == "exact-match" else None
        return Status(state, confirmed, origin, match, rejected=qualifier.startswith("rejected-"))

    def attributes(self, accept: bool) -> dict[str, str]:
        state = self._get("state", "")
        if state.startswith("x-") or (state.startswith("needs-review-") and not accept):
            return {}
        return {"state": "translated" if accept else "needs-review-translation"}


class Standard2(Dialect):
    """<segment state="initial">. A subState describes its state, so it changes with it."""

    def status(self) -> Status:
        state = self._get("state")
        return Status(state, None if state is None else state != "initial", origin_of(self._get("subState")))

    def attributes(self, accept: bool) -> dict[str, str]:
        if accept:
            return {"state": "translated", "subState": "cemt:accept"}
        return {"state": "initial", "subState": self._get("subState", "cemt:review")}


def dialect_1_2(unit: Element, mid: str | None) -> Dialect:
    """By what the unit holds, since tools also save their own kind as .xlf."""
    definitions = [each for group in unit.children("seg-defs") for each in group.children("seg")]
    for definition in definitions:
        # Trados writes the space in the id of a split segment, "3 a", as "3_x0020_a" in its mark.
        if definition.attributes.get("id") == (mid or "").replace("_x0020_", " ") or (not mid and not definitions[1:]):
            return Trados(definition)
    if any(name.startswith("mq:") for name in unit.attributes):
        return MemoQ(unit)
    if any(name.startswith("m:") for name in unit.attributes):
        return Phrase(unit)
    return Standard1(unit.child("target") or unit)


def _percent(text: str | None, scale: int = 1) -> int | None:
    with suppress(ValueError, OverflowError):
        return max(round(float(text or "") * scale), 0) or None
    return None
