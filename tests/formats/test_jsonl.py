import json
import os
import subprocess
import sys

import pytest

from cemt.cli.main import main
from cemt.errors import InputError
from cemt.formats.reading import read

RECORD = {
    "id": "7",
    "source": "Das ist süß.",
    "references": ["That is sweet."],
    "hypotheses": [
        {
            "text": "This is sweet.",
            "score": -1.9,
            "features": {"lm": -7.2},
            "pieces": ["This", "is", "swe@@", "et", "."],
            "logprobs": [-0.9, -0.1, -0.4, -0.1, -0.3, -0.1],
            "words": ["This", "is", "sweet", "."],
            "alignment": [[0, 0], [1, 1]],
            "tags": ["BAD", "OK", "OK", "OK"],
            "quality": {"da": 0.4},
        }
    ],
    "meta": {"job": [1, None]},
}
LEAST = '{"hypotheses": [{"text": ""}]}\n'


def test_records_come_back_whole_with_ids_and_origins(write):
    path = write("data.jsonl", json.dumps(RECORD) + "\n\n" + LEAST)
    first, second = read(path)
    assert first.to_dict() == RECORD
    assert (second.id, second.origin, second.hypotheses[0].text) == ("1", f"{path}, line 3", "")


def test_reading_streams(write):
    assert next(read(write("data.jsonl", LEAST + "broken"))).id == "0"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"hypotheses": [{"text": "a", "score": NaN}]}', "NaN is not allowed"),
        ('{"hypotheses": [{"text": "a", "logprobs": [-1, -Infinity]}]}', "-Infinity is not allowed"),
        ('{"hypotheses": [{"text": "a: NaN", "scor": 1}]}', "unknown field `scor`"),
        ('{"hypotheses": [{"text": "a", "logprobs": [0.9]}]}', "not probabilities"),
        ('{"references": "a", "hypotheses": [{"text": "a"}]}', r"Expected `array`, got `str`.*references"),
        ('{"hypotheses": []}', "no hypotheses"),
        ('{"hypotheses": [{"text": "a"', "truncated"),
        (r'{"hypotheses": [{"text": "a\ud83d"}]}', r"\\ud83d is a lone surrogate"),
        (r'{"hypotheses": [{"text": "\ud83d\ude42 \\ud800 \uDE42 b"}]}', r"\\uDE42 is a lone surrogate"),
        ('<?xml version="1.0"?>\n<xliff version="1.2">', "--format xliff"),
        ('<?xml version="1.0"?>\n<resources>', "this kind of XML is not read; cemt reads XLIFF, PO"),
        ('# A comment\nmsgid ""', "--format po"),
        ("# A heading\n\nText", "--format text"),
        ('msgid ""', "--format po"),
        ("S-0\tJa.", "--format fairseq"),
        ("{", "one whole JSON object"),
        ("0 ||| a ||| 1 ||| 1", "--format nbest"),
        ("Plain words.", "--format text"),
        ('{"choices": []}', "--format openai"),
    ],
)
def test_a_bad_record_names_its_line_and_cause(write, line, cause):
    with pytest.raises(InputError, match=f"data.jsonl, line 2: .*{cause}"):
        list(read(write("data.jsonl", LEAST + line)))


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("a", {"format": "mosses"}, "unknown format 'mosses'; choose from jsonl"),
        ("a", {"references": "ref.txt"}, "references must be a list"),
        ("a", {"list_size": 5}, "a setting of the format ctranslate2"),
        ("a.xls", {}, "save it as .xlsx"),
        ("-", {"source": "-"}, "only one of the files can be stdin"),
    ],
)
def test_bad_settings_are_refused_before_reading(name, settings, cause):
    with pytest.raises(InputError, match=cause):
        read(name, **settings)


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz"])
def test_convert_writes_records_that_read_the_same(write, tmp_path, name):
    nbest, source = write("a.nbest", "0 ||| cheese |0-0| ||| lm=-1 ||| -2\n"), write("source", "Käse\n")
    assert main(["convert", str(nbest), "--source", str(source), "-o", str(tmp_path / name)]) == 0
    assert list(read(tmp_path / name)) == list(read(nbest, source=source))
    assert (tmp_path / name).read_bytes().startswith(b"\x1f\x8b") == name.endswith(".gz")


def test_convert_writes_nothing_on_bad_input(write, tmp_path, capsys):
    path = write("data.jsonl", LEAST + "broken")
    assert main(["convert", str(path)]) == main(["convert", str(path), "-o", str(tmp_path / "out")]) == 2
    assert capsys.readouterr().out == ""
    assert list(tmp_path.iterdir()) == [path]


def test_convert_pipes_utf8_in_a_c_locale_without_torch():
    script = "import sys; from cemt.cli.main import main; main(sys.argv[1:]); assert 'torch' not in sys.modules"
    done = subprocess.run(
        [sys.executable, "-c", script, "convert", "-", "--format", "text"],
        input="Käse\n".encode(),
        env={**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
        capture_output=True,
        check=True,
    )
    assert json.loads(done.stdout) == {"id": "0", "hypotheses": [{"text": "Käse"}]}


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [("a.md", "# Title\n\nText.\n", "Markdown"), ("de.ts", '<?xml version="1.0"?>\n<!DOCTYPE TS>\n', "Qt's format")],
)
def test_a_format_that_is_not_read_is_named(cli, write, name, content, kind):
    assert f"{kind} is not read; cemt reads XLIFF, PO, TMX" in cli("convert", write(name, content)).error
