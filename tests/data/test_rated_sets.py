"""MLQE-PE's unseen pairs and critical errors, and the MQM spans."""

from collections import Counter

import pytest

import cemt
from cemt.corpus.tokens import starts
from cemt.data.config import DataConfig
from cemt.data.mlqe_pe import CRITICAL_ERRORS
from cemt.data.mqm import MQM_TED
from cemt.errors import InputError
from experiments.multilingual.mlqe_test21 import TEST21

MQM = """system\tdoc\tdoc_id\tseg_id\trater\tsource\ttarget\tcategory\tseverity
A\ttalk.3\t1\t7\tr\t"It is not red.\t"Es <v>ist ro</v>t.\tAccuracy/Mistranslation\tMinor
B\ttalk.3\t1\t7\tr\t"It is not red.\t"Es ist nicht rot.\tNo-error\tNo-error
A\ttalk.3\t1\t7\tr\t"It is <v>not</v> red.\t"Es ist rot.\tAccuracy/Omission\tMajor
A\ttalk.3\t1\t7\tr\t"It is not red.\t"Es ist rot<v>.\tFluency/Punctuation\tMinor
"""


def read(data_set, pair, root):
    return list(data_set.splits(DataConfig(pair=pair, root=str(root))))


def test_mqm_spans_become_errors_and_a_score(write):
    ((split, segment),) = read(MQM_TED, "en-de", write("mqm_ted_ende.tsv", MQM).parent)
    flawed, faultless = segment.hypotheses
    assert (split, segment.source, flawed.text) == ("dev", '"It is not red.', '"Es ist rot.')
    assert [(e.side, e.start, e.end, e.severity) for e in flawed.errors] == [
        ("translation", 4, 10, "minor"),
        ("source", 7, 10, "major"),
        ("translation", 11, 12, "minor"),
    ]
    assert faultless.errors == []
    assert (flawed.quality, faultless.quality) == (
        {"mqm": 6.1, "major": 1, "kept": 0},
        {"mqm": 0, "major": 0, "kept": 1},
    )


def test_a_short_line_is_named(write):
    with pytest.raises(InputError, match=r"mqm_ted_ende\.tsv, line 6: 2 fields"):
        read(MQM_TED, "en-de", write("mqm_ted_ende.tsv", MQM + "A\ttalk.3\n").parent)


def test_critical_errors(write):
    write("enja_majority_train.tsv", '4\t"Wait.\tちょっと 待 っ て 。\t[1, 0, 3]\tERR\n')
    root = write("enja_majority_dev.tsv", "5\tNo\tいいえ\t[0, 0, 0]\tNOT\n").parent
    assert [
        (split, s.hypotheses[0].text, s.hypotheses[0].quality) for split, s in read(CRITICAL_ERRORS, "en-ja", root)
    ] == [
        ("train", "ちょっと待って。", {"kept": 0, "objections": 2}),
        ("dev", "いいえ", {"kept": 1, "objections": 0}),
    ]
    write("enja_majority_dev.tsv", "5\tNo\n")
    with pytest.raises(InputError, match=r"dev\.tsv, line 1: expected five fields"):
        read(CRITICAL_ERRORS, "en-ja", root)


def test_both_pairs_of_the_real_talks_split_alike(shared):
    for pair in MQM_TED.pairs:
        assert Counter(s for s, _ in read(MQM_TED, pair, shared / "mqm-ted")) == {"train": 299, "dev": 101, "test": 129}


@pytest.mark.parametrize(("pair", "rows"), [("en-ja", 1000), ("km-en", 990)])
def test_real_unseen_pairs(shared, pair, rows):
    found = read(TEST21, pair, shared / "mlqe-pe")
    assert [split for split, _ in found] == ["test"] * rows
    for _, segment in found:
        (hypothesis,) = segment.hypotheses
        assert len(starts(hypothesis.text, hypothesis.words)) == len(hypothesis.tags) > 0
        assert len(starts(segment.source, segment.source_words)) == len(hypothesis.source_tags) > 0


def test_the_talks_train_a_model_of_what_is_kept(shared):
    settings = ["sentence=kept", "word=none", "detector=none", "features.groups=[S]", "trainer.resamples=0"]
    model = cemt.train(["data=mqm_ted", f"data.root={shared / 'mqm-ted'}", *settings])
    assert "keeps the meaning" in model.manifest.sentence.meaning()
    assert model.metrics["sentence"]["test"]["iroc"] > 0.55
