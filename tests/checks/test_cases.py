"""The small files of cases/, through the command. An id with `wrong` has a fault, and `sound` or `valid` has none."""

import csv
import gzip
import io
import json
from pathlib import Path

import openpyxl
import pytest

import cemt

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def results(cli):
    def results(name, *arguments):
        return [json.loads(line) for line in cli("check", CASES / name, *arguments).out.splitlines()]

    return results


def messages(result):
    return [finding["message"] for finding in result["findings"]]


@pytest.mark.parametrize(
    "name",
    [
        "placeholders.csv",
        "stray-percent.jsonl",
        "plural-codes.xlf",
        "markdown-link.jsonl",
        "short-closing-tag.jsonl",
        "currency.jsonl",
        "regions.csv",
    ],
)
def test_only_what_is_wrong_is_flagged(results, name):
    found = {line["id"]: bool(line["flags"]) for line in results(name)}
    assert found == {id: "sound" not in id and "valid" not in id for id in found} and any(found.values())


@pytest.mark.parametrize("name", ["false-alarms.csv", "dialect.jsonl", "valid-plural.po"])
def test_nothing_is_flagged(results, name):
    assert {tuple(messages(line)) for line in results(name)} == {()}


def test_faults_that_qa_tools_catch(results):
    expected = ["number"] * 3 + ["product_code"] + ["placeholder"] * 2 + ["copied"] * 2 + ["", "same_translation"]
    assert [" ".join(line["flags"]) for line in results("missed.csv")] == expected


def test_messages_say_what_differs(results):
    minus, separator = map(messages, results("unclear-messages.csv"))
    assert "“-20 °C”" in minus[0]
    assert separator[0].endswith("English reads 1,500 as 1500, and German reads 1,500 as 1.5.")


def test_a_code_for_an_apostrophe_keeps_its_word_whole(results):
    assert [line["flags"] for line in results("apostrophe-code.xlf")] == [["negation"]]


def test_a_space_lost_beside_a_code(results):
    found = [line["id"] for line in results("spaces-beside-tags.xlf") if "spacing" in line["flags"]]
    assert found == ["lost-after", "lost-before", "lost-both"]


def test_messages_that_break_msgfmt(results):
    assert [line["flags"] for line in results("breaks-msgfmt.po")] == [["spacing"]] + [["placeholder"]] * 3


def test_terms_that_differ_in_a_sign(results):
    (line,) = results("symbols.csv", "--glossary", CASES / "symbols.glossary.csv")
    assert messages(line) == ["“C#” is not to be translated, and the translation lacks it."]


def test_a_glossary_whose_columns_run_the_other_way(results):
    found = results("backwards.csv", "--glossary", CASES / "backwards.glossary.csv")
    assert [line["flags"] for line in found] == [["glossary"], ["glossary"], [], [], []]


@pytest.mark.parametrize("name", ["notRecommended.tbx", "weblate-flags.tbx"])
def test_forbidden_terms_as_tools_write_them(segment, name):
    checker = cemt.Checker(glossary=CASES / name)
    found = checker(segment("Pay the invoice.", "Zahlen Sie die Faktura.", "en de"))
    assert found[-1].message == "The glossary forbids “Faktura” for “invoice”."
    assert checker(segment("Pay the invoice.", "Zahlen Sie die Rechnung.", "en de")) == []


def test_each_output_is_what_its_name_says(cli, tmp_path):
    for name in ("qa.xlsx", "qa.csv", "qa.jsonl.gz", "qa.html"):
        assert cli("check", CASES / "unclear-messages.csv", "-o", tmp_path / name).status == 1
    header, *rows = openpyxl.load_workbook(tmp_path / "qa.xlsx").active.values
    assert [row[header.index("flags")] for row in rows] == ["number"] * 2
    table = csv.DictReader(io.StringIO((tmp_path / "qa.csv").read_text("utf-8-sig")))
    assert [row["flags"] for row in table] == ["number"] * 2
    lines = gzip.decompress((tmp_path / "qa.jsonl.gz").read_bytes()).splitlines()
    assert [json.loads(line)["flags"] for line in lines] == [["number"]] * 2
    page = (tmp_path / "qa.html").read_text("utf-8")
    assert page.lower().startswith("<!doctype html") and "German reads" in page
    cli("check", CASES / "plural-codes.xlf", "-o", tmp_path / "marked.xlf")
    assert (tmp_path / "marked.xlf").read_text("utf-8").count("lacks the tag") == 1
    assert cli("check", CASES / "missed.csv", "-o", tmp_path / "qa.xlf").error


def test_a_table_of_findings_serves_as_the_list_to_ignore(cli, results, tmp_path):
    cli("check", CASES / "missed.csv", "-o", tmp_path / "seen.xlsx")
    assert results("missed.csv", "--ignore", tmp_path / "seen.xlsx", "--flagged") == []
    assert len(results("unclear-messages.csv", "--ignore", tmp_path / "seen.xlsx", "--flagged")) == 2
