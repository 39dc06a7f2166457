import csv
import io
from pathlib import Path

import pytest

from cemt.data import own_files
from cemt.data.config import DataConfig
from cemt.errors import InputError
from cemt.formats.documents.spreadsheet import write_table
from cemt.formats.reading import read

CASES = Path(__file__).parents[1] / "cases" / "tables"


def rows(path, **settings):
    return [(s.source, s.hypotheses[0].text, s.references, s.hypotheses[0].quality) for s in read(path, **settings)]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ('source,translation,post-edit,hter\n"Ja, gut",NA,null,0.5\n', []),
        ("\ufeffJob 12, March;;;\r\n\r\nSOURCE (de);MT;Post Edit;HTER\r\nJa, gut;NA;null;0,5\r\n;;;\r\n", []),
        ("sep=;\nTranslation\nsrc;target;pe;hter;\nJa, gut;NA;null;0,5;\nsrc;target;pe;hter;\n", []),
        ('source, translation, reference, hter\n"Ja, gut", "NA", null, 0.5\n', []),
        ('"source"\t"mt"\t"pe"\t"hter"\n"Ja, gut"\t"NA"\t"null"\t0.5\n', []),
        ('id,source,mt,pe,hter\n1,"Ja, gut",NA,null,0.5\nTotal,,,,0.5\n', []),
        ("Quelle;MT;Target;Rate\nJa, gut;NA;null;0,5\n", ["source:quelle", "post-edit:Target", "hter:Rate"]),
        ("7;Ja, gut;NA;null;0,5;unnamed\n", ["skip", "source", "translation", "post-edit", "hter"]),
        ("source;mt;pe;hter\nJa, gut;NA;null;0,5\n", ["source", "translation", "post-edit", "hter"]),
    ],
)
def test_a_spreadsheets_csv_reads_like_the_clean_file(write, content, columns):
    assert rows(write("a.csv", content), columns=columns) == [("Ja, gut", "NA", ["null"], {"hter": 0.5})]


def test_a_row_of_totals_is_left_out_but_an_empty_translation_is_not(write, caplog):
    assert rows(write("a.csv", "source,mt,hter\nJa,,1\nTotal,,1\n")) == [("Ja", "", [], {"hter": 1})]
    assert "line 3: left out" in caplog.text


def test_quotes_in_tsv_are_text(write):
    path = write("a.tsv", 'source\ttranslation\n"Ja\t"Yes"\nnein"\t5" wide\n')
    assert rows(path) == [('"Ja', '"Yes"', [], None), ('nein"', '5" wide', [], None)]


def test_a_spreadsheets_quoting_in_tsv_is_pointed_out(write, caplog):
    path = write("a.tsv", 'source\ttranslation\na\t"Say ""b"""\n')
    assert rows(path)[0][1] == '"Say ""b"""'
    assert "--format csv" in caplog.text
    assert rows(path, format="csv")[0][1] == 'Say "b"'


def test_line_breaks_stay_inside_their_cell(write):
    first, second = read(write("a.csv", 'source,mt\n"a\nb",c\rd\u2028e\nf,\n'))
    assert (first.source, first.hypotheses[0].text) == ("a\nb", "c\rd\u2028e")
    assert (second.origin[-6:], second.hypotheses[0].text) == ("line 4", "")


def test_blank_labels_are_absent_and_other_columns_pass_through(write):
    (segment,) = read(write("a.csv", "ID,source,mt,pe,z_mean,Client\n007,a,b,,,ACME\n"))
    assert segment.to_dict() == {"id": "007", "source": "a", "hypotheses": [{"text": "b"}], "meta": {"Client": "ACME"}}


@pytest.mark.parametrize(
    ("name", "content", "columns", "cause"),
    [
        ("a.tsv", "source\tmt\na\tb\nc\td\te\n", [], "line 3: 3 fields, but the table has 2 columns"),
        ("a.tsv", "source\tmt\na\n", [], "line 2: 1 fields, but the table has 2 columns"),
        ("a.csv", 'source,mt\na,"b\nc,d\n', [], "line 2: a quote is not closed"),
        ("a.csv", "source,mt,da\na,b,n/a\n", [], "line 2, column da: expected a number"),
        ("a.csv", "source,mt,target\n", [], "mt and target could each be the translation"),
        ("a.csv", "source,mt\n", ["post-edit:Final"], "no column 'Final'"),
        ("a.csv", "Haus,house\n", [], "no header .*--columns"),
        ("a.csv", "id,source,mt,pe\r1,a,b,c\r", [], "CR alone"),
        ("a.csv", "a,b\n", ["source", "post-edit"], "none of the columns .* is the translation"),
    ],
)
def test_faults(write, name, content, columns, cause):
    with pytest.raises(InputError, match=cause):
        rows(write(name, content), columns=columns)


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_written_tables_open_as_utf8_and_formulas_stay_text(delimiter):
    stream = io.BytesIO()
    write_table([["=1+1", " @x", "-a", "é"], ['a,"b"\tc\nd', -0.5, None, "<script>"]], stream, delimiter)
    text = stream.getvalue().decode()
    assert text.startswith("\ufeff")
    assert list(csv.reader(io.StringIO(text[1:], newline=""), delimiter=delimiter)) == [
        ["'=1+1", "' @x", "'-a", "é"],
        ['a,"b"\tc\nd', "-0.5", "", "<script>"],
    ]


def test_a_repeated_heading_is_numbered():
    assert next(read(CASES / "repeated-heading.csv")).meta == {"note": "x", "note (2)": "y"}


def test_the_run_says_which_heading_has_which_role(cli):
    said = cli("convert", CASES / "reference-number.csv").err
    assert "'Reference' as post-edit, 'Source' as source, 'Translation' as translation" in said
    assert "--columns 'skip:Reference'" in said
    (segment,) = read(CASES / "reference-number.csv", columns=["skip:Reference"])
    assert (segment.references, segment.meta) == ([], {"Reference": "SKU-1234"})


def test_words_in_a_score_column_stop_only_what_needs_labels(cli, write):
    path = CASES / "worded-quality.csv"
    assert next(read(path)).meta == {"Quality": "good"}
    assert cli("convert", write("a.csv", "mt,da\nb,n/a\n")).status == 0
    with pytest.raises(InputError, match=r"found 'good'.*data.columns=\[skip:Quality\]"):
        list(own_files.splits(DataConfig(train=str(path))))
    assert len(list(own_files.splits(DataConfig(train=str(path), columns=["skip:Quality"])))) == 1


def test_a_cell_may_be_long(write):
    text = "word\n" * 30_000
    assert rows(write("a.csv", f'source,mt\na,"{text}"\nb,{"c" * 150_000}\n'))[0][1] == text
    with pytest.raises(InputError, match="line 2: a cell is longer than the limit of 4,000,000 characters"):
        rows(write("a.csv", 'source,mt\na,"' + ("b" * 10**6 + "\n") * 5 + '"\n'))


def test_columns_give_languages_key_and_length_limit(write, caplog):
    table = (
        "String ID,Source language,Target language,Source,Target,Max length\nok,en,pt_BR,a,b,1 200\n,English,,a,b,n/a\n"
    )
    first, second = read(write("a.csv", table))
    assert (first.key, first.languages, first.max_length) == ("ok", ("en", "pt-BR"), 1200)
    assert (second.key, second.languages, second.max_length) == (None, None, None)
    assert "'English' is not read" in caplog.text and "'n/a' is not read" in caplog.text


def test_columns_give_outside_scores_marks_and_notes(write):
    table = "source,mt,System,Features.kiwi,GEMBA,Kept,Severity,Locale,Developer comment\n"
    table += "a,b,x,0.5,-5,Yes,Minor,de-AT,A verb\na,c,y,NA,,no,,de-AT,\nTotal,,,0.5,,,,,\n"
    first, second = read(write("a.csv", table), columns=["features:GEMBA"])
    (one,), (other,) = first.hypotheses, second.hypotheses
    assert (one.features, one.system, one.quality) == ({"kiwi": 0.5, "GEMBA": -5}, "x", {"kept": 1})
    assert (other.features, other.quality) == (None, {"kept": 0})
    assert (first.row.by_role["severity"], first.languages, first.note) == ("Minor", ("und", "de-AT"), "A verb")
