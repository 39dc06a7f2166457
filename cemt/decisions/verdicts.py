"""Triage: which segments can skip review, and which words need a look."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, cast

import msgspec

from cemt.checks import Checker, Finding
from cemt.corpus.findings import Span
from cemt.corpus.records import Segment
from cemt.decisions.chain import Assessment, Chain
from cemt.decisions.tally import Tally, volume_of
from cemt.errors import InputError
from cemt.estimator.cut import Cut
from cemt.estimator.estimator import Estimator
from cemt.estimator.spans import most_suspect
from cemt.judge.judge import Judge
from cemt.judge.reply import Judgement

logger = logging.getLogger(__name__)


class Verdict(msgspec.Struct, omit_defaults=True, dict=True):
    """Whether a segment's first hypothesis can skip review, and where to look if not."""

    id: str | int | None
    verdict: Literal["accept", "review"]
    confidence: float
    flags: list[str]  # the kinds of its findings; a flag means review
    source: str | None
    text: str
    doubtful: list[Span]
    meta: Any = None
    findings: list[Finding] = []  # behind `flags`
    omitted: list[Span] = []  # of the source: the words that may not have come through
    file: str | None = None
    key: str | None = None
    judge: Judgement | None = None  # if a judge was asked: its score and errors, or why it gave none

    segment = cast(Segment | None, None)  # what was scored; no part of the output

    def to_dict(self) -> dict[str, Any]:
        """One line of `cemt triage`."""
        return msgspec.to_builtins(self)


def verdict_of(assessment: Assessment, cut: Cut | None) -> Verdict:
    segment, scored, accepted = assessment.segment, assessment.scored, assessment.accepted(cut)
    is_marked = accepted or assessment.doubtful or assessment.omitted
    verdict = Verdict(
        id=segment.id,
        verdict="accept" if accepted else "review",
        confidence=assessment.confidence,
        flags=assessment.flags,
        source=segment.source,
        text=scored.text,
        doubtful=assessment.doubtful if is_marked else most_suspect(scored.text, scored.words),
        meta=segment.meta,
        findings=assessment.findings,
        omitted=assessment.omitted,
        file=segment.file,
        key=segment.key,
        judge=assessment.judgement,
    )
    verdict.segment = segment
    return verdict


class Triage:
    """A job that may come in parts, such as several files. Call it on each part for the verdicts; `tally` adds them up.

    Args:
        confidence: replaces the estimator's stored cut, and guarantees nothing.
        checker: the checks to run; by default, the usual ones.
        judge: an LLM, which is asked about each segment that could still be accepted.

    Attributes:
        tally: the segments and source words so far, as in `tally.total.review.words`; `tally.files` has each file's.
        acceptance: the cut's `confidence`, and its `guarantee` if one holds.
    """

    def __init__(
        self,
        estimator: Estimator,
        *,
        confidence: float | None = None,
        checker: Checker | None = None,
        judge: Judge | None = None,
    ) -> None:
        if not estimator.manifest.need_sentences("triage").has_confidence:
            raise InputError("triage needs probabilities, and this model has none; run cemt calibrate first")
        self._chain = Chain(estimator, checker, judge)
        self.acceptance = self._chain.acceptance(confidence)
        self.tally = Tally()

    def __call__(self, segments: Iterable[Segment]) -> Iterator[Verdict]:
        """One verdict a segment, in order."""
        for assessment in self._chain(segments, self.acceptance):
            verdict = verdict_of(assessment, self.acceptance.cut_for(assessment.segment.languages))
            words = volume_of(verdict.source, verdict.text)
            self.tally.add(verdict.verdict == "accept", words, verdict.file, verdict.flags)
            yield verdict

    @property
    def warnings(self) -> list[str]:
        """What to know about the verdicts so far: unfamiliar input, a judge that failed, a proof that does not hold."""
        return [*self._chain.warnings, *self.acceptance.warnings]

    def sum_up(self) -> None:
        """Log the warnings, the tally and the cut."""
        for warning in self.warnings:
            logger.warning(warning)
        if self._chain.judge:
            logger.info(str(self._chain.judge.usage))
        logger.info(f"{self.tally}\n{self.acceptance}")


def triage(
    estimator: Estimator,
    segments: Iterable[Segment],
    *,
    confidence: float | None = None,
    checker: Checker | None = None,
    judge: Judge | None = None,
) -> Iterator[Verdict]:
    """One verdict a segment, in order, at the estimator's cut. The arguments are those of `Triage`.

    A list is checked as one job, and an iterator one segment at a time. After the last verdict, the sums are logged.
    """
    if isinstance(segments, Sequence) and not isinstance(segments, str):
        checker = (checker or Checker()).for_job(segments)
    return _summed_up(Triage(estimator, confidence=confidence, checker=checker, judge=judge), segments)


def _summed_up(job: Triage, segments: Iterable[Segment]) -> Iterator[Verdict]:
    yield from job(segments)
    job.sum_up()
