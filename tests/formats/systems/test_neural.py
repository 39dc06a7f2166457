"""Marian, fairseq and CTranslate2, which print pieces."""

import math

import pytest
from pytest import approx

from cemt.errors import InputError
from cemt.formats.reading import read
from cemt.formats.systems.subwords import join

LN2 = math.log(2)


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        ("go@@ od d@@ ay", "good day"),
        ("dangling@@", "dangling"),
        ("▁go od ▁ 1 ▁day ▁", "good 1 day"),
        ("▁a <0xE4> <0xBD> <0xA0>", "a你"),
        ("it &apos;s x @-@ ray &amp;lt;", "it 's x - ray &lt;"),
        ("As  it is.", "As  it is."),
    ],
)
def test_pieces_are_joined(pieces, text):
    assert join(pieces) == text


@pytest.mark.parametrize(
    ("source", "target", "alignment"),
    [
        ("bl@@ ue cheese", "Kä@@ se blau", "2-0 2-1 1-2 3-3"),
        ("bl@@ ue cheese", "Kä@@ se blau", "0,0,1,0 0,.1,.9,0 .1,.8,0,.1 0,0,0,1"),
        ("▁ blue ▁cheese", "▁Kä se ▁blau", "0-0 2-0 2-1 1-2 3-2 3-3"),
    ],
)
def test_marian_alignment_is_between_words(write, source, target, alignment):
    line = f"0 ||| {target} ||| {alignment} ||| WordScores= -1 -2 -3 -2 ||| F0= -8 ||| -2\n"
    (segment,) = read(write("out", line), "marian", source=write("source", source))
    (hypothesis,) = segment.hypotheses
    assert (segment.source, segment.source_words) == ("blue cheese", ["blue", "cheese"])
    assert (hypothesis.text, hypothesis.words, hypothesis.pieces) == ("Käse blau", ["Käse", "blau"], target.split())
    assert hypothesis.alignment == [(0, 1), (1, 0)]
    assert (hypothesis.score, hypothesis.logprobs) == (-8, [-1, -2, -3, -2])


def test_marian_alignment_is_dropped_where_the_source_is_not_in_pieces(write, caplog):
    path = write("out", "0 ||| Käse ||| 0-0 2-1 ||| F0=-3 ||| -1.5\n")
    (segment,) = read(path, "marian", source=write("source", "cheese\n"))
    assert (segment.hypotheses[0].alignment, segment.hypotheses[0].score) == (None, -3)
    assert "the alignment is left out" in caplog.text


def test_moses_output_is_not_taken_for_marian(write):
    with pytest.raises(InputError, match=r"line 1: .*--format nbest"):
        list(read(write("out", "0 ||| a ||| lm: -1 ||| -1\n"), "marian"))


FAIRSEQ = """\
2024-01-01 | INFO | fairseq_cli.generate | loading model
S-1\tja
H-1\t-1\t
P-1\t-1
S-0\tes ist gu@@ t
T-0\tit &apos;s fi@@ ne
H-0\t-1.5\t&apos;tis go@@ od
D-0\t-1.5\t&apos;tis go@@ od
P-0\t-1 -2 -2 -1
A-0\t0-0 1-0 2-1 3-2
H-0\t-2\tgo@@ od .
D-0\t-2\tGood.
P-0\t-2 -2 -2 -2
Generate test with beam=5: BLEU4 = 1.0
"""


def test_fairseq_is_put_in_order_and_in_natural_logs(write):
    first, second = read(write("out", FAIRSEQ), "fairseq")
    assert (first.id, first.source, first.references) == ("0", "es ist gut", ["it 's fine"])
    assert [h.text for h in first.hypotheses] == ["'tis good", "Good."]
    assert first.hypotheses[0].logprobs == approx([-LN2, -2 * LN2, -2 * LN2, -LN2])
    assert [h.score for h in first.hypotheses] == approx([-6 * LN2, -8 * LN2])
    assert first.hypotheses[0].alignment == [(0, 0), (1, 0), (2, 1)]
    assert first.hypotheses[1].pieces == ["go@@", "od", "."]
    assert (second.hypotheses[0].text, second.hypotheses[0].pieces) == ("", [])


def test_pieces_that_the_decoder_joined_are_not_guessed(write, caplog):
    (segment,) = read(write("out", "H-0\t-1\tgood\nP-0\t-1 -1 -1\n"), "fairseq")
    assert (segment.hypotheses[0].logprobs, segment.hypotheses[0].score) == (None, approx(-3 * LN2))
    assert "joined its pieces" in caplog.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("H-0\t-1\ta\nH-3\t-1\ta\n", "line 2: ids 1 to 2 are missing"),
        ("H-0\t-inf\ta\n", "line 1: the score is -inf"),
        ("P-0\t-1\n", "line 1: P-0 comes before its H- line"),
        (FAIRSEQ * 2, "line 16: a second S-1"),
        ("S-0\ta\n", "line 1: no hypotheses"),
        ("plain text\n", "no H- lines"),
    ],
)
def test_fairseq_faults(write, content, cause):
    with pytest.raises(InputError, match=cause):
        list(read(write("out", content), "fairseq"))


CTRANSLATE2 = "-0.5 ||| ▁go od\n-1 ||| ▁fine\n-0.25 ||| ▁no\n-2 ||| \n"


def test_ctranslate2_means_become_sums(write):
    segments = read(write("out", CTRANSLATE2 + "\n \n"), "ctranslate2", list_size=2)
    assert [[(h.text, h.score) for h in s.hypotheses] for s in segments] == [
        [("good", -1.5), ("fine", -2)],
        [("no", -0.5), ("", -2)],
    ]


def test_ctranslate2_token_scores_end_with_the_end_of_the_sentence(write):
    (segment,) = read(write("out", "-2 ||| ▁go od </s> ||| -1 -2 -3\n"), "ctranslate2")
    (hypothesis,) = segment.hypotheses
    assert (hypothesis.text, hypothesis.pieces, hypothesis.logprobs) == ("good", ["▁go", "od"], [-1, -2, -3])


@pytest.mark.parametrize(
    ("content", "size", "cause"),
    [
        (CTRANSLATE2, None, "--list-size"),
        (CTRANSLATE2, 4, "line 3: .*the list size cannot be 4"),
        (CTRANSLATE2 + "-1 ||| a\n", 2, "5 lines, which do not make lists of 2"),
        ("-1 ||| a\nb\n", 1, "line 2: expected `score"),
        ("nan ||| a\n", 1, "line 1: the score is nan"),
    ],
)
def test_ctranslate2_faults(write, content, size, cause):
    with pytest.raises(InputError, match=cause):
        list(read(write("out", content), "ctranslate2", list_size=size))


def test_real_marian_output_agrees_with_itself(shared):
    folder = shared / "formats" / "marian"
    hard, soft, plain = (
        [h for s in read(folder / f"{name}.nbest", "marian", source=folder / "source.en") for h in s.hypotheses]
        for name in ("word-scores-aligned", "soft-alignment", "word-scores")
    )
    assert all(h.alignment and h.pieces and "@@" not in h.text for h in hard)
    assert {h.text: h.alignment for h in hard} == {h.text: h.alignment for h in soft}
    assert {h.text: h.score for h in hard} == approx({h.text: h.score for h in soft}, abs=0.01)
    assert [h.score for h in plain] == approx([h.features["total"] for h in plain], abs=0.01)


def test_real_fairseq_output(shared):
    segments = list(read(shared / "formats" / "fairseq" / "generate-test.txt.gz", "fairseq"))
    assert [segment.id for segment in segments] == [str(index) for index in range(4912)]
    for (hypothesis,) in (segment.hypotheses for segment in segments):
        assert hypothesis.score / (len(hypothesis.pieces) + 1) == approx(hypothesis.features["total"], abs=1e-3)
        assert "@@" not in hypothesis.text and "&apos;" not in hypothesis.text


def test_real_ctranslate2_beam_scores_equal_its_forced_scores(shared):
    folder = shared / "formats" / "ctranslate2"
    beams = read(folder / "nbest5.with_scores.txt", "ctranslate2", list_size=5, source=folder / "source.txt")
    forced = read(folder / "score_file.with_tokens_score.txt", "ctranslate2")
    assert [s.hypotheses[0].score for s in beams] == approx([s.hypotheses[0].score for s in forced], abs=1e-3)
