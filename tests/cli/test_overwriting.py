import dataclasses
import os
import shutil
import sys
from importlib import import_module

import pytest

from cemt.cli.arguments import OTHER_INPUTS, OUTPUTS, Arguments
from cemt.cli.main import VERBS
from cemt.cli.parser import Parser
from cemt.formats.inputs import Options

REFUSAL = "and writing would destroy it; name another output"


@pytest.fixture
def job(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    path = write("job.txt", "1\n")
    write("sub/other.txt", "1\n")
    os.symlink("job.txt", "soft")
    os.symlink(".", "here")
    os.link("job.txt", "hard")
    yield path
    assert path.read_text() == "1\n"


@pytest.mark.parametrize(
    "spelling", ["job.txt", "./job.txt", "sub/../job.txt", "no/../job.txt", "~/job.txt", "soft", "hard", "here/job.txt"]
)
def test_the_input_is_refused_as_output_in_any_spelling(cli, job, spelling):
    assert cli("convert", job, "--format", "text", "-o", spelling).error.endswith(REFUSAL)
    assert cli("convert", spelling, "--format", "text", "-o", job).status == 2


def test_the_files_of_a_folder_are_inputs(cli, write):
    path = write("job/a.csv", "source,translation\nyes,ja\n")
    assert cli("convert", path.parent, "-o", path).error.endswith(REFUSAL)


@pytest.mark.parametrize("verb", ["score", "triage", "report", "translate", "calibrate"])
def test_every_verb_refuses_before_it_opens_the_model(cli, job, verb):
    message = cli(verb, "no-model", job, "-o", job).error
    assert message.startswith(f"{job} is also an input") and message.endswith(REFUSAL)


@pytest.mark.parametrize(
    "side", ["--source=job.txt", "--references=job.txt", "--tags=job.txt", "--systems=job.txt", "--quality=da:job.txt"]
)
def test_side_files_are_inputs(cli, job, side):
    assert cli("convert", "sub/other.txt", "--format", "text", side, "-o", job).error.endswith(REFUSAL)


def test_every_option_that_names_a_file_is_guarded():
    read = [field.name for field in dataclasses.fields(Options)]
    for verb in VERBS.keys() - {"train"}:
        import_module(f"cemt.cli.{verb}").add_arguments(parser := Parser())
        files = {action.dest for action in parser._actions if "FILE" in str(action.metavar)}
        assert files <= {*OUTPUTS, *OTHER_INPUTS, *read}


def test_the_settings_of_a_named_data_set_are_not_taken_for_files():
    (parser := Parser()).add_input()
    args = parser.parse_args(["data=wmt23", "data.pair=en-de", "--scores", "m:m.txt"], Arguments())
    assert args.input_paths == ["m.txt"]


@pytest.mark.parametrize("verb", [["convert"], ["check"], ["triage", "no-model"]])
def test_a_file_behind_stdin_is_an_input(cli, job, monkeypatch, verb):
    with job.open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert "(stdin)" in cli(*verb, "-", "--format", "text", "-o", job).error


def test_the_model_is_an_input_but_its_run_folder_takes_other_files(cli, toy, toy_run, tmp_path):
    shutil.copytree(toy_run / "model", tmp_path / "model")
    arguments = [tmp_path, toy.folder / "test.jsonl", "-o"]
    assert cli("score", *arguments, tmp_path / "model/model.json").error.endswith(REFUSAL)
    assert cli("calibrate", *arguments, tmp_path / "model").error.endswith(REFUSAL)
    (tmp_path / "scores.jsonl").write_text("earlier")
    assert cli("score", *arguments, tmp_path / "scores.jsonl").status == 0


def test_two_outputs_cannot_share_a_file(cli, job):
    assert "two outputs" in cli("summarize", "sub", "-o", "a.svg", "--roc", "here/a.svg").error


def test_devices_and_values_that_are_no_paths_are_not_refused(cli, job, write):
    assert cli("convert", os.devnull, "-o", os.devnull).status == 0
    assert cli("convert", job, "--format", "text", "-o", write("text", "earlier").name).status == 0
