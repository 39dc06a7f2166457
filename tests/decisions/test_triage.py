import csv
import gzip
import io
import json
import re
import sys
from itertools import pairwise

import pytest

import cemt
from cemt.checks import Checker
from cemt.estimator.results import ScoredWord
from cemt.estimator.spans import doubtful_spans

XLIFF = {
    "1.2": """<?xml version="1.0" encoding="UTF-8"?>\r
<!-- kept --><xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><file original='a'><body>\r
  <trans-unit id="a" ><source>kara <g id="1">kase</g></source><target>béch <g id="1">b&#233;ll</g></target>
    <note from="pm">R&amp;D</note><alt-trans origin="mt"><target>béch hust</target></alt-trans></trans-unit>
  <trans-unit id="skipped" translate="no"><source>kara</source></trans-unit>
  <trans-unit id="b"><source>lora lose</source></trans-unit>
  <trans-unit id="c"><source>mira mise</source><target><![CDATA[Mira mise.]]></target></trans-unit>
</body></file></xliff>""",
    "2.0": """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="x"><file id="f">
  <unit id="a"><segment><source>kara <pc id="1">kase</pc></source><target>béch <pc id="1">béll</pc></target>
    </segment><ignorable><source> </source></ignorable><segment><source>lora lose</source></segment></unit>
  <unit id="c"><segment><source>mira mise</source><target>Mira mise.</target></segment></unit>
</file></xliff>""",
}


def segment(source, text):
    return cemt.Segment(source=source, hypotheses=[cemt.Hypothesis(text)])


@pytest.mark.parametrize(
    "source, text, expected",
    [
        ("Good day.", "Guten Tag.", []),
        ("Good day.", "good  day !", ["copied"]),
        ("Cafe\u0301 4.5", "Café 4,5", ["copied"]),
        ("你好。", "你好.", ["copied"]),
        ("12:30", "12:30", []),
        ("Good day.", " \u00a0", ["empty"]),
        (None, "", ["empty"]),
        ("", "", []),
    ],
)
def test_flags(source, text, expected):
    assert [finding.flag for finding in Checker()(segment(source, text))] == expected


def test_empty_and_copied_translations_are_not_accepted_at_any_cut(text_run):
    segments = [segment("kara kase", text) for text in ("", "kara kase", "béch béll")]
    verdicts = cemt.triage(cemt.load(text_run), segments, confidence=0)
    assert [(v.verdict, v.flags) for v in verdicts] == [("review", ["empty"]), ("review", ["copied"]), ("accept", [])]


def test_doubtful_spans_are_the_runs_of_the_least_confident_words(toy, toy_run):
    estimator, segments = cemt.load(toy_run), list(cemt.read(toy.folder / "test.jsonl"))
    rows, verdicts = [], list(cemt.triage(estimator, segments, confidence=0.5))
    for s, result, v in zip(segments, estimator.score(segments), verdicts, strict=True):
        first = result.hypotheses[0]
        assert (v.id, v.confidence, v.verdict == "accept") == (s.id, first.confidence, first.confidence >= 0.5)
        assert all(v.text[span.start : span.end] == span.text for span in v.doubtful)
        assert all(b.start - a.end > 1 for a, b in pairwise(v.doubtful))
        for word, tag in zip(first.words, s.hypotheses[0].tags, strict=True):
            rows.append((any(span.start <= word.start < span.end for span in v.doubtful), word.confidence, tag))
    doubted, others = ([row for row in rows if row[0] == wanted] for wanted in (True, False))
    assert max(row[1] for row in doubted) < min(row[1] for row in others)
    assert sum(row[2] == "BAD" for row in doubted) > len(doubted) / 2
    assert any(" " in span.text for v in verdicts for span in v.doubtful)


def test_no_part_of_a_placeholder_is_a_doubtful_word(toy_run):
    text = "Hund %s hat {count} neue <b>Akten</b>"
    found = re.finditer(r"\w+|\S", text)
    words = [ScoredWord(text=word[0], start=word.start(), end=word.end(), confidence=0.1) for word in found]
    spans = doubtful_spans(text, words, cemt.load(toy_run).manifest.levels["word"])
    assert [span.text for span in spans] == ["Hund", "hat", "neue", "Akten"]


@pytest.mark.parametrize("version", XLIFF)
def test_xliff_comes_back_the_same_but_for_the_verdicts(cli, text_run, tmp_path, version):
    job, marked, original = tmp_path / "job.xlf", tmp_path / "marked.xlf", XLIFF[version].encode()
    job.write_bytes(original)
    assert "1 to accept and 2 to review" in cli("triage", text_run, job, "--confidence", 0, "-o", marked).err
    ours = rb'\s*<notes>.*?</notes>|\s*<note from="cemt".*?</note>'
    assert re.sub(ours, b"", marked.read_bytes()) == original
    notes = re.findall(r"(accept|review); confidence [\d.]+(?:; (empty|copied))?", marked.read_text())
    assert notes == [("accept", ""), ("review", "empty"), ("review", "copied")]
    assert cli("triage", text_run, marked, "--confidence", 0).out.encode() == marked.read_bytes()
    lines = cli("triage", text_run, job, "--confidence", 0, "--to", "jsonl").out.splitlines()
    assert [json.loads(line)["text"] for line in lines] == ["béch béll", "", "Mira mise."]


def test_verbs_that_need_labels_read_xliff_as_post_edits(cli, text_run, tmp_path):
    (tmp_path / "job.xlf").write_text(XLIFF["1.2"])
    words = json.loads(cli("evaluate", text_run, tmp_path / "job.xlf", "--json").out)["word"]
    assert (words["n"], words["correct_share"]) == (2, 0.5)


@pytest.mark.parametrize("name, delimiter", [("out.csv", ","), ("out.tsv", "\t"), ("out.csv.gz", ",")])
def test_a_table_keeps_the_other_columns_and_runs_no_formula(cli, text_run, tmp_path, name, delimiter):
    (tmp_path / "in.csv").write_text('ID;Source;MT;Client\n7;kara kase;"béch, ""béll""";acme\n8;lora;=1+1;\n')
    assert cli("triage", text_run, tmp_path / "in.csv", "--confidence", 1, "-o", tmp_path / name).status == 0
    with (gzip.open if name.endswith(".gz") else open)(tmp_path / name, "rt", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter=delimiter))
    assert [(r["id"], r["verdict"], r["translation"], r["Client"]) for r in rows] == [
        ("7", "review", 'béch, "béll"', "acme"),
        ("8", "review", "'=1+1", ""),
    ]


def test_bad_requests_get_one_message_and_no_file(cli, toy, toy_run, text_run, tmp_path, monkeypatch):
    data, job = toy.folder / "test.jsonl", tmp_path / "job.xlf"
    job.write_text(XLIFF["1.2"])
    assert "cemt threshold" in cli("triage", toy_run, data).error
    assert "between 0 and 1" in cli("triage", toy_run, data, "--confidence", 80).error
    for name, message in [("a.xlf", "must be XLIFF too"), ("a.ods", "not as .ods"), ("a.tmx", "not as .tmx")]:
        assert message in cli("triage", toy_run, data, "--confidence", 0.5, "-o", tmp_path / name).error
    assert "log-probabilities" in cli("triage", toy_run, job, "--confidence", 0.5, "-o", tmp_path / "a.xlf").error
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(job.read_bytes())))
    assert "must be a file" in cli("triage", text_run, "-", "--format", "xliff", "--confidence", 0.5).error
    assert list(tmp_path.iterdir()) == [job]
