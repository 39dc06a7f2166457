"""`cemt compare` against SciPy, scikit-learn and plain loops over the definitions."""

import json
from itertools import combinations
from statistics import fmean

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import cemt
from cemt import compare
from cemt.comparison.pairs import kendall
from cemt.errors import InputError
from cemt.metrics.outcomes import HOPELESS
from cemt.metrics.regression import Ranks, weighted_pearson, weighted_spearman


def rated(sources=30, systems=4, seed=0, noise=(0.5, 2)):
    """Lists with ties in the gold and in the score `coarse`, and with a part of the noise shared by a source."""
    rng, segments = np.random.default_rng(seed), []
    for source in range(sources):
        shared, hypotheses = rng.normal(size=3).tolist(), []
        for system in range(systems):
            gold = float(round(shared[0] + system / 3 + rng.normal()))
            fine, coarse = (gold + scale * (bias + rng.normal()) for scale, bias in zip(noise, shared[1:], strict=True))
            features, quality = {"fine": fine, "coarse": round(coarse, 1)}, {"mqm": gold, "kept": float(gold >= 0)}
            text = "x" * int(rng.integers(1, 9))
            hypotheses.append(cemt.Hypothesis(text, features=features, quality=quality, system=f"s{system}"))
        segments.append(cemt.Segment(source=f"source {source}", hypotheses=hypotheses, ranked=False))
    return segments


def grid(segments, name):
    return np.array([[(h.features | h.quality)[name] for h in s.hypotheses] for s in segments])


def records(write, segments):
    return write("rated.jsonl", "".join(json.dumps(segment.to_dict()) + "\n" for segment in segments))


def accuracy(gold, scores, tie):
    def sign(gap, tie):
        return 0 if abs(gap) <= tie else np.sign(gap)

    pairs = combinations(range(len(gold)), 2)
    return fmean(sign(gold[a] - gold[b], 0) == sign(scores[a] - scores[b], tie) for a, b in pairs)


@pytest.mark.parametrize("name", ["fine", "coarse"])
def test_every_statistic_is_its_definition(name):
    segments = rated()
    gold, kept, scores = (grid(segments, key) for key in ("mqm", "kept", name))
    x, y, ok = gold.ravel(), scores.ravel(), kept.ravel()
    ties = sorted({0, *(abs(a - b) for row in scores for a, b in combinations(row, 2))})
    within = [fmean(accuracy(g, s, tie) for g, s in zip(gold, scores, strict=True)) for tie in ties]
    last = np.sort(y)[29]  # of the quarter that is reviewed
    of_the_tied = (30 - np.sum(y < last)) / np.sum(y == last)
    expected = {
        "pearson": stats.pearsonr(x, y)[0],
        "spearman": stats.spearmanr(x, y)[0],
        "kendall": stats.kendalltau(x, y)[0],
        "iroc": roc_auc_score(ok, y),
        "pairwise_accuracy": max(within),
        "tie_threshold": ties[np.argmax(np.round(within, 9))],
        "system_pearson": stats.pearsonr(gold.mean(0), scores.mean(0))[0],
        "system_pairwise_accuracy": accuracy(gold.mean(0), scores.mean(0), 0),
        "skip_review": max(np.mean(y >= cut) for cut in y if ok[y >= cut].mean() >= 0.8),
        "errors_found": (np.sum(1 - ok[y < last]) + of_the_tied * np.sum(1 - ok[y == last])) / np.sum(1 - ok),
    }
    comparison = compare(segments, "mqm", precision=0.8, review=0.25, resamples=50)
    found = comparison.scorers[name]
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert found["intervals"].keys() == expected.keys() - {"tie_threshold"}
    assert list(comparison.systems) == [f"s{n}" for n in np.argsort(-gold.mean(0))]
    assert comparison.systems["s2"]["scores"][name]["mean"] == pytest.approx(scores[:, 2].mean())


@pytest.mark.parametrize("seed", range(10))
def test_a_weight_counts_as_repeats(seed):
    rng = np.random.default_rng(seed)
    x, y, weights = rng.integers(2 + 5 * seed, size=60) / 7, rng.integers(9, size=60) / 3, rng.poisson(1, 60)
    repeated, ranks = (np.repeat(x, weights), np.repeat(y, weights)), (Ranks(x), Ranks(y))
    assert weighted_pearson(x, y, 1.0 * weights) == pytest.approx(stats.pearsonr(*repeated)[0])
    assert weighted_spearman(*ranks, 1.0 * weights) == pytest.approx(stats.spearmanr(*repeated)[0])
    assert kendall(*ranks, 1.0 * weights) == pytest.approx(stats.kendalltau(*repeated)[0])


def test_intervals_are_those_of_scipys_bootstrap_over_sources():
    segments = rated(sources=80)
    gold, scores = grid(segments, "mqm"), grid(segments, "coarse")

    def statistic(drawn):
        return np.corrcoef(gold[drawn].ravel(), scores[drawn].ravel())[0, 1], gold[drawn, 1].mean()

    low, high = stats.bootstrap(
        [np.arange(80)], statistic, n_resamples=2000, method="percentile", random_state=0
    ).confidence_interval
    found = compare(segments, "mqm", only=["coarse"])
    assert found.scorers["coarse"]["intervals"]["pearson"] == pytest.approx([low[0], high[0]], abs=0.02)
    assert found.systems["s1"]["gold"]["interval"] == pytest.approx([low[1], high[1]], abs=0.05)


def test_the_paired_test_tells_unequal_scorers_apart_and_equal_ones_seldom():
    def p(seed, noise):
        found = compare(rated(60, 3, seed, noise), "mqm", only=["fine", "coarse"], resamples=79)
        return found.scorers["fine"]["tests"]["coarse"]["p"]

    assert p(0, (0.5, 2)) == 0.025
    assert 1 <= sum(p(seed, (1, 1)) <= 0.05 for seed in range(60)) <= 7


def test_all_scorers_are_measured_on_the_rows_that_have_every_score(caplog):
    segments = rated()
    for segment in segments[:5]:
        for hypothesis in segment.hypotheses:
            del hypothesis.features["coarse"]
    found = compare(segments, "mqm", resamples=0)
    assert (found.n, found.left_out, found.scorers) == (100, 20, compare(segments[5:], "mqm", resamples=0).scorers)
    assert "20 lack coarse" in caplog.text
    assert compare(segments, "mqm", only=["fine"], resamples=0).n == 120


def test_a_penalty_is_turned_round():
    segments = rated()
    expected = compare(segments, "mqm", resamples=0)
    for hypothesis in (h for segment in segments for h in segment.hypotheses):
        hypothesis.quality["mqm"] *= -1
        hypothesis.features["fine"] *= -1
    found = compare(segments, "mqm", lower=["fine"], resamples=0)
    assert (found.scorers, found.systems, found.negated) == (expected.scorers, expected.systems, ["mqm", "fine"])


def test_a_table_gives_what_its_lists_do(cli, write):
    segments = rated()
    lines = [
        f"{s.source},{h.text},{h.system},{h.quality['mqm']},{h.quality['kept']},{h.features['fine']}\n"
        for s in segments
        for h in s.hypotheses
    ]
    table = write("rated.csv", "source,translation,system,mqm,kept,features.fine\n" + "".join(lines))
    found = json.loads(cli("compare", table, "--gold", "mqm", "--json", "--resamples", 20).out)
    expected = compare(segments, "mqm", only=["fine", "length"], resamples=20).to_dict()
    assert found == json.loads(json.dumps(expected))


def test_the_tables_and_the_plot(cli, write, tmp_path):
    path = records(write, rated())
    ran = cli("compare", path, "--gold", "mqm", "--resamples", 50, "--metric", "iroc", "--plot", tmp_path / "a.svg")
    assert [line.split()[0] for line in ran.out.splitlines()[2:5]] == ["fine", "coarse", "length"]
    assert "IROC less that of fine" in ran.out
    assert "What review finds" in (tmp_path / "a.svg").read_text()


def test_a_model_is_measured_by_its_confidence(cli, toy, toy_run):
    segments = list(cemt.read(toy.folder / "test.jsonl"))
    hypotheses = [h for segment in segments for h in segment.hypotheses]
    confidences = [h.confidence for result in cemt.load(toy_run).score(segments) for h in result.hypotheses]
    ran = cli("compare", toy.folder / "test.jsonl", "--gold", "hter", "--model", toy_run, "--json", "--resamples", 0)
    found, gold = json.loads(ran.out)["scorers"], [-h.quality["hter"] for h in hypotheses]
    assert found[str(toy_run)]["pearson"] == pytest.approx(stats.pearsonr(gold, confidences)[0])
    assert found["mean_logprob"]["pearson"] == pytest.approx(
        stats.pearsonr(gold, [fmean(h.logprobs) for h in hypotheses])[0]
    )
    assert (found["lm"]["iroc"], found["lm"]["system_pearson"]) == (None, None)


def test_a_hopeless_score_does_not_decide_a_correlation(toy, toy_run):
    weak, segments = cemt.load(toy_run), list(cemt.read(toy.folder / "test.jsonl"))
    level, empty = weak.manifest.levels["sentence"], segments[0].hypotheses[0]
    level.calibration, level.probabilistic = None, False
    empty.text, empty.pieces, empty.tags, empty.logprobs = "", [], None, [-1.0]
    scores = np.array([h.score for result in weak.score(segments) for h in result.hypotheses])
    assert scores[0] == HOPELESS
    scores[0] = scores[scores > HOPELESS].min()
    gold = [-h.quality["hter"] for segment in segments for h in segment.hypotheses]
    found = compare(segments, "hter", models={"weak": weak}, only=["length"], resamples=0).scorers["weak"]
    assert found["pearson"] == pytest.approx(stats.pearsonr(gold, np.maximum(scores, scores[0]))[0])


def test_systems_are_ranked_without_a_human_score():
    segments = rated()
    for hypothesis in (h for segment in segments for h in segment.hypotheses):
        hypothesis.quality = None
    found = compare(segments, resamples=20)
    means = [system["scores"]["fine"]["mean"] for system in found.systems.values()]
    assert means == sorted(means, reverse=True) != sorted(means)
    assert str(found).startswith("system")


def test_what_is_undefined_is_null():
    one = cemt.Segment(hypotheses=[cemt.Hypothesis("a", quality={"da": 1, "kept": 1})])
    found = compare([one], "da")
    assert {key for key, value in found.scorers["length"].items() if value} == {"skip_review"}
    assert "1 translations" in str(found)
    with pytest.raises(InputError, match="both 0 and 1"):
        found.figure()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--gold mq", "no human score 'mq'; it has mqm, kept"),
        ("--gold mqm --only fin", "no score 'fin' among fine, coarse, length"),
        ("--gold mqm --metric bleu", "unknown metric 'bleu'"),
        ("--gold mqm --precision 90", "precision is a share between 0 and 1"),
        ("--gold mqm --plot a.txt", "must end in .png"),
        ("--gold mqm --split test", "--split is for a named data set"),
    ],
)
def test_refusals(cli, write, arguments, message):
    assert message in cli("compare", records(write, rated(3)), *arguments.split()).error


def test_the_published_figures_of_wmt23(cli, shared):
    data = "data=wmt23", "data.pair=zh-en", f"data.root={shared / 'wmt23'}"
    found = json.loads(cli("compare", *data, "--gold", "mqm", "--json", "--resamples", 0).out)
    expected = {"CometKiwi": (0.788, 0.540), "GEMBA-MQM": (0.804, 0.578), "XCOMET-QE-Ensemble": (0.825, 0.629)}
    assert found["n"] == 17_655
    for name, figures in expected.items():
        assert (found["scorers"][name]["iroc"], found["scorers"][name]["spearman"]) == pytest.approx(figures, abs=5e-4)
