"""When a finished job stands for a new one. A stand-in writes the results, so nothing here trains."""

import logging
import shutil
import sys
from dataclasses import replace

import pytest

import cemt
from cemt.training import run
from cemt.training.config import resolve
from cemt.training.job import run_job
from cemt.training.results import Metric
from cemt.training.run_folder import RunFolder
from cemt.training.run_info import RunInfo


@pytest.fixture(scope="module")
def config(toy):
    return resolve(toy.overrides)


@pytest.fixture
def train(toy_run, monkeypatch):
    def train(config, results, events, *_):
        events.mkdir(exist_ok=True)
        (events / "events.out.tfevents.1").write_text(f"curves of seed {config.seed}")
        shutil.copytree(toy_run / "model", results / "model")
        shutil.copy(toy_run / "metrics.json", results)
        return "trained"

    monkeypatch.setattr(run, "run", train)


@pytest.fixture
def reused(config, train, tmp_path, caplog):
    """Runs a sweep's job with these changes to its configuration."""
    caplog.set_level(logging.INFO, "cemt")

    def reused(**changes):
        with RunFolder(tmp_path / "sweep" / "0", RunInfo([]), sweep=tmp_path / "sweep").locked() as folder:
            return run_job(replace(config, **changes), folder).status == "reused"

    return reused


def test_only_a_setting_with_an_effect_trains_again(reused, config, tmp_path):
    assert [reused(), reused(), reused(reuse=False), reused(seed=1)] == [False, True, False, False]
    assert reused(objective="nce", extraction=replace(config.extraction, workers=7))  # back from .replaced
    assert (tmp_path / "sweep/0/attempt=4/events.out.tfevents.1").read_text() == "curves of seed 0"


def test_changed_data_is_trained_again(reused, config, toy, tmp_path, caplog):
    data = replace(config.data, test=shutil.copy(config.data.test, tmp_path))
    assert [reused(data=data), reused(data=data)] == [False, True]
    toy.write(tmp_path, test=toy.records("test")[:20])
    assert not reused(data=data) and "its data changed" in caplog.text


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(b""), lambda path: path.unlink()])
def test_damaged_results_are_trained_again(reused, tmp_path, damage):
    reused()
    damage(tmp_path / "sweep/0/model/weights.safetensors")
    assert not reused()
    cemt.load(tmp_path / "sweep/0")


def test_a_changed_helper_of_the_users_model_is_trained_again(reused, write, tmp_path, monkeypatch, caplog):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    write(
        "swept_model.py",
        "from cemt.models.naive_bayes import NaiveBayes\nfrom swept_helper import bins\n"
        "class Own(NaiveBayes):\n    def __init__(self):\n        super().__init__(bins(), 0.5)\n",
    )

    def with_helper(bins):
        write("swept_helper.py", f"def bins():\n    return {bins}\n")
        for name in ("swept_helper", "swept_model"):  # as in a new process
            sys.modules.pop(name, None)
        return reused(model={"_target_": "swept_model.Own"})

    assert [with_helper(4), with_helper(4), with_helper(16)] == [False, True, False]
    assert "its code changed" in caplog.text


def test_a_lone_run_is_reused_only_on_request(toy, train, tmp_path):
    first, second, third = (cemt.train([*toy.overrides, *more], tmp_path) for more in ([], [], ["reuse=true"]))
    assert first == second == "trained" and "sentence" in third.metrics


def test_no_run_is_chosen_on_test():
    with pytest.raises(cemt.InputError, match="chosen on dev alone"):
        Metric.parse("sentence.test.iroc", "objective")
