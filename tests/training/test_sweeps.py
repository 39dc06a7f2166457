"""Sweeps through Hydra. A stand-in does the training, as composing a job costs time enough."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import closing, suppress
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
import yaml
from tensorboard.backend.event_processing.event_multiplexer import EventMultiplexer
from tensorboard.plugins.hparams import api_pb2, metadata

from cemt.training import run
from cemt.training.board import Board


@pytest.fixture
def failures():
    """What a job raises, by its seed."""
    return {}


@pytest.fixture
def trained(monkeypatch, toy_run, failures):
    """The configuration of each job that was trained. More dropout gives a better dev, and a worse test."""
    configs = []

    def train(config, folder, events, *_):
        configs.append(config)
        with closing(Board(events)) as board:
            for epoch in range(config.trainer.epochs):
                board.add_epoch("", epoch, {"loss": config.model["dropout"]})
        if config.seed in failures:
            raise failures.pop(config.seed)
        shutil.copytree(toy_run / "model", folder / "model")
        shutil.copy(toy_run / "outcomes.npz", folder)
        metrics, dropout = json.loads((toy_run / "metrics.json").read_text()), config.model["dropout"]
        for split, quality in (("dev", dropout), ("test", 1 - dropout)):
            metrics["sentence"][split] |= {"iroc": quality, "brier": 1 - quality}
        (folder / "metrics.json").write_text(json.dumps(metrics))

    monkeypatch.setattr(run, "run", train)
    return configs


@pytest.fixture
def sweep(cli, toy, tmp_path, trained):
    def sweep(*overrides):
        trained.clear()
        return cli("train", "-m", *toy.overrides, f"hydra.sweep.dir={tmp_path / 'sweep'}", *overrides)

    return sweep


def table(cli, folder):
    shown = cli("summarize", folder, "--format=csv", "--level=sentence", "--resamples=5").out
    return list(csv.DictReader(io.StringIO(shown.lstrip("\ufeff"))))


def boards(folder):
    return EventMultiplexer().AddRunsFromDirectory(str(folder)).Reload()


def test_a_sweep_reuses_its_jobs_as_it_changes_and_needs_no_torch_to(sweep, toy, tmp_path):
    folder = tmp_path / "sweep"
    assert "jobs: 2 trained" in sweep("model.dropout=0.1,0.25").err
    runs = boards(folder)
    assert sorted(runs.Runs()) == ["0/model.dropout=0.1", "1/model.dropout=0.25"]
    for name, content in runs.PluginRunToTagToContent("hparams").items():
        (column,) = metadata.parse_experiment_plugin_data(content[metadata.EXPERIMENT_TAG]).hparam_infos
        row = metadata.parse_session_start_info_plugin_data(content[metadata.SESSION_START_INFO_TAG]).hparams
        assert column.type == api_pb2.DATA_TYPE_FLOAT64
        assert f"{column.name}={row[column.name].number_value:g}" == name[2:]

    assert "jobs: 1 reused" in sweep("model.dropout=0.25").err  # job 1 becomes job 0
    assert json.loads((folder / "0/metrics.json").read_text())["sentence"]["dev"]["iroc"] == 0.25
    assert list(boards(folder).Runs()) == ["0"]
    assert len(list(folder.glob(".replaced/*/model/model.json"))) == 2

    again = ["train", "-m", *toy.overrides, f"hydra.sweep.dir={folder}", "model.dropout=0.25"]
    code = (
        "import atexit, sys; from cemt.cli.main import main\n"
        "heavy = {'torch', 'matplotlib', 'numba', 'tensorboard'}\n"
        "atexit.register(lambda: print('heavy:', *heavy & set(sys.modules)))\n"
        f"main({again!r}); main(['train', '--help'])"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "jobs: 1 reused" in done.stderr
    assert done.stdout.endswith("heavy:\n")


@pytest.fixture
def open_board(tmp_path):
    """Waits until a TensorBoard that stays open on the sweep shows these curves, and returns those that it shows."""
    (tmp_path / "sweep").mkdir()
    options = [f"--logdir={tmp_path / 'sweep'}", "--reload_interval=1", "--host=127.0.0.1", "--port=0"]
    with subprocess.Popen([sys.executable, "-m", "tensorboard.main", *options], stderr=-1, text=True) as server:
        address = next(found[0] for line in server.stderr if (found := re.search(r"http://127.0.0.1:\d+", line)))

        def get(query):
            with build_opener(ProxyHandler({})).open(f"{address}/data/plugin/scalars/{query}") as reply:
                return json.load(reply)

        def shown(expected):
            curves = None
            for _ in range(200):
                names = [name for name, tags in get("tags").items() if "curves/loss" in tags]
                with suppress(HTTPError):  # a run went between the two requests
                    curves = {name: [p[2] for p in get(f"scalars?tag=curves/loss&run={name}")] for name in names}
                if curves == expected:
                    break
                time.sleep(0.3)
            return curves

        yield shown
        server.terminate()


def test_an_open_tensorboard_never_takes_an_earlier_run_for_a_new_one(sweep, failures, open_board):
    first = {f"{seed}/seed={seed}": [0.5] * 3 for seed in range(3)}
    sweep("seed=0,1,2", "model.dropout=0.5")
    assert open_board(first) == first

    failures[1] = MemoryError()
    sweep("seed=0,1", "model.dropout=0.25", "trainer.epochs=2")
    second = {"0/seed=0,attempt=2": [0.25] * 2, "1/outdated/seed=1": [0.5] * 3, "2/outdated/seed=2": [0.5] * 3}
    assert open_board(second) == second

    assert "jobs: 3 reused" in sweep("seed=0,1,2", "model.dropout=0.5").err
    third = {"0/seed=0,attempt=3": [0.5] * 3, "1/seed=1": [0.5] * 3, "2/seed=2": [0.5] * 3}
    assert open_board(third) == third


def test_no_kind_of_failure_ends_the_other_jobs(sweep, failures, cli, tmp_path):
    failures |= {0: SystemExit(1), 1: ZeroDivisionError("in the user's model")}
    ran = sweep("seed=0,1,2", "hydra.sweeper.max_batch_size=1")
    assert ran.status == 2
    assert ran.err.endswith("cemt: error: 2 of 3 jobs failed; job 0: SystemExit: 1\n")
    assert "Traceback" in ran.err and (tmp_path / "sweep/2/metrics.json").exists()
    assert [row["status"][:16] for row in table(cli, tmp_path / "sweep")] == [
        "",
        "failed: SystemEx",
        "failed: ZeroDivi",
    ]


def test_a_job_folder_that_cannot_be_changed_does_not_end_the_sweep(sweep, trained, tmp_path):
    assert sweep("seed=0,1").status == 0
    (tmp_path / "sweep/0/outdated").touch()  # a file where a folder must go refuses root too
    ran = sweep("seed=2,3")
    assert "1 of 2 jobs failed; job 0: " in ran.err and [config.seed for config in trained] == [3]


def test_an_interrupted_sweep_resumes_in_the_default_folder(cli, toy, trained, failures, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failures[1] = KeyboardInterrupt()
    assert [cli("train", "-m", *toy.overrides, "seed=0,1").status for _ in range(2)] == [130, 0]
    assert [config.seed for config in trained] == [0, 1, 1]
    assert [row["seed"] for row in table(cli, max((tmp_path / "runs").iterdir()))] == ["0", "1"]


@pytest.mark.parametrize(("objective", "trials"), [("iroc", 2), ("sentence.brier", 3)])
def test_a_searchs_best_trial_is_first_in_the_table(sweep, trained, failures, cli, tmp_path, objective, trials):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    if failing := trials - 2:  # the first trial fails, and the search goes on
        failures[0] = MemoryError()
    space = ["model.dropout=interval(0.1,0.9)", f"hydra.sweeper.n_trials={trials}"]
    assert sweep("search=optuna", f"objective={objective}", *space).status == 2 * failing
    best = max(config.model["dropout"] for config in trained[failing:])
    found = yaml.safe_load((tmp_path / "sweep" / "optimization_results.yaml").read_text())
    assert (len(trained), found["best_params"]) == (trials, {"model.dropout": best})
    assert float(table(cli, tmp_path / "sweep")[0]["model.dropout"]) == best


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("objective=pearsn", "did you mean pearson?"),
        ("word=none objective=word.mcc", "this run has no word MCC"),
        ("model.dropout=interval(0,1)", "add search=optuna"),
        ("search=optuna", "a search needs keys to vary"),
        ("search=optuna trainer.patience=range(-9,0) hydra.sweeper.n_trials=1", "1 of 1 jobs failed"),
    ],
)
def test_a_bad_objective_or_search_trains_nothing(sweep, trained, overrides, message):
    if "search" in overrides:
        pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    assert message in sweep(*overrides.split()).error
    assert trained == []


def test_relative_paths_survive_chdir(cli, toy, tmp_path, monkeypatch):
    toy.write(tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    paths = ["data=files", "data.train=data/train.jsonl", "data.extra=[data/dev.jsonl]", "extraction.cache=cache"]
    quick = ["word=none", "model=naive_bayes", "features=bd", "detector=none", "trainer.resamples=0"]
    ran = cli("train", "-m", *paths, *quick, "hydra.job.chdir=true", "hydra.sweep.dir=sweep")
    assert ran.status == 0, ran.err
    assert sorted(os.listdir(tmp_path)) == ["cache", "data", "sweep"]
    assert sorted(os.listdir(tmp_path / "sweep")) == ["0", "multirun.yaml"]
    assert yaml.safe_load((tmp_path / "sweep/0/.hydra/config.yaml").read_text())["data"]["train"] == "data/train.jsonl"
