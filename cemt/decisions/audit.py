"""Whether a guarantee still stands, from marks on what triage accepts today."""

import datetime
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace
from scipy.special import bdtr, betaincinv

from cemt.checks import Checker
from cemt.corpus.records import Segment
from cemt.decisions import draws
from cemt.decisions.acceptance import Acceptance
from cemt.decisions.chain import Chain
from cemt.decisions.marks import BY_REVIEWER, Mark, draws_of, is_kept, marks_for
from cemt.errors import InputError
from cemt.estimator.cut import Cut
from cemt.estimator.estimator import Estimator
from cemt.estimator.pairs import pair_title
from cemt.judge.judge import Judge

logger = logging.getLogger(__name__)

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
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        yield f"A sentence is correct if {self.meaning}."
        for name, pair in self.languages.items():
            low, high = pair.precision_interval
            skipped = f", and {pair.skipped:,} were skipped" if pair.skipped else ""
            yield (
                f"{pair_title(name)}: {pair.correct:,} of {pair.marked:,} accepted segments are correct{skipped}."
                f" The precision is {pair.precision:.3f}, between {low:.3f} and {high:.3f}."
            )
            yield f"  {_STATUSES[pair.status].format(pair.guaranteed)}"


def audit(
    estimator: Estimator,
    segments: Iterable[Segment],
    *,
    checker: Checker | None = None,
    max_ter: float | None = None,
    judge: Judge | None = None,
) -> Audit:
    """Measure the precision of the stored cuts on new marks. A cut that they refute loses its guarantee.

    Args:
        segments: a marked `sample(..., accepted=True)`, or a job that was reviewed in full.
        checker, judge: as triage has them.
        max_ter: for post-edits: a translation is correct up to this TER.
    """
    marks = marks_for(estimator, segments, max_ter)
    chain = Chain(estimator, (checker or Checker()).for_job(marks.segments), judge)
    acceptance = chain.acceptance()
    accepted = {
        pair: rows
        for pair, members in marks.by_pair(estimator, Counter()).items()
        if (rows := _accepted(members, chain, acceptance))
    }
    for warning in acceptance.warnings:
        logger.warning(warning)
    if not accepted:
        raise InputError("no marked segment is one that triage accepts; draw some with cemt sample --accepted")

    today, pairs = datetime.date.today().isoformat(), {}
    for pair, labels in accepted.items():
        cut = acceptance.stored_for(pair)
        assert cut and cut.precision
        counts = len(labels) - labels.count(None), labels.count(True), labels.count(None)
        low, high = precision_interval(*counts, pairs=len(accepted))
        status = status_of(low, high, cut.precision) if _means_same(cut, marks.meaning, estimator) else "unrelated"
        if status == "confirmed" and not acceptance.is_as_proved(pair):
            status = "stands"  # another judge or glossary can do better than what the guarantee is claimed for
        if status == "stands" and cut.refuted:
            status = "refuted"  # only a proof brings it back
        pairs[pair] = PairAudit(cut.confidence, cut.precision, *counts, (low, high), status)
        if status in ("confirmed", "refuted") and cut.languages == pair:
            estimator.manifest.set_cut(replace(cut, refuted=(cut.refuted or today) if status == "refuted" else None))
    statuses = {pair.status for pair in pairs.values()} - {"unrelated"}
    marked, correct, skipped = (
        sum(getattr(p, key) for p in pairs.values()) for key in ("marked", "correct", "skipped")
    )
    stands, interval = "refuted" not in statuses if statuses else None, precision_interval(marked, correct, skipped)
    return Audit(today, estimator.fingerprint, marks.meaning, stands, correct / marked, interval, pairs)


def accepted_digest(chain: Chain, cut: Cut) -> str:
    """Of all that decides what triage accepts."""
    return draws.digest(chain.signature, cut.confidence, cut.weighing)


def _accepted(marks: Sequence[Mark], chain: Chain, acceptance: Acceptance) -> list[bool | None]:
    """The labels of those of one pair's segments that its cut accepts, if any has one."""
    if not (marks and (cut := acceptance.cut_for(marks[0].segment.languages))):
        return []
    for draw in draws_of(marks).values():
        if draws.REVIEWED in draw.passed_over:
            if draw.model != accepted_digest(chain, cut):
                raise InputError("the sample was drawn under another model, cut, judge or checks than these")
        elif draw.sample in cut.samples or draws.DOUBTED in draw.passed_over:
            raise InputError("this sample was drawn to prove a cut; for an audit, draw one with cemt sample --accepted")
        else:
            draw.check_covers(chain.estimator, chain.checker)
    known = [mark for mark in marks if draws.REVIEWED in mark.passed_over]
    others = [mark for mark in marks if draws.REVIEWED not in mark.passed_over]
    assessed = chain((mark.segment for mark in others), acceptance)
    known += [mark for mark, each in zip(others, assessed, strict=True) if each.accepted(cut)]
    return [mark.correct for mark in known] if any(mark.correct is not None for mark in known) else []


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
