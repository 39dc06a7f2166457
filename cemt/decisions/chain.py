"""The chain that a segment passes on its way to a verdict: the model, the checks, and perhaps a judge.

Triage, the review page and the proof of a cut all use it, so that what is proved is what is applied.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import tee
from typing import NamedTuple

from cemt.checks import Checker
from cemt.corpus.findings import Finding, Span
from cemt.corpus.records import Segment
from cemt.decisions.acceptance import Acceptance, NoCutError, signature_of
from cemt.estimator.cut import Cut, Signature
from cemt.estimator.drift import DriftMonitor
from cemt.estimator.estimator import Estimator
from cemt.estimator.results import ScoredHypothesis
from cemt.estimator.spans import doubtful_spans
from cemt.estimator.words import DIGITS
from cemt.features.judges import scorers_among
from cemt.judge.judge import Judge
from cemt.judge.prompt import Question, with_context
from cemt.judge.reply import Judgement
from cemt.judge.scores import changed, with_score
from cemt.judge.usage import failure_warning
from cemt.models.weighing import Weighing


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
    def judge_score(self) -> float | None:
        return self.judgement.score if self.judgement else None

    @property
    def confidence(self) -> float:
        """The model's, weighed with the judge's score. Without that, it is no higher than the judge could make it."""
        own = self.scored.confidence
        assert own is not None
        if self.weighing is None:
            return own
        score = self.judge_score
        weighed = round(float(self.weighing(own, score or 0.0)), DIGITS)
        return min(own, weighed) if score is None else weighed

    @property
    def findings(self) -> list[Finding]:
        """What sends the segment to review, whatever its confidence."""
        if self.judgement is None:
            return self.objections
        counts = self.judgement.failure or self.weighing is None or self.weighing.vetoes
        return self.objections + (self.judgement.findings() if counts else [])

    @property
    def flags(self) -> list[str]:
        return list(dict.fromkeys(finding.flag for finding in self.findings))

    @property
    def eligible(self) -> bool:
        """Whether a cut can accept it. It has no finding and does not lack a judgement that it needs."""
        below_floor = self.weighing is not None and (self.scored.confidence or 0) < self.weighing.floor
        unjudged = self.needs_judge and self.judgement is None
        return not (self.findings or below_floor or unjudged)

    def accepted(self, cut: Cut | None) -> bool:
        return cut is not None and self.eligible and self.confidence >= cut.confidence


class Chain:
    """It serves one job, which may come in parts."""

    def __init__(self, estimator: Estimator, checker: Checker | None = None, judge: Judge | None = None) -> None:
        self.estimator, self.checker, self.judge = estimator, (checker or Checker()).for_one_input(), judge
        self.watch = estimator.watch()
        self.judge_signature = judge.signature if judge else None
        self._scorers = scorers_among(estimator.manifest.features)  # those of a preset=judges model
        self.model_reads_judge = judge is not None and judge.name in self._scorers
        self._lacking: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()

    @property
    def signature(self) -> Signature:
        return signature_of(self.estimator, self.checker, self.judge_signature)

    def acceptance(self, confidence: float | None = None) -> Acceptance:
        """The cuts for this chain, of which there must be one."""
        if acceptance := Acceptance(self.estimator, self.checker, confidence, self.judge_signature):
            return acceptance
        raise NoCutError

    def __call__(self, segments: Iterable[Segment], cuts: Acceptance | None = None) -> Iterator[Assessment]:
        """One assessment a segment, in order.

        The judge is asked about those that their cut would accept if it found no error. Without `cuts`, as when a
        cut is yet to be found, it is asked about all that have no finding.
        """
        if self.judge is None:
            return self._scored_and_checked(segments)
        segments = with_context(segments)
        if not self.model_reads_judge:
            return self._judged(self.judge, self._scored_and_checked(segments), cuts)
        name = self.judge.name  # the model is given the best score that the judge could give, and then the real one
        at_best = self._scored_and_checked(_with_score(segment, name, 0.0) for segment in segments)
        return self._scored_again(name, self._judged(self.judge, at_best, cuts))

    @property
    def warnings(self) -> list[str]:
        """What is unfamiliar about the job so far, which outside scores it lacks, and how often the judge failed."""
        lacking = ", ".join(f"{count:,} lack {name}" for name, count in self._lacking.most_common())
        return [
            *self.watch.messages(),
            *([f"segments without an outside score are weighed by the others: {lacking}"] if lacking else []),
            *([f"{failure_warning(self._failures)}; they go to review"] if self._failures else []),
        ]

    def _scored(self, segments: Iterable[Segment], watch: DriftMonitor) -> Iterator[tuple[Segment, ScoredHypothesis]]:
        for chunk in self.estimator.run(segments, watch):
            for segment, result in zip(chunk.segments, self.estimator.results(chunk), strict=True):
                yield segment, result.hypotheses[0]

    def _scored_and_checked(self, segments: Iterable[Segment]) -> Iterator[Assessment]:
        levels = self.estimator.manifest.levels
        for segment, first in self._scored(segments, self.watch):
            yield Assessment(
                segment,
                first,
                [*self.checker(segment), *(first.findings or ()), *self._unscored(segment)],
                doubtful_spans(first.text, first.words, levels.get("word")),
                doubtful_spans(segment.source or "", first.source_words, levels.get("source_word"), "source"),
                needs_judge=self.judge is not None,
            )

    def _unscored(self, segment: Segment) -> list[Finding]:
        """With none of its outside scores, the layer over them can only give the share that is usually correct."""
        present = self._scorers if segment.sparse else segment.hypotheses[0].features or ()
        lacking = [name for name in self._scorers if name not in present]
        self._lacking.update(lacking)
        if lacking and lacking == self._scorers:
            return [Finding("no_scores", f"This has none of the scores that the model weighs: {', '.join(lacking)}.")]
        return []

    def _judged(self, judge: Judge, assessments: Iterable[Assessment], cuts: Acceptance | None) -> Iterator[Assessment]:
        for assessment, judgement in judge.ask(self._question(each, cuts) for each in assessments):
            if judgement and judgement.failure:
                self._failures[judgement.failure] += 1
            yield assessment._replace(judgement=judgement)

    def _question(self, assessment: Assessment, cuts: Acceptance | None) -> tuple[Assessment, Question | None]:
        """The assessment under its cut's weighing, and the question to the judge if its answer can matter."""
        cut = cuts.cut_for(assessment.segment.languages) if cuts else None
        assessment = assessment._replace(weighing=cut.weighing if cut else None)
        at_best = assessment._replace(judgement=Judgement(score=0.0))
        matters = at_best.accepted(cut) if cuts else at_best.eligible
        question = Question(assessment.segment, assessment.scored.text, self.checker.glossary)
        return assessment, question if matters else None

    def _scored_again(self, name: str, assessments: Iterable[Assessment]) -> Iterator[Assessment]:
        judged, to_score = tee(assessments)
        segments = (_with_score(each.segment, name, each.judge_score) for each in to_score)
        for assessment, (segment, first) in zip(judged, self._scored(segments, self.estimator.watch()), strict=True):
            yield assessment._replace(segment=segment, scored=first)


def _with_score(segment: Segment, name: str, score: float | None) -> Segment:
    return changed(segment, hypotheses=[with_score(segment.hypotheses[0], name, score), *segment.hypotheses[1:]])
