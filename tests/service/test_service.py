import json
import os
import re
import shutil
import signal
import socket
import sys
import time
from copy import copy
from pathlib import Path

import pytest
from msgspec.structs import replace

import cemt
from cemt.checks import Checker
from cemt.estimator.cut import Cut
from cemt.service import openapi
from cemt.service.answers import Answers, respond
from cemt.service.messages import Refusal
from experiments.service_load import load, post, serving

pytest.importorskip("fastapi_offline")

GOOD = {"source": "kara kase", "hypotheses": [{"text": "béch béll"}]}
TOKEN = {"Authorization": "Bearer sesame"}


@pytest.fixture(scope="module")
def model(toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "model"
    cemt.train([*toy.overrides, "features=text", "trainer.resamples=0"]).save(folder)
    return folder


@pytest.fixture(scope="module")
def server(model):
    with serving(model, "--max-body", "1") as server:
        yield server


@pytest.fixture
def connection(server):
    with server.connect() as connection:
        yield connection


@pytest.mark.parametrize(
    "verb, options, flags",
    [
        ("score", {}, []),
        ("score", {"top": 2, "rerank": True, "explain": True}, ["--top", 2, "--rerank", "--explain"]),
        ("triage", {"confidence": 0.4}, ["--confidence", 0.4]),
    ],
)
def test_the_service_gives_what_the_command_prints(connection, cli, model, toy, write, verb, options, flags):
    records = [*toy.records("test"), GOOD, {"source": "kara", "hypotheses": [{"text": ""}], "meta": {"é": [1]}}]
    printed = cli(verb, model, write("job.jsonl", "\n".join(map(json.dumps, records))), *flags).out
    status, answer = post(connection, f"/{verb}", {"segments": records, **options})
    assert (status, answer["results"]) == (200, list(map(json.loads, printed.splitlines())))


def test_an_answer_warns_of_its_own_segments_alone(connection, toy):
    foreign = [{"source": "Wo ist das Haus von dir", "hypotheses": [{"text": "where is your big house"}]}] * 30
    for route, options in (("/score", {}), ("/triage", {"confidence": 0.5})):
        assert "another language?" in post(connection, route, {"segments": foreign, **options})[1]["warnings"][0]
        assert "warnings" not in post(connection, route, {"segments": toy.records("test"), **options})[1]


def test_triage_sums_up_and_needs_a_cut(connection):
    status, answer = post(connection, "/triage", {"segments": [GOOD]})
    assert (status, answer["field"]) == (422, "confidence") and "--" not in answer["detail"]
    _, answer = post(connection, "/triage", {"segments": [GOOD, GOOD], "confidence": 1})
    assert answer["tally"]["total"]["review"] == {"segments": 2, "words": 4}
    assert answer["cut"] == {"confidence": 1, "precision": None}
    assert post(connection, "/score", {"segments": []}) == (200, {"results": []})


def triaged(answers, request):
    return json.loads(respond(answers.triage, json.dumps(request).encode()))


def test_each_language_pair_has_its_own_cut(model):
    estimator = copy(cemt.load(model))
    cut = Cut(0.0, 0.9, languages="en-de", checks=tuple(Checker(skip=["language"]).signature))
    estimator.manifest = replace(estimator.manifest, cuts={"en-de": cut})
    segments = [GOOD | {"languages": ["en", target]} for target in ("de-DE", "fr")]
    answer = triaged(Answers(estimator, Checker(skip=["language"]), None), {"segments": segments})
    assert [verdict["verdict"] for verdict in answer["results"]] == ["accept", "review"]
    assert answer["languages"] == {"en-de": {"confidence": 0, "precision": 0.9}, "en-fr": None}
    assert answer["cut"] == {"confidence": None, "precision": None} and "en-fr has no cut" in answer["warnings"][-1]


def test_the_checks_of_a_whole_job_see_one_request_and_say_so(connection):
    segments = [
        {"source": f"{verb} backups", "languages": ["en", "de"], "hypotheses": [{"text": "Sicherungen aktivieren"}]}
        for verb in ("Enable", "Disable")
    ]
    for sent in (segments, segments[1:]):
        answer = post(connection, "/triage", {"segments": sent, "confidence": 0})[1]
        assert ("same_translation" in answer["results"][-1]["flags"]) == (len(sent) == 2)
        assert "same_translation" in answer["request_only_checks"]


def test_the_examples_are_answered_and_a_refusal_gives_a_record_that_is(connection, toy_run):
    manual = (Path(__file__).parents[2] / "docs" / "service.md").read_text(encoding="utf-8")
    route, body = re.search(r"curl \S+(/\w+) --json '([^']*)'", manual).groups()
    assert post(connection, route, body.encode())[0] == 200

    answers = Answers(cemt.load(toy_run), Checker(), None)  # this model reads log-probabilities
    assert triaged(answers, answers.example_requests()["/triage"])["results"]
    with pytest.raises(Refusal, match="log-probabilities") as refusal:
        triaged(answers, json.loads(body))
    record = json.loads(refusal.value.problem.detail.partition("this record: ")[2])
    assert triaged(answers, {"segments": [record], "confidence": 0.5})["results"]


def test_every_field_is_described_in_fields_toml():
    schemas = openapi.document({}, 1, False)["components"]["schemas"]
    fields = {f"{kind}.{name}": field for kind in schemas for name, field in schemas[kind]["properties"].items()}
    assert [name for name, field in fields.items() if not field.get("description")] == [] and "Segment.id" in fields


def test_a_wrong_route_is_told_the_right_ones(connection):
    status, problem = post(connection, "/scores", {})
    assert status == 404 and "POST /score," in problem["detail"]


@pytest.mark.parametrize(
    "record, field, cause",
    [
        ({"source": "a", "hypotheses": [{"text": 7}]}, "hypotheses[0].text", "Expected `str`, got `int`"),
        ({"source": "a", "hypotheses": [{}]}, "hypotheses[0].text", "missing"),
        (GOOD | {"sorce": "a"}, "sorce", "unknown"),
        (GOOD | {"source": "a\ud83d"}, "source", "\\ud83d is a lone surrogate"),
        (GOOD | {"hypotheses": [{"text": "a", "logprobs": [float("-inf")]}]}, "hypotheses[0].logprobs[0]", "finite"),
        (GOOD | {"hypotheses": []}, None, "no hypotheses"),
        ({"hypotheses": [{"text": "a"}]}, None, "the source text"),
        ("kara", None, "Expected `object`"),
    ],
)
def test_a_bad_segment_is_named_with_its_field(connection, record, field, cause):
    status, problem = post(connection, "/score", {"segments": [GOOD, record]})
    assert (status, problem["segment"], problem.get("field")) == (422, 1, field)
    assert problem["detail"].startswith("segments[1]") and cause in problem["detail"]


@pytest.mark.parametrize(
    "body, status, cause",
    [
        (b"", 400, "one JSON object"),
        (b'{"segments": []}\n{"segments": []}', 400, "one JSON object"),
        ('{"segments": []}'.encode("utf-16"), 400, "not UTF-8"),
        (b'{"segments": [{"meta": ' + b"[" * 100_000, 400, "nested too deeply"),
        (b"[]", 422, "Expected `object`"),
        (b'{"segments": [], "top": 0}', 422, "top: "),
    ],
    ids=range(6),
)
def test_a_bad_body_is_refused(connection, body, status, cause):
    found, problem = post(connection, "/score", body)
    assert found == status and cause in problem["detail"]


def test_any_value_in_any_field_is_answered_or_refused(toy, toy_run):
    answers, outcomes = Answers(cemt.load(toy_run), Checker(), 0.5), set()
    values = [None, "", "x", -1, 10**30, -1e308, [], [""], [[99, 99]], [[9, 0, 9, 0]], ["", "?"], {"lm": 1e308}]
    values += [[{"position": position, "id": "1", "kind": "close"}] for position in (-1, 999)]
    for fields, within in ((cemt.Segment.__struct_fields__, False), (cemt.Hypothesis.__struct_fields__, True)):
        for field, value in ((field, value) for field in fields for value in values):
            record = answers.example().to_dict()
            (record["hypotheses"][0] if within else record)[field] = value
            try:
                (verdict,) = json.loads(respond(answers.triage, json.dumps({"segments": [record]}).encode()))["results"]
                assert 0 <= verdict["confidence"] <= 1, record
                outcomes.add(200)
            except Refusal as refusal:
                assert refusal.problem.segment == 0, record
                outcomes.add(refusal.status)
    assert outcomes == {200, 422}


@pytest.mark.parametrize("header, sent", [(("Content-Length", 2**30), 0), (("Transfer-Encoding", "chunked"), 17)])
def test_a_long_body_is_refused_before_its_end(connection, header, sent):
    connection.putrequest("POST", "/score")
    connection.putheader(*header)
    connection.endheaders()
    connection.send((b"10000\r\n" + b" " * 0x10000 + b"\r\n") * sent)
    response = connection.getresponse()
    assert response.status == 413 and b"1,048,576 bytes" in response.read()


def test_clients_side_by_side_get_their_own_answers(server, model, toy):
    assert load(server, model, toy.records("test"), range(100)) == {"right": 90, "refused": 10}


def test_the_openapi_page_works_without_a_network_and_its_examples_are_answered(server):
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not installed")
    origin, outside = f"http://127.0.0.1:{server.port}/", []
    with api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.route(lambda url: not url.startswith(origin), lambda route: (outside.append(route.request), route.abort()))
        page.goto(origin)
        for route in ("score", "triage"):
            operation = page.locator(f"#operations-default-{route}")
            for button in (".opblock-summary-control", ".try-out__btn"):
                operation.locator(button).click()
            with page.expect_response(f"**/{route}") as response:
                operation.locator(".execute").click()
            assert response.value.ok and "Die Tür ist offen" in response.value.text()
        assert not outside and not page.locator(".errors-wrapper").count()


def test_a_token_is_needed_and_sigterm_lets_a_request_finish(model):
    with serving(model, env=os.environ | {"CEMT_TOKEN": "sesame"}) as server, server.connect() as connection:
        for headers in ({}, {"Authorization": "Bearer sésame"}, {"Authorization": "sesame"}):
            assert post(connection, "/score", {"segments": [GOOD]}, headers)[0] == 401
        body = json.dumps({"segments": [GOOD] * 50}).encode()
        connection.request("POST", "/score", body[:10], TOKEN | {"Content-Length": str(len(body))})
        with server.connect() as other:  # once this is answered, the request above is under way
            other.request("GET", "/health")
            assert json.load(other.getresponse()) == {"status": "ok", "version": cemt.__version__}
        server.process.send_signal(signal.SIGTERM)
        time.sleep(0.5)
        connection.send(body[10:])
        assert len(json.load(connection.getresponse())["results"]) == 50
        assert server.process.wait(60) == 0


def test_what_keeps_it_from_starting_is_named(cli, model, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen on 127.0.0.1" in cli("serve", model, "--port", taken.getsockname()[1]).error
    assert "between 0 and 1" in cli("serve", model, "--port", 0, "--confidence", 80).error
    monkeypatch.setenv("CEMT_TOKEN", "")
    assert "CEMT_TOKEN is set, but empty" in cli("serve", model, "--port", 0).error
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "[serve]" in cli("serve", model, "--port", 0).error
