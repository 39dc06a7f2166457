import pytest

from cemt.training import run
from cemt.training.board import Board
from experiments.paper import runner
from experiments.paper.__main__ import main
from experiments.paper.jobs import jobs
from experiments.paper.results import Results


@pytest.fixture
def trained(monkeypatch):
    """The folder names of the runs that were really trained."""
    names, train = [], run.run

    def counted(config, draft, *more):
        names.append(draft.parents[1].name)
        return train(config, draft, *more)

    monkeypatch.setattr(run, "run", counted)
    monkeypatch.setattr(Board, "add_results", lambda *_: None)  # its figures cost more than the training
    return names


def some(overrides, *names):
    return [job for job in jobs(overrides) if " ".join([job.study, *job.choices]) in names]


def test_equal_jobs_and_unseeded_models_train_once(toy, tmp_path, trained):
    rows = runner.run_jobs(some(toy.overrides, "figure2 naive_bayes", "figure2 mlp20", "table5 per"), tmp_path)
    assert trained == ["naive_bayes-0", "mlp20-0", "mlp20-1", "mlp20-2"]
    results = Results(rows)
    assert len({outcomes.score.tobytes() for outcomes in results.outcomes("table5 per")}) == 3
    assert results.cell("table5 per", "iroc") == results.cell("figure2 mlp20", "iroc") > 0.6
    assert results.feature_count("table5 per") > 17
    assert [run.settings["word"] for run in results.row("table5 per").runs] == ["per"] * 3


def test_a_second_call_runs_only_what_is_unfinished_or_stale(toy, tmp_path, trained):
    planned = some(toy.write(tmp_path / "data"), "table4 prior", "table4 model1")
    runner.run_jobs(planned, tmp_path)
    (tmp_path / "table4" / "model1-0" / "metrics.json").unlink()
    runner.run_jobs(planned, tmp_path)
    assert trained == ["prior-0", "model1-0", "model1-0"]

    toy.write(tmp_path / "data", test=toy.records("test")[:20])
    (row,) = runner.run_jobs(planned[:1], tmp_path).values()
    assert row.runs[0].metrics["word"]["test"]["sources"] == 20


def test_a_job_that_cannot_run_does_not_stop_the_next(toy, tmp_path, trained):
    planned = some([*toy.overrides, "data.max_hypotheses=1"], "table4 any", "table4 model1")
    failed, finished = runner.run_jobs(planned, tmp_path).values()
    assert "no numeric word feature" in failed.error
    assert finished.error is None


def test_the_default_configuration_keeps_its_own_features():
    study, default = some(["data=wmt22", "features.wordnet=true"], "table5 pos", "default pos")
    assert "features.wordnet=true" in study.overrides
    assert default.overrides == ("sentence=none", "word=pos", "detector=none", "data=wmt22")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["model=mlp5"], "the studies set model themselves"),
        (["hydra.sweep.dir=x"], "--output sets the folder"),
        (["trainer.epoks=1"], "no such setting"),
        (["data=files", "data.train=train.jsonl"], "need data.test"),
    ],
)
def test_bad_input_gets_one_message(arguments, message, tmp_path, capsys):
    assert main([*arguments, "--output", str(tmp_path / "out")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()
