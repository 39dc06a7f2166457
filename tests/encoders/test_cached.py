import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import huggingface_hub.constants
import numpy as np
import pytest
import tokenizers
import torch
import transformers

from cemt import InputError
from cemt.encoders.cached import CachedEncoder, Memory, Vectors, frozen_encoder
from cemt.encoders.files import EncoderFiles

TINY = Path(__file__).parents[1] / "compatibility" / "tiny-encoder"  # a piece is a letter, and a window 36 of them
OLD, NEW = "1" * 40, "2" * 40


def cached(name, checksum=None, revision=None, cache=None):
    return CachedEncoder(frozen_encoder(EncoderFiles(name, revision, checksum), "float32"), "cpu", cache)


def layers_of(folder, text):
    tokenizer, model = (
        transformers.AutoTokenizer.from_pretrained(folder),
        transformers.AutoModel.from_pretrained(folder),
    )
    with torch.no_grad():
        output = model(tokenizer(text, return_tensors="pt")["input_ids"], output_hidden_states=True)
    return torch.stack(output.hidden_states[1:], dim=2)[0], output.pooler_output[0]


def test_vectors_are_the_models_own_with_its_pooler_for_the_whole():
    (pieces, states), (layers, pooled) = *cached(str(TINY)).vectors(["a dog"]), layers_of(TINY, "a dog")
    assert pieces[:, :2].tolist() == [[0, 1], [2, 3], [3, 4], [4, 5]]
    np.testing.assert_allclose(states[1:], layers[1:-1], atol=2e-3)
    np.testing.assert_allclose(states[0], [*layers[1:-1, :2].mean(0), pooled], atol=2e-3)


@pytest.mark.parametrize(
    ("template", "kept"), [("$A", slice(None)), ("$A [SEP]", slice(-1)), ("[CLS] $A", slice(1, None))]
)
def test_an_encoder_may_lack_a_start_or_an_end_token(tmp_path, template, kept):
    folder, tokenizer = (
        shutil.copytree(TINY, tmp_path / "encoder"),
        tokenizers.Tokenizer.from_file(str(TINY / "tokenizer.json")),
    )
    marks = [("[CLS]", 2), ("[SEP]", 3)]
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(template, special_tokens=marks)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    ((_, states),) = cached(str(folder)).vectors(["the dog"])
    np.testing.assert_allclose(states[1:], layers_of(folder, "the dog")[0][kept], atol=2e-3)


def test_a_long_text_is_read_in_windows_and_an_empty_one_is_no_error():
    long, first, last, empty = cached(str(TINY)).vectors(["abc " * 30, "abc " * 12, "abc " * 6, ""])
    np.testing.assert_allclose(long.states[1:], torch.cat([first.states[1:]] * 2 + [last.states[1:]]), atol=2e-3)
    assert (len(empty.pieces), empty.states.shape) == (0, (1, 3, 8))


def test_a_text_is_encoded_once_and_a_later_run_goes_on_from_the_cache(tmp_path, monkeypatch):
    encoded, run = [], CachedEncoder._encode
    monkeypatch.setattr(CachedEncoder, "_encode", lambda self, texts: encoded.extend(texts) or run(self, texts))
    encoder = cached(str(TINY), cache=tmp_path)
    first = encoder.vectors(["a", "b", "a"])
    encoder.vectors(["b"])
    again = cached(str(TINY), cache=tmp_path).vectors(["a", "c"])
    assert encoded == ["a", "b", "c"]
    assert torch.equal(again[0].states, first[0].states)


def test_memory_drops_what_was_used_longest_ago():
    memory, one = Memory(capacity=8), Vectors(np.zeros(0), torch.zeros(1))
    memory.put({"a": one, "b": one})
    memory.get("a")
    memory.put({"c": one})
    assert list(memory.get("abc")) == ["a", "c"]


def test_an_encoders_own_code_is_neither_run_nor_asked_about(tmp_path, monkeypatch):
    folder = shutil.copytree(TINY, tmp_path / "encoder")
    (folder / "own.py").write_text("raise RuntimeError('imported')")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | own))
    monkeypatch.setattr("builtins.input", lambda prompt: pytest.fail(prompt))
    with pytest.raises(InputError, match=r"cannot load the encoder .*custom code"):
        cached(str(folder)).vectors(["a"])


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An offline machine's copy of the hub, where the main branch of some/encoder has moved on to other weights."""
    repository = tmp_path / "models--some--encoder"
    for commit in (OLD, NEW):
        shutil.copytree(TINY, repository / "snapshots" / commit)
    transformers.BertModel(transformers.AutoConfig.from_pretrained(TINY)).save_pretrained(
        repository / "snapshots" / NEW
    )
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(NEW)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)


def test_a_revision_keeps_its_weights_when_the_branch_moves(hub):
    tiny = cached(str(TINY))
    assert (tiny.encoder.files.commit, EncoderFiles("some/encoder").commit) == (None, NEW)
    pinned = cached("some/encoder", tiny.encoder.files.checksum, revision=OLD)
    assert torch.equal(pinned.vectors(["a"])[0].states, tiny.vectors(["a"])[0].states)
    with pytest.raises(InputError, match="has other weights"):
        cached("some/encoder", tiny.encoder.files.checksum).vectors(["a"])


def test_once_it_is_downloaded_the_hub_is_asked_nothing(hub, tmp_path):
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        settings |= {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "no_proxy": "127.0.0.1"}
        settings["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
        code = f"from tests.encoders.test_cached import cached; cached('some/encoder@{OLD}').vectors(['a'])"
        subprocess.run([sys.executable, "-c", code], env=settings, check=True)
        server.shutdown()
    assert asked == []


def test_offline_the_error_says_what_to_fetch(hub):
    with pytest.raises(InputError, match=f"hf download some/other --revision {OLD} "):
        cached("some/other", revision=OLD).vectors(["a"])


def test_a_download_that_breaks_off_is_named_and_is_taken_up_again(hub, tmp_path, monkeypatch):
    class Broken(Exception):
        pass

    def download(name, revision, allow_patterns, **_):
        if "model*.safetensors" in allow_patterns:
            if not attempts.pop():
                raise Broken("peer closed connection")
            shutil.copy(TINY / "model.safetensors", folder)
        return folder

    folder, attempts = tmp_path / "models--some--encoder" / "snapshots" / OLD, [True, False]
    (folder / "model.safetensors").unlink()
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    with pytest.raises(
        InputError, match=r"cannot download the encoder some/encoder: peer closed.*run the command again"
    ):
        cached("some/encoder", revision=OLD).vectors(["a"])
    assert len(cached("some/encoder", revision=OLD).vectors(["a"])[0].pieces) == 1


def test_truncated_weights_are_named_with_the_folder_to_delete(hub, tmp_path):
    weights = tmp_path / "models--some--encoder" / "snapshots" / OLD / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"cannot load the encoder some/encoder: .*delete .*models--some--encoder to"):
        cached("some/encoder", revision=OLD).vectors(["a"])


def test_the_store_is_private_and_holds_no_text(tmp_path):
    cached(str(TINY), cache=tmp_path).vectors(["a secret"])
    (store,) = (tmp_path / "vectors").glob("*/*")
    assert b"secret" not in store.read_bytes()
    assert (tmp_path / "vectors").stat().st_mode & 0o077 == 0


def test_each_texts_vectors_own_their_memory_and_keep_their_precision_under_autocast():
    texts = ["a", "the dog", "the dog walks"]
    with torch.autocast("cpu"):
        found = cached(str(TINY)).vectors(texts)
    for (_, states), (_, expected) in zip(found, cached(str(TINY)).vectors(texts), strict=True):
        assert states.untyped_storage().nbytes() == states.nbytes
        assert torch.equal(states, expected)


def test_long_encoding_says_how_far_it_is(monkeypatch, caplog):
    monkeypatch.setattr("cemt.encoders.cached._REPORT_EVERY", -1)
    with caplog.at_level("INFO", "cemt"):
        cached(str(TINY)).fill_cache(["a", "b", "a"])
    assert caplog.messages == ["encoded 2 of 2 texts"]
