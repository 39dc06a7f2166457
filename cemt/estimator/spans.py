"""From the words' scores to the error spans that results, triage, the service and the review page all show."""

from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from cemt.checks.text.markup import placeholder_spans
from cemt.corpus.chunk import Chunk
from cemt.corpus.findings import Severity, Side, Span
from cemt.corpus.records import Segment
from cemt.estimator.manifest import Manifest, TrainedLevel
from cemt.estimator.results import ScoredHypothesis, ScoredWord, confidence_or_score, scored_words
from cemt.metrics.spans import SpanCounts


def doubtful_spans(
    text: str, words: Sequence[ScoredWord] | None, level: TrainedLevel | None, side: Side = "translation"
) -> list[Span]:
    """Each run of words below the level's threshold "mark". A placeholder or tag is no word: the checks compare those.

    A model that has learned severity calls a run major if any of its words is below the threshold "major".
    """
    if not words or level is None:
        return []
    mark, major, markable = level.shown_threshold("mark"), level.shown_threshold("major"), _markable(text, words)
    assert mark is not None
    groups = groupby(words, key=lambda word: confidence_or_score(word) < mark and word.start in markable)
    return [_span(text, list(run), side, major) for is_doubtful, run in groups if is_doubtful]


def marked_spans(
    scored: ScoredHypothesis, source: str | None, levels: Mapping[str, TrainedLevel]
) -> tuple[list[Span], list[Span]]:
    """The doubtful spans of the translation, and those of the source, which may have been left out."""
    omitted = doubtful_spans(source or "", scored.source_words, levels.get("source_word"), "source")
    return doubtful_spans(scored.text, scored.words, levels.get("word")), omitted


def most_suspect(text: str, words: Sequence[ScoredWord] | None) -> list[Span]:
    """The least confident word, if there are words: where to look first when none is below the threshold."""
    ranked = sorted(_markable(text, words or ()).values(), key=confidence_or_score)
    return [_span(text, [word], "translation", None) for word in ranked[:1]]


def span_counts(
    manifest: Manifest,
    level: str,
    chunk: Chunk,
    segments: Sequence[Segment],
    outputs: np.ndarray,
    layout: Mapping[str, np.ndarray],
) -> np.ndarray | None:
    """`Outcomes.spans` for the words of the translations, if the model has learned from raters' errors."""
    if level != "word" or "major" not in manifest.levels[level].thresholds:
        return None
    errors = [hypothesis.rater_errors for segment in segments for hypothesis in segment.hypotheses]
    counts, worded = np.zeros((len(outputs), 3)), scored_words(chunk, level, manifest.interpret(level, outputs, layout))
    for first, hypothesis, marked, words in zip(chunk.target.starts, chunk.hypotheses, errors, worded, strict=True):
        if words and marked is not None:
            counts[first] = SpanCounts.of([marked], [doubtful_spans(hypothesis.text, words, manifest.levels[level])])
    return counts


def _markable(text: str, words: Sequence[ScoredWord]) -> dict[int, ScoredWord]:
    """The words that lie in no placeholder, by their start."""
    placeholders = placeholder_spans(text)
    return {word.start: word for word in words if not any(a <= word.start and word.end <= b for a, b in placeholders)}


def _span(text: str, run: Sequence[ScoredWord], side: Side, major_below: float | None) -> Span:
    start, end, worst = run[0].start, run[-1].end, min(run, key=confidence_or_score)
    severity: Severity | None = None
    if major_below is not None:
        severity = "major" if confidence_or_score(worst) < major_below else "minor"
    return Span(start, end, side, severity, text=text[start:end], confidence=worst.confidence)
