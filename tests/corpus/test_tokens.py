import unicodedata

import pytest

from cemt.corpus.tokens import split_spaces, split_unicode, starts


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don't pay 1,200.50 (twice)!", "Don't pay 1,200.50 ( twice ) !"),
        ("a well-known fact - at 10:30, or 3. Then", "a well-known fact - at 10:30 , or 3 . Then"),
        ("no\u00a0break\u2028here\u200b\ufeff", "no break here"),
        ("我有3个iPhone。", "我 有 3 个 iPhone 。"),
        ("コーヒーを飲む", "コ ー ヒ ー を 飲 む"),
        ("กินข้าว", "กิ น ข้ า ว"),
        ("नमस्ते दुनिया।", "नमस्ते दुनिया ।"),
        ("می\u200cروم، خوب", "می\u200cروم ، خوب"),
        ("안녕 하세요?", "안녕 하세요 ?"),
        ("👩\u200d💻ok", "👩\u200d💻 ok"),
        (" \t", ""),
    ],
)
def test_raw_text_in_any_script(text, words):
    assert split_unicode(text) == words.split()


@pytest.mark.parametrize("text", ["Déjà-vu, ça!", "がぎ 한국어", "Việt Nam ≠ x"])
def test_decomposed_accents_give_the_same_words(text):
    decomposed = unicodedata.normalize("NFD", text)
    assert [unicodedata.normalize("NFC", word) for word in split_unicode(decomposed)] == split_unicode(text)


def test_pretokenised_text_splits_on_ascii_space_and_tab_only():
    assert split_spaces("  10\u00a0km \t a,b\u3000c  ") == ["10\u00a0km", "a,b\u3000c"]
    assert split_spaces("") == []


def test_offsets_count_code_points_and_move_on_past_repeats():
    assert starts("😀 a  a ab", ["😀", "a", "a", "ab"]) == [0, 2, 5, 7]
    with pytest.raises(ValueError, match="word 1, 'a', is not in the text"):
        starts("a b", ["b", "a"])
