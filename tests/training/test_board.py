import io
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import average_precision_score
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata
from tensorboard.util.tensor_util import make_ndarray

from cemt.metrics.outcomes import Outcomes
from cemt.metrics.summary import summarize
from cemt.training.board import Board
from cemt.training.config import resolve
from cemt.training.hparams import write_row
from cemt.training.progress import Progress
from cemt.training.results import print_metrics, print_results
from cemt.training.run_info import RunInfo

P, DRAW = np.random.default_rng(0).random((2, 200))
ROWS = Outcomes(DRAW < P, P, P, np.arange(200), None)


def summary(rows):
    return summarize(rows, {"cer": 0.5, "mcc": 0.5}, resamples=20)


def events(folder):
    return EventAccumulator(str(folder)).Reload()


def finish(folder, overrides, rows, *splits, swept=None):
    config = resolve(overrides)
    metrics = {level: dict.fromkeys(splits, summary(rows)) for level in config.models()} | {"reported": splits[-1]}
    with closing(Board(folder)) as board:
        board.add_results(config, metrics, {f"{level}.{splits[-1]}": rows for level in config.models()})
    write_row(folder, RunInfo(overrides, swept=swept or {}), config, metrics)
    return events(folder)


def table(run):
    return metadata.parse_experiment_plugin_data(run.PluginTagToContent("hparams")[metadata.EXPERIMENT_TAG])


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder, weak = tmp_path_factory.mktemp("sweep"), replace(ROWS, score=9 * P - 4, probability=None)
    return (
        finish(folder / "0", ["model=mlp5", "word.model=naive_bayes"], ROWS, "dev", "test"),
        finish(folder / "1", ["model=raw", "sentence=none"], weak, "dev"),
    )


def test_curves_can_be_read_during_training(tmp_path):
    with closing(Board(tmp_path)) as board:
        for epoch, loss in enumerate([0.5, 0.25], 1):
            board.add_epoch("", epoch, {"word/dev_loss": loss})
            board.add_epoch("mlp2", epoch, {"word/dev_loss": 2 * loss})
        seen = events(tmp_path)
    assert [(e.step, e.value) for e in seen.Scalars("curves/word/dev_loss")] == [(1, 0.5), (2, 0.25)]
    assert [e.value for e in seen.Scalars("curves/word/dev_loss/mlp2")] == [1, 0.5]


def test_pr_curves_lose_no_example_and_agree_with_scikit_learn(sweep):
    both, weak = sweep
    for run, tag, wanted, score in [
        (both, "sentence/test_correct", ROWS.correct, P),
        (both, "word/test_incorrect", ~ROWS.correct, -P),
        (weak, "word/dev_correct", ROWS.correct, P),
        (weak, "word/dev_incorrect", ~ROWS.correct, -P),
    ]:
        found, false, _, _, precision, recall = make_ndarray(run.Tensors(f"pr/{tag}")[0].tensor_proto)
        assert (found[0], false[0]) == (wanted.sum(), (~wanted).sum())
        area = -np.diff(recall, append=0) @ precision
        assert area == pytest.approx(average_precision_score(wanted, score), abs=0.01)


def test_a_regression_run_opens_hparams_with_its_objective_and_correlations(tmp_path):
    overrides = ["sentence.head=regression", "word=none", "source_word=given", "objective=mae"]
    run = finish(tmp_path, overrides, replace(ROWS, value=P + DRAW, estimate=P), "dev", swept={"model": "mlp"})
    tags = [column.name.tag.removeprefix("final/") for column in table(run).metric_infos[:5]]
    assert tags[:3] == ["sentence/dev_mae", "sentence/dev_pearson", "sentence/dev_spearman"]
    assert [column.name for column in table(run).hparam_infos] == ["model"]
    assert run.Scalars("final/sentence/dev_pearson")[0].value == pytest.approx(np.corrcoef(P, P + DRAW)[0, 1])


def test_each_level_gets_the_figures_that_are_defined_for_it(sweep):
    both, weak = sweep
    assert set(both.Tags()["images"]) == {
        f"figures/{level}/test_{name}" for level in ("sentence", "word") for name in ("roc", "reliability")
    }
    assert weak.Tags()["images"] == ["figures/word/dev_roc"]
    image = Image.open(io.BytesIO(weak.Images("figures/word/dev_roc")[0].encoded_image_string))
    assert image.size == (350, 350) and image.convert("L").getextrema() == (0, 255)


def test_runs_of_different_kinds_fill_one_hparams_table(sweep):
    contents = [run.PluginTagToContent("hparams") for run in sweep]
    tables = list(map(table, sweep))
    assert tables[0].hparam_infos == tables[1].hparam_infos
    assert {c.name.tag for c in tables[0].metric_infos} == {c.name.tag for c in tables[1].metric_infos}
    rows = [metadata.parse_session_start_info_plugin_data(run[metadata.SESSION_START_INFO_TAG]) for run in contents]
    assert [row.hparams["model"].string_value for row in rows] == ["MLP 5 / NaiveBayes", "Raw"]
    assert [row.hparams["labels"].string_value for row in rows] == ["werg 30% / per", "per"]
    for run in sweep:
        assert set(run.Tags()["scalars"]) <= {column.name.tag for column in tables[0].metric_infos}
    assert sweep[0].Scalars("final/sentence/test_nce")[0].value == pytest.approx(summary(ROWS)["nce"])
    assert set(sweep[1].Tags()["scalars"]) == {"final/word/dev_iroc", "final/word/dev_cer", "final/word/dev_mcc"}


def test_the_closing_table_fits_80_columns_and_is_never_cut(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    bad = summary(replace(ROWS, probability=1 - P))
    print_metrics({"sentence": bad, "word": bad}, "[bold].jsonl")
    lines = capsys.readouterr().out.splitlines()
    low, high = bad["intervals"]["nce"]
    assert high < 0 and ["NCE", *[f"{bad['nce']:.3f}", f"{low:.3f}–{high:.3f}", "0.000"] * 2] in map(str.split, lines)
    assert lines[0] == "[bold].jsonl" and all(len(line) <= 80 and line == line.rstrip() for line in lines)


def test_the_closing_table_has_each_data_set_and_suits_any_console(monkeypatch):
    part = summary(ROWS.select(P > 0.3))
    monkeypatch.setattr("sys.stdout", console := io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
    print_results({"word": {"test": summary(ROWS) | {"datasets": {"ro-en": part}}}, "reported": "test"})
    assert console.buffer.getvalue().decode().split()[-3:] == ["ro-en", f"{part['iroc']:.3f}", f"{part['mcc']:.3f}"]


def test_the_closing_table_says_why_a_metric_is_missing(capsys):
    print_metrics({"word": summary(ROWS.select(ROWS.correct))}, "Test")
    printed = capsys.readouterr().out
    assert ["IROC", "-"] in map(str.split, printed.splitlines()) and "word: every example is correct" in printed


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_on_a_terminal_only(capsys, monkeypatch, terminal):
    for name, value in {"TTY_COMPATIBLE": str(int(terminal)), "TERM": "xterm", "COLUMNS": "80"}.items():
        monkeypatch.setenv(name, value)
    figures = {f"{level}/dev_{name}": 0.25 for level in ("sentence", "word") for name in ("loss", "nce_recalibrated")}
    with Progress() as progress:
        progress.show_epoch("sequence1", 0.5, figures)
    out, err = capsys.readouterr()
    assert not out and ("dev NCE 0.250, 0.250" in err if terminal else not err.strip())
