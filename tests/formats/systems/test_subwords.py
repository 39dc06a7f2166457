"""What decoders print besides the translation. The files in cases/ are model-written imitations."""

import math
from pathlib import Path

import numpy as np
import pytest

from cemt.corpus.pieces import PieceMap
from cemt.formats.reading import read
from cemt.formats.systems.subwords import join

CASES = Path(__file__).with_name("cases")


def only(path, format, **options):
    (segment,) = read(CASES / path, format, **options)
    return segment, segment.hypotheses[0]


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        ("eng_Latn ▁Yes . </s>", "Yes."),
        ("▁Yes . </s> en_XX", "Yes."),
        ("▁Yes . [en_XX]", "Yes."),
        (">>deu<< Ye@@ s", "Yes"),
        ("<2de> ▁Yes", "Yes"),
        ("__de__", ""),
        ("en_US is  a locale", "en_US is  a locale"),
        ("__init__ runs", "__init__ runs"),
        ("▁Use ▁ deu_Latn ▁here", "Use deu_Latn here"),
        ("(￭ a ￭-￭ b ￭ c ￭)", "(a-bc)"),
    ],
)
def test_language_tokens_and_joiners_are_no_text(pieces, text):
    assert join(pieces) == text


def test_ctranslate2():
    _, tagged = only("language-tag.ct2.txt", "ctranslate2", list_size=1)
    assert (tagged.text, tagged.score) == ("Please close the door.", pytest.approx(-1.4))
    assert only("joiner.txt", "ctranslate2", list_size=1)[1].text == "Der Schnellzug ist spät."


def test_joined_pieces_keep_their_values():
    piece_map = PieceMap([["a", "￭b", "￭."]], [["ab", "."]])
    assert piece_map.reduce("sum", np.array([-1.0, -2, -4])).tolist() == [-3, -4]


def test_a_language_token_leaves_with_its_value(write):
    hidden = write("hidden", "S-0\t__en__ ▁Yes .\nH-0\t-1\t▁Ja .\nP-0\t-9 -1 -1 -1\n")
    joined = write("joined", "S-0\t▁Yes . en_XX\nH-0\t-1\tde_DE ▁Ja .\nD-0\t-1\tde_DE Ja.\nP-0\t-9 -1 -1 -1\n")
    for path in ("language-tag.fairseq.txt", hidden, joined):
        segment, hypothesis = only(path, "fairseq")
        assert (segment.source, hypothesis.text, hypothesis.pieces) == ("Yes.", "Ja.", ["▁Ja", "."])
        assert [*hypothesis.logprobs, hypothesis.score / 3] == pytest.approx([-math.log(2)] * 4)


def test_an_alignment_counts_language_tokens(write):
    lines = "S-0\t__en__ ▁a ▁b\nH-0\t-1\t__de__ ▁x ▁y\nP-0\t-9 -1 -1 -1\nA-0\t0-0 2-1 1-2\n"
    assert only(write("out", lines), "fairseq")[1].alignment == [(0, 1), (1, 0)]


def test_fairseq_unescapes_the_unknown_word():
    assert only("unknown.fairseq.txt", "fairseq")[0].references == ["der <unk> läuft"]


def test_a_rescorers_value_is_only_a_feature(write):
    _, rescored = only("rescored.txt", "marian")
    assert (rescored.score, rescored.features["Score"]) == (-2, -2)
    for fields in ("F0=-1 F1=-2 R2L= -7", "WordScores= -1 -2 R2L= -7 ||| F0= -1 F1= -2"):
        _, hypothesis = only(write("out", f"0 ||| a ||| {fields} ||| -1.5\n"), "marian")
        assert (hypothesis.score, hypothesis.features) == (-3, {"F0": -1, "F1": -2, "R2L": -7, "total": -1.5})


def test_a_marian_translation_that_was_cut_off_keeps_its_values(caplog):
    _, cut = only("no-end.marian.txt", "marian")
    assert (cut.pieces, cut.logprobs, cut.finish_reason) == (["▁Ja", "▁ja", "▁ja"], [-0.1, -0.2, -0.3], "length")
    assert not caplog.text


def test_moses_traces_become_phrases_and_links(write):
    _, hypothesis = only("traces.nbest", "nbest")
    assert (hypothesis.text, hypothesis.phrases) == ("das Haus", [(0, 1, 0, 1)])
    line = "0 ||| a |2-2,wa=0-0 ,total=-1, LM0= -3 TM0= -1 -2| b c |0-1,wa=1-0 0-1 ,total=-1,| ||| LM0= -3 ||| -2\n"
    _, hypothesis = only(write("out", line), "nbest")
    assert (hypothesis.text, hypothesis.alignment) == ("a b c", [(2, 0), (1, 1), (0, 2)])


def test_wmts_end_mark_is_no_word():
    _, tagged = only("eos.mt", "text", tags=CASES / "eos.tags")
    assert (tagged.words, tagged.tags) == (["Der", "Zug", "ist", "spät", "."], ["OK", "OK", "OK", "BAD", "OK"])
    assert only("eos.mt", "text")[1].text == tagged.text == "Der Zug ist spät ."
