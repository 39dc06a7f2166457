"""The segments of a bilingual document, with what the document says of each, and which of them are read."""

import logging
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import NamedTuple

from cemt.corpus.records import Hypothesis, Segment

logger = logging.getLogger(__name__)


class Status(NamedTuple):
    state: str | None = None  # in the tool's own words
    confirmed: bool | None = None  # by a person; None where the file does not say
    origin: str | None = None  # "mt", "tm", or the tool's own word
    match: float | None = None  # in percent
    locked: bool = False
    rejected: bool = False  # by a person

    def meta(self) -> dict[str, str | float] | None:
        stated = {"origin": self.origin, "match": self.match, "state": self.state}
        return {key: value for key, value in stated.items() if value} or None


class Entry(NamedTuple):
    segment: Segment  # its one hypothesis is the target
    status: Status
    identity: Hashable  # the same in every copy of the document
    translatable: bool = True
    proposal: Hypothesis | None = None  # the machine's, where the document keeps it beside the target
    has_match: bool = False  # whether it keeps a match from a memory there
    confirmed_by_cemt: bool = False

    def reason_to_leave_out(self, leave_out: Collection[str] = ()) -> str | None:
        status = self.status
        if status.locked:
            return "locked"
        if not self.translatable:
            return "not to be translated"
        if "confirmed" in leave_out and status.confirmed and not self.confirmed_by_cemt:
            return "confirmed"
        if "matches" in leave_out and status.origin == "tm" and (status.match or 0) >= 100:
            return "an exact memory match"
        return None


def report_left_out(message: str) -> None:
    """Warn that a part of the input gives no segments. The review page repeats the warnings that are marked so."""
    logger.warning(message, extra={"left_out": True})


class LeftOutCount:
    """Counts a document's segments by the reason for which they are left out."""

    def __init__(self) -> None:
        self.kept = 0
        self._reasons: Counter[str] = Counter()

    def keeps(self, reason: str | None) -> bool:
        if reason is None:
            self.kept += 1
        else:
            self._reasons[reason] += 1
        return reason is None

    def __str__(self) -> str:
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in self._reasons.most_common())
        return f"{self._reasons.total():,} of {self._reasons.total() + self.kept:,} segments are left out ({reasons})"

    def report(self, name: str) -> None:
        if self._reasons:
            report_left_out(f"{name}: {self}")


def open_entries(entries: Iterable[Entry], name: str, leave_out: Collection[str] = ()) -> Iterator[Entry]:
    """Those that are open to review. The others are counted."""
    counted = LeftOutCount()
    yield from (entry for entry in entries if counted.keeps(entry.reason_to_leave_out(leave_out)))
    counted.report(name)
