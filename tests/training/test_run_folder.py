"""What a job does to its folder. A stand-in writes the results, so nothing here trains."""

import json
import shutil
from dataclasses import replace

import pytest

from cemt import InputError
from cemt.training import run
from cemt.training.config import resolve
from cemt.training.job import run_job
from cemt.training.run_folder import RunFolder
from cemt.training.run_info import RunInfo


@pytest.fixture(scope="module")
def config(toy):
    return resolve(toy.overrides)


@pytest.fixture
def finish(config, toy_run, tmp_path, monkeypatch):
    """Runs a job in tmp_path/run whose `more` files hold its seed."""

    def finish(seed, *more, during=lambda: None):
        def train(config, results, events, *_):
            shutil.copytree(toy_run / "model", results / "model")
            shutil.copy(toy_run / "metrics.json", results)
            for path in (events / f"events.out.tfevents.{seed}", *(results / name for name in more)):
                path.parent.mkdir(exist_ok=True)
                path.write_text(str(seed))
            during()

        monkeypatch.setattr(run, "run", train)
        folder = RunFolder(tmp_path / "run", RunInfo([f"seed={seed}"]), hydra_files={".hydra/config.yaml": str(seed)})
        with folder.locked():
            return run_job(replace(config, seed=seed), folder)

    return finish


def content(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def fail():
    raise RuntimeError("out of memory")


def test_a_replaced_run_is_kept_whole_and_leaves_nothing_stale(finish, tmp_path):
    run = tmp_path / "run"
    finish(1, "holdout.jsonl", "features/dev.word.csv.gz")
    (run / "model" / ".DS_Store").write_text("")
    first = content(run)
    (run / "notes.txt").write_text("mine")
    finish(2)
    (aside,) = (run / ".replaced").iterdir()
    assert content(aside) == {name.replace("tfevents", "replaced"): data for name, data in first.items()}
    left = {path.name for path in run.iterdir()}
    assert left == {".hydra", ".replaced", "attempt=2", "metrics.json", "model", "notes.txt", "run.json"}
    assert (run / ".hydra" / "config.yaml").read_text() == "2"


def test_a_folder_of_the_first_release_loses_its_stale_files_too(finish, tmp_path):
    run = tmp_path / "run"
    finish(1, "holdout.jsonl", "features/dev.word.csv.gz")
    (run / "run.json").write_text('{"overrides": [], "config": {}}')
    (run / "features" / "mine.py").write_text("")
    finish(2)
    assert not (run / "holdout.jsonl").exists()
    assert [path.name for path in (run / "features").iterdir()] == ["mine.py"]


def test_the_users_own_holdout_stays(finish, write):
    mine = write("run/holdout.jsonl", "mine")
    with pytest.raises(RuntimeError):
        finish(1, during=fail)
    finish(2)
    finish(3)
    assert mine.read_text() == "mine"


def test_a_failed_run_changes_nothing_and_says_why(finish, tmp_path):
    run = tmp_path / "run"
    finish(1, "holdout.jsonl")
    before = content(run)
    with pytest.raises(RuntimeError):
        finish(2, during=fail)
    after = content(run)
    assert json.loads(after.pop(".next/run.json"))["error"] == "RuntimeError: out of memory"
    assert after == before
    finish(3)
    assert not (run / ".next").exists()


@pytest.mark.parametrize("moves", range(1, 10, 2))
def test_an_interrupt_among_the_moves_puts_all_back(finish, tmp_path, monkeypatch, moves):
    finish(1)
    before, move, calls = content(tmp_path / "run"), shutil.move, []

    def interrupted(source, target):
        calls.append(source)
        if len(calls) == moves:
            raise KeyboardInterrupt
        move(source, target)

    monkeypatch.setattr(shutil, "move", interrupted)
    with pytest.raises(KeyboardInterrupt):
        finish(2)
    assert {name: data for name, data in content(tmp_path / "run").items() if ".next" not in name} == before


def test_a_stored_cut_is_named_and_kept_with_its_model(finish, tmp_path, caplog):
    finish(1)
    manifest = tmp_path / "run" / "model" / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"cut": {"confidence": 0.7, "precision": 0.9}}))
    finish(2)
    assert "cut for a precision of 0.9" in caplog.text
    (kept,) = (tmp_path / "run").glob(".replaced/*/model/model.json")
    assert json.loads(kept.read_text())["cut"]["precision"] == 0.9


def test_a_folder_that_will_be_refused_is_refused_before_the_fit(finish, write):
    code = write("run/model/network.py", "mine")
    with pytest.raises(InputError, match="holds something other than a model"):
        finish(1, during=fail)
    assert code.read_text() == "mine"


def test_two_runs_cannot_share_a_folder(finish, tmp_path):
    def intrude():
        with pytest.raises(InputError, match="another run is training"):
            finish(2)

    finish(1, during=intrude)
    assert RunInfo.read(tmp_path / "run").overrides == ["seed=1"]


def test_a_private_model_stays_private(finish, tmp_path):
    finish(1)
    (tmp_path / "run" / "model").chmod(0o700)
    finish(2)
    assert (tmp_path / "run" / "model").stat().st_mode & 0o777 == 0o700
