import random
import sys
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest

import cemt
from cemt.models.model import Model

PLANTED = ["sentence=given", "sentence.name=da", "sentence.threshold=0", "sentence.head=nll", "word=given"]
FEW = "features.names=[decoder.lm,decoder.planted,length,token_logprob_mean,logprob,position,characters]"


def planted(toy, split):
    """An outside score decides which sentences are correct, and a word's own log-probability which words are."""
    rng, records = random.Random(split), toy.records(split)
    for h in (h for record in records for h in record["hypotheses"]):
        h["features"]["planted"] = h["quality"]["da"] = rng.choice([-1, 1]) * rng.uniform(0.5, 1)
        h["logprobs"] = [-rng.choice([0.1, 2]) * rng.uniform(1, 1.5) for _ in h["logprobs"]]
        h["tags"] = ["OK" if value > -1 else "BAD" for value in h["logprobs"][:-1]]
    return records


@pytest.fixture(scope="module")
def data(toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    overrides = toy.write(folder, **{split: planted(toy, split) for split in ("train", "dev", "test")})
    return [*overrides, *PLANTED, "trainer.epochs=8"], list(cemt.read(folder / "test.jsonl"))[:15]


class Correlations(Model):
    """A model from outside the package, which is no torch module."""

    def fit(self, train, dev, trainer):
        batch, level = train.sample(10_000), self.task.level
        x = batch.matrix(level) - batch.matrix(level).mean(0)
        self.weights = (batch.correct(level) @ x / x.square().sum(0)).nan_to_num()

    def predict(self, batch):
        return {self.task.level: batch.matrix(self.task.level) @ self.weights}

    def state(self):
        return {"weights": self.weights}

    def restore(self, state):
        self.weights = state["weights"]


def firsts(results):
    hypotheses = [h for result in results for h in result.hypotheses]
    words = [word for h in hypotheses for word in h.words]
    return ([row.explanation[0].feature for row in rows if row.explanation] for rows in (hypotheses, words))


def test_the_planted_feature_comes_first_among_all_features(data):
    overrides, segments = data
    estimator = cemt.train(overrides)
    sentences, _ = firsts(estimator.score(segments, explain=True))
    assert np.mean([name.startswith("decoder.planted") for name in sentences]) >= 0.9
    importance = {level: its["importance"] for level, its in cemt.inspect(estimator)["levels"].items()}
    assert [next(iter(its["families"])) for its in importance.values()] == ["base", "logprob"]
    assert importance["sentence"]["groups"]["Base"] > 0.1 > abs(importance["sentence"]["groups"]["S"])


@pytest.mark.parametrize("model", ["mlp", "sequence", "trees", "ensemble", "naive_bayes", "raw", "outside"])
def test_every_kind_of_model_names_the_planted_features_first(data, model, monkeypatch):
    overrides, segments = data
    choice = {
        "ensemble": ["model=ensemble", "model.seeds=2"],
        "raw": ["model=raw", "calibration=none"],
        "outside": [f"+{level}.model._target_=cemt_outside.Correlations" for level in ("sentence", "word")],
    }.get(model, [f"model={model}"])
    if model == "trees":
        pytest.importorskip("lightgbm")
    monkeypatch.setitem(sys.modules, "cemt_outside", SimpleNamespace(Correlations=Correlations))
    sentences, words = firsts(cemt.train([*overrides, FEW, *choice]).score(segments, explain=True))
    assert sentences.count("decoder.planted") >= 0.9 * 4 * len(segments)
    assert words.count("logprob") >= 0.9 * sum(len(h.pieces) for s in segments for h in s.hypotheses)


def test_an_effect_is_the_change_from_scoring_with_the_quartiles(data, toy):
    overrides, (segment, *_) = data
    estimator = cemt.train([*overrides, FEW])

    def scored(value):
        first = segment.hypotheses[0]
        changed = msgspec.structs.replace(first, features=first.features | {"planted": value})
        (result,) = estimator.score([msgspec.structs.replace(segment, hypotheses=[changed])], explain=True)
        return result.hypotheses[0]

    dev = [h["features"]["planted"] for record in planted(toy, "dev") for h in record["hypotheses"]]
    low, high = (sorted(dev)[n * len(dev) // 4] for n in (1, 3))
    actual = scored(-0.9)
    reason = actual.explanation[0]
    expected = actual.confidence - (scored(low).confidence + scored(high).confidence) / 2
    assert (reason.feature, reason.value, reason.effect) == ("decoder.planted", -0.9, pytest.approx(expected, abs=1e-4))
    fact = f"The outside score planted: -0.9, usually {low:.3g} to {high:.3g}"
    assert reason.text == f"Lowers the confidence by {-reason.effect:.2g}. {fact}"


def test_explanations_follow_their_hypotheses_and_change_no_score(toy, toy_run):
    estimator, segments = cemt.load(toy_run), list(cemt.read(toy.folder / "test.jsonl"))[:6]
    whole = list(estimator.score(segments, explain=True))
    for result, best in zip(whole, estimator.score(segments, top=1, rerank=True, explain=True), strict=True):
        (h,) = best.hypotheses
        assert msgspec.structs.replace(h, rank=None) == result.hypotheses[h.rank]
    for h in (h for result in whole for h in result.hypotheses):
        for row in (h, *h.words):
            row.explanation = None
    assert whole == list(estimator.score(segments))


def test_an_empty_translation_is_its_own_reason(toy_run):
    (result,) = cemt.load(toy_run).score([cemt.Segment(source="kara", hypotheses=[cemt.Hypothesis("")])], explain=True)
    assert [reason.feature for reason in result.hypotheses[0].explanation] == ["empty"]
