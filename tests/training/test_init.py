"""What `init` takes over from a saved model: its settings, its meaning of correct, and levels without new labels."""

import json
import shutil
from pathlib import Path

import pytest

import cemt
from cemt.training.config import resolve

ENCODER = Path(__file__).parents[1] / "compatibility" / "tiny-encoder"
QUICK = ["trainer.epochs=1", "trainer.resamples=0", "detector=none"]
KEPT = ["sentence=given", "sentence.name=hter", "sentence.threshold=0.3", "sentence.head=nll"]


@pytest.fixture(scope="module")
def by_ter(toy_run, tmp_path_factory):
    """Only its settings are read."""
    folder = shutil.copytree(toy_run / "model", tmp_path_factory.mktemp("ter") / "model")
    manifest = json.loads((folder / "model.json").read_text())
    manifest["sentence"] |= {"measure": "ter", "threshold": 0.5, "lowercase": False}
    manifest["levels"]["word"]["model"]["hidden"] = 7
    (folder / "model.json").write_text(json.dumps(manifest))
    return folder


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("", ("ter", 0.5, False)),
        ("sentence=ter", ("ter", 0.5, False)),
        ("sentence.threshold=0.2", ("ter", 0.2, False)),
        ("sentence.lowercase=true", ("ter", 0.5, True)),
        ("sentence.correct=0.3", ("ter", None, False)),
        ("sentence=werg", ("werg", None, True)),
        ("sentence=kept", ("given", 1, True)),
    ],
)
def test_the_meaning_of_correct_is_the_saved_one_unless_the_run_states_another(by_ter, overrides, expected):
    sentence = resolve([f"init={by_ter}", *overrides.split()]).sentence
    assert (sentence.measure, sentence.threshold, sentence.lowercase) == expected


def test_any_setting_of_the_saved_model_can_be_overridden(by_ter):
    key = "model.members.bilingual.adaptation"
    for config in (["init=multilingual", f"{key}=0.5"], {"init": "multilingual", key: 0.5}):
        saved, changed = resolve(["init=multilingual"]).models(), resolve(config).models()
        assert saved["word"]["members"]["bilingual"].pop("adaptation") != 0.5
        assert changed["word"]["members"]["bilingual"].pop("adaptation") == 0.5
        assert saved["word"] == changed["word"]
    models = resolve([f"init={by_ter}", "model.dropout=0.33", "sentence.model.hidden=2"]).models()
    assert [(spec["dropout"], spec["hidden"]) for spec in models.values()] == [(0.33, 2), (0.33, 7)]


def test_a_saved_models_settings_run_no_code_without_trust(by_ter, tmp_path):
    manifest = json.loads((shutil.copytree(by_ter, tmp_path / "model") / "model.json").read_text())
    manifest["sentence"] |= {"name": "${oc.env:HOME}", "measure": "given", "better": "lower"}
    (tmp_path / "model" / "model.json").write_text(json.dumps(manifest))
    assert resolve([f"init={tmp_path}"]).sentence.name == "${oc.env:HOME}"
    manifest["sentence"]["target"] = "nowhere.measure"
    (tmp_path / "model" / "model.json").write_text(json.dumps(manifest))
    with pytest.raises(cemt.InputError, match="runs code from outside cemt"):
        resolve([f"init={tmp_path}"])


def test_a_sweep_can_vary_a_setting_of_the_saved_model(cli, toy, tmp_path):
    light = [*toy.overrides, *QUICK, "features=bd", "word=none"]
    cemt.train([*light, "model=ensemble", "model.seeds=1"], tmp_path / "saved")
    member = next(iter(cemt.load(tmp_path / "saved").manifest.levels["sentence"].model["members"]))
    swept = [f"init={tmp_path / 'saved'}", f"hydra.sweep.dir={tmp_path / 'sweep'}"]
    ran = cli("train", "-m", *light, *swept, f"model.members.{member}.dropout=0.25,2x")
    assert "jobs: 1 trained, 1 failed" in ran.err and f"model.members.{member}.dropout is '2x'" in ran.err
    assert cemt.load(tmp_path / "sweep/0").manifest.levels["sentence"].model["members"][member]["dropout"] == 0.25


def marks(estimator, segments):
    hypotheses = [h for result in estimator.score(segments, watch=estimator.watch()) for h in result.hypotheses]
    threshold = cemt.inspect(estimator)["levels"]["word"]["marked_below"]
    return [threshold, *(word.confidence for h in hypotheses for word in h.words)]


@pytest.fixture
def marked(toy):
    """Segments with a sentence score, and nothing that word labels could come from."""
    segments = list(cemt.read(toy.folder / "test.jsonl"))
    for segment in segments:
        segment.references = []
        for hypothesis in segment.hypotheses:
            hypothesis.tags = None
    return segments


@pytest.mark.parametrize("word", [[], ["word=none"]])
def test_sentence_labels_alone_keep_the_word_marks(cli, toy_run, marked, tmp_path, word):
    adapted = cemt.train([f"init={toy_run}", *QUICK, *KEPT, *word], tmp_path, train=marked[:20], dev=marked[20:])
    loaded = cemt.load(tmp_path)
    assert marks(adapted, marked) == marks(loaded, marked) == marks(cemt.load(toy_run), marked)
    assert "word" not in loaded.metrics and "seconds" in loaded.metrics
    assert loaded.evaluate(marked, resamples=0)["sentence"]["n"] == 160
    assert any(word.explanation for word in next(loaded.score(marked[:1], explain=True)).hypotheses[-1].words)
    assert cli("inspect", tmp_path).status == 0


def test_a_joint_networks_marks_outlast_two_adaptations_and_can_be_trained_again(toy, marked, tmp_path):
    small = [f"model.{size}" for size in ("hidden=8", "projection=4", "depth=1", "adaptation=10")]
    network = ["model=bilingual", "features=none", f"features.encoder={ENCODER}", *small]
    saved = cemt.train([*toy.overrides, *QUICK, *KEPT, *network, "word=given"], tmp_path / "0")
    for n in (0, 1):
        config = [f"init={tmp_path / str(n)}", *QUICK]
        adapted = cemt.train(config, tmp_path / str(n + 1), train=marked[:20], dev=marked[20:])
        assert marks(cemt.load(tmp_path / str(n + 1)), marked) == pytest.approx(marks(saved, marked), abs=2e-4)
    assert adapted.fingerprint != saved.fingerprint
    again = cemt.train([*toy.overrides, *QUICK, f"init={tmp_path / '2'}"])
    assert list(again.predictor.models) == ["sentence+word"] and again.metrics["word"]["test"]["n"]
