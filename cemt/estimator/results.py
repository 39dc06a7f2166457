"""What an estimator returns."""

from collections.abc import Mapping, Sequence
from operator import add
from typing import Any, NamedTuple

import msgspec
import numpy as np

from cemt.corpus import tokens
from cemt.corpus.chunk import Chunk
from cemt.corpus.findings import Finding, Span

DIGITS = 8  # well above the noise of double-precision sums in another order


class Reason(msgspec.Struct, omit_defaults=True, gc=False):
    """One of the features that moved a score most."""

    feature: str
    effect: float  # the confidence, less what it would be with a usual value of the feature
    text: str  # the same in words
    value: float | None = None


class ScoredWord(msgspec.Struct, omit_defaults=True, gc=False):
    """A word of the translation or of the source, with the probability that it is correct or came through."""

    text: str
    start: int  # text[start:end] of its translation or source is the word
    end: int
    confidence: float | None = None
    score: float | None = None  # in place of `confidence`, for a weak model without calibration
    explanation: list[Reason] | None = None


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


class FeatureTable(NamedTuple):
    """One row for each hypothesis or word. `pandas.DataFrame(table.values, columns=table.columns)` makes a frame of it.

    Attributes:
        columns: the name of each numeric feature.
        values: [rows, columns], unscaled, and NaN where a value is unknown.
        segment: [rows], the place of the row's segment in the input, from 0.
        hypothesis: [rows], the place of its hypothesis in the list.
        position: [rows], the place of a word in its text; 0 for sentences.
    """

    columns: list[str]
    values: np.ndarray
    segment: np.ndarray
    hypothesis: np.ndarray
    position: np.ndarray


def confidence_or_score(scored: ScoredHypothesis | ScoredWord) -> float:
    """A weak model without calibration has only scores."""
    return (scored.score if scored.confidence is None else scored.confidence) or 0


def by_confidence(hypotheses: Sequence[ScoredHypothesis]) -> list[int]:
    """Their indices, most confident first. The earlier wins a tie."""
    return sorted(range(len(hypotheses)), key=lambda n: -confidence_or_score(hypotheses[n]))


def shown_columns(interpreted: Mapping[str, Any]) -> list[list[Any]]:
    """The confidences, scores and estimates of `Manifest.interpret` as lists. A confidence replaces the score."""
    probability, score = interpreted["probability"], interpreted["score"]
    chosen = probability, score if probability is None else None, interpreted["estimate"]
    return [[None] * len(score) if values is None else values.round(DIGITS).tolist() for values in chosen]


def scored_words(chunk: Chunk, level: str, interpreted: Mapping[str, Any]) -> list[list[ScoredWord]]:
    """For each hypothesis, the scored words of its translation or its source."""
    sentences = chunk.worded(level)
    texts = [word for _, words in sentences for word in words]
    starts = [start for text, words in sentences for start in tokens.starts(text, words)]
    confidence, score, _ = shown_columns(interpreted)
    scored = map(ScoredWord, texts, starts, map(add, starts, map(len, texts)), confidence, score)
    return chunk.rows(level).split(list(scored))
