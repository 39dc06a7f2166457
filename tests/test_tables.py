import csv
import io

from markdown_it import MarkdownIt
from rich.cells import cell_len

from cemt.tables import Estimate, Table

GAP = Estimate(-0.0123456, (-0.03, 0.004), form="+.3f")


def test_the_terminal_gets_aligned_columns_and_no_control_characters():
    lines = Table(["name", "gap"], [["数据\x1b[31m\n[bold]", GAP], ["b", 0.5]]).render("text").splitlines()
    assert lines[2] == r"数据\x1b[31m [bold]  -0.012 [-0.030, +0.004]"
    assert len(set(map(cell_len, lines))) == 1


def test_markdown_renders_every_cell_as_its_text():
    cells = ["a|b", "<b>x</b>", "*x* _y_ `z`", "[a](b)", "&amp;", r"C:\*", "naive_bayes", "__init__"]
    text = Table(["name"], [[cell] for cell in cells]).render("markdown")
    inline = [token.children for token in MarkdownIt().enable("table").parse(text) if token.type == "inline"]
    assert [[(part.type, part.content) for part in cell] for cell in inline[1:]] == [[("text", c)] for c in cells]
    assert "| naive_bayes |" in text


def test_latex_escapes_text():
    lines = Table(["a_b", "gap"], [[r"[5%] & \input{x}", GAP]], ["#1 ~ $"]).render("latex").splitlines()
    assert lines[0] == r"\begin{tabular}{lr}"
    assert lines[2] == r"a\_b & gap \\"
    assert lines[4] == r"{[}5\%] \& \textbackslash{}input\{x\} & $-$0.012 [$-$0.030, +0.004] \\"
    assert lines[-1] == r"\#1 \textasciitilde{} \$"


def test_csv_has_whole_numbers_a_column_for_each_bound_and_no_formulas():
    text = Table(["name", "gap"], [["=1+1", GAP], ['a,"b"\nc', None]]).render("csv")
    assert list(csv.reader(io.StringIO(text.removeprefix("\ufeff")))) == [
        ["name", "gap", "gap low", "gap high"],
        ["'=1+1", "-0.0123456", "-0.03", "0.004"],
        ['a,"b"\nc', "", "", ""],
    ]
