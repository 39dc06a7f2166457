"""Networks that read text, over a tiny encoder of random weights that reads 38 pieces, each a letter."""

import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
import transformers

import cemt
from cemt import Hypothesis, Segment
from cemt.corpus.chunk import Chunk, text_arrays
from cemt.datasets.texts import Texts
from cemt.encoders import TunedEncoder
from cemt.encoders.files import EncoderFiles

TINY = Path(__file__).parents[1] / "compatibility" / "tiny-encoder"
TEXT_ONLY = [
    "features=none",
    "sentence=kept",
    "word=given",
    "source_word=given",
    "detector=none",
    "trainer.resamples=0",
]


def segments(seed, count):
    """Only the text tells the labels: one word on each side is always wrong."""
    rng, found = random.Random(seed), []
    for _ in range(count):
        sides = [rng.choices(["ab", "cd", "ef", "gh", "xyz"], k=rng.randint(2, 5)) for _ in range(2)]
        source_tags, tags = (["BAD" if word == "xyz" else "OK" for word in side] for side in sides)
        text = Hypothesis(
            " ".join(sides[1]), tags=tags, source_tags=source_tags, quality={"kept": float("BAD" not in tags)}
        )
        found.append(Segment(source=" ".join(sides[0]), hypotheses=[text]))
    return found


def trained(overrides, folder=None):
    splits = {"train": segments(0, 240), "dev": segments(1, 60), "test": segments(2, 80)}
    return cemt.train([*TEXT_ONLY, "trainer.epochs=8", "model.learning_rate=0.01", *overrides], folder, **splits)


def confidences(model, rows):
    hypotheses = (result.hypotheses[0] for result in model.score(rows, watch=model.watch()))
    return [row.confidence for h in hypotheses for row in (h, *h.words, *h.source_words)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cross_encoder")
    encoder = shutil.copytree(TINY, folder / "encoder")
    return trained(["model=cross_encoder", f"model.encoder={encoder}", "model.layers=1"], folder / "run"), folder


def test_it_learns_every_level_from_the_text(run):
    assert min(run[0].metrics[level]["test"]["iroc"] for level in ("sentence", "word", "source_word")) > 0.9


def test_a_network_learns_from_a_frozen_encoders_vectors():
    sizes = ["model.hidden=16", "model.projection=8", "model.depth=1", "trainer.batch_size=16"]
    metrics = trained(["model=bilingual", f"features.encoder={TINY}", *sizes]).metrics
    assert min(metrics[level]["test"]["iroc"] for level in ("sentence", "word")) > 0.9


def test_a_score_is_the_same_after_loading_and_in_any_batch(run):
    odd = [("", "ab"), ("ab", ""), ("ab " * 40, "cd " * 30 + "xyz"), ("\u200b", "\u00ad ab")]
    rows = segments(3, 5) + [Segment(source=source, hypotheses=[Hypothesis(text)]) for source, text in odd]
    loaded = cemt.load(run[1] / "run")
    assert [p for row in rows for p in confidences(loaded, [row])] == pytest.approx(confidences(run[0], rows), abs=1e-4)
    *right, wrong = next(loaded.score(rows[-2:-1], watch=loaded.watch())).hypotheses[0].words
    assert wrong.confidence < min(word.confidence for word in right)


def test_only_the_tuned_layer_is_saved_and_the_rest_is_pinned(run, monkeypatch):
    saved = safetensors.torch.load_file(run[1] / "run" / "model" / "weights.safetensors")
    tuned = {name.partition("/encoder.model.")[2]: t for name, t in saved.items() if "/encoder." in name}
    original = safetensors.torch.load_file(TINY / "model.safetensors")
    assert set(tuned) == {name for name in original if name.startswith("encoder.layer.2.")}
    assert all(not torch.equal(t, original[name]) for name, t in tuned.items() if t.ndim == 2)

    transformers.BertModel(transformers.AutoConfig.from_pretrained(TINY)).save_pretrained(run[1] / "encoder")
    monkeypatch.setattr("cemt.encoders.tuned._in_use", {})  # as in a new process
    with pytest.raises(cemt.InputError, match="has other weights"):
        cemt.load(run[1] / "run")
    shutil.copytree(TINY, run[1] / "encoder", dirs_exist_ok=True)


def test_the_same_batch_is_encoded_once_however_often_it_is_explained(run):
    model, passes = cemt.load(run[1] / "run"), []
    model.predictor.serving("word").module.encoder.register_forward_hook(lambda *_: passes.append(1))
    list(model.score(segments(3, 5), explain=True, watch=model.watch()))
    assert len(passes) == 1


def test_init_goes_on_from_the_tuned_weights(run):
    again, rows = (
        trained([f"init={run[1] / 'run'}", "trainer.epochs=1", "trainer.warmup_steps=1000000"]),
        segments(3, 5),
    )
    assert confidences(again, rows) == pytest.approx(confidences(run[0], rows), abs=0.01)


@pytest.mark.parametrize("change", ["model.layers=0", "model.lora=2"])
def test_init_says_which_tuned_weights_it_drops(run, caplog, change):
    if "lora" in change:
        pytest.importorskip("peft")
    trained([f"init={run[1] / 'run'}", "trainer.epochs=1", "source_word=none", change])
    (warning,) = [message for message in caplog.messages if "left unused" in message]
    assert "unused: encoder.model.encoder.layer.2." in warning and warning.endswith(" and 11 more")


def test_an_encoder_named_by_a_relative_path_is_found_from_anywhere(tmp_path, monkeypatch):
    shutil.copytree(TINY, tmp_path / "here" / "encoder")
    monkeypatch.chdir(tmp_path / "here")
    model, rows = trained(["model=cross_encoder", "model.encoder=encoder", "trainer.epochs=1"], "run"), segments(3, 5)
    monkeypatch.chdir(tmp_path)
    assert confidences(cemt.load("here/run"), rows) == pytest.approx(confidences(model, rows), abs=1e-4)
    shutil.move("here", "there")
    with pytest.raises(cemt.InputError, match="here/encoder: there is no such folder"):
        cemt.load("there/run")
    monkeypatch.chdir("there")
    assert confidences(cemt.load("run"), rows) == pytest.approx(confidences(model, rows), abs=1e-4)


@pytest.mark.parametrize("name", ["./missing", "../missing", "~/missing"])
def test_a_mistyped_folder_is_not_looked_for_on_the_hub(name):
    with pytest.raises(cemt.InputError, match="missing: there is no such folder"):
        TunedEncoder(EncoderFiles(name), 1, 0, None)


def tuned(layers=1, lora=0):
    return TunedEncoder(EncoderFiles(str(TINY)), layers, lora, None)


def pairs(encoder, *texts):
    chunk = Chunk([Segment(source=source, hypotheses=[Hypothesis(text)]) for source, text in texts], "none")
    return Texts.of(None, text_arrays(chunk)).pairs(encoder)


def test_two_encoders_share_what_is_frozen_and_nothing_else():
    for mine, theirs in zip(tuned().parameters(), (first := tuned()).parameters(), strict=True):
        assert (mine is theirs) != mine.requires_grad
    assert not any(parameter.requires_grad for parameter in first.pretrained.model.parameters())


def test_pairs_are_what_transformers_makes_of_them():
    texts, encoder = [("der hund", "the dog"), ("a", "a much longer one")], tuned().eval()
    expected = transformers.AutoTokenizer.from_pretrained(TINY)(
        *map(list, zip(*texts, strict=True)), padding=True, return_tensors="pt"
    )
    inputs = pairs(encoder, *texts).inputs
    assert (inputs.ids.tolist(), inputs.types.tolist()) == (
        expected.input_ids.tolist(),
        expected.token_type_ids.tolist(),
    )
    states = transformers.AutoModel.from_pretrained(TINY)(**expected).last_hidden_state
    torch.testing.assert_close(encoder(inputs).layers[:, :, -1][inputs.mask], states[inputs.mask])


def test_each_word_gets_its_own_pieces_however_long_the_pair():
    rng, encoder = random.Random(0), tuned()
    texts = [[" ".join(rng.choices(["a", "dog", "walks"], k=rng.randint(0, 40))) for _ in range(2)] for _ in range(30)]
    found = pairs(encoder, *texts)
    assert found.inputs.ids.shape[1] <= 38
    for side, level in enumerate(("source_word", "word")):
        words = [word for pair in texts for word in pair[side].split()]
        expected = [np.mean(table[:, 2]) for table in encoder.collator.split(words)]
        assert found.mean(found.inputs.ids[..., None], level)[:, 0].tolist() == pytest.approx(expected)
