"""What scoring returns."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec

from cemt.corpus.findings import Finding, Span
from cemt.corpus.levels import LEVELS
from cemt.estimator.manifest import TrainedLevel
from cemt.estimator.scored import OVER_LIMIT, Scored
from cemt.estimator.spans import doubtful_spans
from cemt.estimator.words import Reason, ScoredWord, scored_words, shown_columns


class ScoredHypothesis(msgspec.Struct, omit_defaults=True):
    """One translation, with what the model says of it."""

    text: str
    confidence: float | None = None  # P(correct)
    score: float | None = None
    estimate: float | None = None  # of the sentence measure, on its own scale
    words: list[ScoredWord] | None = None
    system: str | None = None
    meta: Any = None
    rank: int | None = None  # after reranking: its place in the input, from 0
    explanation: list[Reason] | None = None
    source_words: list[ScoredWord] | None = None  # the probability that each came through; offsets are the source's
    flags: list[str] | None = None  # of `findings`
    findings: list[Finding] | None = None  # why the model itself holds it back
    errors: list[Span] | None = None  # on both sides, from a model that has learned severities


class Result(msgspec.Struct, omit_defaults=True):
    """What `Estimator.score` says of one segment."""

    id: str | int | None
    hypotheses: list[ScoredHypothesis]
    meta: Any = None
    file: str | None = None
    key: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """One line of `cemt score`."""
        return msgspec.to_builtins(self)


def by_confidence(hypotheses: Sequence[ScoredHypothesis]) -> list[int]:
    """Their indices, most confident first. The earlier wins a tie."""
    values = [(h.score if h.confidence is None else h.confidence) or 0 for h in hypotheses]
    return sorted(range(len(values)), key=lambda n: -values[n])


def results(
    scored: Scored, interpreted: Mapping[str, Mapping[str, Any]], levels: Mapping[str, TrainedLevel]
) -> Iterator[Result]:
    """`interpreted` has what Manifest.interpret gives for each level of the model."""
    chunk, given = scored.chunk, [h for segment in scored.segments for h in segment.hypotheses]
    hypotheses = [
        ScoredHypothesis(h.text, confidence, score, estimate, system=h.system, meta=h.meta)
        for h, confidence, score, estimate in zip(
            given, *shown_columns(interpreted.get("sentence"), len(given)), strict=True
        )
    ]
    for level in interpreted:
        if field := LEVELS[level].output:
            worded = scored_words(chunk, level, interpreted[level])
            for hypothesis, (text, _), words in zip(hypotheses, chunk.worded(level), worded, strict=True):
                setattr(hypothesis, field, words)
                if "major" in levels[level].thresholds:
                    found = doubtful_spans(text, words, levels[level], LEVELS[level].side)
                    hypothesis.errors = [*(hypothesis.errors or ()), *found]
    for row, finding in scored.findings():
        hypothesis = hypotheses[row]
        hypothesis.findings = [*(hypothesis.findings or ()), finding]
        hypothesis.flags = [found.flag for found in hypothesis.findings]
        if finding.flag == OVER_LIMIT:
            hypothesis.estimate = None
    for segment, listed in zip(scored.segments, chunk.lists.split(hypotheses), strict=True):
        yield Result(segment.id, listed, segment.meta, segment.file, segment.key)
