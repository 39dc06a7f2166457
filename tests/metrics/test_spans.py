from random import Random

import numpy as np
import pytest

from cemt import Span, metrics
from cemt.errors import InputError
from cemt.metrics.outcomes import Outcomes
from cemt.metrics.spans import SpanCounts
from cemt.metrics.summary import summarize


def drawn(rng):
    """Spans of 30 translations, which may overlap, be empty or lie in the source."""

    def span():
        start, side = rng.randrange(15), rng.choice(["translation", "translation", "source"])
        return Span(start, start + rng.randrange(6), side, rng.choice(["minor", "major"]))

    return [[span() for _ in range(rng.randrange(4))] for _ in range(30)]


def covers(spans, at, severity):
    return any(
        s.side == "translation" and s.severity == severity and (s.start <= at < s.end or at == s.start) for s in spans
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_definition_character_by_character(seed):
    rng = Random(seed)
    errors, predicted = drawn(rng), drawn(rng)
    credit = marked = guessed = 0
    for gold, guess in zip(errors, predicted, strict=True):
        for at in range(25):
            truth, said = ([covers(spans, at, severity) for severity in ("minor", "major")] for spans in (gold, guess))
            marked, guessed = marked + any(truth), guessed + any(said)
            if any(truth) and any(said):
                credit += 1 if (truth[0] and said[0]) or (truth[1] and said[1]) else 0.5
    precision, recall = credit / guessed, credit / marked
    expected = {"span_precision": precision, "span_recall": recall, "span_f1": 2 / (1 / precision + 1 / recall)}
    assert {name: getattr(metrics, name)(errors, predicted) for name in expected} == pytest.approx(expected)

    counts = [SpanCounts.of([gold], [guess]) for gold, guess in zip(errors, predicted, strict=True)]
    rows = Outcomes(np.arange(30) % 2, np.arange(30), None, np.arange(30), None, spans=counts)
    summary = summarize(rows, {"cer": 0, "mcc": 0}, resamples=50)
    assert {name: summary[name] for name in expected} == pytest.approx(expected)
    assert summary["intervals"]["span_f1"][0] < summary["span_f1"] < summary["intervals"]["span_f1"][1]


def test_without_spans_and_with_other_things():
    assert metrics.span_f1([[]], [[]]) is None
    assert metrics.span_f1([[Span(0, 1, "translation", "major")]], [[]]) == 0
    with pytest.raises(InputError, match="errors has 1 rows but predicted has 2"):
        metrics.span_f1([[]], [[], []])
    with pytest.raises(InputError, match=r"a list of cemt\.Span for each translation"):
        metrics.span_f1([None], [[]])
