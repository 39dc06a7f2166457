"""Precision, recall and F1 of error spans by character, as WMT23's task on quality estimation defines them.

A character in both a rater's and a predicted span earns 1 if they share a severity, and 0.5 if not. Only spans in the
translation count, and an empty span stands for the character after it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cemt.corpus.findings import Span
from cemt.errors import InputError
from cemt.metrics.arrays import defined

Spans = Sequence[Sequence[Span]]  # one list for each translation


class SpanCounts(NamedTuple):
    """Characters, summed over translations."""

    credit: float
    predicted: float
    marked: float

    @classmethod
    def of(cls, errors: Spans, predicted: Spans) -> "SpanCounts":
        if len(errors) != len(predicted):
            raise InputError(f"errors has {len(errors):,} rows but predicted has {len(predicted):,} rows")
        credit = guessed_total = marked_total = 0.0
        for marked, guessed in zip(map(_severities, errors), map(_severities, predicted), strict=True):
            credit += sum(1 if marked[at] & guessed[at] else 0.5 for at in marked.keys() & guessed.keys())
            guessed_total += len(guessed)
            marked_total += len(marked)
        return cls(credit, guessed_total, marked_total)


@np.errstate(invalid="ignore")
def span_scores(credit: np.ndarray, predicted: np.ndarray, marked: np.ndarray) -> dict[str, np.ndarray]:
    """From one `SpanCounts` or from many; NaN where undefined."""
    f1 = 2 * credit / (predicted + marked)
    return {"span_precision": credit / predicted, "span_recall": credit / marked, "span_f1": f1}


def _score(name: str, errors: Spans, predicted: Spans) -> float | None:
    return defined(span_scores(*np.array(SpanCounts.of(errors, predicted)))[name])


def _severities(spans: Sequence[Span]) -> dict[int, set[str]]:
    """Those of each character that a span covers. A span without one counts as minor."""
    if not isinstance(spans, Sequence) or not all(isinstance(span, Span) for span in spans):
        raise InputError("give a list of cemt.Span for each translation, which is empty if it has no error")
    found: dict[int, set[str]] = {}
    for span in spans:
        if span.side == "translation":
            for at in range(span.start, max(span.end, span.start + 1)):
                found.setdefault(at, set()).add(span.severity or "minor")
    return found


def span_precision(errors: Spans, predicted: Spans) -> float | None:
    """The share of the predicted characters that raters marked, with half credit for the wrong severity.

    >>> marked, guessed = cemt.Span(0, 4, "translation", "major"), cemt.Span(2, 4, "translation", "minor")
    >>> cemt.metrics.span_precision([[marked]], [[guessed]])
    0.5
    """
    return _score("span_precision", errors, predicted)


def span_recall(errors: Spans, predicted: Spans) -> float | None:
    """The share of the characters that raters marked that was predicted, with half credit for the wrong severity.

    >>> cemt.metrics.span_recall([[cemt.Span(0, 4, "translation", "major")]], [[]])
    0.0
    """
    return _score("span_recall", errors, predicted)


def span_f1(errors: Spans, predicted: Spans) -> float | None:
    """The harmonic mean of `span_precision` and `span_recall`. Each argument has a list of spans for each translation.

    >>> marked, guessed = cemt.Span(0, 4, "translation", "major"), cemt.Span(2, 6, "translation", "major")
    >>> cemt.metrics.span_f1([[marked]], [[guessed]])
    0.5
    """
    return _score("span_f1", errors, predicted)
