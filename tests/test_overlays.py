import json
from importlib.resources import files

import pytest

from cemt.features.catalogue import catalogue, select
from cemt.reports.sweep import find_runs
from cemt.training.board import Board
from cemt.training.config import resolve
from experiments.paper.jobs import STUDIES, sweep_of

# Table 2's 32 jobs are one grid, so a slice of it runs. Other overlays run whole.
NARROWED = {"table2": ["sentence=nist", "sentence.correct=0.3", "model=mlp5"]}
JOBS = {"table2": 2, "table3": 9, "table4": 12, "figure2": 6, "table5": 3}


@pytest.fixture
def sweep(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(Board, "add_results", lambda *_: None)  # its figures cost more than the training

    def sweep(study, *overrides):
        ran = cli("train", "-m", f"experiment={study}", f"hydra.sweep.dir={tmp_path / 'runs'}", *overrides)
        return ran, find_runs([tmp_path / "runs"])

    return sweep


def test_every_overlay_is_a_study():
    overlays = {path.name for path in (files("cemt.conf") / "experiment").iterdir() if path.is_file()}
    assert overlays == {f"{study}.yaml" for study in STUDIES}


@pytest.mark.parametrize("study", STUDIES)
def test_each_job_of_an_overlay_trains_its_own_model(study, sweep, toy, cli, tmp_path):
    ran, runs = sweep(study, *toy.overrides, *NARROWED.get(study, []))
    assert (ran.status, [run.error for run in runs]) == (0, [None] * JOBS[study])
    level, other = ("sentence", "word") if study in ("table2", "table3") else ("word", "sentence")
    assert all(run.metrics[level]["test"]["iroc"] and other not in run.metrics for run in runs)
    configs = {json.dumps(json.loads((run.folder / "run.json").read_text())["config"]) for run in runs}
    assert len(configs) == len(runs)
    assert [run.settings.get("experiment/table3") for run in runs if "features" in run.metrics] == (
        ["best_single"] if study == "table3" else []
    )
    assert len(cli("summarize", tmp_path / "runs", "--format", "csv").out.splitlines()) == 1 + len(runs)


def test_a_job_that_the_data_does_not_allow_fails_alone(sweep, toy, tmp_path):
    texts = {
        split: [r | {"hypotheses": [{"text": h["text"]} for h in r["hypotheses"]]} for r in toy.records(split)]
        for split in ("train", "dev", "test")
    }
    ran, (base, rest) = sweep("table3", *toy.write(tmp_path / "data", **texts), "+experiment/table3=base,no_nbest")
    assert ran.status == 2
    assert "no numeric sentence feature" in base.error
    assert rest.error is None


def test_table2_crosses_four_tasks_two_heads_and_four_widths():
    assert [len(values) for values in sweep_of("table2").values()] == [2, 2, 2, 4]


def chosen(study, row, level):
    config = resolve([f"experiment={study}", f"+experiment/{study}={row}"])
    return [feature for feature in select(catalogue(["lm"]), config.features) if feature.level == level]


@pytest.mark.parametrize(("row", "count"), [("all", 17), ("top_three", 3), ("smt_based", 2), ("target_language", 5)])
def test_table4_has_the_papers_word_features(row, count):
    assert len(chosen("table4", row, "word")) == count


def test_without_the_nbest_family_no_feature_reads_the_list():
    assert [feature.name for feature in chosen("table3", "no_nbest", "sentence") if "list" in feature.needs] == []
