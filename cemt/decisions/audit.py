"""Whether a guarantee still stands, from marks on what triage accepts today, and the history of such audits."""

import datetime
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace
from scipy.special import bdtr, betaincinv

from cemt.checks import Checker
from cemt.corpus.records import Segment
from cemt.decisions import draws
from cemt.decisions.marks import BY_REVIEWER, Mark, draws_of, is_kept, marks_for
from cemt.decisions.triage import Triage
from cemt.errors import InputError
from cemt.estimator.cut import Cut
from cemt.estimator.estimator import Estimator
from cemt.estimator.pairs import pair_title
from cemt.judge.judge import Judge
from cemt.tables import Cell, Estimate, Table

Status = Literal["confirmed", "stands", "refuted", "unrelated"]

_FALSE_ALARMS = 0.05  # the chance that an audit refutes any guarantee that holds
_POWER = 0.9
_STATUSES = {
    "confirmed": "The guarantee of {:g} stands, and these marks prove it again.",
    "stands": "The guarantee of {:g} stands: these marks do not refute it, though they do not prove it again.",
    "refuted": "The guarantee of {:g} no longer holds. Review all of these segments until a new cut is proved.",
    "unrelated": "That says nothing of the guarantee of {:g}, which was proved for another meaning of correct.",
}


class PairAudit(msgspec.Struct):
    """The audit of one language pair."""

    cut: float
    guaranteed: float  # the precision that was proved
    marked: int  # accepted segments
    correct: int
    skipped: int  # by the reviewer; the interval allows for their being wrong, or right
    precision_interval: tuple[float, float]
    status: Status

    @property
    def precision(self) -> float:
        return self.correct / self.marked

    def __str__(self) -> str:
        low, high = self.precision_interval
        skipped = f", and {self.skipped:,} were skipped" if self.skipped else ""
        return (
            f"{self.correct:,} of {self.marked:,} accepted segments are correct{skipped}."
            f" The precision is {self.precision:.3f}, between {low:.3f} and {high:.3f}.\n"
            f"  {_STATUSES[self.status].format(self.guaranteed)}"
        )


class Audit(msgspec.Struct):
    """What `audit` found. As a string, it says so in words.

    Attributes:
        stands: False if a guarantee is refuted; None if the marks mean something other than the cuts do.
        precision: of all the marked segments together.
        precision_interval: Clopper and Pearson's, at 95%.
        languages: the same for each language pair, with its `status`: confirmed, stands, refuted or unrelated.
    """

    date: str
    model: str
    meaning: str
    stands: bool | None
    precision: float
    precision_interval: tuple[float, float]
    languages: dict[str, PairAudit]

    def __str__(self) -> str:
        pairs = (f"{pair_title(name)}: {pair}" for name, pair in self.languages.items())
        return "\n".join([f"A sentence is correct if {self.meaning}.", *pairs])


def audit(
    estimator: Estimator,
    segments: Iterable[Segment],
    *,
    checker: Checker | None = None,
    max_ter: float | None = None,
    judge: Judge | None = None,
) -> Audit:
    """Measure the precision of the stored cuts on new marks. A cut that they refute loses its guarantee for good.

    Args:
        segments: a marked `sample(..., accepted=True)`, or a job that was reviewed in full.
        checker, judge: as triage has them.
        max_ter: for post-edits: a translation is correct up to this TER.
    """
    job, marks = Triage(estimator, checker=checker, judge=judge), marks_for(estimator, segments, max_ter)
    by_pair, _ = marks.by_pair(estimator, checker or Checker())
    labels = {pair: _accepted_labels(members, job) for pair, members in by_pair.items() if members}
    labels = {pair: found for pair, found in labels.items() if True in found or False in found}
    job.warn()
    if not labels:
        raise InputError("no marked segment is one that triage accepts; draw some with cemt sample --accepted")

    today, pairs = datetime.date.today().isoformat(), {}
    for pair, found in labels.items():
        cut, applied = job.acceptance.stored_for(pair), job.acceptance.applied[pair]
        assert cut and cut.precision and applied
        interval = precision_interval(*_counts(found), pairs=len(labels))
        status = status_of(*interval, cut.precision)
        if not _means_same(cut, marks.meaning, estimator):
            status = "unrelated"
        elif cut.refuted:
            status = "refuted"  # good marks may be older than those that refuted it
        elif status == "confirmed" and applied.precision is None:
            status = "stands"  # another judge or glossary can do better than what the guarantee is claimed for
        elif status == "refuted" and cut.languages == pair:
            estimator.manifest.set_cut(replace(cut, refuted=today))
        pairs[pair] = PairAudit(cut.confidence, cut.precision, *_counts(found), interval, status)
    statuses = {pair.status for pair in pairs.values()} - {"unrelated"}
    marked, correct, skipped = _counts([label for found in labels.values() for label in found])
    stands, interval = "refuted" not in statuses if statuses else None, precision_interval(marked, correct, skipped)
    return Audit(today, estimator.fingerprint, marks.meaning, stands, correct / marked, interval, pairs)


def _accepted_labels(marks: Sequence[Mark], job: Triage) -> list[bool | None]:
    """The labels of one pair's segments that triage accepts when it has the checks of a whole job."""
    if not (cut := job.acceptance.cut_for(marks[0].segment.languages)):
        return []
    for draw in draws_of(marks).values():
        if draws.REVIEWED in draw.passed_over:
            if draw.model != draws.accepted_digest(job, cut):
                raise InputError("the sample was drawn under another model, cut, judge or checks than these")
        elif draw.sample in cut.samples or draws.DOUBTED in draw.passed_over:
            raise InputError("this sample was drawn to prove a cut; for an audit, draw one with cemt sample --accepted")
        else:
            draw.check_covers(job)
    drawn_as_accepted = [mark.correct for mark in marks if draws.REVIEWED in mark.passed_over]
    others = [mark for mark in marks if not (draws.REVIEWED in mark.passed_over or mark.flagged_in_job)]
    assessed = job.assess(mark.segment for mark in others)
    return drawn_as_accepted + [mark.correct for mark, each in zip(others, assessed, strict=True) if each.accepted]


def _counts(labels: list[bool | None]) -> tuple[int, int, int]:
    """How many are marked, correct and skipped."""
    return len(labels) - labels.count(None), labels.count(True), labels.count(None)


def _means_same(cut: Cut, meaning: str, estimator: Estimator) -> bool:
    """Reviewers' marks mean the same in any form."""
    own = BY_REVIEWER if is_kept(estimator.manifest.sentence) else estimator.manifest.levels["sentence"].meaning
    proved = cut.meaning or own
    return proved == meaning or (proved.startswith(BY_REVIEWER) and meaning.startswith(BY_REVIEWER))


def precision_interval(marked: int, correct: int, skipped: int = 0, pairs: int = 1) -> tuple[float, float]:
    """Clopper and Pearson's, at 95%. Beyond two `pairs` it is wider, so that they share one chance of a false alarm."""
    tail, wrong = _FALSE_ALARMS / max(2, pairs), marked - correct
    low = betaincinv(correct, wrong + skipped + 1, tail) if correct else 0.0
    high = betaincinv(correct + skipped + 1, wrong, 1 - tail) if wrong else 1.0
    return float(low), float(high)


def status_of(low: float, high: float, guaranteed: float) -> Status:
    return "refuted" if high < guaranteed else "confirmed" if low >= guaranteed else "stands"


def noticed_fall(marked: int, guaranteed: float) -> float | None:
    """The precision at which nine in ten audits of that many marks refute the guarantee. None if none can."""
    refuting = int(np.sum(bdtr(np.arange(marked), marked, guaranteed) < _FALSE_ALARMS / 2))  # counts of correct ones
    return float(betaincinv(refuting, marked - refuting + 1, 1 - _POWER)) if refuting else None


def add_to_history(folder: Path, audit: Audit) -> list[Audit]:
    """All audits in a model's folder, oldest first, also those of earlier models. One that is run twice stands once."""
    path = folder / "audits.jsonl"
    try:
        history = msgspec.json.Decoder(Audit).decode_lines(path.read_bytes()) if path.is_file() else []
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is damaged ({error}); mend it, or move it away") from None
    if audit not in history:
        with path.open("ab") as file:
            file.write(msgspec.json.encode(audit) + b"\n")
        history.append(audit)
    return history


def history_table(history: Sequence[Audit]) -> Table:
    rows: list[list[Cell]] = []
    for audit in history:
        for name, pair in audit.languages.items():
            found, guaranteed = Estimate(pair.precision, pair.precision_interval), Estimate(pair.guaranteed, form="g")
            rows.append([audit.date, pair_title(name), pair.cut, pair.marked, found, guaranteed, pair.status])
    return Table(["date", "languages", "cut", "marks", "precision", "guaranteed", "status"], rows)
