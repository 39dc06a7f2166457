"""From the words' scores to the error spans that results, triage, the service and the review page all show."""

from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from cemt.checks.text.markup import placeholder_spans
from cemt.corpus.chunk import Chunk
from cemt.corpus.findings import Severity, Side, Span
from cemt.corpus.levels import LEVELS
from cemt.corpus.records import Segment
from cemt.estimator.manifest import Manifest, TrainedLevel
from cemt.estimator.words import ScoredWord, scored_words
from cemt.labels.word import MAJOR, MINOR
from cemt.metrics.spans import SpanCounts


def doubtful_spans(
    text: str, words: Sequence[ScoredWord] | None, level: TrainedLevel | None, side: Side = "translation"
) -> list[Span]:
    """Each run of words below the level's threshold "mark". A placeholder or tag is no word: the checks compare those.

    A model that has learned severity calls a run major if any of its words is below the threshold "major".
    """
    if not words or level is None:
        return []
    mark, major, marked = level.shown_threshold("mark"), level.shown_threshold("major"), _markable(text, words)
    assert mark is not None

    def severity(run: Sequence[ScoredWord]) -> Severity | None:
        return None if major is None else "major" if min(map(_value, run)) < major else "minor"

    groups = groupby(words, key=lambda word: _value(word) < mark and word.start in marked)
    runs = (list(group) for doubted, group in groups if doubted)
    return [_span(text, run, side, severity(run)) for run in runs]


def most_suspect(text: str, words: Sequence[ScoredWord] | None) -> list[Span]:
    """The least confident word, if there are words: where to look first when none is below the threshold."""
    marked = _markable(text, words or ())
    ranked = sorted((word for word in words or () if word.start in marked), key=_value)
    return [_span(text, [word], "translation", None) for word in ranked[:1]]


def tune_severity(level: TrainedLevel, scores: np.ndarray, labels: np.ndarray) -> None:
    """Set the threshold "major" if the labels, which are the values of `word=given` on dev, have severities."""
    if (labels <= MINOR).any():
        level.thresholds["major"] = _major_threshold(scores, labels, level.thresholds["mark"])


def _major_threshold(scores: np.ndarray, labels: np.ndarray, mark: float) -> float:
    """The threshold on a run's lowest score that gives most of the marked words their rater's severity."""
    marked = scores < mark
    starts = np.flatnonzero((marked & ~np.roll(marked, 1) | (np.arange(len(marked)) == 0))[marked])
    if not len(starts):
        return mark
    lowest = np.minimum.reduceat(scores[marked], starts)
    gains = np.add.reduceat((labels[marked] == MAJOR).astype(int) - (labels[marked] == MINOR), starts)
    levels, place = np.unique(lowest, return_inverse=True)
    best = np.argmax(np.append(0, np.bincount(place, gains).cumsum()))
    bounds = np.concatenate([[levels[0] - 1], levels, [mark]])
    return float(bounds[best : best + 2].mean())


def span_counts(
    manifest: Manifest,
    level: str,
    chunk: Chunk,
    segments: Sequence[Segment],
    outputs: np.ndarray,
    layout: Mapping[str, np.ndarray],
) -> np.ndarray | None:
    """`Outcomes.spans` for the words of the translations, if the model has learned from raters' errors."""
    if LEVELS[level].of_source or "major" not in manifest.levels[level].thresholds:
        return None
    errors = [hypothesis.errors for segment in segments for hypothesis in segment.hypotheses]
    counts, worded = np.zeros((len(outputs), 3)), scored_words(chunk, level, manifest.interpret(level, outputs, layout))
    for first, hypothesis, marked, words in zip(chunk.target.starts, chunk.hypotheses, errors, worded, strict=True):
        if words and marked is not None:
            counts[first] = SpanCounts.of([marked], [doubtful_spans(hypothesis.text, words, manifest.levels[level])])
    return counts


def _markable(text: str, words: Sequence[ScoredWord]) -> set[int]:
    """The starts of the words that lie in no placeholder."""
    placeholders = placeholder_spans(text)
    return {word.start for word in words if not any(a <= word.start and word.end <= b for a, b in placeholders)}


def _span(text: str, run: Sequence[ScoredWord], side: Side, severity: Severity | None) -> Span:
    start, end = run[0].start, run[-1].end
    return Span(start, end, side, severity, text=text[start:end], confidence=min(run, key=_value).confidence)


def _value(word: ScoredWord) -> float:
    """A weak model without calibration has only scores."""
    return (word.score if word.confidence is None else word.confidence) or 0
