"""Runs docs/extending.md: its files, commands and Python, on a small part of the sample."""

import json
import math
import sys
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.metrics import roc_auc_score
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import cemt
from cemt.cli.main import main
from cemt.corpus.tokens import split_unicode
from cemt.data.splits import SAMPLE
from cemt.models import Model
from cemt.plugins import build

SMALL = {"data": "files", "data.train": "input.jsonl", "trainer.epochs": 1, "trainer.resamples": 20}


SMALL_OVERRIDES = [f"{key}={value}" for key, value in SMALL.items()]


@pytest.fixture(autouse=True)
def page(follow, write):
    segments = (replace(s, hypotheses=s.hypotheses[:3]) for s in islice(cemt.read(SAMPLE / "train.jsonl.gz"), 50))
    write("input.jsonl", "".join(json.dumps(segment.to_dict()) + "\n" for segment in segments))
    return follow("extending.md")


@pytest.fixture
def trained(page):
    """The estimator that the page's command with these words makes."""

    def trained(words, *overrides):
        assert main([*page.command(words), *SMALL_OVERRIDES, "detector=none", *overrides, "hydra.run.dir=run"]) == 0
        return cemt.load("run", trust_code=True)

    return trained


def test_the_commands_sweep_save_and_score(page, capsys):
    train, summarize, score = map(page.command, ("model=gated", "cemt summarize", "cemt score"))
    assert main([*train, *SMALL_OVERRIDES]) == 0
    assert main(summarize) == 0
    for job, hidden in enumerate((4, 16)):
        stored = json.loads(Path(f"sweep/{job}/model/model.json").read_text())
        assert stored["levels"]["word"]["model"] == {"_target_": "gated.Gated", "hidden": hidden}
        assert "cognate" in stored["task"]["columns"]["word"]

    page.forget()
    assert main([argument for argument in score if argument != "--trust-code"]) == 2
    assert "cognates.Cognate, gated.Gated" in capsys.readouterr().err and "gated" not in sys.modules
    assert main(score) == 0
    results = list(map(json.loads, Path("scores.jsonl").read_text(encoding="utf-8").splitlines()))
    assert len(results) == 50 and len({result["hypotheses"][0]["words"][0]["confidence"] for result in results}) > 40


def test_the_python_gives_a_model_that_scores_the_same_once_loaded(page, monkeypatch):
    trained, train = [], cemt.train
    monkeypatch.setattr(cemt, "train", lambda config, output: trained.append(train(SMALL | config, output)))
    names = {}
    exec(*page.blocks("python"), names)
    segments = list(cemt.read("input.jsonl"))
    assert list(names["estimator"].score(segments)) == list(trained[0].score(segments))

    monkeypatch.setattr("cognates.Cognate.version", 2)
    with pytest.raises(cemt.InputError, match="version 1 of the feature cognate"):
        cemt.load("run", trust_code=True)


def test_a_tuned_encoder_learns_through_its_adapters_and_saves_only_them(trained, toy):
    encoder = Path(__file__).parents[1] / "compatibility" / "tiny-encoder"
    estimator = trained("model=tuned", *toy.overrides, f"model.encoder={encoder}", "trainer.epochs=1")
    state = {name: t for name, t in estimator.predictor.state().items() if "/encoder." in name}
    assert len(state) == 3 * 6 * 2 and all("lora_" in name and t.any() for name, t in state.items())  # B starts at 0
    found = estimator.evaluate(cemt.read(toy.folder / "test.jsonl"), resamples=0)
    assert found["word"]["nce"] == pytest.approx(estimator.metrics["word"]["test"]["nce"], abs=1e-4)


def test_a_resource_is_cross_fitted_and_saved_and_no_other_is(trained):
    estimator = trained("features=endings", "extraction.export=true", "data.dev=input.jsonl")
    assert {name.partition(".")[0] for name in estimator.resources.arrays} == {"endings"}
    segments = list(cemt.read("input.jsonl"))
    counts = Counter(sys.modules["endings"].slot(w) for s in segments for r in s.references for w in split_unicode(r))
    words = [word for s in segments for h in s.hypotheses for word in split_unicode(h.text)]
    table = estimator.feature_table(segments, "word")
    scoring = table.values[:, table.columns.index("ending")]
    assert scoring == pytest.approx([math.log1p(counts[sys.modules["endings"].slot(word)]) for word in words])
    training = np.genfromtxt("run/features/train.word.csv.gz", delimiter=",", names=True)["ending"]
    assert len(training) == len(scoring) and training.mean() < scoring.mean() - 0.1


def test_a_label_takes_its_settings_and_is_kept_with_the_model(trained):
    estimator = trained("sentence=recall", "word=none", "sentence.threshold=0.6")
    assert cemt.inspect(estimator)["levels"]["sentence"]["correct"].endswith("words that it has is at least 0.6")
    segments = list(cemt.read("input.jsonl"))
    wanted = [([w for w in s.references[0].split() if len(w) >= 5], h.text) for s in segments for h in s.hypotheses]
    correct = [sum(word in text for word in words) / max(len(words), 1) >= 0.6 for words, text in wanted]
    confidence = [h.confidence for result in estimator.score(segments) for h in result.hypotheses]
    found = estimator.evaluate(segments, resamples=0)["sentence"]
    assert found["iroc"] == pytest.approx(roc_auc_score(correct, confidence), abs=1e-6)
    with pytest.raises(cemt.InputError, match=r"recall\.recall"):
        cemt.load("run")


def test_a_loss_shapes_the_model_and_is_not_needed_to_score(trained):
    def trusted(*overrides):
        trained("word.loss=cautious", "sentence=none", "trainer.epochs=3", *overrides)
        results = cemt.load("run").score(cemt.read("input.jsonl"))
        return np.mean([word.confidence for result in results for word in result.hypotheses[0].words])

    assert trusted() < trusted("word.loss.cost=1") - 0.2


def test_a_scheduler_sets_each_epochs_rate(trained):
    trained("scheduler=halving", "word=none", "trainer.epochs=3")
    rates = EventAccumulator("run").Reload().Scalars("curves/sentence/learning_rate")
    assert [rate.value for rate in rates] == pytest.approx([0.08, 0.04, 0.02])


def test_a_list_wise_network_gets_whole_lists_and_learns_to_order_them(trained, page, toy):
    estimator = trained("model=rivals", *toy.overrides, "trainer.batch_size=7")
    segments = list(cemt.read(toy.folder / "test.jsonl")) * 4  # more than is predicted at once
    results = [[h.confidence for h in result.hypotheses] for result in estimator.score(segments)]
    assert results[0] == results[40] == results[120] and results[128] == results[8]
    chosen = [s.hypotheses[np.argmax(found)].quality["hter"] for s, found in zip(segments, results, strict=True)]
    assert np.mean(chosen) < np.mean([h.quality["hter"] for s in segments for h in s.hypotheses]) - 0.1


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({"_target_": "gated.Gated", "hiden": 3}, "model.hiden is not a setting of Gated, which has: hidden"),
        ({"_target_": "gatd.Gated"}, "is it on PYTHONPATH"),
        ({"_target_": ".gated.Gated"}, "cannot import"),
        ({"_target_": "gated.GatedLayers"}, "not a subclass of Model"),
        ({"_target_": "cemt.models.Network"}, "Network does not define build"),
        ({"_target_": "cemt.models.ensemble.Ensemble"}, "model.members is missing"),
        ({"_target_": "cemt.models.mlp.MLP", "hidden": "wide"}, "model.hidden is 'wide'"),
        ({"hidden": 3}, "needs a _target_"),
    ],
)
def test_a_mistake_in_the_yaml_is_named(spec, cause):
    with pytest.raises(cemt.InputError, match=cause):
        build(spec, Model, "model")
