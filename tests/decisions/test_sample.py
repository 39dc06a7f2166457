import json
from collections import Counter

import numpy as np
import openpyxl
import pytest
from scipy.stats import binom, chisquare

import cemt
from cemt.decisions.bound import allowed_mistakes, find_cut
from cemt.decisions.sampling import most_confident

YES_NO = {True: "yes", False: "no"}


@pytest.fixture
def drawn(cli, text_model, job, file_of, tmp_path):
    """A table of 60 rows to mark, and what a reviewer would say of each."""
    records, truth = job(120)
    assert cli("sample", text_model, file_of(records), "-n", 60, "-o", tmp_path / "marks.csv").status == 0
    return tmp_path / "marks.csv", lambda row: YES_NO[truth[row["id"]]]


def proved(cli, model, *data, precision=0.5):
    ran = cli("threshold", model, *data, "--precision", precision, "--json")
    assert ran.status == 0, ran.err
    return json.loads(ran.out)


def test_each_pair_gets_its_rows_without_flags_repeats_or_hints(cli, toy, text_model, job, file_of, tmp_path):
    german, french = (job(60, ["en", target])[0] for target in ("de", "fr"))
    for record in german[:20]:
        record["hypotheses"] = [{"text": record["source"]}]
    data = file_of([*german, *german, *french, *toy.records("dev")])
    ran = cli("sample", text_model, data, "-n", 45, "--skip-checks", "language", "-o", tmp_path / "marks.csv")
    rows = list(cemt.read(tmp_path / "marks.csv"))
    assert Counter(row.languages for row in rows)["en", "fr"] == 45 and 20 < len(rows) - 45 <= 40
    assert len({(row.languages, row.source) for row in rows}) == len(rows)
    assert not any(set(v.flags) - {"language"} for v in cemt.triage(cemt.load(text_model), rows, confidence=0))
    assert "have a flag (copied" in ran.out and "cannot prove a precision of 0.95" in ran.out
    assert not any(word in (tmp_path / "marks.csv").read_text() for word in ("confidence", "hter", "BAD"))


def test_every_segment_is_as_likely_to_be_drawn(text_run, job):
    estimator, segments = (
        cemt.load(text_run),
        [cemt.Segment(**r | {"hypotheses": [cemt.Hypothesis(r["hypotheses"][0]["text"])]}) for r in job(8)[0]],
    )
    counts = Counter(s.id for seed in range(40) for s in cemt.sample(estimator, segments, 2, seed=seed).segments)
    eligible = [v.id for v in cemt.triage(estimator, segments, confidence=0) if not v.flags]
    assert counts.total() == 80 and chisquare([counts[name] for name in eligible]).pvalue > 0.01


def test_a_share_takes_the_most_confident_in_the_order_of_the_draw():
    confidences = [0.3, None, 0.9, 0.1, 0.8, 0.95, 0.2, 0.99]
    assert most_confident(enumerate(confidences), 3, 0.5) == ([2, 4, 5], 6)
    assert most_confident(enumerate(confidences), 3, 1) == ([0, 2, 3], 4)
    assert most_confident(enumerate([None]), 3, 1) == ([], 1)


@pytest.mark.parametrize(("n", "precision"), [(29, 0.9), (300, 0.9), (300, 0.95), (1000, 0.8)])
def test_what_it_says_can_be_proved_can_be(n, precision):
    def accepted(mistakes):
        return find_cut(-np.arange(n), np.diff(np.arange(n + 1) * mistakes // n) == 0, precision).accepted

    allowed = allowed_mistakes(n, precision)
    assert (
        accepted(allowed) >= n - 1 > accepted(allowed + 1) - (n == 29) and binom.cdf(allowed, n, 1 - precision) <= 0.05
    )
    assert allowed_mistakes(28, 0.9) is None


def test_a_table_keeps_what_the_model_reads_and_a_share_limits_the_cut(cli, model, fresh, file_of, mark, tmp_path):
    data = file_of(fresh[:200])
    cli("sample", model, data, "-n", 40, "--share", 0.25, "-o", tmp_path / "marks.csv")
    result = proved(cli, model, mark(tmp_path / "marks.csv", lambda row: "yes"), precision=0.9)
    assert result["cut"]["coverage"] == 0.25 and result["pairs"]["und-und"]["scope"] == "confident"
    accepted = {v.id for v in cemt.triage(cemt.load(model), cemt.read(data)) if v.verdict == "accept"}
    assert {row.id for row in cemt.read(tmp_path / "marks.csv")} <= accepted and len(accepted) < 70


def test_beside_a_sample_of_the_most_confident_a_whole_one_proves_no_lower_cut(
    cli, model, fresh, file_of, mark, tmp_path
):
    for name, records, share in (("top.csv", fresh[:160], 0.25), ("whole.csv", fresh[200:240], 1)):
        cli("sample", model, file_of(records), "-n", 40, "--share", share, "-o", tmp_path / name)
        mark(tmp_path / name, lambda row: "yes")
    alone, both = (
        proved(cli, model, *(tmp_path / n for n in names)) for names in (["top.csv"], ["top.csv", "whole.csv"])
    )
    assert both["cut"]["confidence"] == alone["cut"]["confidence"] and both["evidence"]["n"] > 40


def test_a_workbook_is_marked_like_a_table(cli, text_model, drawn, mark, tmp_path):
    path, say = drawn
    cli("sample", text_model, tmp_path / "data.jsonl", "-n", 60, "-o", tmp_path / "marks.xlsx")
    book = openpyxl.load_workbook(tmp_path / "marks.xlsx")
    for row in book.active.iter_rows(min_row=2):
        row[3].value = say({"id": row[0].value}) == "yes"
    book.save(tmp_path / "marks.xlsx")
    assert proved(cli, text_model, tmp_path / "marks.xlsx") == proved(cli, text_model, mark(path, say))


def test_marks_are_not_overwritten(cli, text_model, drawn, mark, tmp_path):
    again = "sample", text_model, tmp_path / "data.jsonl", "-n", 5, "-o", drawn[0]
    assert cli(*again).status == 0
    marked = mark(*drawn).read_bytes()
    assert "destroy" in cli(*again).error and drawn[0].read_bytes() == marked


def test_hand_picked_rows_are_not_taken_for_the_sample(cli, text_model, drawn, mark, tmp_path):
    path, say = drawn

    def edited(edit=list, kept=say):
        return mark(path, kept, edit, tmp_path / "edited.csv")

    honest = proved(cli, text_model, edited(), precision=0.9)
    assert honest["cut"] is None and honest["meaning"] == "a reviewer marked it as kept"
    assert proved(cli, text_model, edited(lambda rows: sorted(rows, key=say)), precision=0.9) == honest

    only_good = edited(lambda rows: [row for row in rows if row["kept"] == "yes"])
    assert "rows are missing" in cli("threshold", text_model, only_good).error
    skipped = proved(cli, text_model, edited(kept=lambda row: say(row).replace("no", "")), precision=0.9)
    assert skipped["cut"] is None and skipped["pairs"]["und-und"]["skipped"] > 10

    def padded(rows):
        return rows + [
            row | {"source": f"{row['source']} kara", "kept": "yes", "sample": "", "record": ""} for row in rows
        ]

    assert proved(cli, text_model, edited(padded), precision=0.9) == honest
    corrected = edited(lambda rows: [rows[0] | {"translation": "better", "kept": "yes"}, *rows[1:]])
    assert "line 2: this is not the text that was drawn" in cli("threshold", text_model, corrected).error


def test_reviewers_may_stop_early_share_the_work_and_disagree(cli, text_model, drawn, mark, tmp_path):
    def by(name, first, last, no=()):
        def edit(rows):
            return [r | {"kept": "no" if n in no else "yes" if first <= n < last else ""} for n, r in enumerate(rows)]

        return mark(drawn[0], str, edit, tmp_path / name)

    alone = proved(cli, text_model, by("a.csv", 0, 35))
    assert (alone["evidence"]["n"], alone["unlabelled"], alone["evidence"]["precision"]) == (35, 25, 1)
    both = proved(cli, text_model, tmp_path / "a.csv", by("b.csv", 30, 60, no=[31]))
    assert (both["evidence"]["n"], both["repeated"], both["pairs"]["und-und"]["correct_anyway"]) == (60, 0, 59 / 60)
    assert "no segment is marked" in cli("threshold", text_model, drawn[0]).error


def test_a_sample_proves_nothing_of_what_it_passed_over(cli, text_model, model, job, file_of, mark, write, tmp_path):
    records, _ = job(60)
    records[0]["hypotheses"] = [{"text": records[0]["source"]}]
    cli("sample", text_model, file_of(records), "-n", 30, "--share", 0.5, "-o", tmp_path / "marks.csv")
    marks = mark(tmp_path / "marks.csv", lambda row: "yes")
    assert "other checks flagged" in cli("threshold", text_model, marks, "--skip-checks", "copied").error
    assert "another model doubted" in cli("threshold", model, marks).error
    assert proved(cli, text_model, marks, "--glossary", write("terms.csv", "source,target\nxx,yy\n"))["cut"]


def test_one_sample_both_calibrates_and_proves(cli, text_model, drawn, mark, tmp_path):
    marks = mark(*drawn)
    assert cli("calibrate", text_model, marks, "-o", tmp_path / "ours").status == 0
    before, after = (proved(cli, each, marks, precision=0.4) for each in (text_model, tmp_path / "ours"))
    assert after["fitted"] == 0 < after["evidence"]["accepted"] == before["evidence"]["accepted"]
    assert after["cut"]["confidence"] != before["cut"]["confidence"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-n", 0], "at least 1"),
        (["--share", 50], "at most 1"),
        (["--accepted"], "has no cut"),
        (["-o", "x.po"], "csv"),
    ],
)
def test_bad_requests_are_refused(cli, text_run, job, file_of, tmp_path, options, message):
    assert message in cli("sample", text_run, file_of(job(3)[0]), "-o", tmp_path / "marks.csv", *options).error


def test_the_holdout_of_a_sample_is_a_sample(cli, toy, job, file_of, mark, tmp_path):
    settings = ["data=files", "features=text", "word=none", "detector=none", "trainer.epochs=1", "trainer.resamples=0"]
    records, truth = job(100)
    first = cemt.train([*toy.overrides, *settings[1:]])
    cemt.sample(first, cemt.read(file_of(records)), 100).save(tmp_path / "marks.csv")
    marks = mark(tmp_path / "marks.csv", lambda row: YES_NO[truth[row["id"]]])
    cemt.train([*settings, f"data.train={marks}", "sentence=kept", "data.holdout=0.3"], tmp_path / "run")
    held = len((tmp_path / "run/holdout.jsonl").read_bytes().splitlines())
    assert proved(cli, tmp_path / "run", tmp_path / "run/holdout.jsonl")["evidence"]["n"] == held > 15


def test_marked_records_are_replaced_only_with_overwrite(cli, text_model, job, file_of):
    marked = file_of(job(5)[0], "marked.jsonl")
    command = "sample", text_model, file_of(job(20)[0]), "-n", 3, "-o", marked
    assert "would destroy it" in cli(*command).error
    assert cli(*command, "--overwrite").status == 0 and len(marked.read_text().splitlines()) == 3
