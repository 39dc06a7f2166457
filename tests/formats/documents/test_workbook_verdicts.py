"""A marked workbook is the user's own, with more columns."""

import io
import random
import zipfile
from itertools import pairwise
from pathlib import Path

import openpyxl
import pytest
from lxml import etree
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.utils.cell import coordinate_to_tuple

import cemt
from cemt.formats.documents.workbook_verdicts import with_columns

CASES = Path(__file__).parents[1] / "cases" / "tables"
SHEET, HEADINGS, VALUES = "xl/worksheets/sheet1.xml", ("verdict", "confidence", "flags"), ("=1+1 <é>", 0.5, "")


def parts(content):
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        return {name: package.read(name) for name in package.namelist()}


def marked(path, values=VALUES):
    return with_columns(path.read_bytes(), path.name, HEADINGS, [(s.row, values) for s in cemt.read(path)])


def without(sheet, added):
    """A sheet as a tree, and the settings of each column, apart from the added columns and the stated extents."""
    root = etree.fromstring(sheet)
    ranges = [(int(col.attrib.pop("min")), int(col.attrib.pop("max")), dict(col.attrib)) for col in root.iter("{*}col")]
    assert all(one[1] < other[0] for one, other in pairwise(ranges))
    columns = {n: settings for low, high, settings in ranges for n in range(low, high + 1) if n not in added}
    for row in root.iter("{*}row"):
        row.attrib.pop("spans", None)
        numbers = [coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else n for n, cell in enumerate(row, 1)]
        assert numbers == sorted(set(numbers))
        for cell in [cell for cell, number in zip(row, numbers, strict=True) if number in added]:
            row.remove(cell)
    etree.strip_elements(root, "{*}cols", "{*}dimension")
    return etree.tostring(root), columns


def check(path, write):
    """Returns the first of the new columns."""
    before, after = parts(path.read_bytes()), parts(content := marked(path))
    assert list(before) == list(after) and {**before, SHEET: 0} == {**after, SHEET: 0}
    segments, again = list(cemt.read(path)), list(cemt.read(copy := write("marked.xlsx", content)))
    assert [(s.source, s.hypotheses) for s in again] == [(s.source, s.hypotheses) for s in segments]
    rows = list(openpyxl.load_workbook(copy, read_only=True).active.values)  # this reader trusts the stated extent
    first = rows[segments[0].row.header - 1].index("verdict") + 1
    assert {tuple(rows[s.row.number - 1][first - 1 : first + 2]) for s in segments} == {(*VALUES[:2], None)}
    added = range(first, first + len(HEADINGS))
    assert without(after[SHEET], added) == without(before[SHEET], added)
    shown = [col for col in etree.fromstring(after[SHEET]).iter("{*}col") if int(col.get("min")) in added]
    assert [(col.get("hidden"), float(col.get("width")) > 5) for col in shown] == [(None, True)] * len(added)
    assert marked(copy) == content
    assert next(cemt.read(write("twice.xlsx", marked(copy, ("a", None, "b"))))).meta["verdict"] == "a"
    return first


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("name", "first"),
    [("hidden-columns", 3), ("dropdown", 4), ("rich-space", 3), ("picture-in-cell", 4), ("formulas", 4)],
)
def test_all_that_was_there_is_still_there(write, name, first):
    assert check(CASES / f"{name}.xlsx", write) == first


def random_sheet(rng):
    """Its XML, and the last column that is in use."""
    last, rows, has_addresses = 2, [], rng.random() < 0.7
    for number in range(1, rng.randint(3, 6)):
        cells = [f' t="inlineStr"><is><t>{text}</t></is></c>' for text in (("source", "mt") if number == 1 else "ab")]
        for column in range(3, rng.randint(3, 8)):
            cells.append(rng.choice(["/>", ' s="0"/>', "></c>", "><v>1</v></c>", ' t="str"><f>""</f><v/></c>']))
            last = max(last, column) if "<v" in cells[-1] else last
        places = [f' r="{get_column_letter(n)}{number}"' * has_addresses for n in range(1, len(cells) + 1)]
        attributes = rng.choice(["", f' r="{number}"', f' r="{number}" spans="1:7" hidden="1"'])
        rows.append(f"<row{attributes}>" + "".join(f"<c{p}{c}" for p, c in zip(places, cells, strict=True)) + "</row>")
    bounds = sorted(rng.sample([*range(1, 12), 16385], rng.randint(0, 5)))
    ranges = "".join(f'<col min="{a}" max="{b - 1}" width="{a}" hidden="{a % 2}"/>' for a, b in pairwise(bounds))
    merged = rng.choice(["A9:B9", "A9:I9", "A9:XFD9"])
    sheet = (
        '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
        + rng.choice(["", '<dimension ref="A1"/>'])
        + (ranges and f"<cols>{ranges}</cols>")
        + f'<sheetData>{"".join(rows)}</sheetData><mergeCells><mergeCell ref="{merged}"/></mergeCells></worksheet>'
    )
    if rng.random() < 0.3:
        sheet = sheet.replace("<", "<x:").replace("<x:/", "</x:").replace("xmlns", "xmlns:x")
    return sheet.encode(rng.choice(["utf-8", "utf-16"])), max(last, range_boundaries(merged)[2] % 16384)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_any_sheet_gets_its_columns_after_the_last_in_use(write):
    rng, template = random.Random(0), parts((CASES / "hidden-columns.xlsx").read_bytes())
    for _ in range(20):
        sheet, last = random_sheet(rng)
        with zipfile.ZipFile(path := write("a.xlsx", ""), "w") as package:
            for name, content in {**template, SHEET: sheet}.items():
                package.writestr(name, content)
        assert check(path, write) == last + 1


def test_a_finding_too_long_for_a_cell_is_cut_short(write):
    content = marked(CASES / "formulas.xlsx", ("a" * 40_000, 0, ""))
    assert next(cemt.read(write("a.xlsx", content))).meta["verdict"] == "a" * 32_766 + "…"
