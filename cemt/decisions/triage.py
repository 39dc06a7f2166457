"""From a segment to its verdict: the model, the checks, perhaps a judge, and the cut.

The review page, samples, proofs and audits take the same path, so that what is proved is what is applied.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from typing import Any, Literal, NamedTuple, cast

import msgspec

from cemt.checks import Checker
from cemt.corpus.findings import Finding, Span
from cemt.corpus.records import Segment
from cemt.decisions.acceptance import Acceptance
from cemt.decisions.tally import Tally, volume_of
from cemt.errors import InputError
from cemt.estimator.cut import Cut
from cemt.estimator.drift import DriftMonitor
from cemt.estimator.estimator import Estimator
from cemt.estimator.results import DIGITS, ScoredHypothesis
from cemt.estimator.spans import marked_spans, most_suspect
from cemt.features.judges import scorers_among
from cemt.judge.judge import Judge, failure_warning
from cemt.judge.prompt import Question, with_context
from cemt.judge.reply import Judgement
from cemt.judge.scores import with_scores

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


class Assessment(NamedTuple):
    """All that is known of a segment's first hypothesis. Its verdict leaves out the words' scores, to save memory."""

    segment: Segment
    scored: ScoredHypothesis  # by the model
    objections: list[Finding]  # of the checks and the model
    doubtful: list[Span]
    omitted: list[Span]
    cut: Cut | None = None  # of its language pair
    judgement: Judgement | None = None
    unjudged: bool = False  # there is a judge, and it was not asked

    @property
    def confidence(self) -> float:
        """The model's, weighed with the judge's score. Without that, it is no higher than the judge could make it."""
        own, score = self.scored.confidence, self.judgement.score if self.judgement else None
        assert own is not None
        if not (self.cut and self.cut.weighing):
            return own
        weighed = round(float(self.cut.weighing(own, score or 0.0)), DIGITS)
        return min(own, weighed) if score is None else weighed

    @property
    def findings(self) -> list[Finding]:
        """What sends the segment to review, whatever its confidence."""
        overruled = self.cut and self.cut.weighing and not self.cut.weighing.vetoes
        if self.judgement is None or (overruled and not self.judgement.failure):
            return self.objections
        return self.objections + self.judgement.findings()

    @property
    def flags(self) -> list[str]:
        return list(dict.fromkeys(finding.flag for finding in self.findings))

    @property
    def eligible(self) -> bool:
        """Whether a low enough cut would accept it."""
        floor = self.cut.weighing.floor if self.cut and self.cut.weighing else 0
        return not (self.findings or self.unjudged) and (self.scored.confidence or 0) >= floor

    @property
    def accepted(self) -> bool:
        return self.cut is not None and self.eligible and self.confidence >= self.cut.confidence

    def verdict(self) -> Verdict:
        segment, scored, accepted = self.segment, self.scored, self.accepted
        is_marked = accepted or self.doubtful or self.omitted
        verdict = Verdict(
            id=segment.id,
            verdict="accept" if accepted else "review",
            confidence=self.confidence,
            flags=self.flags,
            source=segment.source,
            text=scored.text,
            doubtful=self.doubtful if is_marked else most_suspect(scored.text, scored.words),
            meta=segment.meta,
            findings=self.findings,
            omitted=self.omitted,
            file=segment.file,
            key=segment.key,
            judge=self.judgement,
        )
        verdict.segment = segment
        return verdict


class Chain:
    """The model, checks, judge and cuts of one job. Unlike `Triage`, it needs no cut and no sentence confidence."""

    def __init__(
        self, estimator: Estimator, checker: Checker | None, judge: Judge | None, confidence: float | None = None
    ) -> None:
        self.estimator, self.checker, self.judge = estimator, (checker or Checker()).for_one_input(), judge
        self.acceptance = Acceptance(estimator, self.checker, confidence, judge.signature if judge else None)
        self._scorers = scorers_among(estimator.manifest.features)  # the outside scores of a preset=judges model
        self.model_reads_judge = judge is not None and judge.name in self._scorers
        self._drift = estimator.watch()
        self._lacking: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()

    def assess(self, segments: Iterable[Segment]) -> Iterator[Assessment]:
        """One assessment a segment, in order."""
        if self.judge is None:
            return self._score_and_check(segments)
        segments = with_context(segments)
        if not self.model_reads_judge:
            return self._ask(self.judge, self._score_and_check(segments))
        name = self.judge.name  # the model is given the best score that the judge could give, and then the real one
        at_best = self._score_and_check(with_scores(segment, name, [0.0]) for segment in segments)
        return self._score_again(name, self._ask(self.judge, at_best))

    def _score(self, segments: Iterable[Segment], drift: DriftMonitor) -> Iterator[tuple[Segment, ScoredHypothesis]]:
        for chunk in self.estimator.run(segments, drift):
            for segment, result in zip(chunk.segments, self.estimator.results(chunk), strict=True):
                yield segment, result.hypotheses[0]

    def _score_and_check(self, segments: Iterable[Segment]) -> Iterator[Assessment]:
        for segment, first in self._score(segments, self._drift):
            objections = [*self.checker(segment), *(first.findings or ()), *self._lacks_all_scores(segment)]
            doubtful, omitted = marked_spans(first, segment.source, self.estimator.manifest.levels)
            yield Assessment(segment, first, objections, doubtful, omitted, self.acceptance.cut_for(segment.languages))

    def _lacks_all_scores(self, segment: Segment) -> Iterator[Finding]:
        """With none of its outside scores, the layer over them can only give the share that is usually correct."""
        present = self._scorers if segment.sparse else segment.hypotheses[0].features or ()
        lacking = [name for name in self._scorers if name not in present]
        self._lacking.update(lacking)
        if lacking and lacking == self._scorers:
            yield Finding("no_scores", f"This has none of the scores that the model weighs: {', '.join(lacking)}.")

    def _ask(self, judge: Judge, assessments: Iterable[Assessment]) -> Iterator[Assessment]:
        for assessment, judgement in judge.ask((each, self._question(each)) for each in assessments):
            if judgement and judgement.failure:
                self._failures[judgement.failure] += 1
            yield assessment._replace(judgement=judgement, unjudged=judgement is None)

    def _question(self, assessment: Assessment) -> Question | None:
        """The judge is asked only if finding no error would get the segment accepted: by any cut, if there is none."""
        at_best = assessment._replace(judgement=Judgement(score=0.0))
        matters = at_best.accepted if self.acceptance else at_best.eligible
        return Question(assessment.segment, assessment.scored.text, self.checker.glossary) if matters else None

    def _score_again(self, name: str, assessments: Iterable[Assessment]) -> Iterator[Assessment]:
        judged, to_score = tee(assessments)
        segments = (with_scores(a.segment, name, [a.judgement.score if a.judgement else None]) for a in to_score)
        for assessment, (segment, first) in zip(judged, self._score(segments, self.estimator.watch()), strict=True):
            yield assessment._replace(segment=segment, scored=first)

    @property
    def warnings(self) -> list[str]:
        """What is unfamiliar about the job so far, which outside scores it lacks, and how often the judge failed."""
        warnings = self._drift.messages()
        if lacking := ", ".join(f"{count:,} lack {name}" for name, count in self._lacking.most_common()):
            warnings.append(f"segments without an outside score are weighed by the others: {lacking}")
        if self._failures:
            warnings.append(f"{failure_warning(self._failures)}; they go to review")
        return warnings

    def warn(self) -> None:
        for warning in self.warnings:
            logger.warning(warning)


class Triage(Chain):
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
        estimator.manifest.need_confidence("a cut")
        super().__init__(estimator, checker, judge, confidence)
        if not self.acceptance:
            raise InputError(
                "the model has no cut, the confidence from which a segment is accepted, as a bound holds only for your"
                " own text. Prove one: draw segments with `cemt sample`, mark them, and run `cemt threshold`. Or choose"
                " one without a guarantee, such as --confidence 0.8; `cemt report` shows what each would accept"
            )
        self.tally = Tally()

    def __call__(self, segments: Iterable[Segment]) -> Iterator[Verdict]:
        """One verdict a segment, in order."""
        for assessment in self.assess(segments):
            verdict = assessment.verdict()
            self.tally.add(assessment.accepted, volume_of(verdict.source, verdict.text), verdict.file, verdict.flags)
            yield verdict

    @property
    def warnings(self) -> list[str]:
        """What to know about the verdicts so far: unfamiliar input, a judge that failed, a proof that does not hold."""
        return [*super().warnings, *self.acceptance.warnings]

    def sum_up(self) -> None:
        """Log the warnings, the tally and the cut."""
        self.warn()
        if self.judge:
            logger.info(str(self.judge.usage))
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
    job = Triage(estimator, confidence=confidence, checker=checker, judge=judge)  # it refuses before any is read

    def verdicts() -> Iterator[Verdict]:
        yield from job(segments)
        job.sum_up()

    return verdicts()
