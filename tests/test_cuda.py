import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch

import cemt
from cemt.resources.encoder import Encoder

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def confidences(results):
    return [row["confidence"] for result in results for h in result["hypotheses"] for row in (h, *h["words"])]


@pytest.mark.parametrize("model", ["mlp", "sequence"])
def test_a_model_trained_on_a_gpu_scores_the_same_without_one(toy, tmp_path, model):
    torch.cuda.reset_peak_memory_stats()
    estimator = cemt.train([*toy.overrides, f"model={model}", "trainer.device=cuda"], output=tmp_path)
    assert torch.cuda.max_memory_allocated() > 100_000
    assert json.loads((tmp_path / "metrics.json").read_text())["word"]["test"]["iroc"] > 0.8

    command = [sys.executable, "-m", "cemt", "score", tmp_path / "model", toy.folder / "test.jsonl"]
    lines = subprocess.check_output(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}).splitlines()
    here = [result.to_dict() for result in estimator.score(cemt.read(toy.folder / "test.jsonl"))]
    assert confidences(map(json.loads, lines)) == pytest.approx(confidences(here), abs=1e-6)


def test_the_encoder_gives_the_same_vectors_on_a_gpu():
    pytest.importorskip("transformers")
    texts = ["The house is small.", "Das Haus ist klein und alt."]
    on_cpu, on_gpu = (Encoder("sentence-transformers/all-MiniLM-L6-v2", device=device) for device in ("cpu", "cuda"))
    assert on_cpu.checksum == on_gpu.checksum
    for expected, found in zip(on_cpu.encode(texts), on_gpu.encode(texts), strict=True):
        np.testing.assert_allclose(found.states, expected.states, rtol=1e-2, atol=1e-2)
