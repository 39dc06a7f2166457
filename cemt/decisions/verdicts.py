"""Triage: which segments can skip review, and which words need a look."""

import logging
import math
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

import msgspec

from cemt.checks import Checker, Finding
from cemt.corpus.findings import Span
from cemt.corpus.records import Segment
from cemt.decisions.acceptance import Acceptance, NoCutError
from cemt.decisions.doubts import doubtful_spans
from cemt.decisions.rule import objections
from cemt.decisions.tally import Tally, volume_of
from cemt.errors import InputError
from cemt.estimator.drift import Watch
from cemt.estimator.estimator import Estimator
from cemt.estimator.results import ScoredHypothesis

logger = logging.getLogger(__name__)


class Verdict(msgspec.Struct, omit_defaults=True):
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

    def to_dict(self) -> dict[str, Any]:
        """One line of `cemt triage`."""
        return msgspec.to_builtins(self)


class Assessment(NamedTuple):
    """All that a verdict rests on, but for the cut."""

    segment: Segment
    scored: ScoredHypothesis  # its first hypothesis
    findings: list[Finding]
    doubtful: list[Span]
    omitted: list[Span]

    @property
    def flags(self) -> list[str]:
        return list(dict.fromkeys(finding.flag for finding in self.findings))

    def verdict(self, cut: float) -> Verdict:
        segment, confidence = self.segment, self.scored.confidence
        assert confidence is not None
        return Verdict(
            id=segment.id,
            verdict="accept" if confidence >= cut and not self.findings else "review",
            confidence=confidence,
            flags=self.flags,
            source=segment.source,
            text=self.scored.text,
            doubtful=self.doubtful,
            meta=segment.meta,
            findings=self.findings,
            omitted=self.omitted,
            file=segment.file,
            key=segment.key,
        )


def assess(estimator: Estimator, segments: Iterable[Segment], checker: Checker, watch: Watch) -> Iterator[Assessment]:
    """One for each segment, in order. `watch` collects what is unfamiliar about them."""
    levels = estimator.manifest.levels
    for scored in estimator.run(segments, watch):
        for segment, result in zip(scored.segments, estimator.results(scored), strict=True):
            first = result.hypotheses[0]
            yield Assessment(
                segment,
                first,
                objections(segment, first, checker),
                doubtful_spans(first.text, first.words, levels.get("word")),
                doubtful_spans(segment.source or "", first.source_words, levels.get("source_word"), "source"),
            )


class Triage:
    """A job that may come in parts, such as several files. Call it on each part for the verdicts; `tally` adds them up.

    Args:
        confidence: replaces the estimator's stored cut, and guarantees nothing.
        checker: the checks to run; by default, the usual ones.

    Attributes:
        tally: the segments and source words so far, as in `tally.total.review.words`; `tally.files` has each file's.
        acceptance: the cut's `confidence`, and its `guarantee` if one holds.
    """

    def __init__(self, estimator: Estimator, *, confidence: float | None = None, checker: Checker | None = None):
        if not estimator.manifest.need_sentences("triage").has_confidence:
            raise InputError("triage needs probabilities, and this model has none; run cemt calibrate first")
        self._estimator, self._checker = estimator, (checker or Checker()).for_one_input()
        self.acceptance = Acceptance(estimator, self._checker, confidence)
        if not self.acceptance:
            raise NoCutError
        self.tally = Tally()
        self._watch = estimator.watch()

    def __call__(self, segments: Iterable[Segment]) -> Iterator[Verdict]:
        """One verdict a segment, in order."""
        for assessment in assess(self._estimator, segments, self._checker, self._watch):
            cut = self.acceptance.cut_for(assessment.segment.languages)
            verdict = assessment.verdict(cut.confidence if cut else math.inf)
            words = volume_of(verdict.source, verdict.text)
            self.tally.add(verdict.verdict == "accept", words, verdict.file, verdict.flags)
            yield verdict

    @property
    def warnings(self) -> list[str]:
        """Why the verdicts so far may not be trusted: unfamiliar input, or a cut that was proved with other checks."""
        return [*self._watch.messages(), *self.acceptance.warnings]

    def sum_up(self) -> None:
        """Log the warnings, the tally and the cut."""
        for warning in self.warnings:
            logger.warning(warning)
        logger.info(f"{self.tally}\n{self.acceptance}")


def triage(
    estimator: Estimator,
    segments: Iterable[Segment],
    *,
    confidence: float | None = None,
    checker: Checker | None = None,
) -> Iterator[Verdict]:
    """One verdict a segment, in order, at the estimator's cut. `confidence` replaces it, and guarantees nothing.

    After the last, the sums are logged. `Triage` gives them as numbers.
    """
    return _summed_up(Triage(estimator, confidence=confidence, checker=checker), segments)


def _summed_up(job: Triage, segments: Iterable[Segment]) -> Iterator[Verdict]:
    yield from job(segments)
    job.sum_up()
