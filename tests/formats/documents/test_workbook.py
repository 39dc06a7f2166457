"""Reading Excel's workbooks."""

import datetime
import zipfile

import openpyxl
import pytest

import cemt
from cemt.formats.documents import workbook


@pytest.fixture
def book(tmp_path):
    def book(hidden=(), **sheets):
        made = openpyxl.Workbook()
        made.remove(made.active)
        for title, rows in sheets.items():
            sheet = made.create_sheet(title)
            sheet.sheet_state = "hidden" if title in hidden else "visible"
            for row in rows:
                sheet.append(row)
        made.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return book


def rows(path, **settings):
    return [(s.file, s.source, s.hypotheses[0].text) for s in cemt.read(path, **settings)]


def edit_sheet(path, old, new):
    with zipfile.ZipFile(path) as packed:
        parts = {name: packed.read(name) for name in packed.namelist()}
    assert old in parts["xl/worksheets/sheet1.xml"]
    with zipfile.ZipFile(path, "w") as packed:
        for name, content in parts.items():
            packed.writestr(name, content.replace(old, new))


def test_a_sheet_reads_like_its_csv(book, write):
    sheet = [["Job 12"], [], [None, "ID", "Source", "MT", "PE", "hter", "Due"], [None, 7, "a\nb", 1950, "NA", 0.5]]
    sheet += [[], [None, 8.0, "c", None, None, None, datetime.date(2026, 1, 2)]]
    table = 'ID,Source,MT,PE,hter,Due\n7,"a\nb",1950,NA,0.5,\n8,c,,,,2026-01-02\n'
    assert list(cemt.read(book(one=sheet))) == list(cemt.read(write("a.csv", table)))


def test_every_visible_table_is_read_and_the_other_sheets_are_named(book, caplog):
    de, nl = ([["source", "target"], ["yes", word]] for word in ("ja", "jawel"))
    path = book(notes=[["Read me"]], de=de, empty=[], old=de, nl=nl, hidden=["old"])
    assert rows(path) == [("de", "yes", "ja"), ("nl", "yes", "jawel")]
    assert ": notes, old\n" in caplog.text
    assert [file for file, *_ in rows(path.parent)] == ["a.xlsx: de", "a.xlsx: nl"]


def test_columns_can_be_named(book):
    path = book(one=[["English", "German"], ["yes", "ja"]])
    assert rows(path, columns=["source:English", "translation:German"]) == [(None, "yes", "ja")]
    assert len(rows(path, columns=["source", "translation"])) == 2
    with pytest.raises(cemt.InputError, match=r"no visible sheet has a header.*--columns"):
        rows(path)


def test_a_formula_gives_its_saved_value_or_else_its_text(book, caplog):
    path = book(one=[["source", "target"], ["a_x000B_b", "=A2"]])
    assert rows(path) == [(None, "a\vb", "=A2")]
    assert "cell B2: a formula without a saved value" in caplog.text
    with zipfile.ZipFile(path) as packed:
        sheet = packed.read("xl/worksheets/sheet1.xml")
    edit_sheet(
        path, sheet[sheet.index(b'<c r="B2"') : sheet.rindex(b"</c>")], b'<c r="B2" t="str"><f>A2</f><v>saved</v>'
    )
    assert rows(path)[0][2] == "saved"


def test_rows_beyond_the_stated_size_are_read(book):
    path = book(one=[["source", "target"], ["a", "b"]])
    edit_sheet(path, b'ref="A1:B2"', b'ref="A1"')
    assert rows(path) == [(None, "a", "b")]


def test_faults(book, write, monkeypatch):
    path = book(one=[["source", "target", "da"], ["a", "b", "n/a"]])
    with pytest.raises(cemt.InputError, match="sheet one, row 2, column da: expected a number"):
        rows(path)
    edit_sheet(path, b"</sheetData>", b"<row")
    for damaged in (path, write("b.xlsx", "source,target\n"), write("c.xlsx", path.read_bytes()[:500])):
        with pytest.raises(cemt.InputError, match=r"not an \.xlsx workbook, or one that is damaged"):
            rows(damaged)
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(cemt.InputError, match="more than the limit of 1,000 bytes"):
        rows(path)
