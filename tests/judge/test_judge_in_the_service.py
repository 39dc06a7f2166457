import json

import cemt
from cemt.checks import Checker
from cemt.judge.judge import Judge
from cemt.service.answers import Answers, respond


def test_the_service_asks_the_judge_and_warns_of_each_request_alone(server, toy, toy_run):
    records = toy.records("test")[:3]
    wrong, broken, sound = (record["hypotheses"][0]["text"] for record in records)
    replies = {wrong: [server.error(wrong.split()[0])], broken: "{", sound: []}
    server.answer = lambda question, attempt: replies[question["translation"]]
    answers = Answers(cemt.load(toy_run), Checker(), 0, Judge("mock", server.url))
    answers.warm_up()
    assert not server.bodies

    answer = json.loads(respond(answers.triage, json.dumps({"segments": records}).encode()))
    assert [verdict["flags"] for verdict in answer["results"]] == [["judge"], ["judge_failed"], []]
    assert "It says something else." in answer["results"][0]["findings"][0]["message"]
    assert "no verdict on 1" in answer["warnings"][0]
    assert "warnings" not in json.loads(respond(answers.triage, json.dumps({"segments": records[2:]}).encode()))


def test_the_report_command_asks_the_judge(server, cli, jsonl, toy, toy_run, tmp_path):
    server.answer = lambda question, attempt: [server.error(question["translation"], reason="Too formal.")]
    cli("report", toy_run, jsonl(toy.records("test")[:1]), *server.flags, "-o", tmp_path / "review.html")
    assert "Too formal." in (tmp_path / "review.html").read_text(encoding="utf-8")
