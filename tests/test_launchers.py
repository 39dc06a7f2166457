"""Hydra's launchers, on the package as pip installs it. Without Slurm, submitit's own local executor stands in."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from omegaconf import OmegaConf

ROOT = Path(__file__).parents[1]
LAUNCHERS = {
    "joblib": ["launcher=joblib", "hydra.launcher.n_jobs=2"],
    "submitit": ["hydra/launcher=submitit_local"],
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    pytest.importorskip("hydra_plugins.hydra_joblib_launcher")
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for name in ("cemt", "conf"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True)
    return site


@pytest.fixture
def train(installed, toy, tmp_path):
    """The installed copy runs its kernels uncompiled: on so little data that is sooner done than compiling them."""

    def train(*arguments):
        command = [sys.executable, installed / "bin" / "cemt", "train", *arguments, *toy.overrides]
        environment = os.environ | {
            "PYTHONPATH": str(installed),
            "CEMT_CACHE": str(tmp_path / "cache"),
            "NUMBA_DISABLE_JIT": "1",
        }
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return train


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


@pytest.mark.parametrize("launcher", LAUNCHERS.values(), ids=LAUNCHERS)
def test_a_sweep_extracts_once_gives_a_lone_runs_figures_and_outlives_a_bad_job(train, toy_run, tmp_path, launcher):
    done = train("-m", *launcher, "model.hidden=-1,20,5", "hydra.sweep.dir=sweep")
    assert done.returncode == 2, done.stderr
    assert done.stderr.splitlines()[-1].startswith("cemt: error: ")
    assert "hidden" in json.loads((tmp_path / "sweep/0/run.json").read_text())["error"]

    same, other = metrics(tmp_path / "sweep/1"), metrics(tmp_path / "sweep/2")
    assert same["shards_extracted"] + other["shards_extracted"] == 7
    assert same["word"] == metrics(toy_run)["word"] != other["word"]


@pytest.mark.parametrize("launcher", LAUNCHERS.values(), ids=LAUNCHERS)
def test_parts_fill_the_cache_for_a_later_run(train, cli, toy, toy_run, tmp_path, launcher):
    done = train("-m", *launcher, "extraction.parts=2", "extraction.part=range(2)", "hydra.sweep.dir=parts")
    assert done.returncode == 0, done.stderr
    assert not list(tmp_path.glob("parts/*/model"))

    cli("train", *toy.overrides, f"hydra.run.dir={tmp_path}/run", f"extraction.cache={tmp_path}/cache")
    assert metrics(tmp_path / "run")["shards_extracted"] == 0
    assert metrics(tmp_path / "run")["word"] == metrics(toy_run)["word"]


def test_the_slurm_config_gives_extraction_the_cores_it_asks_for(cli):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    done = cli("train", "launcher=slurm", "hydra.launcher.cpus_per_task=3", "--cfg", "all", "--resolve")
    config = OmegaConf.create(done.out)
    assert config.hydra.launcher._target_.endswith("SlurmLauncher")
    assert config.extraction.workers == 3
