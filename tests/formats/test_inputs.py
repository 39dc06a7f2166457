"""Folders, several files and languages."""

import logging
import subprocess
import sys
from pathlib import Path

import pytest

import cemt
from cemt.formats.values import parse_pair

CASES = Path(__file__).parent / "cases" / "documents"
TABLE = "source,mt\na,b\n"


def test_a_folder_gives_its_known_files_in_order(write, tmp_path, caplog):
    caplog.set_level(logging.INFO, "cemt")
    for name in ("b.CSV", "a/c.csv", ".hidden.csv", "~$b.csv", "__MACOSX/b.csv", "readme.txt"):
        write(name, TABLE)
    write("one.xlf", (CASES / "pair-mt.xlf").read_bytes())
    write("two.xlf", (CASES / "two-files.xlf").read_bytes())
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert [s.file for s in cemt.read(tmp_path)] == ["a/c.csv", "b.CSV", "one.xlf", "two.xlf: a", "two.xlf: b"]
    assert "not read: readme.txt" in caplog.text
    assert [s.file for s in cemt.read(tmp_path, "csv")] == ["a/c.csv", "b.CSV"]
    assert len(list(cemt.read(tmp_path, columns=["translation:mt"]))) == 5


def test_files_of_one_name_are_told_apart_and_none_is_read_twice(write, cli):
    first, second = write("de/a.csv", TABLE), write("nl/a.csv", TABLE)
    assert [segment.file for segment in cemt.read([first, second, first.parent])] == ["de/a.csv", "nl/a.csv"]
    assert cli("convert", first, second).out.count('"file"') == 2


def test_a_file_without_segments_is_named(write, tmp_path, caplog):
    empty = [write("a.po", ""), write("b.csv", "source,mt\n"), write("c.jsonl", "\n")]
    write("d.csv", TABLE)
    assert [segment.file for segment in cemt.read(tmp_path)] == ["d.csv"]
    assert [said for said in caplog.messages if "gives" in said] == [f"{path} gives no segments" for path in empty]


def test_faults(write, tmp_path):
    table = write("a/a.csv", TABLE)
    for paths, settings, cause in [
        (write("b/a.txt", "").parent, {}, "no file in this folder"),
        ([table, "-"], {}, "stdin cannot be one of several"),
        ([table, tmp_path / "absent"], {}, "absent: No such file"),
        ([table, write("b.csv", TABLE)], {"source": table}, "go with one input file"),
        ([], {}, "no input"),
        (table, {"languages": ["English", "German"]}, "tags such as en"),
        (table, {"leave_out": ["locked"]}, "confirmed and matches"),
    ]:
        with pytest.raises(cemt.InputError, match=cause):
            cemt.read(paths, **settings)


def test_given_languages_fill_in_what_the_file_does_not_state(write, caplog):
    path = write("a.csv", "source,mt,languages\na,b,\na,b,en-fr\n")
    assert [s.languages for s in cemt.read(path, languages=["en", "pt_BR"])] == [("en", "pt-BR"), ("en", "fr")]
    assert "line 3: the file's own languages, en and fr, are kept" in caplog.text


@pytest.mark.parametrize(
    ("text", "languages"),
    [
        ("en-de", ("en", "de")),
        ("EN-DE", ("EN", "DE")),
        ("en-US-de", ("en-US", "de")),
        ("en_US-zh-Hant-TW", ("en-US", "zh-Hant-TW")),
        ("en-us-pt-br", ("en-us", "pt-br")),
        ("en-us > de", ("en-us", "de")),
        ("en->es-419", ("en", "es-419")),
        ("en - de", ("en", "de")),
        ("en-US", None),
        ("en-us-de", None),
        ("English to German", None),
    ],
)
def test_a_pair_of_languages_in_one_cell(text, languages):
    assert parse_pair(text) == languages


def test_the_readers_import_nothing_heavy():
    heavy = "{'numpy', 'numba', 'torch', 'openpyxl', 'polib'}"
    program = f"import sys, cemt.formats.reading; print(*{heavy} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.strip() == b""
