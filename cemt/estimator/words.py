"""Words with their scores and their places in the text."""

from collections.abc import Mapping
from operator import add
from typing import Any

import msgspec
import numpy as np

from cemt.corpus import tokens
from cemt.corpus.chunk import Chunk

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


def shown_columns(interpreted: Mapping[str, np.ndarray | None] | None, rows: int) -> list[list[Any]]:
    """Confidence, score and estimate, each as a list with one entry a row."""
    if interpreted is None:
        return [[None] * rows] * 3
    probability = interpreted["probability"]
    chosen = probability, interpreted["score"] if probability is None else None, interpreted["estimate"]
    return [[None] * rows if values is None else values.round(DIGITS).tolist() for values in chosen]


def scored_words(chunk: Chunk, level: str, interpreted: Mapping[str, Any]) -> list[list[ScoredWord]]:
    """For each hypothesis, the scored words of its translation or its source."""
    sentences = chunk.worded(level)
    texts = [word for _, words in sentences for word in words]
    starts = [start for text, words in sentences for start in tokens.starts(text, words)]
    confidence, score, _ = shown_columns(interpreted, len(texts))
    scored = map(ScoredWord, texts, starts, map(add, starts, map(len, texts)), confidence, score)
    return chunk.rows(level).split(list(scored))
