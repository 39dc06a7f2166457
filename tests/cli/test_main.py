import io
import os
import subprocess
import sys

import pytest

import cemt
from cemt.cli.main import main


def test_the_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"cemt {cemt.__version__}\n"


@pytest.mark.parametrize("arguments", [[], ["scroe"], ["score"], ["features", "--level", "phrase"]])
def test_a_wrong_command_line_has_status_2(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert "usage: cemt" in capsys.readouterr().err


def test_an_output_that_cannot_be_written_is_named(cli, toy, tmp_path):
    assert cli("convert", toy.folder / "dev.jsonl", "-o", tmp_path).error == f"{tmp_path}: Is a directory"


def test_a_closed_pipe_is_no_error_worth_a_message(toy):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "cemt", "convert", toy.folder / "dev.jsonl"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_every_public_name_exists():
    assert {"read", "train", "load"} <= set(cemt.__all__)
    assert all(getattr(cemt, name) for name in cemt.__all__)
    assert not hasattr(cemt, "nothing")


def test_a_console_that_lacks_a_character_prints_its_escape(toy, toy_run, write, monkeypatch):
    data = write("模型.jsonl", (toy.folder / "test.jsonl").read_bytes())
    console = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr(sys, "stdout", console)
    monkeypatch.chdir(data.parent)
    for arguments in (["features"], ["inspect", str(toy_run)], ["evaluate", str(toy_run), data.name]):
        assert main(arguments) == 0
    assert rb"\u6a21\u578b.jsonl" in console.buffer.getvalue()


def test_the_help_of_a_verb_imports_nothing_heavy():
    program = "import sys, cemt.cli.convert; print(*{'numpy', 'numba', 'torch', 'openpyxl'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.strip() == b""


def test_the_verbs_of_a_job_read_a_named_data_set(cli, monkeypatch, write, tmp_path):
    segment = cemt.Segment(id="a", source="Take 5 mg.", hypotheses=[cemt.Hypothesis("15 mg nehmen.")])
    monkeypatch.setattr(cemt, "read_dataset", lambda *_, **__: iter([segment]))
    data = "data=wmt23", "data.pair=en-de", "--split", "test"
    assert '"number"' in cli("check", *data).out
    for name in ("qa.csv", "qa.html"):
        assert cli("check", *data, "-o", tmp_path / name).status == 1
        assert "15 mg nehmen." in (tmp_path / name).read_text()
    assert "--split is for a named" in cli("check", write("job.csv", "source,mt\na,b\n"), "--split", "test").error
