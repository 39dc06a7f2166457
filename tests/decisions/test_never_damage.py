"""A verdict belongs to the text that was scored, and nobody's work is written over."""

import gzip
import json
import resource
import signal
import unicodedata

import openpyxl
import pytest

import cemt
from cemt.formats.documents.spreadsheet import table_bytes
from cemt.formats.writing import write_bytes, write_records

XLIFF = """<xliff version="1.2"><file><body><trans-unit id="1"><source>2 <x id="1"/>kara</source>
<target>2 <x id="1"/>béch</target></trans-unit></body></file></xliff>"""
TEXTS = {"a.xlf": XLIFF, "a.po": '#, fuzzy\nmsgid "2 kara"\nmsgstr "2 béch"\n', "a.csv": "source,mt\n2 kara,2 béch\n"}
DOCUMENTS = ["a.xlf", "a.po", "a.xlsx"]


@pytest.fixture
def triage(cli, text_run):
    return lambda *arguments: cli("triage", text_run, *arguments, "--confidence", 0)


@pytest.fixture(scope="module")
def estimator(text_run):
    return cemt.load(text_run)


@pytest.fixture
def document(write, tmp_path):
    def document(name, folder="job"):
        path = write(f"{folder}/{name}", TEXTS.get(name, ""))
        if name not in TEXTS:
            write_bytes(table_bytes([["source", "mt"], ["2 kara", "2 béch"]], path.suffix[1:]), path)
        return path

    return document


def edit(path, old="béch", new="dall"):
    """As a person would. Returns the file's new content."""
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        for cell in (cell for row in book.active for cell in row if isinstance(cell.value, str)):
            cell.value = cell.value.replace(old, new)
        book.save(path)
    else:
        path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
    return path.read_bytes()


@pytest.fixture
def meanwhile(monkeypatch):
    """Runs a function once the next triage has scored its last segment."""

    def meanwhile(function):
        def call(job, segments, original=cemt.Triage.__call__):
            yield from original(job, segments)
            function()

        monkeypatch.setattr(cemt.Triage, "__call__", call)

    return meanwhile


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_that_changes_during_the_run_gets_no_verdicts(triage, document, meanwhile, tmp_path, name):
    document("a.po", "job/0")
    path = document(name)
    meanwhile(lambda: edit(path))
    assert "has changed during the run" in triage(tmp_path / "job", "-o", tmp_path / "marked").error
    assert not (tmp_path / "marked").exists()


def test_a_document_that_changes_is_not_overwritten_in_place(triage, document, meanwhile):
    path = document("a.xlf")
    meanwhile(lambda: edit(path, "<body>", "<body><!-- mine -->"))
    assert "has changed" in triage(path, "-o", path, "--set-state", "--overwrite").error
    assert path.read_text() == XLIFF.replace("<body>", "<body><!-- mine -->")


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        *((name, old, "20") for name in DOCUMENTS for old in ("béch", "kara")),
        ("a.xlf", '<x id="1"/>béch', "béch"),
    ],
)
def test_python_refuses_verdicts_on_other_text(estimator, document, tmp_path, name, old, new):
    path = document(name)
    verdicts = list(cemt.triage(estimator, cemt.read(path), confidence=0))
    edit(path, old, new)
    with pytest.raises(cemt.InputError, match="not the text that was scored"):
        cemt.write_verdicts(verdicts, tmp_path / name, document=path)
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize("name", DOCUMENTS)
def test_stored_verdicts_serve_only_their_own_text(estimator, document, tmp_path, name):
    path = document(name)
    (verdict,) = cemt.triage(estimator, cemt.read(path), confidence=0)
    verdict.segment = None
    cemt.write_verdicts([verdict], tmp_path / name, document=path)
    edit(path)
    with pytest.raises(cemt.InputError, match="not the text that was scored"):
        cemt.write_verdicts([verdict], tmp_path / name, document=path)


@pytest.mark.parametrize("text", [unicodedata.normalize("NFD", "béch"), "béch " * 30_000], ids=["decomposed", "long"])
def test_text_that_the_model_sees_otherwise_is_still_the_scored_text(triage, write, text):
    assert "<note" in triage(write("a.xlf", XLIFF.replace("béch", text))).out


@pytest.mark.parametrize("name", [*DOCUMENTS, "a.csv"])
def test_a_second_run_replaces_only_what_nobody_has_changed(triage, document, tmp_path, name):
    path, marked = document(name), tmp_path / "marked"
    assert triage(tmp_path / "job", "-o", marked).status == 0
    first = (marked / name).read_bytes()
    edit(path, "kara", "lose")
    assert triage(tmp_path / "job", "-o", marked).status == 0
    assert (marked / name).read_bytes() != first
    corrected = edit(marked / name)
    for output in (marked, marked / name):
        assert f"{name} was changed after cemt wrote it" in triage(path, "-o", output).error
    assert (marked / name).read_bytes() == corrected
    assert triage(path, "-o", marked, "--overwrite").status == 0
    assert (marked / name).read_bytes() != corrected


def test_corrections_stay_safe_after_they_are_marked_in_place(triage, document, tmp_path):
    path, marked = document("a.xlf"), tmp_path / "a.xlf"
    triage(path, "-o", marked)
    edit(marked)
    assert triage(marked, "-o", marked).status == 0
    assert "--overwrite" in triage(path, "-o", marked).error
    assert "dall" in marked.read_text()


def test_corrections_that_are_saved_during_the_run_stay(triage, document, meanwhile, tmp_path):
    path, marked = document("a.po"), tmp_path / "a.po"
    triage(path, "-o", marked)
    meanwhile(lambda: edit(marked))
    assert "was changed after cemt wrote it" in triage(path, "-o", marked).error
    assert "dall" in marked.read_text()


def test_a_file_that_cemt_never_wrote_is_not_replaced(estimator, document, write):
    verdicts, theirs = list(cemt.triage(estimator, cemt.read(document("a.csv")), confidence=0)), write("b.csv", "mine")
    for writing in (lambda: cemt.write_verdicts(verdicts, theirs), lambda: write_bytes(b"a", theirs)):
        with pytest.raises(cemt.InputError, match="not known to be cemt's"):
            writing()
    assert theirs.read_text() == "mine"


MARKED = '{"source": "2 kara", "hypotheses": [{"text": "2 béch", "quality": {"kept": 0}}]}\n'


@pytest.mark.parametrize("name", ["marks.jsonl", "marks.jsonl.gz", "marks"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_marks_in_records_are_not_replaced(cli, triage, text_run, document, write, tmp_path, name, encoding):
    path, marks = document("a.csv"), tmp_path / name
    content = gzip.compress(MARKED.encode(encoding)) if name.endswith(".gz") else MARKED.encode(encoding)
    marks.write_bytes(content)
    aligned = "align", path, "--references", write("reference", "2 dall\n")
    scored = "score", text_run, path
    for command in (["convert", path], ["check", path], scored, [*scored, "--to", "seg-score"], aligned):
        assert "writing would destroy it" in cli(*command, "-o", marks).error
    assert "writing would destroy it" in triage(path, "-o", marks).error
    assert marks.read_bytes() == content
    assert triage(path, "-o", marks, "--overwrite").status == 0
    assert marks.read_bytes() != content


def test_a_page_or_a_batch_never_replaces_marks(cli, estimator, document, write):
    path, table, records = document("a.csv"), write("marks.csv", "mine"), write("marks", MARKED)
    for command in (["report", "no-model", path, "-o"], ["judge", path, "--judge", "mock", "--batch-out"]):
        assert "not as .csv" in cli(*command, table).error
        assert "writing would destroy it" in cli(*command, records).error
    for marks in (table, records):
        with pytest.raises(cemt.InputError):
            cemt.write_report(estimator, cemt.read(path), marks)
    assert (table.read_text(), records.read_text()) == ("mine", MARKED)


def test_records_are_replaced_unless_someone_has_marked_them(cli, write):
    marks, output = write("marks.jsonl", MARKED), write("out.jsonl", '{"id": "0", "hypotheses": []}\n')
    for _ in range(2):  # at first the output has no marks, and then only those that cemt wrote
        assert cli("convert", marks, "-o", output).status == 0
    corrected = edit(output, '"kept":0', '"kept":1')
    assert "was changed after cemt wrote it" in cli("convert", marks, "-o", output).error
    assert output.read_bytes() == corrected


def test_the_output_is_written_without_a_cache(document, write, monkeypatch, caplog):
    monkeypatch.setenv("CEMT_CACHE", str(write("no-folder", "")))
    assert len(list(cemt.read(document("a.xlsx")))) == 1
    assert "will take --overwrite" in caplog.text


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx", "a.CSV.gz", "a.xlsx.gz", "a.jsonl", "a.jsonl.gz"])
def test_the_extension_says_what_is_written(tmp_path, name):
    cemt.write_verdicts([cemt.Verdict(1, "accept", 0.9, [], "a, b", "_x000D_ <c>", [])], tmp_path / name)
    content = (tmp_path / name).read_bytes()
    content = gzip.decompress(content) if name.endswith(".gz") else content
    if "jsonl" in name:
        assert json.loads(content).items() >= {"source": "a, b", "text": "_x000D_ <c>"}.items()
    else:
        assert [(s.source, s.hypotheses[0].text) for s in cemt.read(tmp_path / name)] == [("a, b", "_x000D_ <c>")]


def test_no_format_is_written_under_the_name_of_another(triage, document, tmp_path):
    path = document("a.csv")
    for name, *more in (["a.html"], ["a.pdf"], ["a.tmx"], ["a.xls"], ["a.csv.zip"], ["a.xlsx", "--to", "csv"]):
        assert "this output is written as" in triage(path, "-o", tmp_path / name, *more).error
    with pytest.raises(cemt.InputError, match=r"written as jsonl, not as \.xlsx"):
        write_records([], tmp_path / "a.xlsx")
    triage(path.rename(path.with_suffix(".tsv")), "--format", "csv", "-o", f"{tmp_path}/marked/")
    assert [file.name for file in (tmp_path / "marked").iterdir()] == ["a.csv"]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_workbook_that_finds_no_room_is_one_message(triage, document, tmp_path, name):
    path, limit = document(name), resource.getrlimit(resource.RLIMIT_FSIZE)
    triage(path, "-o", tmp_path / "out.xlsx")
    before, handler = (tmp_path / "out.xlsx").read_bytes(), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limit[1]))
    try:
        ran = triage(path, "-o", tmp_path / "out.xlsx")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
        signal.signal(signal.SIGXFSZ, handler)
    assert ran.error.endswith("out.xlsx: cannot write: File too large")
    assert (tmp_path / "out.xlsx").read_bytes() == before
