"""From raters' errors to word labels, and from a trained model's words to spans with severities."""

import random

import numpy as np
import pytest

import cemt
from cemt import Hypothesis, InputError, Segment, Span
from cemt.corpus.chunk import Chunk
from cemt.labels.config import MAJOR, MINOR, OK, SourceWordLabels, WordLabels

WORDS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]


def rated(count, seed):
    """Even a doubtful word is more often right than wrong. Its length says how grave an error is, not how likely."""
    rng, segments = random.Random(seed), []
    for number in range(count):
        words, logprobs, errors = [], [], []
        for _ in range(12):
            doubtful, major = rng.random() < 0.08, rng.random() < 0.5
            word = "catastrophically" if major else rng.choice(WORDS)
            if doubtful and rng.random() < 0.4:
                start = sum(len(each) + 1 for each in words)
                errors.append(Span(start, start + len(word), "translation", "major" if major else "minor"))
            words.append(word)
            logprobs.append(-rng.uniform(*(2, 3) if doubtful else (0, 1)))
        pieces = [f"▁{word}" for word in words]
        hypothesis = Hypothesis(" ".join(words), pieces=pieces, logprobs=logprobs, errors=errors)
        segments.append(Segment(source=f"source {seed} {number}", hypotheses=[hypothesis]))
    return segments


@pytest.fixture(scope="module")
def model():
    settings = [
        "sentence=none",
        "word=given",
        "features.names=[logprob,characters]",
        "detector=none",
        "trainer.resamples=0",
    ]
    return cemt.train(settings, train=rated(700, 0), dev=rated(400, 1), test=rated(200, 2))


def test_a_word_takes_the_gravest_error_that_touches_it():
    errors = [Span(2, 8, "translation", "minor"), Span(7, 8, "translation", "major"), Span(0, 3, "source", "major")]
    errors.append(Span(12, 12, "translation", "major"))  # an omission between two letters
    segments = [Segment(source="not so", hypotheses=[Hypothesis("an old hat fits", errors=errors)])]
    chunk = Chunk(segments, "unicode")
    assert WordLabels("given").values(chunk, segments).tolist() == [OK, MINOR, MAJOR, OK]
    assert SourceWordLabels("given").values(chunk, segments).tolist() == [MAJOR, OK]
    assert chunk.hypotheses[0].errors is None  # features cannot read them


def test_rare_errors_are_marked_with_their_severity(model):
    segments = rated(200, 2)
    errors = [segment.hypotheses[0].errors for segment in segments]
    predicted = [result.hypotheses[0].errors for result in model.score(segments)]
    severities = [
        (error.severity, span.severity)
        for marked, spans in zip(errors, predicted, strict=True)
        for error in marked
        for span in spans
        if span.start <= error.start < span.end
    ]
    assert len(severities) > 0.7 * sum(map(len, errors))
    assert np.mean([given == found for given, found in severities]) > 0.85
    f1 = cemt.metrics.span_f1(errors, predicted)
    assert model.metrics["word"]["test"]["span_f1"] == pytest.approx(f1)
    assert model.evaluate(segments, resamples=0)["word"]["span_f1"] == pytest.approx(f1)


@cemt.labels.measure("its grade is good")
def graded(examples):
    return [n % 3 for words in examples.words for n in range(len(words))]


def test_a_word_measure_of_ones_own_must_give_booleans(monkeypatch):
    monkeypatch.setattr(cemt.labels, "graded", graded, raising=False)
    segments = [Segment(hypotheses=[Hypothesis("a b c")])]
    with pytest.raises(InputError, match="graded gave 2; it must give True"):
        WordLabels("graded", target="cemt.labels.graded").values(Chunk(segments, "unicode"), segments)
