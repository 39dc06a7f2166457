import json

import numpy as np
import pytest
import torch

import cemt
from cemt.datasets import shards
from cemt.datasets.batch import Batch
from cemt.datasets.cached import BatchSettings, CachedShard
from cemt.datasets.shards import Shards
from cemt.models import Task, Trainer, TrainerConfig
from cemt.models.mlp import MLP


@pytest.fixture
def train(undisturbed):
    return Shards(undisturbed.prepared.splits["train"])


def hypotheses(*batches):
    """Each hypothesis with its words, as something that sorts."""
    singles = [single for batch in batches for single in batch.split(1)]
    return [b"".join(t.numpy().tobytes() for t in (s.sentence, s.word, s.words, s.word_correct)) for s in singles]


def test_pools_hold_every_hypothesis_once_and_few_at_a_time(train, monkeypatch):
    monkeypatch.setattr(shards, "POOL_ROWS", train.rows("word") // 2)
    pools = list(train.pools(np.random.default_rng(0)))
    assert len(pools) > 1
    assert sorted(hypotheses(*pools)) == sorted(hypotheses(*train))


def test_words_stay_with_their_hypothesis(train):
    batch, order = Batch.join(list(train)), np.array([200, 3, 3, 77])
    assert hypotheses(batch.take(order)) == [hypotheses(*train)[n] for n in order]


def test_a_selection_reads_its_own_columns_in_its_own_order(undisturbed, train):
    prepared = undisturbed.prepared
    features = [f for f in prepared.features if f.level == "word" and not f.categorical]
    chosen = CachedShard(
        prepared.corpus.split("train")[0], BatchSettings(prepared.plan, [features[-1], features[2]], 1, {})
    )
    assert torch.equal(chosen.load(["word"]).word, train[0].word[:, [-1, 2]])


def test_data_beyond_one_pool_trains_as_well_and_repeatably(toy, toy_run, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "POOL_ROWS", 200)
    for run in ("first", "second"):
        cemt.train(toy.overrides, output=tmp_path / run)
    first, second, resident = (
        json.loads((folder / "metrics.json").read_text())["word"]["test"]["nce"]
        for folder in (tmp_path / "first", tmp_path / "second", toy_run)
    )
    assert first == second != resident
    assert first == pytest.approx(resident, abs=0.05)


def test_a_long_epoch_is_judged_in_rounds_and_seen_whole_before_training_stops(train, monkeypatch):
    whole, rounds, model = Batch.join(list(train)), [], MLP(learning_rate=1e-12)  # no round improves on the first
    model.task = Task({"word": "nll"}, {"word": [""] * whole.word.shape[1]}, [])
    monkeypatch.setattr(shards, "POOL_ROWS", 1)
    forty_pools = Shards(list(whole.split(len(whole) // 40)), ["word"])
    trainer = Trainer(TrainerConfig("cpu", patience=1), report=lambda name, number, figures: rounds.append(number))
    model.fit(forty_pools, Shards([whole], ["word"]), trainer)
    assert rounds == [1, 2, 3, 4, 5]
