import gzip
import io
import json
import sys

import cemt


def test_stdin_and_gzip_give_what_python_gives(cli, toy, toy_run, tmp_path, monkeypatch):
    data = toy.folder / "test.jsonl"
    expected = [result.to_dict() for result in cemt.load(toy_run).score(cemt.read(data), top=2, explain=True)]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data.read_bytes())))
    ran = cli("score", toy_run, "-", "--top", 2, "--explain", "-o", tmp_path / "out.jsonl.gz")
    assert ran == (0, "", "")
    assert list(map(json.loads, gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()).splitlines())) == expected
    assert len(expected) == 40 and {len(result["hypotheses"]) for result in expected} == {2}


def test_a_bad_last_line_leaves_no_output(cli, toy, toy_run, tmp_path):
    (data := tmp_path / "in.jsonl").write_text(
        (toy.folder / "test.jsonl").read_text() + '{"hypotheses": [{"text": "a"}]}'
    )
    assert "line 41: the model is trained with" in cli("score", toy_run, data).error
    assert cli("score", toy_run, data, "-o", tmp_path / "out.jsonl").status == 2
    assert list(tmp_path.iterdir()) == [data]
