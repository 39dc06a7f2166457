import re
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import yaml
from omegaconf import OmegaConf

from cemt import InputError
from cemt.corpus.levels import LEVELS
from cemt.models.predictor import assign
from cemt.training.config import resolve
from cemt.training.schema import Config

ROOT = Path(__file__).parents[2]
OPTIONS = sorted(
    f"{path.parent.name}={path.stem}"
    for group in (
        "data",
        "sentence",
        "word",
        "features",
        "model",
        "trainer",
        "preset",
        "source_word",
        "optimizer",
        "scheduler",
    )
    for path in (ROOT / "conf" / group).glob("*.yaml")
)


def kinds(config):
    return {level: (spec["_target_"].rpartition(".")[2], spec.get("hidden")) for level, spec in config.models().items()}


@pytest.mark.parametrize("option", OPTIONS)
def test_every_option_composes_and_its_model_builds(option):
    assert assign(resolve([option, *(["sentence.name=da"] if option == "sentence=given" else [])]).models())


@pytest.mark.parametrize(
    ("overrides", "sentence", "word"),
    [
        ("model=mlp10", ("MLP", 10), ("MLP", 10)),
        ("model=mlp model.hidden=[8,4]", ("MLP", [8, 4]), ("MLP", [8, 4])),
        ("model=mlp5 word.model=naive_bayes", ("MLP", 5), ("NaiveBayes", None)),
        ("model=mlp5 sentence.model.hidden=3", ("MLP", 3), ("MLP", 5)),
        ("model=raw sentence.model=mlp sentence.model.hidden=0", ("MLP", 0), ("Raw", None)),
        ("model=mlp5 word.model=null", ("MLP", 5), ("MLP", 5)),
        ("preset=best model=mlp0", ("MLP", 0), ("MLP", 0)),
    ],
)
def test_a_level_may_have_its_own_model(overrides, sentence, word):
    assert kinds(resolve(overrides.split())) == {"sentence": sentence, "word": word}


@pytest.mark.parametrize(
    "preset", [option for option in OPTIONS if option.startswith("preset=") and "judges" not in option]
)
def test_a_preset_leaves_data_and_labels_alone(preset):
    plain, chosen = resolve([]), resolve([preset])
    assert (chosen.data, chosen.sentence, chosen.word) == (plain.data, plain.sentence, plain.word)
    assert chosen != plain


@pytest.mark.parametrize(("model", "head"), [("mlp", "regression"), ("naive_bayes", "nll")])
def test_given_scores_are_regressed_where_the_model_can(model, head):
    assert resolve(["sentence=given", "sentence.name=da", f"model={model}"]).sentence.head == head


def test_mappings_say_the_same_as_overrides():
    overrides = "data=files data.train=a.jsonl sentence=nist sentence.correct=0.05 model=mlp model.hidden=[3,2] seed=4"
    expected = resolve([*overrides.split(), "word.model=raw"])
    dotted = {"data": "files", "data.train": Path("a.jsonl"), "sentence": "nist", "sentence.correct": 0.05}
    dotted |= {"model": "mlp", "model.hidden": (3, 2), "seed": np.int64(4), "word.model": "raw", "preset": None}
    nested = {"data": {"name": "files", "train": "a.jsonl"}, "sentence": {"measure": "nist", "correct": 0.05}}
    nested |= {"model": "mlp", "model.hidden": [3, 2], "seed": 4, "word": {"model": "raw"}}
    assert resolve(dotted) == resolve(nested) == resolve(OmegaConf.create(nested)) == expected


def test_a_whole_configuration_comes_back_unchanged():
    config = resolve(["model=naive_bayes", "word.model=ensemble", "features=bd"])
    assert resolve(asdict(config)) == config


@pytest.mark.parametrize(
    "path", ["josé/my (1).jsonl", 'a=b/it\'s "x".jsonl', "a,b/[x].jsonl", "中文/ *?#:{}.jsonl", "123", "a\\b\\", "true"]
)
def test_a_path_needs_no_quotes(path):
    assert resolve(["data=files", f"data.train={path}"]).data.train == path


def test_paths_in_lists_and_under_home(monkeypatch):
    monkeypatch.setenv("HOME", "/home/josé")
    data = resolve(["data=files", "data.train=~/my (1).jsonl", "data.files.references=[réf 0, ref(1)]"]).data
    assert (data.train, data.files.references) == ("/home/josé/my (1).jsonl", ["réf 0", "ref(1)"])


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (["sentnce=nist"], "sentnce: there is no such setting"),
        (["+sentnce=nist"], "sentnce: there is no such setting"),
        (["+trainer.epoch=3"], "trainer.epoch: there is no such setting"),
        (["model.hiden=3"], "model.hiden: there is no such setting"),
        ({"trainer": {"epoch": 3}}, "trainer.epoch: there is no such setting"),
        (["sentence=nsit"], "sentence has no option 'nsit'; its options: bleu chrf given kept nist none ter werg"),
        (["word.model=mpl"], "model has no option 'mpl'"),
        (["word=null"], "a group takes the name of one of its options"),
        (["model=mlp", "model.hidden=0,5"], "model.hidden=0,5: add -m to sweep"),
        (["features.groups=BD"], "features.groups: this is a list"),
        (["train.jsonl"], "'train.jsonl' is not of the form KEY=VALUE"),
        (["seed=x"], "seed: Value 'x'"),
        (["seed=99999999999999999999"], "seed must be at least 0 and below"),
        (["sentence.correct=30"], "a share between 0 and 1"),
        (["sentence.head=mse"], "choose nll or regression"),
        (["sentence=given"], "needs sentence.name"),
        (["sentence=given", "sentence.name=mqm"], "sentence.better=higher or sentence.better=lower"),
        (["sentence.name=da"], "sentence.name is for sentence=given"),
        (["sentence=none", "word=none"], "nothing to train"),
        (["calibration=isotonic"], "choose logistic or none"),
        (["features.posterior_scale=nan"], "features.posterior_scale must be"),
        (["features.stem=0"], "features.stem must be at least 1"),
        (["trainer.epochs=0"], "trainer.epochs must be at least 1"),
        (["extraction.workers=0"], "extraction.workers must be at least 1"),
        (["hydra.run.dir=here"], "output= names the run folder"),
        ("seed=1", "a list of overrides"),
        (Path("config.yaml"), "a list of overrides"),
    ],
)
def test_a_bad_setting_is_named(config, message):
    with pytest.raises(InputError, match=re.escape(message)):
        resolve(config)


def keys(settings, prefix=""):
    for key, value in settings.items():
        yield from keys(value, f"{prefix}{key}.") if isinstance(value, dict) and value else [prefix + key]


def test_the_manual_has_every_key_and_option():
    manual = (ROOT / "docs" / "configuration.md").read_text()
    wanted = {
        re.sub(rf"^({'|'.join(LEVELS)})\.(?=model|loss|partial|lowercase|measure)", "LEVEL.", key)
        for key in keys(asdict(Config()))
    }
    wanted = {key for key in wanted if not key.endswith((".target", ".settings"))} | set(OPTIONS)
    wanted -= {"optimizer", "scheduler"}  # their keys are the arguments of their classes
    wanted |= {f"LEVEL.loss={path.stem}" for path in (ROOT / "conf" / "loss").glob("*.yaml")}
    for path in (ROOT / "conf" / "model").glob("*.yaml"):
        wanted |= {f"model.{key}" for key in yaml.safe_load(path.read_text()) if key != "defaults"}
    assert sorted(name for name in wanted if f"`{name}`" not in manual) == []


@pytest.mark.parametrize(("typed", "value"), [("false", False), ("2", 2), ("{depth:2}", {"depth": 2}), ("a b", "a b")])
def test_the_encoder_of_a_users_model_need_not_be_a_path(typed, value):
    assert resolve([f"+model.encoder={typed}"]).model["encoder"] == value
