import pytest

from cemt.corpus.tokens import join_words, starts
from experiments.multilingual.planting import KINDS, Pair, Planter, sound

TEXTS = [
    (
        "Maria hat Peter 1,5 Liter Milch nicht verkauft , weil {0} teuer war .",
        "Maria did not sell 1.5 litres of milk to Peter , because {0} was expensive .",
    ),
    (
        "Der Bauer schickt dem Lehrer einen langen Brief aus Lissabon .",
        "The farmer is sending the teacher a long letter from Lisbon .",
    ),
    (
        "Sie kaufte 3 Liter Saft für Anna , während alle Gäste schliefen .",
        "She bought 3 litres of juice to share , while all guests slept .",
    ),
]
PAIRS = [Pair(source.split(), target.split(), ("de", "en")) for source, target in TEXTS]


def planted(kind, pairs=PAIRS, in_source=False):
    planter = Planter(PAIRS)
    return [row for pair in pairs for _ in range(20) if (row := planter.plant(pair, kind, in_source))]


def bad(words, tags):
    return [word for word, tag in zip(words, tags, strict=True) if tag == "BAD"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_changes_the_translation_alone_and_its_tags_fit(kind):
    rows = planted(kind)
    assert rows
    for row in rows:
        (hypothesis,) = row.hypotheses
        assert hypothesis.text != dict(TEXTS)[row.source]
        assert len(starts(hypothesis.text, hypothesis.words)) == len(hypothesis.tags)
        assert hypothesis.source_tags is None or len(hypothesis.source_tags) == len(row.source_words)


def test_the_changed_words_are_bad_on_both_sides_where_both_are_known():
    for row in planted("exchange", PAIRS[:1]):
        (hypothesis,) = row.hypotheses
        assert bad(hypothesis.words, hypothesis.tags) == ["Peter", "Maria"]
    (hypothesis,) = planted("placeholder")[0].hypotheses
    assert (bad(hypothesis.words, hypothesis.tags), bad(PAIRS[0].source, hypothesis.source_tags)) == ([], ["{0}"])
    assert planted("lost_negation")[0].hypotheses[0].source_tags is None


def test_a_negation_added_to_the_source_is_one_that_the_translation_lost():
    row = planted("added_negation", [PAIRS[1].reversed()], in_source=True)[0]
    assert row.hypotheses[0].text == TEXTS[1][0]
    assert bad(row.source_words, row.hypotheses[0].source_tags) in (["not"], ["never"])


@pytest.mark.parametrize(
    ("negated", "plain"), [("I won't go", "I will go"), ("We didn 't go", "We did go"), ("It cannot be", "It can be")]
)
def test_contracted_negations_are_lost_whole(negated, plain):
    assert planted("lost_negation", [Pair(["x"], negated.split(), ("de", "en"))])[0].hypotheses[0].text == plain


def test_a_pair_without_a_place_for_the_error_gets_none_and_a_seed_repeats_itself():
    assert not planted("number", PAIRS[1:2])
    assert not planted("added_negation", PAIRS[:1])
    assert planted("addition") == planted("addition")
    assert set(sound(PAIRS[0]).hypotheses[0].tags) == {"OK"}


def test_chinese_and_japanese_are_joined_without_spaces():
    assert join_words(["ページ", "の", "下", "。", "New", "York", "で"]) == "ページの下。 New York で"
