"""The judge in triage and in the proof of a cut."""

import io
import json
import random
import socket
import sys

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

import cemt
from cemt.estimator.cut import Weighing


def verdicts(ran):
    assert ran.status == 0, ran.err
    return [json.loads(line) for line in ran.out.splitlines()]


def text(record):
    return record["hypotheses"][0]["text"]


def is_kept(record):
    return record["hypotheses"][0]["quality"]["kept"]


def test_the_judge_is_asked_only_about_what_could_be_accepted(cli, server, layer, rated, jsonl):
    records = rated("job", 40)
    records[0]["hypotheses"][0] |= {"text": "Öffnen Sie 7 Dateien.", "features": {"metric": 9}}
    command = "triage", layer, jsonl(records), "--confidence", 0.7
    accepted = [each["text"] for each in verdicts(cli(*command)) if each["verdict"] == "accept"]
    assert 5 < len(accepted) < 35 and text(records[0]) not in accepted
    assert cli(*command, *server.flags, "--dry-run").out.startswith(f"{len(accepted)} requests") and not server.bodies

    errors = {accepted[0]: [server.error("Datei")], accepted[1]: [server.error("Sie", "minor")]}
    server.answer = lambda question, _: errors.get(question["translation"], [])
    judged = {each["text"]: each for each in verdicts(cli(*command, *server.flags))}
    assert sorted(server.attempts.elements()) == sorted(accepted)
    assert [name for name, each in judged.items() if each["verdict"] == "accept"] == accepted[1:]
    message = "The judge sees a major error (mistranslation): It says something else."
    finding = {"flag": "judge", "message": message, "side": "translation", "start": 15, "end": 20}
    assert judged[accepted[0]]["findings"] == [finding]
    assert [error["text"] for error in judged[accepted[1]]["judge"]["errors"]] == ["Sie"]


def test_a_bad_server_causes_no_false_accept_loses_no_answer_and_is_paid_once(cli, server, layer, rated, jsonl):
    clean = server.completion('{"errors": []}')
    behaviours = {  # each with its flags
        "sound": (lambda _: [], []),
        "429 at first": (lambda attempt: [] if attempt > 2 else (429, {}, {"Retry-After": 0}), []),
        "500 at first": (lambda attempt: [server.error("Datei")] if attempt > 1 else (500, {}, {}), ["judge"]),
        "500": (lambda _: (500, clean, {}), ["judge_failed"]),
        "hang": (lambda _: server.closing.wait(30) and [], ["judge_failed"]),
        "broken JSON": (lambda _: '{"errors": [', ["judge_failed"]),
        "no completion": (lambda _: (200, b"<html>", {}), ["judge_failed"]),
        "cut off": (lambda _: (200, server.completion('{"errors": []}', "length"), {}), ["judge_failed"]),
        "refusal": (lambda _: (200, server.completion(None, refusal="No."), {}), ["judge_failed"]),
        "other words": (lambda _: [server.error("nicht vorhanden")], ["judge"]),
    }
    records = rated("job", len(behaviours))
    kinds = dict(zip(map(text, records), behaviours, strict=True))
    server.answer = lambda question, attempt: behaviours[kinds[question["translation"]]][0](attempt)
    command = "triage", layer, jsonl(records), "--confidence", 0, *server.flags, "--judge-timeout", 2
    ran = cli(*command)
    assert [each["flags"] for each in verdicts(ran)] == [flags for _, flags in behaviours.values()]
    assert [each["verdict"] for each in verdicts(ran)] == ["accept"] * 2 + ["review"] * 8
    assert "no verdict on 6 translations" in ran.err and "6 judge_failed" in ran.err
    assert max(server.paid.values()) == 1 and server.attempts[text(records[4])] == 1

    server.attempts.clear()
    server.answer = lambda *_: []
    cli(*command)
    assert {kinds[each] for each in server.attempts} == {"500", "hang", "no completion"}


def test_with_the_server_down_all_goes_to_review(cli, server, layer, rated, jsonl):
    with socket.socket() as silent:  # a port of the test's own, on which nothing listens
        silent.bind(("127.0.0.1", 0))
        judge = "--judge", "mock", "--judge-url", f"http://127.0.0.1:{silent.getsockname()[1]}/v1"
        ran = cli("triage", layer, jsonl(rated("job", 3)), "--confidence", 0, *judge)
    assert [(each["verdict"], each["flags"]) for each in verdicts(ran)] == [("review", ["judge_failed"])] * 3
    assert "3 as the server cannot be reached" in ran.err


def test_a_stream_is_judged_without_neighbours(cli, server, layer, rated, jsonl, monkeypatch):
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(jsonl(rated("job", 3)).read_bytes())))
    )
    assert len(verdicts(cli("triage", layer, "-", "--confidence", 0, *server.flags))) == 3
    assert not any({"before", "after"} & question.keys() for question in server.questions)


def test_a_live_judge_fills_the_score_that_the_layer_was_trained_on(cli, server, rated, jsonl, tmp_path):
    marks, job = rated("marks", 150), rated("job", 20)
    for record in marks:
        record["hypotheses"][0]["features"] = {"mock": is_kept(record) - 1}
    cemt.train(["preset=judges", "trainer.resamples=0"], tmp_path / "run", train=cemt.read(jsonl(marks)))
    wrong = {text(record) for record in job if not is_kept(record)}
    server.answer = lambda question, _: [server.error("Datei", "minor")] * (question["translation"] in wrong)
    found = verdicts(cli("triage", tmp_path / "run", jsonl(job), "--confidence", 0.8, *server.flags))
    assert {each["text"] for each in found if each["verdict"] == "review"} == wrong != set()

    for n, record in enumerate(job):
        record["hypotheses"][0]["features"] = {"mock": -(n % 2)}
    model = cemt.load(tmp_path / "run")
    drawn = cemt.sample(model, cemt.read(jsonl(job)), 5, share=0.25).segments
    for segment in drawn:
        segment.hypotheses[0].quality = {"kept": 1}
    with pytest.raises(cemt.InputError, match="draw without --share"):
        cemt.threshold(model, drawn, 0.5, judge=cemt.Judge("mock", server.url))


def test_a_judges_errors_are_not_taken_for_a_reviewers_marks(cli, server, layer, rated, jsonl, tmp_path):
    server.answer = lambda question, _: [server.error("Datei")] * ("b" in question["translation"])
    judged, records = tmp_path / "judged.jsonl", rated("marks", 40)
    command = "threshold", layer, judged, "-o", tmp_path / "proved"
    error = {"start": 0, "end": 6, "side": "translation", "severity": "major"}
    for record in records:
        first = record["hypotheses"][0]
        first["errors"] = [] if first.pop("quality")["kept"] else [error]
    cli("judge", jsonl(records), *server.flags, "-o", judged)
    (pair,) = json.loads(cli(*command, "--json").out)["pairs"].values()  # a rater's errors serve
    assert pair["correct_anyway"] == np.mean([not record["hypotheses"][0]["errors"] for record in records]) < 1

    for record in records:
        del record["hypotheses"][0]["errors"]
    cli("judge", jsonl(records), *server.flags, "-o", judged)
    assert "40 segments have the errors of the judge mock" in cli(*command).error


def test_the_weighing_is_a_logistic_regression_that_never_rewards_an_error():
    rng = np.random.default_rng(0)
    confidence, score = rng.uniform(0.05, 0.95, 5000), -rng.choice([0, 1, 5, 11], 5000)
    terms = np.column_stack([logit(confidence), -np.log1p(-score)])
    correct = rng.random(5000) < expit(terms @ [0.5, 1.5] + 1)
    expected = LogisticRegression(C=1e6).fit(terms, correct).predict_proba(terms)[:, 1]
    assert Weighing.fit(confidence, score, correct)(confidence, score) == pytest.approx(expected, abs=0.005)
    assert Weighing.fit(confidence, score, score < 0).judge == 0


@pytest.fixture
def prove(cli, server, layer, rated, jsonl, tmp_path):
    """Prove a cut with a judge whose errors are `errors_for(kept, rng)`, and return the records of a new job."""

    def prove(errors_for, *options):
        marks, job, rng = rated("marks", 260), rated("job", 80), random.Random(0)
        errors = {text(record): errors_for(is_kept(record), rng) for record in marks + job}
        server.answer = lambda question, _: errors[question["translation"]]
        ran = cli("threshold", layer, jsonl(marks, "marks.jsonl"), *server.flags, *options, "-o", tmp_path / "proved")
        assert ran.status == 0, ran.err
        server.attempts.clear()
        return job

    return prove


def test_labels_make_minor_errors_count_and_the_cut_is_signed(cli, server, prove, jsonl, tmp_path, write):
    job = prove(lambda kept, _: [] if kept else [server.error(word, "minor") for word in ("Sie", "die", "Datei")])
    command = "triage", tmp_path / "proved", jsonl(job)
    ran = cli(*command, *server.flags)
    accepted = [record for record, each in zip(job, verdicts(ran), strict=True) if each["verdict"] == "accept"]
    assert np.mean([is_kept(record) for record in accepted]) > 0.9 and "for a precision of 0.9" in ran.err
    assert sum(map(is_kept, accepted)) > 0.95 * sum(map(is_kept, job))

    server.attempts.clear()
    for other in (cli(*command), cli(*command, *server.flags, "--judge-prompt", write("own.txt", "Be strict."))):
        assert "the judge mock:" in other.err and "for a precision" not in other.err
    assert '"accept"' not in cli(*command).out


def test_labels_overrule_a_judge_that_cries_wolf(cli, server, prove, jsonl, tmp_path):
    job = prove(lambda _, rng: [server.error("Datei")] * (rng.random() < 0.7), "--precision", 0.8)
    found = verdicts(cli("triage", tmp_path / "proved", jsonl(job), *server.flags))
    assert any(each["verdict"] == "accept" and each["judge"]["score"] == -5 for each in found)


def test_a_share_spends_the_calls_on_the_most_confident(cli, server, prove, jsonl, tmp_path):
    job = prove(lambda kept, _: [] if kept else [server.error("Datei")], "--judge-share", 0.4, "--precision", 0.85)
    found = verdicts(cli("triage", tmp_path / "proved", jsonl(job), *server.flags))
    assert len(server.attempts) / len(job) == pytest.approx(0.4, abs=0.12)
    accepted = [record for record, each in zip(job, found, strict=True) if each["verdict"] == "accept"]
    assert len(accepted) > len(server.attempts) / 2 and np.mean([is_kept(record) for record in accepted]) > 0.85

    own = [each["confidence"] for each in verdicts(cli("triage", tmp_path / "proved", jsonl(job), "--confidence", 0))]
    asked = [confidence for confidence, each in zip(own, found, strict=True) if "judge" in each]
    for confidence, each in zip(own, found, strict=True):
        assert "judge" in each or (confidence < min(asked) and each["verdict"] == "review")
