import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import cemt
from cemt.encoders.cached import CachedEncoder, frozen_encoder
from cemt.encoders.files import EncoderFiles

ENCODER = str(Path(__file__).with_name("compatibility") / "tiny-encoder")

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def confidences(results):
    return [row["confidence"] for result in results for h in result["hypotheses"] for row in (h, *h["words"])]


@pytest.mark.parametrize(
    ("model", "tolerance"),
    [(["model=mlp"], 1e-6), (["model=sequence"], 1e-6), (["preset=multilingual", f"features.encoder={ENCODER}"], 2e-3)],
)
def test_a_model_trained_on_a_gpu_scores_the_same_without_one(toy, tmp_path, model, tolerance):
    torch.cuda.reset_peak_memory_stats()
    estimator = cemt.train([*toy.overrides, *model, "trainer.device=cuda"], output=tmp_path)
    assert torch.cuda.max_memory_allocated() > 100_000
    assert json.loads((tmp_path / "metrics.json").read_text())["word"]["test"]["iroc"] > 0.8

    command = [sys.executable, "-m", "cemt", "score", tmp_path / "model", toy.folder / "test.jsonl"]
    lines = subprocess.check_output(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}).splitlines()
    here = [result.to_dict() for result in estimator.score(cemt.read(toy.folder / "test.jsonl"))]
    assert confidences(map(json.loads, lines)) == pytest.approx(confidences(here), abs=tolerance)


def test_the_encoder_gives_the_same_vectors_on_a_gpu():
    texts = ["The house is small.", "Das Haus ist klein und alt."]
    on_cpu, on_gpu = (
        CachedEncoder(frozen_encoder(EncoderFiles(ENCODER), "float32"), device) for device in ("cpu", "cuda")
    )
    for expected, found in zip(on_cpu.vectors(texts), on_gpu.vectors(texts), strict=True):
        np.testing.assert_allclose(found.states.cpu(), expected.states, rtol=1e-2, atol=1e-2)
