"""What `cemt triage` writes: folders, documents and tables."""

import csv
import io
import json
import shutil
import sys
from pathlib import Path

import openpyxl
import pytest

import cemt

CASES = Path(__file__).parents[1] / "formats" / "cases"


@pytest.fixture
def triage(cli, text_run):
    return lambda *arguments: cli("triage", text_run, *arguments, "--confidence", 0)


@pytest.fixture
def job(tmp_path):
    """A folder of documents."""
    (tmp_path / "job" / "app").mkdir(parents=True)
    for name in ("two-files.xlf", "locked.mxliff", "locked.sdlxliff", "app/de.po"):
        shutil.copy(CASES / "documents" / Path(name).name, tmp_path / "job" / name)
    return tmp_path / "job"


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def table(path):
    if path.suffix == ".xlsx":
        header, *rows = openpyxl.load_workbook(path).active.values
        return [dict(zip(header, row, strict=True)) for row in rows]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_each_file_is_written_under_its_own_name_and_summed_up(triage, job, tmp_path):
    before = contents(job)
    said = triage(job, "-o", tmp_path / "marked").err
    marked = contents(tmp_path / "marked")
    assert {name: content.count(b"confidence") for name, content in marked.items()} == {
        "app/de.po": 1,
        "locked.mxliff": 2,
        "locked.sdlxliff": 0,
        "two-files.xlf": 2,
    }
    assert b"#, c-format" in marked["app/de.po"] and b"%s" in marked["app/de.po"].split(b"msgid")[1]
    assert "app/de.po: 0 to accept and 1 to review; in source words, 0 and 4" in said
    assert "two-files.xlf: b: " in said and "in all: " in said
    assert contents(job) == before
    assert triage(job, "-o", job).status == 0
    assert contents(job) == marked


def test_the_output_folder_and_the_glossary_are_no_input(triage, job, write):
    glossary = write("job/terms.csv", "source,target\nlid,Deckel\n")
    for _ in range(2):
        assert triage(job, "-o", job / "marked", "--glossary", glossary).status == 0
        assert len(contents(job / "marked")) == 4


def test_several_files_make_one_table_or_one_each(triage, job, tmp_path):
    triage(job, "-o", tmp_path / "all.csv")
    files = [row["file"] for row in table(tmp_path / "all.csv")]
    assert files == ["app/de.po", "locked.mxliff", "locked.mxliff", "two-files.xlf: a", "two-files.xlf: b"]
    assert [json.loads(line)["file"] for line in triage(job).out.splitlines()] == files
    triage(job / "two-files.xlf", job / "app", "--to", "xlsx", "-o", tmp_path / "short")
    assert set(contents(tmp_path / "short")) == {"two-files.xlsx", "app/de.xlsx"}
    triage(job, "--to", "csv", "-o", tmp_path / "long")
    assert {"locked.mxliff.csv", "locked.sdlxliff.csv"} < set(contents(tmp_path / "long"))


def test_set_state_goes_with_the_segments_that_were_read(triage, write):
    unit = '<trans-unit id="1"><source>kara</source><target state="{}">{}</target></trans-unit>'
    units = unit.format("final", "kara") + unit.format("new", "kara") + unit.format("new", "béch")
    marked = triage(write("a.xlf", f"<xliff>{units}</xliff>"), "--set-state", "--leave-out", "confirmed").out
    states = [segment.meta["state"] for segment in cemt.read(write("b.xlf", marked))]
    assert (states[:2], marked.count("<note")) == (["final", "needs-review-translation"], 2)
    assert states[2] == ("translated" if "accept" in marked else "needs-review-translation")


def test_nothing_is_written_where_something_would_be_lost(triage, job, write, tmp_path):
    write("job/z.csv", "source,mt\nkara,béch\n")
    before = contents(tmp_path)
    assert "z.csv is also an input" in triage(job, "-o", job).error
    assert "not as .xlf" in triage(job / "two-files.xlf", "--to", "csv", "-o", job / "two-files.xlf").error
    assert "name a folder" in triage(job, "-o", tmp_path / "all.xlf").error
    assert "must be XLIFF too" in triage(job, "--to", "xliff", "-o", tmp_path / "out").error
    assert "--set-state is for" in triage(job, "--set-state").error
    assert "jobs: No such file" in triage(tmp_path / "jobs", "--set-state", "-o", tmp_path / "out").error
    broken = write("job/zz.xlf", "<xliff>")
    assert "malformed XML" in triage(job, "-o", tmp_path / "out").error
    broken.unlink()
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_table_keeps_every_column_and_names_a_clash(triage, tmp_path, name):
    said = triage(CASES / "tables" / "own-columns.csv", "-o", tmp_path / name).err
    first, second = table(tmp_path / name)
    kept = {"post-edit": "The door is closed.", "score": "0.2", "confidence (input)": "high", "flags (input)": "urgent"}
    assert first.items() >= {**kept, "id": "7", "team": "A"}.items()
    assert 0 <= float(first["confidence"]) <= 1 and "'confidence (input)', 'flags (input)'" in said
    assert second["post-edit"] == ("'- Open menu" if name == "out.csv" else "- Open menu")
    triage(tmp_path / name, "-o", tmp_path / "again.csv")
    again = table(tmp_path / "again.csv")[1]
    assert (list(again), again["translation"]) == (list(second), "'- Open the menu")


def test_blank_repeated_and_unnamed_columns_come_through_from_stdin(triage, monkeypatch, tmp_path):
    given = "source,mt,note,note,Comment,,da,findings\nkara,kara,x,y,,z,-0.5,mine\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given.encode())))
    triage("-", "--format", "csv", "-o", tmp_path / "out.csv")
    (row,) = table(tmp_path / "out.csv")
    assert list(row.items())[7:13] == [
        *{"note": "x", "note (2)": "y", "Comment": "", "column 6": "z", "da": "-0.5", "findings": "mine"}.items()
    ]
    assert "source" in row["findings (cemt)"]


def test_text_stays_text_in_a_new_workbook(triage, write, tmp_path):
    triage(write("a.csv", "source,mt\n=1+1,#N/A\nka\vra,007\n"), "-o", tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert {cell.data_type for row in sheet["E2:F3"] for cell in row} == {"s"}
    texts = [(s.source, s.hypotheses[0].text) for s in cemt.read(tmp_path / "out.xlsx")]
    assert texts == [("=1+1", "#N/A"), ("ka\vra", "007")]
    too_long = write("a.csv", f"mt,source,note\nbéch,kara,{'a' * 40_000}\n")
    assert "write CSV" in triage(too_long, "-o", tmp_path / "b.xlsx").error


def test_a_workbook_comes_back_with_more_columns(triage, text_run, tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["Job 12"],
        ["Source", "Target", "Confidence", "Words"],
        ["kara", "kara", "high", "=LEN(A3)"],
        [],
        ["lora"],
    ]:
        book.active.append(row)
    book.active["A3"].font = openpyxl.styles.Font(italic=True)
    book.create_sheet("notes").append(["Read me"])
    book.save(tmp_path / "a.xlsx")
    triage(tmp_path / "a.xlsx", "-o", tmp_path / "b.xlsx")
    verdicts = cemt.triage(cemt.load(text_run), cemt.read(tmp_path / "b.xlsx"), confidence=0)
    cemt.write_verdicts(verdicts, tmp_path / "c.xlsx", document=tmp_path / "b.xlsx")
    once, twice = (openpyxl.load_workbook(tmp_path / name) for name in ("b.xlsx", "c.xlsx"))
    rows = list(once.active.values)
    assert [row[:4] for row in rows] == list(book.active.values) and rows == list(twice.active.values)
    assert rows[1][4:] == ("verdict", "confidence (cemt)", "flags", "doubtful", "findings", "omitted")
    assert (rows[2][4], rows[3][4], rows[4][6]) == ("review", None, "empty") and "copied" in rows[2][6]
    assert once.active["A3"].font.italic and once["notes"]["A1"].value == "Read me"


def test_scoring_goes_on_where_quality_is_in_words(cli, text_run):
    ran = cli("score", text_run, CASES / "tables" / "worded-quality.csv")
    assert json.loads(ran.out)["meta"] == {"Quality": "good"}
