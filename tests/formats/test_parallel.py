import pytest

from cemt.errors import InputError
from cemt.formats.inputs import named_files
from cemt.formats.reading import read


def test_blank_and_short_lines_are_never_filtered(write):
    segments = read(
        write("mt", "\n.\nc\n"), "text", source=write("src", "a\n\n \n"), references=[write("pe", "\nb\n\n")]
    )
    assert [(s.id, s.source, s.hypotheses[0].text, s.references) for s in segments] == [
        ("0", "a", "", [""]),
        ("1", "", ".", ["b"]),
        ("2", " ", "c", [""]),
    ]


def test_systems_make_one_list_without_ranks(write):
    (segment,) = read(write("one.de", "a\n"), "text", systems=[write("two.de", "b\n")])
    assert [(h.system, h.text, h.score) for h in segment.hypotheses] == [("one.de", "a", None), ("two.de", "b", None)]
    assert not segment.ranked


def test_systems_of_unequal_length(write):
    with pytest.raises(InputError, match=r"one has 1 lines, but .*two has 3 lines"):
        list(read(write("one", "a\n"), "text", systems=[write("two", "a\nb\nc\n")]))


def test_blank_lines_at_the_end_are_named_as_the_cause(write):
    with pytest.raises(InputError, match="has 3 lines; the extra lines at the end are blank"):
        list(read(write("mt", "a\n"), "text", source=write("source", "a\n \n\n")))
    with pytest.raises(InputError, match="has 1 lines; the extra lines at the end are blank"):
        list(read(write("mt", "a\n\n"), "text", source=write("source", "a\n")))


@pytest.mark.parametrize("tags", ["\nOK BAD\n", "OK\nOK BAD OK\n", "BAD\nBAD OK OK BAD BAD\n"])
def test_the_three_tag_layouts(write, tags):
    empty, full = read(write("mt", "\na\u00a0b   c\n"), "text", tags=write("tags", tags))
    assert empty.hypotheses[0].tags == []
    assert (full.hypotheses[0].words, full.hypotheses[0].tags) == (["a\u00a0b", "c"], ["OK", "BAD"])


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ("OK OK OK OK\nOK\n", "line 1: 4 tags for 2 words; expected 2 or 3 or 5"),
        ("OK OK\nOK OK OK\n", "line 2: 3 tags for 1 words; expected 1, as in the lines before"),
        ("OK 1\nOK\n", "line 1: tags are OK or BAD, not '1'"),
    ],
)
def test_a_tag_mismatch_gives_the_line_and_both_counts(write, tags, cause):
    with pytest.raises(InputError, match=f"tags, {cause}"):
        list(read(write("mt", "a b\nc\n"), "text", tags=write("tags", tags)))


def test_score_files_become_quality(write):
    quality = named_files([str(write("dev.hter", "0.25\n")), f"da:{write('z', '-1,5 ')}"])
    (segment,) = read(write("mt", "a\n"), "text", quality=quality)
    assert segment.hypotheses[0].quality == {"hter": 0.25, "da": -1.5}


@pytest.mark.parametrize("value", ["nan", "-inf", "", "good"])
def test_a_bad_score_names_its_line(write, value):
    with pytest.raises(InputError, match=r"hter, line 2: .*number"):
        list(read(write("mt", "a\nb\n"), "text", quality={"hter": write("hter", f"0\n{value}\n")}))


def test_a_list_needs_a_score_for_each_translation(write):
    with pytest.raises(InputError, match=r"a has 2 translations, but .*da has 1 lines"):
        list(read(write("a", "a\n"), "text", systems=[write("b", "b\n")], quality={"da": write("da", "1\n")}))
