"""Predictions in the layouts of WMT's QE task and of mt-metrics-eval say what `cemt score` does."""

import json

import pytest

import cemt


@pytest.fixture
def files(toy, write):
    """Two systems' translations of six sources, as the options that read them."""
    records = toy.records("test")[:6]
    lists = [
        record | {"hypotheses": [h | {"system": f"{n}.txt"} for n, h in enumerate(record["hypotheses"])]}
        for record in records
    ]
    firsts = [record | {"hypotheses": record["hypotheses"][-1:], "languages": ["en-US", "de"]} for record in records]
    return [write(f"{n}.jsonl", "".join(json.dumps(r) + "\n" for r in each)) for n, each in enumerate([lists, firsts])]


def cells(ran):
    return [line.split("\t") for line in ran.out.splitlines()]


def test_wmts_layouts(cli, toy_run, files):
    scored = [result.hypotheses[0] for result in cemt.load(toy_run).score(cemt.read(files[1]))]
    sentences, words, spans = (
        cells(cli("score", toy_run, files[1], "--to", f"wmt-{layout}")) for layout in ("sentences", "words", "spans")
    )
    assert [int(line[0]) > 0 for line in sentences[:3]] == [True] * 3
    assert sentences[3:] == [["en-de", "cemt", str(n), str(h.confidence)] for n, h in enumerate(scored)]
    assert [line[2:5] for line in words[3:]] == [
        [str(n), str(at), word] for n, h in enumerate(scored) for at, word in enumerate([*h.text.split(), "<EOS>"])
    ]
    tags = [line[5] for line in words[3:] if line[4] != "<EOS>"]
    confidences = [word.confidence for h in scored for word in h.words]
    bad, ok = ([c for c, tag in zip(confidences, tags, strict=True) if tag == kind] for kind in ("BAD", "OK"))
    assert max(bad) < min(ok)
    marked = [
        word
        for *_, text, starts, ends, _ in spans[3:]
        for start, end in zip(starts.split(), ends.split(), strict=True)
        for word in text[int(start) : int(end)].split()
    ]
    assert marked == [line[4] for line in words[3:] if line[5] == "BAD"]


def test_scores_in_blocks_are_read_back(cli, toy_run, files, tmp_path):
    path = tmp_path / "cemt-src.seg.score"
    cli("score", toy_run, files[0], "--to", "seg-score", "-o", path)
    assert [line.split("\t")[0] for line in path.read_text().splitlines()] == [str(n // 6) for n in range(24)]
    expected = [h.confidence for result in cemt.load(toy_run).score(cemt.read(files[0])) for h in result.hypotheses]
    assert [h.features["m"] for s in cemt.read(files[0], scores={"m": path}) for h in s.hypotheses] == expected
    ratings = cells(cli("score", toy_run, files[0], "--to", "seg-rating"))
    assert {tuple(error) for _, line in ratings for error in json.loads(line)["errors"]} == {
        ("start", "end", "severity")
    }


def test_refusals(cli, toy, toy_run, files):
    assert "one translation a segment, not 4" in cli("score", toy_run, files[0], "--to", "wmt-words").error
    assert "another system's" in cli("score", toy_run, toy.folder / "test.jsonl", "--to", "seg-score").error
    assert "--to goes without" in cli("score", toy_run, files[0], "--to", "seg-score", "--rerank").error
