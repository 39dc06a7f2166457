import io
import json
import math
import sys
import unicodedata

import pytest

import cemt
from cemt import Hypothesis, InputError, Segment
from cemt.estimator import estimator as scoring


@pytest.fixture(scope="module")
def estimator(toy_run):
    return cemt.load(toy_run)


@pytest.fixture(scope="module")
def text_estimator(toy):
    return cemt.train([*toy.overrides, "features=text", "model=sequence"])


@pytest.fixture
def segments(toy):
    return list(cemt.read(toy.folder / "test.jsonl"))


def confidences(results):
    return [c for r in results for h in r.hypotheses for c in (h.confidence, *(word.confidence for word in h.words))]


def alone(estimator, source, text):
    ((scored,),) = [
        result.hypotheses for result in estimator.score([Segment(source=source, hypotheses=[Hypothesis(text)])])
    ]
    return scored


def test_the_command_prints_one_line_a_segment_as_the_library_gives_it(cli, toy, toy_run, estimator, monkeypatch):
    records = toy.records("test")[:3]
    records[1]["meta"], records[1]["hypotheses"][0]["meta"] = {"page": [1, None]}, "é"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(map(json.dumps, records)).encode())))
    lines = [json.loads(line) for line in cli("score", toy_run / "model", "-").out.splitlines()]
    assert (lines[1].pop("meta"), lines[1]["hypotheses"][0].pop("meta")) == ({"page": [1, None]}, "é")
    assert lines == [result.to_dict() for result in estimator.score(cemt.read(toy.folder / "test.jsonl"))][:3]
    best = lines[0]["hypotheses"][0]
    assert (lines[0]["id"], list(best)) == ("test-0", ["text", "confidence", "words"])
    assert list(best["words"][0]) == ["text", "start", "end", "confidence"]


def test_evaluate_repeats_the_runs_test_figures(cli, toy, toy_run):
    found = json.loads(cli("evaluate", toy_run, toy.folder / "test.jsonl", "--json").out)
    reported = json.loads((toy_run / "metrics.json").read_text())
    for level in ("sentence", "word"):
        assert found[level]["nce"] == pytest.approx(reported[level]["test"]["nce"])
        assert f"{found[level]['nce']:.3f}" in cli("evaluate", toy_run, toy.folder / "test.jsonl").out


@pytest.mark.parametrize("model", ["estimator", "text_estimator"])
def test_scores_do_not_depend_on_the_rest_of_the_file(request, model, segments, monkeypatch):
    estimator, segments = request.getfixturevalue(model), segments[:12]
    segments[3].hypotheses[1:] = []
    segments[5].hypotheses.insert(0, Hypothesis(""))
    segments[7].source = ""
    together = list(estimator.score(segments))
    assert list(estimator.score(segments[::-1]))[::-1] == together
    monkeypatch.setattr(scoring, "_CHUNK_SIZE", 1)
    assert list(estimator.score(segments)) == together


def test_top_limits_what_is_returned_and_not_what_is_seen(estimator, segments):
    whole = [result.hypotheses[:2] for result in estimator.score(segments)]
    assert [result.hypotheses for result in estimator.score(segments, top=2)] == whole


def test_an_empty_translation_has_no_chance_even_as_the_best_of_its_list(estimator, segments):
    segments[0].hypotheses.insert(0, Hypothesis(" "))
    (result,) = estimator.score(segments[:1])
    assert result.to_dict()["hypotheses"][0] == {"text": " ", "confidence": 0.0, "words": []}
    assert all(0 < h.confidence < 1 for h in result.hypotheses[1:])


@pytest.mark.parametrize(("source", "text"), [("", ""), ("", "béch"), ("中文。", "😀 <b>\u2028=1+1"), ("kara", "\0")])
def test_odd_text_gets_probabilities_and_true_offsets(text_estimator, source, text):
    scored = alone(text_estimator, source, text)
    assert all(0 < item.confidence < 1 for item in (scored, *scored.words))
    assert "".join(text[word.start : word.end] for word in scored.words) == "".join(text.split())


def test_decomposed_accents_get_the_same_scores_and_their_own_offsets(estimator, segments):
    before = confidences(estimator.score(segments))
    for h in (h for segment in segments for h in segment.hypotheses):
        h.text = unicodedata.normalize("NFD", h.text)
    results = list(estimator.score(segments))
    assert confidences(results) == before
    words = [(h.text[word.start : word.end], word.text) for r in results for h in r.hypotheses for word in h.words]
    assert ("be\u0301ch", "be\u0301ch") in words
    assert all(cut == text for cut, text in words)


def test_every_word_of_a_long_segment_is_scored(text_estimator, toy):
    source, start = " ".join(toy.SOURCE * 20), " ".join((toy.TARGET * 20)[:-1])
    right, wrong = (alone(text_estimator, source, f"{start} {last}").words for last in (toy.TARGET[-1], "unheard"))
    assert len(right) == len(wrong) == 500
    assert wrong[-1].end == len(f"{start} unheard")
    assert all(0 < word.confidence < 1 for word in right)
    assert wrong[-1].confidence != right[-1].confidence


def test_extreme_scores_give_no_nan(estimator, segments):
    for h, score in zip(segments[0].hypotheses, (1e100, -1e100, 0.0, -1e-300), strict=True):
        h.score, h.features, h.logprobs[0] = score, {"lm": score}, -abs(score)
    assert all(map(math.isfinite, confidences(estimator.score(segments[:1]))))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"score": None}, "the model is trained with a score, which this input lacks"),
        ({"features": {"tm": 1}}, "the model is trained with features.lm, which this input lacks"),
        ({"logprobs": None}, "log-probabilities, which this input lacks"),
        ({"pieces": ["a"], "logprobs": [0.9, 0.8]}, "give natural logs, not probabilities"),
    ],
)
def test_bad_input_late_in_a_file_leaves_no_output(cli, toy, toy_run, tmp_path, monkeypatch, change, cause):
    monkeypatch.setattr(scoring, "_CHUNK_SIZE", 1)
    records = toy.records("test")[:3]
    records[2]["hypotheses"][1] |= change
    toy.write(tmp_path, train=None, dev=None, test=records)
    for output in ([], ["-o", tmp_path / "scores.jsonl"]):
        error = cli("score", toy_run, tmp_path / "test.jsonl", *output).error
        assert error.startswith(f"{tmp_path / 'test.jsonl'}, line 3: ")
        assert cause in error
    assert [path.name for path in tmp_path.iterdir()] == ["test.jsonl"]


def test_records_built_in_python_are_checked_too(estimator, segments):
    for wrong in ("test.jsonl", segments[0], [segments[0].to_dict()]):
        with pytest.raises(InputError, match=r"as cemt\.read yields them"):
            list(estimator.score(wrong))
    segments[0].hypotheses[0].score = math.nan
    with pytest.raises(InputError, match="line 1: the score is nan"):
        list(estimator.score(segments))


def test_lists_of_another_size_get_one_warning(estimator, segments, caplog):
    list(estimator.score(segments))
    assert "on average" not in caplog.text
    for segment in segments:
        del segment.hypotheses[1:]
    list(estimator.score(segments))
    assert caplog.text.count("the model was trained on lists of 4") == 1


def test_pieces_of_another_sentence_get_a_warning_and_the_words_still_a_score(estimator, segments, caplog):
    wrong = segments[2].hypotheses[0]
    wrong.pieces = ["xxxx"] * len(wrong.pieces)
    assert all(map(math.isfinite, confidences(estimator.score(segments))))
    assert "line 3: the pieces spell another text" in caplog.text
