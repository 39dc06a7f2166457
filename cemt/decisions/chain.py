"""The chain that a segment passes on its way to a verdict: the model, the checks, and perhaps a judge.

Triage, the review page and the proof of a cut all use it, so that what is proved is what is applied.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol

from cemt.checks import Checker
from cemt.corpus.findings import Finding, Span
from cemt.corpus.records import Segment
from cemt.decisions.doubts import doubtful_spans
from cemt.estimator.estimator import Estimator
from cemt.estimator.results import DIGITS, ScoredHypothesis
from cemt.judge.judge import Judge
from cemt.judge.prompt import Question, with_context
from cemt.judge.reply import Judgement
from cemt.models.weighing import Weighing


class Rule(Protocol):
    """What the chain needs to know of a cut."""

    @property
    def confidence(self) -> float: ...

    @property
    def weighing(self) -> Weighing | None: ...


class Assessment(NamedTuple):
    """All that is known of a segment's first hypothesis."""

    segment: Segment
    scored: ScoredHypothesis  # by the model
    objections: list[Finding]  # of the checks and the model
    doubtful: list[Span]
    omitted: list[Span]
    needs_judge: bool = False  # the chain has a judge
    judgement: Judgement | None = None  # None if the judge was not asked
    weighing: Weighing | None = None  # None until there are labels

    @property
    def confidence(self) -> float:
        """The model's, weighed with the judge's score. Without that, it is no higher than the judge could make it."""
        own, score = self.scored.confidence, self.judgement and self.judgement.score
        assert own is not None
        if self.weighing is None:
            return own
        weighed = round(float(self.weighing(own, score or 0.0)), DIGITS)
        return min(own, weighed) if score is None else weighed

    @property
    def findings(self) -> list[Finding]:
        """What sends the segment to review, whatever its confidence."""
        if self.judgement and (self.judgement.failure or self.weighing is None or self.weighing.vetoes):
            return self.objections + self.judgement.findings()
        return self.objections

    @property
    def flags(self) -> list[str]:
        return list(dict.fromkeys(finding.flag for finding in self.findings))

    @property
    def eligible(self) -> bool:
        """Whether a cut can accept it. It has no finding and, in a chain with a judge, the judge has seen it."""
        below_floor = self.weighing is not None and (self.scored.confidence or 0) < self.weighing.floor
        return not (self.findings or below_floor or (self.needs_judge and self.judgement is None))

    def accepted(self, cut: Rule | None) -> bool:
        return cut is not None and self.eligible and self.confidence >= cut.confidence


class Chain:
    """It serves one job, which may come in parts. `watch` collects what is unfamiliar about that job."""

    def __init__(self, estimator: Estimator, checker: Checker | None = None, judge: Judge | None = None) -> None:
        self.estimator, self.checker, self.judge = estimator, (checker or Checker()).for_one_input(), judge
        self.watch = estimator.watch()
        self.judge_signature = judge.signature if judge else None

    def __call__(
        self, segments: Iterable[Segment], cut_for: Callable[[Segment], Rule | None] | None = None
    ) -> Iterator[Assessment]:
        """One assessment a segment, in order.

        The judge is asked about those that their cut would accept if it found no error. Without `cut_for`, as when a
        cut is yet to be found, it is asked about all that have no finding.
        """
        if self.judge is None:
            return self._scored_and_checked(segments)
        assessments = self._scored_and_checked(with_context(segments))
        answers = self.judge.ask(self._question(assessment, cut_for) for assessment in assessments)
        return (assessment._replace(judgement=judgement) for assessment, judgement in answers)

    def _scored_and_checked(self, segments: Iterable[Segment]) -> Iterator[Assessment]:
        levels = self.estimator.manifest.levels
        for chunk in self.estimator.run(segments, self.watch):
            for segment, result in zip(chunk.segments, self.estimator.results(chunk), strict=True):
                first = result.hypotheses[0]
                yield Assessment(
                    segment,
                    first,
                    [*self.checker(segment), *(first.findings or ())],
                    doubtful_spans(first.text, first.words, levels.get("word")),
                    doubtful_spans(segment.source or "", first.source_words, levels.get("source_word"), "source"),
                    needs_judge=self.judge is not None,
                )

    def _question(
        self, assessment: Assessment, cut_for: Callable[[Segment], Rule | None] | None
    ) -> tuple[Assessment, Question | None]:
        """The assessment under its cut's weighing, and the question to the judge if its answer can matter."""
        cut = cut_for(assessment.segment) if cut_for else None
        assessment = assessment._replace(weighing=cut.weighing if cut else None)
        at_best = assessment._replace(judgement=Judgement(score=0.0))
        matters = at_best.accepted(cut) if cut_for else at_best.eligible
        question = Question(assessment.segment, assessment.scored.text, self.checker.glossary)
        return assessment, question if matters else None
