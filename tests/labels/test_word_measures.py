import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from cemt import Hypothesis, Segment
from cemt.corpus.chunk import Chunk
from cemt.corpus.findings import Span
from cemt.errors import InputError
from cemt.labels.config import MAJOR, OK, WordLabels


def pos(words, reference):
    correct = [reference[i : i + 1] == [word] for i, word in enumerate(words)]
    return -sum(correct), correct


def wer(words, reference):
    edits = Levenshtein.editops(reference, words)
    wrong = {edit.dest_pos for edit in edits if edit.tag != "delete"}
    return len(edits), [i not in wrong for i in range(len(words))]


def per(words, reference):
    correct = [words[: i + 1].count(word) <= reference.count(word) for i, word in enumerate(words)]
    return max(len(words), len(reference)) - sum(correct), correct


@pytest.mark.parametrize("lowercase", [True, False])
@pytest.mark.parametrize("measure", [pos, wer, per])
def test_words_are_judged_against_the_first_nearest_reference(segments, measure, lowercase):
    fold, expected = str.lower if lowercase else str, []
    for segment in segments:
        for h in segment.hypotheses:
            judgements = [measure(fold(h.text).split(), fold(reference).split()) for reference in segment.references]
            expected += min(judgements, key=lambda judgement: judgement[0])[1]
    assert WordLabels(measure.__name__, lowercase).values(Chunk(segments, "none"), segments).tolist() == expected


@pytest.mark.parametrize(("measure", "expected"), {"pos": "00000", "wer": "01110", "per": "11110"}.items())
def test_a_worked_example(measure, expected):
    segments = [Segment(references=["the cat sat today"], hypotheses=[Hypothesis("today the cat sat cat")])]
    found = WordLabels(measure).values(Chunk(segments, "none"), segments)
    assert "".join(str(int(correct)) for correct in found) == expected


def test_an_empty_translation_needs_no_tags():
    segments = [Segment(hypotheses=[Hypothesis(""), Hypothesis("a, b", tags=["OK", "BAD", "OK"])])]
    assert WordLabels("given").values(Chunk(segments, "unicode"), segments).tolist() == [True, False, True]


def test_a_judges_errors_are_no_labels():
    errors = [Span(0, 1, "translation", "major")]
    hypotheses = [Hypothesis("a b", errors=errors), Hypothesis("a b", errors=errors, errors_by="gemba")]
    segments = [Segment(source="x", hypotheses=hypotheses)]
    chunk = Chunk(segments, "none")
    with pytest.raises(InputError, match="the judge gemba's, and word=given needs a rater's"):
        WordLabels("given").values(chunk, segments)
    np.testing.assert_equal(WordLabels("given", partial=True).values(chunk, segments), [MAJOR, OK, np.nan, np.nan])
