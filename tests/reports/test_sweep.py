import csv
import io
import json
from itertools import product

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import matthews_corrcoef, roc_auc_score

from cemt.metrics.outcomes import Outcomes, load_outcomes, save_outcomes
from cemt.metrics.summary import summarize
from cemt.reports.sweep import find_runs, rows_of
from cemt.reports.sweep_summary import Summary


def write_run(
    folder, *overrides, skill=1.0, dev_skill=None, share=0.4, seed=0, rows=600, splits=("dev", "test"), fold=0
):
    """A sentence model whose scores are `skill` standard deviations higher where the label is correct."""
    folder.mkdir(parents=True)
    correct, noise = np.random.default_rng(99).random(rows) < share, np.random.default_rng(seed).normal(size=rows)
    outcomes, value = {}, correct + np.random.default_rng(98).normal(size=rows)
    for split in splits:
        score = correct * (dev_skill if split == "dev" and dev_skill else skill) + noise
        outcomes[split] = Outcomes(
            correct, score, 1 / (1 + np.exp(-score)), fold * rows + np.arange(rows) // 3, None, value
        )
    metrics = {split: summarize(its, {"cer": 0.5, "mcc": 0.5}, resamples=50) for split, its in outcomes.items()}
    save_outcomes(folder / "outcomes.npz", {f"sentence.{split}": its for split, its in outcomes.items()})
    (folder / "run.json").write_text(json.dumps({"overrides": ["data=sample", *overrides]}))
    (folder / "metrics.json").write_text(json.dumps({"sentence": metrics, "reported": splits[-1]}))
    return roc_auc_score(correct, score) if 0 < share < 1 else None


@pytest.fixture
def table(cli, tmp_path):
    def table(*arguments):
        ran = cli("summarize", tmp_path, "--format", "csv", *arguments)
        assert ran.status == 0, ran.err
        return {row["run"]: row for row in csv.DictReader(io.StringIO(ran.out.removeprefix("\ufeff")))}

    return table


def test_a_row_has_the_settings_that_vary_and_the_figures(tmp_path, table):
    area = write_run(tmp_path / "10", "sentence.model=mlp5", "+data.root='a b'")
    write_run(tmp_path / "9", "sentence.model=raw")
    rows = table()
    assert list(rows) == ["9", "10"]
    assert list(rows["10"].items())[1:4] == [("sentence.model", "mlp5"), ("data.root", "a b"), ("level", "sentence")]
    assert float(rows["10"]["IROC low"]) < float(rows["10"]["IROC"]) < float(rows["10"]["IROC high"])
    assert float(rows["10"]["IROC"]) == pytest.approx(area)


def test_runs_are_compared_with_the_best_on_dev_that_has_their_labels(tmp_path, table):
    chosen = write_run(tmp_path / "chosen", skill=1.0, dev_skill=3.0)
    lucky = write_run(tmp_path / "lucky", skill=2.0)
    write_run(tmp_path / "other_task", skill=4.0, share=0.1)
    rows = table()
    assert {name: row["against"] for name, row in rows.items()} == {"chosen": "", "lucky": "chosen", "other_task": ""}
    assert list(rows) == ["other_task", "chosen", "lucky"]
    assert float(rows["lucky"]["IROC difference"]) == pytest.approx(lucky - chosen)
    assert float(rows["lucky"]["IROC difference low"]) > 0
    assert float(rows["lucky"]["p"]) < 0.01


def test_a_named_run_is_the_reference_only_of_runs_with_its_rows_and_labels(tmp_path, table, cli):
    write_run(tmp_path / "a", skill=0.5)
    write_run(tmp_path / "b", share=0.2)
    write_run(tmp_path / "c", rows=300)
    write_run(tmp_path / "d")
    assert {name: row["against"] for name, row in table("--against", "a").items() if row["p"]} == {"d": "a"}
    shown = cli("summarize", tmp_path, "--against=a").out
    assert "b is not compared with a (sentence): runs whose labels differ" in shown
    assert "c is not compared with a (sentence): runs on different rows" in shown


@pytest.mark.parametrize(
    ("title", "oracle"),
    [
        ("Spearman", lambda rows: spearmanr(rows.value, rows.score)[0]),
        ("MCC", lambda rows: matthews_corrcoef(rows.correct, rows.score >= 0.5)),
    ],
)
def test_the_metric_that_is_shown_is_the_one_tested(tmp_path, table, write, title, oracle):
    for name, skill in (("a", 2.0), ("b", 0.5)):
        write_run(tmp_path / name, skill=skill)
        write(
            f"{name}/model/model.json", json.dumps({"levels": {"sentence": {"thresholds": {"cer": 0.5, "mcc": 0.5}}}})
        )
    a, b = (oracle(load_outcomes(tmp_path / name / "outcomes.npz")["sentence.test"]) for name in "ab")
    row = table("--metric", title, "--resamples=50")["b"]
    assert float(row[f"{title} difference"]) == pytest.approx(b - a) and "IROC difference" not in row


def test_seeds_are_averaged_and_a_failed_seed_fails_its_row(tmp_path, table):
    areas = [write_run(tmp_path / f"a{seed}", "model=a", f"seed={seed}", seed=seed) for seed in (0, 1)]
    for seed in (0, 1):
        write_run(tmp_path / f"b{seed}", "model=b", f"seed={seed}")
    (tmp_path / "b1" / "metrics.json").unlink()
    rows = table("--mean-over", "seed")
    assert float(rows["a0,a1"]["IROC"]) == pytest.approx(np.mean(areas))
    assert "seed" not in rows["a0,a1"]
    assert (rows["b0,b1"]["IROC"], rows["b0,b1"]["status"][:6]) == ("", "failed")


def test_folds_and_seeds_make_one_row_for_each_setting(tmp_path, table, cli):
    jobs = list(product((0.5, 1.5), range(5), range(3)))
    areas = [
        write_run(tmp_path / str(n), f"model={k}", f"data.fold={f}", f"seed={s}", skill=k, fold=f, seed=n, rows=150)
        for n, (k, f, s) in enumerate(jobs)
    ]
    better, worse = table().values()
    assert (better["model"], better["runs"], "seed" in better) == ("1.5", "15", False)
    assert float(better["IROC"]) == pytest.approx(np.mean(areas[15:]))
    assert float(better["IROC sd"]) == pytest.approx(np.std(areas[15:], ddof=1))
    assert float(worse["IROC difference"]) == pytest.approx(np.mean(areas[:15]) - np.mean(areas[15:]))
    assert float(worse["IROC difference high"]) < 0
    assert cli("summarize", tmp_path, "--metric=nce").out.splitlines()[2].split()[::4] == ["15-29", "±"]
    assert (len(table("--each-run", "--metric=nce")), len(table("--mean-over=seed", "--metric=nce"))) == (30, 10)


def test_the_same_sweep_twice_is_not_averaged(tmp_path, cli):
    for sweep, seed in product("ab", range(2)):
        write_run(tmp_path / sweep / str(seed), f"seed={seed}")
    assert [line.split()[0] for line in cli("summarize", tmp_path).out.splitlines()[2:4]] == ["a/0,a/1", "b/0,b/1"]


def test_csv_has_a_row_for_each_seed(tmp_path, table):
    for seed in range(2):
        write_run(tmp_path / str(seed), f"seed={seed}")
    assert {name: row["seed"] for name, row in table().items()} == {"0": "0", "1": "1"}


@pytest.mark.parametrize(("metric", "title"), [("pearson", "Pearson"), ("MCC", "MCC"), ("sentence.cer", "CER")])
def test_any_metric_is_shown_for_test_and_ranks_by_dev(tmp_path, table, metric, title):
    write_run(tmp_path / "0", skill=3, dev_skill=0.5)
    write_run(tmp_path / "1", skill=0.5, dev_skill=3)
    rows, stored = table("--metric", metric), json.loads((tmp_path / "1" / "metrics.json").read_text())["sentence"]
    assert (list(rows), "IROC" in rows["1"]) == (["1", "0"], False)
    assert [float(rows["1"][name]) for name in (title, f"dev {title}")] == [
        stored[split][title.lower()] for split in ("test", "dev")
    ]


def test_a_pooled_run_has_a_row_for_each_data_set(tmp_path, cli):
    write_run(tmp_path / "0")
    metrics = json.loads((path := tmp_path / "0" / "metrics.json").read_text())
    for figures in metrics["sentence"].values():
        figures["datasets"] = {"ro-en": figures | {"iroc": 0.6}, "et-en": figures | {"iroc": 0.9}}
    path.write_text(json.dumps(metrics))
    lines = [line.split()[2:4] for line in cli("summarize", tmp_path).out.splitlines()[2:5]]
    assert lines == [["all", f"{figures['iroc']:.3f}"], ["ro-en", "0.600"], ["et-en", "0.900"]]


def test_a_run_that_outlived_its_replacement_says_so(tmp_path, table, write):
    write_run(tmp_path / "0")
    write("0/.next/run.json", json.dumps({"overrides": [], "error": "no features"}))
    (row,) = table().values()
    assert row["IROC"] and row["status"] == "0 is an earlier run; the one to replace it failed: no features"


def test_failed_killed_and_damaged_jobs_show_as_failed(tmp_path, table):
    for name in ("fine", "failed", "killed", "damaged"):
        write_run(tmp_path / name)
    (tmp_path / "failed" / "run.json").write_text(json.dumps({"overrides": [], "error": "no features"}))
    (tmp_path / "killed" / "metrics.json").unlink()
    (tmp_path / "damaged" / "metrics.json").write_text('{"sent')
    (tmp_path / "unstarted" / ".hydra").mkdir(parents=True)
    rows = table()
    assert [name for name, row in rows.items() if row["IROC"]] == ["fine"]
    assert rows["failed"]["status"] == "failed: no features"
    assert rows["damaged"]["status"].startswith("failed: metrics.json is damaged")
    assert all(rows[name]["status"].startswith("failed: it did not finish") for name in ("killed", "unstarted"))


def test_a_sweep_of_failures_still_has_a_table(tmp_path, table, cli):
    (tmp_path / "0" / ".hydra").mkdir(parents=True)
    assert table()["0"]["status"].startswith("failed")
    assert "no ROC curve" in cli("summarize", tmp_path, "--roc", tmp_path / "roc.png").error


def test_one_class_leaves_iroc_empty(tmp_path, table):
    write_run(tmp_path / "0", share=1)
    write_run(tmp_path / "1")
    assert [(name, bool(row["IROC"])) for name, row in table().items()] == [("1", True), ("0", False)]


def test_dev_is_shown_and_named_unless_every_run_has_a_test_split(tmp_path, cli):
    write_run(tmp_path / "0")
    write_run(tmp_path / "1", splits=["dev"])
    assert "Dev split" in cli("summarize", tmp_path).out
    assert "1 has no sentence figures" in cli("summarize", tmp_path, "--split", "test").out


@pytest.mark.parametrize(("name", "start"), [("roc.png", b"\x89PNG"), ("roc.svg", b"<?xml")])
def test_each_finished_run_has_a_curve(tmp_path, cli, name, start):
    write_run(tmp_path / "runs" / "0", r"model=$\nonsense$")
    write_run(tmp_path / "runs" / "1", "model=b")
    (tmp_path / "runs" / "2" / ".hydra").mkdir(parents=True)
    assert list(Summary(rows_of(find_runs([tmp_path / "runs"]))).curves()) == [r"0: $\nonsense$", "1: b"]
    assert cli("summarize", tmp_path / "runs", "--roc", tmp_path / name, "-o", tmp_path / "table.txt") == (0, "", "")
    assert (tmp_path / name).read_bytes().startswith(start)
    assert "IROC" in (tmp_path / "table.txt").read_text()


def test_a_real_run_has_a_line_for_each_level(toy_run, cli):
    lines = cli("summarize", toy_run).out.splitlines()
    metrics = json.loads((toy_run / "metrics.json").read_text())
    for line, level in zip(lines[2:4], ("sentence", "word"), strict=True):
        assert line.split()[1:3] == [level, f"{metrics[level]['test']['iroc']:.3f}"]
    assert "sentence " not in cli("summarize", toy_run, "--level", "word").out


def test_the_ranking_lists_single_features(tmp_path, cli):
    write_run(tmp_path / "0")
    path, ranking = tmp_path / "0" / "metrics.json", [{"name": "rank", "sign": -1, "dev": 0.7, "test": 0.6}]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"features": {"sentence": ranking}}))
    last = cli("summarize", tmp_path, "--ranking").out.splitlines()[-1]
    assert last.split() == ["0", "sentence", "1", "rank", "-1", "0.700", "0.600"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing"], "missing is not a folder"),
        (["empty"], "empty holds no run"),
        (["--against", "7"], "no finished run is named 7; there are 0"),
        (["--mean-over", "sede"], "no run sets sede"),
        (["--metric", "spearmann"], "did you mean spearman?"),
        (["--metric", "rmse"], "no run has RMSE"),
        (["--level", "word"], "no run has word figures"),
        (["--roc", "roc.txt"], "must end in one of .png"),
        (["--ranking"], "rank_features=true"),
        (["--resamples", "0"], "at least 1"),
    ],
)
def test_bad_input_gets_one_message_and_no_file(tmp_path, cli, monkeypatch, arguments, message):
    write_run(tmp_path / "runs" / "0")
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path)
    assert message in cli("summarize", "-o", "table.txt", "runs", *arguments).error
    assert not (tmp_path / "table.txt").exists()
