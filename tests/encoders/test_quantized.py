"""The runtime int8, against transformers' own BERT in single precision."""

import json
import os
import shutil
from pathlib import Path

import pytest
import torch

from cemt import InputError
from cemt.encoders import quantized
from cemt.encoders.cached import CachedEncoder, frozen_encoder
from cemt.encoders.files import EncoderFiles

TINY = Path(__file__).parents[1] / "compatibility" / "tiny-encoder"
TEXTS = ["kara", "kara lose miti", "dall gost " * 9, "", "a b c d e f g " * 12]


def states(runtime, texts=TEXTS, folder=TINY):
    return [
        found.states
        for found in CachedEncoder(frozen_encoder(EncoderFiles(str(folder)), runtime), "cpu").vectors(texts)
    ]


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CEMT_CACHE", str(tmp_path / "cache"))


def test_it_is_close_to_single_precision():
    for ours, exact in zip(states("int8"), states("float32"), strict=True):
        assert ours.shape == exact.shape
        assert (ours - exact).float().norm() <= 0.03 * exact.float().norm()


def test_a_text_has_the_same_vectors_in_any_batch_and_on_any_processor(monkeypatch):
    together = states("int8")
    assert all(map(torch.equal, together, (states("int8", [text])[0] for text in TEXTS)))
    monkeypatch.setattr(quantized, "signed_is_exact", lambda: False)
    assert all(map(torch.equal, together, states("int8")))


def test_it_scores_without_a_cache_that_it_may_write_to(tmp_path, monkeypatch, caplog):
    expected, access = states("int8"), os.access
    monkeypatch.setattr(os, "access", lambda path, *mode: tmp_path not in Path(path).parents and access(path, *mode))
    assert all(map(torch.equal, expected, states("int8")))
    assert "cannot be kept" in caplog.text


def test_a_damaged_conversion_is_named(tmp_path):
    states("int8")
    kept = max((tmp_path / "cache" / "encoders").glob("*/*"), key=lambda path: path.stat().st_size)
    kept.write_bytes(kept.read_bytes()[:100])
    with pytest.raises(InputError, match=f"{kept} is damaged; delete it"):
        states("int8")


@pytest.mark.parametrize(
    ("damage", "message"), [("truncated", "cannot load the encoder"), ("other", "encoder_runtime=float32")]
)
def test_weights_that_it_cannot_read_are_refused(tmp_path, damage, message):
    folder = shutil.copytree(TINY, tmp_path / "encoder")
    if damage == "truncated":
        (folder / "model.safetensors").write_bytes((TINY / "model.safetensors").read_bytes()[:-100])
    else:
        config = json.loads((TINY / "config.json").read_bytes()) | {"model_type": "roberta"}
        (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match=message):
        states("int8", folder=folder)
