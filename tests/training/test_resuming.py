import json
import multiprocessing
import os
import signal

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import cemt
from cemt.cache import cache_folder
from cemt.training.board import Board


@pytest.mark.skipif(not hasattr(os, "fork"), reason="a new interpreter would take long to start")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_killed_run_goes_on_from_its_checkpoint_and_ends_as_one_left_alone(toy, toy_run, tmp_path, caplog):
    config, add_epoch = [*toy.overrides, "trainer.checkpoint_seconds=0"], Board.add_epoch
    checkpoints = set(cache_folder("checkpoints").rglob("*.pt"))

    def die_in_the_second_network(board, member, epoch, figures):
        if "word/dev_loss" in figures and epoch == 3:
            os.kill(os.getpid(), signal.SIGKILL)
        add_epoch(board, member, epoch, figures)

    def train_and_die():
        Board.add_epoch = die_in_the_second_network
        cemt.train(config, tmp_path)

    child = multiprocessing.get_context("fork").Process(target=train_and_die)
    child.start()
    child.join()
    assert child.exitcode == -signal.SIGKILL and not (tmp_path / "model").exists()
    assert len(set(cache_folder("checkpoints").rglob("*.pt")) - checkpoints) == 2

    with caplog.at_level("INFO", "cemt"):
        cemt.train(config, tmp_path)
    assert "checkpoint" in caplog.text
    resumed, alone = (json.loads((folder / "metrics.json").read_text()) for folder in (tmp_path, toy_run))
    assert (resumed["sentence"], resumed["word"]) == (alone["sentence"], alone["word"])
    curves = [EventAccumulator(str(folder)).Reload().Scalars("curves/word/dev_loss") for folder in (tmp_path, toy_run)]
    assert [point.value for point in curves[0]] == [point.value for point in curves[1]]
    assert set(cache_folder("checkpoints").rglob("*.pt")) == checkpoints


@pytest.mark.parametrize("change", ["seed=1", "reuse=false"])
def test_another_run_does_not_take_the_checkpoint(toy, monkeypatch, caplog, change):
    config = [*toy.overrides, "word=none", "features=bd", "detector=none", "trainer.checkpoint_seconds=0"]

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Board, "add_results", interrupt)
        cemt.train(config)
    with caplog.at_level("INFO", "cemt"):
        caplog.clear()
        cemt.train([*config, change])
    assert "checkpoint" not in caplog.text
