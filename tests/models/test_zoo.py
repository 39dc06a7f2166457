from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.torch
import torch
from sklearn.metrics import log_loss, roc_auc_score

import cemt
from cemt.datasets.scaling import fit_scaling, scale
from cemt.models import Network, Shards, Trainer, TrainerConfig
from cemt.models.judges import Judges
from cemt.models.mlp import MLP
from cemt.models.predictor import Predictor, assign
from cemt.models.sequence import Sequence
from cemt.models.trees import Trees
from cemt.nn import FocalLoss
from cemt.plugins import build
from cemt.training.config import resolve

ZOO = sorted(path.stem for path in (Path(__file__).parents[2] / "conf" / "model").glob("*.yaml"))
ZOO = [model for model in ZOO if not model.startswith(("bilingual", "cross_encoder", "judges"))]  # tested apart


def fitted(overrides, task, train, dev, epochs=5, **trainer):
    specs = resolve(overrides.split()).models()
    specs = {level: specs[level] for level in task.levels}
    predictor = Predictor(specs, task)
    predictor.fit(
        Shards([train]), Shards([dev]), Trainer(TrainerConfig("cpu", epochs=epochs, batch_size=16), **trainer)
    )
    return predictor, specs


@pytest.mark.parametrize("model", [model for model in ZOO if model not in ("mlp5", "mlp10", "mlp20")])
def test_a_model_finds_the_signal_and_survives_saving(planted, model):
    task, test = planted.task(sentence="nll", word="nll"), planted(2)
    predictor, specs = fitted(f"model={model}", task, planted(0), planted(1), epochs=12 if model == "mlp0" else 3)
    outputs = predictor.predict(test)
    for level in task.levels:
        assert roc_auc_score(test.correct(level), outputs[level]) > 0.85

    saved = safetensors.torch.save({name: tensor.contiguous().clone() for name, tensor in predictor.state().items()})
    loaded = Predictor(specs, task)
    loaded.restore(safetensors.torch.load(saved))
    unlabelled = replace(test, sentence_correct=None, sentence_value=None, word_correct=None)
    torch.testing.assert_close(loaded.predict(unlabelled), outputs, rtol=0, atol=0)
    singly = [loaded.predict(batch) for batch in list(unlabelled.split(1))[:12]]
    for level in task.levels:
        joined = torch.cat([its[level] for its in singly])
        torch.testing.assert_close(joined, outputs[level][: len(joined)], rtol=0, atol=1e-10)


@pytest.mark.parametrize("model", ["mlp", "trees", "sequence"])
def test_the_regression_head_predicts_the_value(planted, model):
    predictor, _ = fitted(
        f"model={model}", planted.task(sentence="regression"), planted(0), planted(1), 12, recalibrated=False
    )
    test = planted(2)
    assert (predictor.predict(test)["sentence"] - test.sentence_value).square().mean() < 0.4 * test.sentence_value.var()


def test_a_sequence_model_is_not_shown_what_it_ignores(planted):
    predictor, _ = fitted("model=sequence model.ignore=[sig*]", planted.task(word="nll"), planted(0), planted(1), 1)
    test = planted(2)
    changed = [predictor.predict(replace(test, word=test.word + 9 * torch.eye(6)[n]))["word"] for n in range(2)]
    assert [torch.equal(its, predictor.predict(test)["word"]) for its in changed] == [False, True]


def test_only_hidden_units_learn_a_product(planted):
    def crossed(seed):
        batch = planted(seed, 800)
        return replace(batch, sentence_correct=(batch.sentence[:, 0] * (batch.sentence[:, 1] - 1000) > 0).float())

    task, test = planted.task(sentence="nll"), crossed(2)
    predictors = [fitted(f"model=mlp model.hidden={h}", task, crossed(0), crossed(1), 10)[0] for h in ("0", "[16,8]")]
    linear, deep = (
        roc_auc_score(test.sentence_correct, predictor.predict(test)["sentence"]) for predictor in predictors
    )
    assert linear < 0.6 < 0.9 < deep


@pytest.mark.parametrize("model", ["mlp", "naive_bayes", "trees", "sequence model.embedding=4"])
def test_a_category_can_be_the_signal(planted, model):
    train, dev, test = (
        replace(b, word_correct=(b.categories[:, 0] % (2 * 10**15) == 0).float()) for b in map(planted, range(3))
    )
    predictor, _ = fitted(f"model={model}", planted.task(word="nll"), train, dev, 8)
    assert roc_auc_score(test.word_correct, predictor.predict(test)["word"]) > 0.95


@pytest.mark.parametrize("model", ["mlp", "trees"])
def test_heavier_rows_have_the_say(planted, model):
    train, test, light = planted(0, 900), planted(2), torch.arange(900) >= 300
    labels = torch.where(light, 1 - train.sentence_correct, train.sentence_correct)
    train = replace(train, sentence_correct=labels, weights=torch.where(light, 0.02, 1.0))
    predictor, _ = fitted(f"model={model}", planted.task(sentence="nll"), train, planted(1))
    assert roc_auc_score(test.sentence_correct, predictor.predict(test)["sentence"]) > 0.8


def test_training_stops_when_dev_gets_worse_and_keeps_its_best_epoch(planted):
    dev, losses = planted(1), []
    dev = replace(dev, sentence_correct=1 - dev.sentence_correct)

    def report(name, epoch, figures):
        losses.append(figures["sentence/dev_loss"])

    predictor, _ = fitted(
        "model=mlp", planted.task(sentence="nll"), planted(0), dev, 40, recalibrated=False, report=report
    )
    assert len(losses) == 1 + TrainerConfig.patience
    assert log_loss(dev.sentence_correct, predictor.predict(dev)["sentence"].sigmoid()) == pytest.approx(
        min(losses), 1e-5
    )


def test_a_raw_feature_takes_its_sign_from_dev(planted):
    task, dev, test = planted.task(sentence="nll"), planted(1), planted(2)
    for sign, its_dev in ((-1, dev), (1, replace(dev, sentence_correct=1 - dev.sentence_correct))):
        predictor, _ = fitted("model=raw model.feature=signal", task, planted(0), its_dev)
        assert predictor.predict(test)["sentence"].tolist() == (sign * test.sentence[:, 1]).tolist()


def test_a_raw_feature_under_the_regression_head_is_its_least_squares_line(planted):
    dev = planted(1)
    predictor, _ = fitted("model=raw model.feature=signal", planted.task(sentence="regression"), planted(0), dev)
    line = np.polyfit(dev.sentence[:, 1].double(), dev.sentence_value.double(), 1)
    np.testing.assert_allclose(predictor.predict(dev)["sentence"], np.polyval(line, dev.sentence[:, 1]), atol=1e-4)
    assert not predictor.serving("sentence").weak


def test_scaling_keeps_the_bulk_apart_beside_a_heavy_tail():
    column = torch.randn(1000, generator=torch.Generator().manual_seed(0)).sort().values
    column[:10] = -1e9
    scaled = scale(column[:, None], fit_scaling(column[:, None]))[:, 0]
    assert scaled.abs().max() <= 6
    assert (scaled.diff() >= 0).all()
    assert scaled[750] - scaled[250] > 0.15  # dividing by the deviation would leave 1e-8


def test_without_squashing_mlp0_is_linear_in_the_features(planted):
    def bend(overrides):
        predictor, _ = fitted(overrides, planted.task(sentence="nll"), planted(0), planted(1), 1)
        test, signal = planted(2, 3), torch.tensor([[1000.0], [1500], [2000]]) * torch.eye(6)[1]
        return predictor.predict(replace(test, sentence=signal))["sentence"].diff(n=2).abs().item()

    assert bend("model=mlp0 model.squash=false") < 1e-6 < 1e-2 < bend("model=mlp0")


def test_scaling_of_constant_rare_and_unknown_columns():
    rare = (np.arange(200) < 4).astype(float)
    matrix = torch.tensor(np.column_stack([np.full(200, 0.1), rare, np.full(200, np.nan)]), dtype=torch.float32)
    scaled = scale(torch.tensor([[5e9, 1, 3], [0.1, 0, torch.nan], [torch.nan] * 3]), fit_scaling(matrix))
    assert scaled[:, [0, 2]].abs().sum() == scaled[2, 1] == 0
    assert scaled[0, 1] > 3 > 0 > scaled[1, 1] > -1


@pytest.mark.parametrize(("platform", "threads"), [("darwin", 1), ("linux", 2)])
def test_lightgbm_gets_one_thread_on_macos(toy, monkeypatch, platform, threads):
    import lightgbm

    asked, booster = [], lightgbm.Booster.__init__

    def noting(self, params=None, *arguments, **options):
        asked.extend([params] if params else [])
        booster(self, params, *arguments, **options)

    monkeypatch.setattr(lightgbm.Booster, "__init__", noting)
    monkeypatch.setattr("cemt.models.trees.sys", SimpleNamespace(platform=platform))
    cemt.train([*toy.overrides, "model=trees", "word=none", "trainer.threads=2", "detector=none"])
    assert {settings["num_threads"] for settings in asked} == {threads}


@pytest.mark.parametrize(
    ("model", "setting"),
    [
        ("mlp", "hidden=[8,-1]"),
        ("mlp", "dropout=1"),
        ("mlp", "learning_rate=0"),
        ("sequence", "hidden=0"),
        ("naive_bayes", "discount=1"),
        ("trees", "column_share=0"),
        ("judges", "penalty=nan"),
        ("ensemble", "seeds=-1"),
        ("ensemble", "members.mlp.weight_decay=-1"),
        ("bilingual", "paragraph_norm=0.5"),
        ("cross_encoder", "lora=-1"),
    ],
)
def test_a_setting_out_of_bounds_is_named(model, setting):
    with pytest.raises(cemt.InputError, match=f"model.{setting.partition('=')[0]} is"):
        assign(resolve([f"model={model}", f"model.{setting}"]).models())


@pytest.mark.parametrize(
    ("kind", "setting"),
    [(MLP, "dropout"), (Sequence, "hidden"), (Trees, "leaves"), (Judges, "penalty")],
)
def test_a_model_made_in_code_refuses_a_setting_out_of_bounds(kind, setting):
    with pytest.raises(cemt.InputError, match=f"{kind.__name__}'s {setting} is -1"):
        kind(**{setting: -1})


def test_a_model_made_in_code_takes_tuples_and_numbers_from_numpy():
    assert MLP(hidden=(8, np.int64(4)), dropout=np.float32(0.5)).dropout == 0.5


@dataclass
class Declared(Network):
    hidden: str = "wide"

    def build(self):
        return torch.nn.Identity()


@dataclass
class Deeper(MLP):
    depth: int = 1


class Wider(MLP):
    def __init__(self, factor):
        super().__init__(hidden=20 * factor)


class Scheduled(FocalLoss):
    """Its `gamma` is a list."""


@pytest.mark.parametrize(
    ("kind", "settings", "attribute", "value"),
    [
        (Declared, {"hidden": "narrow"}, "hidden", "narrow"),
        (Deeper, {"depth": 2, "hidden": 5}, "hidden", 5),
        (Wider, {"factor": 2}, "hidden", 40),
        (Scheduled, {"gamma": [2, 1]}, "gamma", [2, 1]),
    ],
)
def test_a_subclass_decides_its_own_settings(kind, settings, attribute, value):
    made = build({"_target_": f"{__name__}.{kind.__name__}", **settings}, kind, "model")
    assert getattr(made, attribute) == value
