import numpy as np
import pytest

from cemt.corpus.pieces import PieceMap

# Pieces, words, and the pieces that each word should get
CASES = {
    "bpe": ("it go@@ od .", "it good .", [[0], [1, 2], [3]]),
    "dangling @@": ("a go@@ od@@", "a good", [[0], [1, 2]]),
    "sentencepiece": ("▁it ▁go od .", "it good .", [[0], [1, 2], [3]]),
    "lone ▁": ("▁a ▁ 7 ▁b ▁", "a 7 b", [[0], [1, 2], [3, 4]]),
    "one piece over two words": ("▁ok .)", "ok . )", [[0], [1], [1]]),
    "byte fallback": ("▁a <0xE4> <0xB8> <0xAD> 文", "a 中 文", [[0], [1, 2, 3], [4]]),
    "byte-level": ("caf Ã © Ġä¸ Ń", "café 中", [[0, 1, 2], [3, 4]]),
    "moses escapes": ("it &apos;s well @-@ made", "it's well-made", [[0, 1], [2, 3, 4]]),
    "decomposed pieces": ("▁cafe \u0301 ▁x", "café x", [[0, 1], [2]]),
    "special tokens": ("<s> ▁a ▁b </s>", "a b", [[0, 1], [2, 3]]),
    "an unknown piece": (
        "▁translation ▁of <unk> ▁something ▁long",
        "translation of ¤ something long",
        [[0], [1], [2], [3], [4]],
    ),
    "another case": ("the big house", "The big house", [[0], [1], [2]]),
    "nothing": ("", "", []),
}


def members(cases):
    pieces, words = ([case[side].split() for case in cases] for side in (0, 1))
    bits = np.array([2.0**n for its in pieces for n in range(len(its))])
    sums = PieceMap(pieces, words).reduce("sum", bits)
    return [None if np.isnan(total) else [n for n in range(16) if int(total) >> n & 1] for total in sums]


@pytest.mark.parametrize("name", CASES)
def test_a_word_keeps_its_pieces(name):
    assert members([CASES[name]]) == CASES[name][2]


def test_pieces_of_another_sentence_are_missing_and_disturb_no_neighbour():
    cases = [*CASES.values()]
    cases.insert(3, ("▁wholly ▁other", "two words", [None, None]))
    assert members(cases) == [pieces for case in cases for pieces in case[2]]
