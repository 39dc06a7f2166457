"""`preset=multilingual` on the toy language, over a tiny encoder of random weights that reads 36 pieces at once."""

from pathlib import Path

import numpy as np
import pytest
import torch
from msgspec.structs import replace

import cemt
from cemt.encoders.cached import CachedEncoder
from cemt.nn import PieceComparer, auxiliary_loss

ENCODER = Path(__file__).parents[1] / "compatibility" / "tiny-encoder"
LABELS = ["sentence=given", "sentence.name=da", "word=given", "source_word=given", "detector=none"]
SMALL = ["model.seeds=2", *(f"model.members.bilingual.{size}" for size in ("hidden=16", "projection=4", "depth=1"))]


@pytest.fixture(scope="module")
def overrides(toy, tmp_path_factory):
    splits = {split: toy.records(split) for split in ("train", "dev", "test")}
    for records in splits.values():
        for hypothesis in (h for record in records for h in record["hypotheses"]):
            hypothesis["source_tags"] = hypothesis["tags"]  # the toy translates word for word
    return [*toy.write(tmp_path_factory.mktemp("tagged"), **splits), *LABELS]


@pytest.fixture(scope="module")
def run(overrides, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bilingual")
    settings = ["preset=multilingual", f"features.encoder={ENCODER}", "sentence.auxiliary=[hter]", *SMALL]
    cemt.train([*overrides, *settings], output=folder)
    return folder


@pytest.fixture
def segments(toy):
    return list(cemt.read(toy.folder / "test.jsonl"))[:8]


def confidences(results):
    rows = (row for result in results for h in result.hypotheses for row in (h, *h.words, *h.source_words))
    return [row.confidence for row in rows]


def test_it_learns_from_the_features_that_the_data_has(run):
    metrics = cemt.load(run).metrics
    assert metrics["sentence"]["test"]["pearson"] > 0.5
    assert metrics["word"]["test"]["iroc"] > 0.75


def test_a_score_does_not_depend_on_the_rest_of_the_batch(run, segments):
    alone = [result for segment in segments for result in cemt.load(run).score([segment])]
    assert confidences(cemt.load(run).score(segments)) == pytest.approx(confidences(alone), abs=2e-3)


def test_repeated_text_is_encoded_once(run, segments, monkeypatch):
    encoded, encode = [], CachedEncoder._encode
    monkeypatch.setattr(CachedEncoder, "_encode", lambda self, texts: encoded.extend(texts) or encode(self, texts))
    list(cemt.load(run).score(segments * 3))
    assert sorted(encoded) == sorted({t for s in segments for t in (s.source, *(h.text for h in s.hypotheses))})


def test_the_members_align_the_sides_once_and_score_as_they_would_alone(run, segments, monkeypatch):
    calls, compare = [], PieceComparer.compare
    monkeypatch.setattr(PieceComparer, "compare", lambda *given: calls.append(1) or compare(*given))
    together = confidences(cemt.load(run).score(segments))
    shared = len(calls)
    monkeypatch.setattr("cemt.models.bilingual._last_comparison.pop", lambda *_: None)
    assert confidences(cemt.load(run).score(segments)) == together
    assert len(calls) - shared == 2 * shared


def test_the_end_of_a_segment_past_the_encoders_length_is_read(overrides):
    text_only = ["preset=multilingual", f"features.encoder={ENCODER}", "features.exclude=['*']", "trainer.epochs=1"]
    model = cemt.train([*overrides, *text_only, *SMALL])
    texts = ["dall " * 99 + end for end in ("dall", "gost")]
    rows = [cemt.Segment(source="kara " * 99, hypotheses=[cemt.Hypothesis(text)]) for text in texts]
    first, second = (result.hypotheses[0] for result in model.score(rows, watch=model.watch()))
    assert (len(first.words), len(first.source_words)) == (100, 99)
    assert first.words[-1].confidence != second.words[-1].confidence


@pytest.mark.parametrize("text", ["", " ", ".", "\u200b", "😀", "a\u0301" * 300])
def test_odd_translations_get_probabilities(run, segments, text):
    odd = replace(segments[0].hypotheses[0], text=text, pieces=[text], logprobs=[-1.0, -0.1], tags=None)
    model = cemt.load(run)
    found = confidences(model.score([replace(segments[0], hypotheses=[odd])], watch=model.watch()))
    assert found and all(0 <= confidence <= 1 for confidence in found)


def test_init_takes_the_encoder_and_every_member_over(run, overrides, segments):
    again = cemt.train([*overrides, f"init={run}", "trainer.epochs=1", "optimizer.lr=1e-9"])
    assert confidences(again.score(segments)) == pytest.approx(confidences(cemt.load(run).score(segments)), abs=5e-3)


def test_the_auxiliary_loss_is_squared_error_over_the_known_scores():
    rng = np.random.default_rng(0)
    estimates, output, scores = rng.normal(size=(40, 2)), rng.normal(size=40), rng.normal(size=(40, 2))
    scores += output[:, None]
    scores[:15, 1] = np.nan
    own, tied = auxiliary_loss(*map(torch.from_numpy, (estimates, output, scores)))
    residuals = [np.polyfit(output[n:], scores[n:, k], 1, full=True)[1][0] / (40 - n) for k, n in enumerate((0, 15))]
    assert own.item() == pytest.approx(np.nanmean((estimates - scores) ** 2, axis=0).sum())
    assert tied.item() == pytest.approx(sum(residuals), rel=1e-4)
    assert auxiliary_loss(*map(torch.from_numpy, (estimates, -output, scores)))[1] > tied + 1
