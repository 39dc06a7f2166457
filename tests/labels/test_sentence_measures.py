import math
from collections import Counter

import jiwer
import numpy as np
import pytest
import sacrebleu
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from cemt import Hypothesis, Segment
from cemt.corpus.chunk import Chunk
from cemt.labels.config import SentenceLabels
from cemt.labels.nist import Nist, count_ngrams
from cemt.labels.references import References


def values(measure, segments, train=None, **settings):
    nist = train and Nist(count_ngrams(References(Chunk(train, "none"), train, lowercase=True)))
    return SentenceLabels(measure, **settings).values(Chunk(segments, "none"), segments, nist)


def pairs(segments):
    return [(h.text, segment.references) for segment in segments for h in segment.hypotheses]


@pytest.mark.parametrize("lowercase", [True, False])
def test_werg_is_jiwers_lowest_mer(segments, lowercase):
    fold = str.lower if lowercase else str
    expected = [min(jiwer.mer(fold(r), fold(text)) for r in references) for text, references in pairs(segments)]
    assert values("werg", segments, lowercase=lowercase) == pytest.approx(expected)


@pytest.mark.parametrize("measure", ["chrf", "bleu", "ter"])
def test_sacrebleus_measures_are_fractions(segments, measure):
    score = getattr(sacrebleu, f"sentence_{measure}")
    expected = [score(text.lower(), [r.lower() for r in references]).score for text, references in pairs(segments)]
    assert values(measure, segments) == pytest.approx(np.minimum(expected, 100) / 100)


@pytest.mark.parametrize(
    ("measure", "expected"),
    {"werg": [0, 1, 1], "ter": [0, 1, 1], "nist": [0, 0, 0], "chrf": [0, 0, 0], "bleu": [0, 0, 0]}.items(),
)
def test_empty_texts_have_a_defined_value(measure, expected):
    segments = [Segment(references=[r], hypotheses=[Hypothesis(h)]) for r, h in [("", ""), ("", "a"), ("a b", "")]]
    assert values(measure, segments, train=segments).tolist() == expected


@pytest.mark.parametrize("measure", ["werg", "nist", "chrf", "bleu", "ter"])
def test_the_encoding_of_an_accent_is_no_error(measure):
    segments = [
        Segment(references=["un café noir"], hypotheses=[Hypothesis("un café noir"), Hypothesis("un cafe\u0301 noir")])
    ]
    composed, decomposed = values(measure, segments, train=segments)
    assert composed == decomposed


def grams(text, n):
    words = text.lower().split()
    return Counter(tuple(words[i : i + n]) for i in range(len(words) - n + 1))


def nist_as_in_the_paper(text, references, counted):
    count = sum((grams(reference, n) for reference in counted for n in range(1, 6)), Counter())
    count[()] = sum(len(reference.split()) for reference in counted)
    score = 0
    for n in range(1, 6):
        for gram, times in grams(text, n).items():
            if matched := min(times, max(grams(reference, n)[gram] for reference in references)):
                score += matched * math.log2(count[gram[:-1]] / count[gram]) / grams(text, n).total()
    if not score:
        return 0
    shortness = min(1, len(text.split()) / np.mean([len(reference.split()) for reference in references]))
    return score * math.exp(math.log(0.5) / math.log(1.5) ** 2 * math.log(shortness) ** 2)


def test_nist_counts_train_and_for_a_new_segment_its_own_references(segments):
    train, new = segments[:12], segments[12:24]
    counted = [reference for segment in train for reference in segment.references]
    expected = [nist_as_in_the_paper(text, references, counted) for text, references in pairs(train)]
    expected += [nist_as_in_the_paper(text, references, counted + references) for text, references in pairs(new)]
    assert values("nist", train + new, train) == pytest.approx(expected, abs=1e-6)


def test_nist_equals_the_official_script(shared):
    def lines(pattern):
        (path,) = (shared / "wmt22-zh-en").rglob(pattern)
        return path.read_bytes().decode().removesuffix("\n").split("\n")

    tokenize = Tokenizer13a()
    columns = [map(tokenize, lines(name)) for name in ("*Online-B.en", "*ref.A.en", "*ref.B.en")]
    segments = [
        Segment(id=n, references=references, hypotheses=[Hypothesis(text)])
        for n, (text, *references) in enumerate(zip(*columns, strict=True))
    ]
    errors = np.abs(values("nist", segments, segments) - np.array(lines("Online-B.segment-nist.txt"), float))
    assert (np.flatnonzero(errors > 1e-5) + 1).tolist() == [1106, 1114]  # the script miscounts n-grams after "0"


@pytest.mark.parametrize(
    ("settings", "threshold", "correct"),
    [
        ({"measure": "werg", "correct": 0.3}, 0.2, 4),
        ({"measure": "nist", "correct": 0.3}, 0.7, 3),
        ({"measure": "nist", "correct": 0.01}, 0.9, 1),
        ({"measure": "chrf", "correct": 0.3, "threshold": 0.4}, 0.4, 6),
        ({"measure": "given", "name": "hter", "correct": 0.1}, 0.0, 1),
        ({"measure": "given", "name": "mqm", "better": "higher", "correct": 0.1}, 0.9, 1),
    ],
)
def test_the_threshold_reaches_the_share_and_ties_are_correct(settings, threshold, correct):
    measured = np.array([0.9, 0.2, 0.0, 0.1, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8])
    labels = SentenceLabels(**settings).settled(measured)
    assert (labels.threshold, labels.is_correct(measured).sum()) == (threshold, correct)


def test_the_meaning_states_bound_and_case():
    meaning = SentenceLabels("ter", threshold=0.25, lowercase=False).meaning()
    assert meaning == "its TER against the references is at most 0.25, minding case"
