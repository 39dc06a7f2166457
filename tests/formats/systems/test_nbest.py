import pytest

from cemt.errors import InputError
from cemt.formats.reading import read
from cemt.formats.systems import nbest


def lists(*ids):
    return "".join(f"{index} ||| a ||| -1 ||| -1\n" for index in ids)


@pytest.mark.parametrize(
    ("field", "features", "sparse"),
    [
        ("-1 -2.5", {"f0": -1, "f1": -2.5}, False),
        ("d: 0 tm: -1 -2 w: -3", {"d": 0, "tm_0": -1, "tm_1": -2, "w": -3}, False),
        ("lm: -1 w: 2 lm: -3", {"lm_0": -1, "w": 2, "lm_1": -3}, False),
        ("LM0= -1 Table0= -2 1e-3", {"LM0": -1, "Table0_0": -2, "Table0_1": 0.001}, False),
        ("LM0= -1 WT_a~b= 1", {"LM0": -1, "WT_a~b": 1}, True),
        ("lm_0=-1 Glue=2", {"lm_0": -1, "Glue": 2}, True),
        ("", {}, False),
    ],
)
def test_feature_styles(write, field, features, sparse):
    (segment,) = read(write("a.nbest", f"0||| a b  ||| {field} ||| -4\n"))
    (hypothesis,) = segment.hypotheses
    assert (hypothesis.text, hypothesis.score, hypothesis.words) == ("a b", -4, None)
    assert (hypothesis.features, segment.sparse) == (features, sparse)


def test_labels_may_change_from_line_to_line(write):
    (segment,) = read(write("a.nbest", "0 ||| a ||| lm= -1 w_a= 1 ||| 0\n0 ||| b ||| lm= -2 w_b= 1 ||| 0\n"))
    assert [h.features for h in segment.hypotheses] == [{"lm": -1, "w_a": 1}, {"lm": -2, "w_b": 1}]


def test_spans_become_phrases_over_words_split_on_spaces(write):
    (segment,) = read(
        write("a.nbest", "0 ||| a | 1\u00a0000 |1-2| |3-3| x|UNK y_OOV |0-0| . ||| 0 ||| 0\n0 |||  ||| 0 ||| -1\n"),
        source=write("source", "w  x\ty z.\n"),
        references=[write("reference", "it's so.\n")],
    )
    first, empty = segment.hypotheses
    assert first.words == ["a", "|", "1\u00a0000", "x|UNK", "y_OOV", "."]
    assert first.text == " ".join(first.words)
    assert first.phrases == [(1, 2, 0, 2), (0, 0, 3, 4)]
    assert (empty.text, empty.words) == ("", [])
    assert (segment.source_words, segment.reference_words) == (["w", "x", "y", "z."], [["it's", "so."]])


def test_fields_after_the_total(write):
    (segment,) = read(write("a.nbest", "0 ||| a b c ||| 0 ||| 0 ||| 2=0 0-1=1-2 ||| 2-0 0-1 1-2 ||| (S a b c)\n"))
    assert segment.hypotheses[0].phrases == [(2, 2, 0, 0), (0, 1, 1, 2)]
    assert segment.hypotheses[0].alignment == [(2, 0), (0, 1), (1, 2)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lists(0, 0, 2), "line 3: id 1 is missing"),
        (lists(3), "line 1: ids 0 to 2 are missing"),
        (lists(0, 1, 0), "line 3: id 0 after id 1"),
        (lists(0, 1), "a.nbest has 2 segments, but .*source has 3 lines"),
        (lists(0, 1, 2, 3, 4), "a.nbest has 5 segments, but .*source has 3 lines"),
        (lists(0) + "0 ||| a ||| -1 ||| -inf", "line 2: a score is infinite or not a number"),
        (lists(0) + "0 ||| a ||| nan ||| -1", "line 2: a score is infinite or not a number"),
        (lists(0) + "0 ||| a ||| -1,5 ||| -1", "line 2: expected a number, but found '-1,5'"),
        (lists(0) + "0 ||| a", "line 2: expected `id .* found 2"),
        ("0 ||| a ||| WordScores= -1 -1 ||| F0= -2 ||| -2", "line 1: .*--format marian"),
    ],
)
def test_faults_name_the_line_or_both_counts(write, content, cause):
    with pytest.raises(InputError, match=cause):
        list(read(write("a.nbest", content), source=write("source", "a\nb\nc\n")))


def test_a_long_list_is_refused_at_once(write, monkeypatch):
    monkeypatch.setattr(nbest, "MAX_LIST_READ", 2)
    with pytest.raises(InputError, match="line 3: more hypotheses in one list than the limit of 2"):
        list(read(write("a.nbest", lists(0, 0, 0) + "never read")))


@pytest.mark.parametrize(
    ("name", "feature", "sparse", "has_phrases"),
    [
        ("moses/old-style-with-alignment.nbest", "tm_4", False, True),
        ("moses/new-style.nbest", "LM7", False, False),
        ("moses/lowercase-equals-style.nbest.gz", "d_6", False, False),
        ("moses/it-en-3refs/run7.NBEST.out.gz", "lm", False, False),
        ("moses/phrase-spans.nbest", "w", False, True),
        ("joshua/phrase-segmentation.nbest", "tm_pt_3", True, True),
        ("cdec/lattice.kbest", "WordPenalty", True, False),
    ],
)
def test_real_decoder_output(shared, name, feature, sparse, has_phrases):
    segments = list(read(shared / "formats" / name, "nbest"))
    assert segments[-1].sparse == sparse
    for hypothesis in (h for segment in segments for h in segment.hypotheses):
        assert feature in hypothesis.features
        assert (hypothesis.phrases is not None) == has_phrases
        if has_phrases:
            assert sum(last - first + 1 for *_, first, last in hypothesis.phrases) == len(hypothesis.words)


def test_iwslt(shared):
    folder = shared / "iwslt-zh-en" / "dev"
    segments = list(read(folder / "100best.gz", "nbest", source=folder / "source.zh", references=[folder / "ref.0"]))
    assert (len(segments), sum(len(segment.hypotheses) for segment in segments)) == (260, 15_206)
    assert all(p[1] < len(s.source_words) for s in segments for h in s.hypotheses for p in h.phrases)
