import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from cemt.resources.tagger import averaged, fit_tagger, log_odds

VECTORS = np.random.default_rng(0).normal(size=(4000, 4)).astype(np.float32) + 30
AGREE = (VECTORS[:, 0] > 30) == (VECTORS[:, 1] > 30)  # no linear function tells this
TRAIN, EVEN = np.arange(3200), np.ones(4000)


def test_it_learns_what_a_linear_probe_cannot():
    tagger = fit_tagger(VECTORS, AGREE, EVEN, TRAIN, seed=0)
    assert roc_auc_score(AGREE[3200:], log_odds(tagger, VECTORS[3200:])) > 0.95


def test_heavier_rows_have_the_say():
    heavy = np.arange(4000) % 4 == 0
    tagger = fit_tagger(VECTORS, heavy == AGREE, np.where(heavy, 1, 0.01), TRAIN, seed=0)
    assert roc_auc_score(AGREE[3200:], log_odds(tagger, VECTORS[3200:])) > 0.9


def test_the_average_gives_the_mean_log_odds_and_the_callers_generator_is_left_alone():
    before = torch.get_rng_state()
    taggers = [fit_tagger(VECTORS, AGREE, EVEN, TRAIN[:50], seed) for seed in range(2)]
    expected = np.mean([log_odds(tagger, VECTORS) for tagger in taggers], axis=0)
    assert log_odds(averaged(taggers), VECTORS) == pytest.approx(expected, abs=1e-4)
    assert torch.equal(torch.get_rng_state(), before)


def test_with_nothing_to_learn_from_it_has_no_opinion():
    assert not log_odds(fit_tagger(VECTORS, AGREE, EVEN, TRAIN[:0], seed=0), VECTORS).any()
