import math

import numpy as np
import pytest
import torch

from cemt.models import Batch, Shards, Task, Trainer
from cemt.models.naive_bayes import NaiveBayes, discounted


def words(rows):
    """One-word hypotheses from rows of (word, feature, phrase, correct)."""
    word, feature, phrase, correct = map(torch.tensor, zip(*rows, strict=True))
    ones = torch.ones(len(rows))
    return Batch(
        torch.zeros(len(rows), 0), feature.float()[:, None], ones.long(), word, phrase[:, None], ones, ones.long(),
        word_correct=correct.float(),
    )  # fmt: skip


def log_odds(train, test, **settings):
    model = NaiveBayes(**settings)
    model.task = Task({"word": "nll"}, {"sentence": [], "word": ["x"]}, ["phrase"])
    model.fit(Shards([words(train)]), Shards([]), Trainer())
    return model.predict(words([(*row, 0) for row in test]))["word"].tolist()


def test_absolute_discounting():
    assert discounted(np.array([3.0, 1, 0, 0, 0]), 0.3) == pytest.approx([2.7 / 4, 0.7 / 4, *[0.3 / 4 * 2 / 3] * 3])
    assert discounted(np.array([3.0, 1]), 0.3).tolist() == [0.75, 0.25]


def test_the_posterior_is_the_papers_product():
    right = [(1, 0, 7, 1), (1, 0, 7, 1), (1, 1, 7, 1), (2, 1, 7, 1), (2, 2, 8, 1)]
    wrong = [(2, 2, 8, 0), (2, 2, 8, 0), (2, 1, 8, 0)]
    # With b = 0.4. Every x is seen when correct, so that class has no discount. One phrase stands for all new ones.
    x = {0: (2 / 5) / (0.4 / 3 * 2), 1: (2 / 5) / (0.6 / 3), 2: (1 / 5) / (1.6 / 3), math.nan: 1}
    phrase = {7: (3.6 / 5) / (0.4 / 3 / 2), 8: (0.6 / 5) / (2.6 / 3), 9: (0.4 / 5 * 2) / (0.4 / 3 / 2)}
    prior = {1: (3 + 3 * 5 / 8) / (3 * 3 / 8), 2: (2 + 3 * 5 / 8) / (3 + 3 * 3 / 8), 3: 5 / 3}
    test = [(w, value, p) for w in prior for value in x for p in phrase]
    evidence = np.log([x[value] * phrase[p] for _, value, p in test])
    assert log_odds(right + wrong, test, discount=0.4) == pytest.approx(evidence + np.log([prior[w] for w, *_ in test]))
    assert log_odds(right + wrong, test, discount=0.4, word_prior=False) == pytest.approx(evidence + np.log(5 / 3))


def test_bins_hold_equal_shares_however_skewed_the_feature():
    rng = np.random.default_rng(0)
    train = [(0, math.exp(n / 50), 0, int(rng.random() < n / 1000)) for n in range(1000)]
    odds, sizes = np.unique(log_odds(train, [row[:3] for row in train], bins=5), return_counts=True)
    assert sizes == pytest.approx([200] * 5, abs=1)
    assert 1 / (1 + np.exp(-odds)) == pytest.approx([0.1, 0.3, 0.5, 0.7, 0.9], abs=0.08)


@pytest.mark.parametrize("rare", [0, 1])
def test_a_rare_flag_gets_a_bin_of_its_own(rare):
    train = [(0, 1 - rare, 0, n % 2) for n in range(200)] + [(0, rare, 0, 0)] * 4
    usual, flagged = log_odds(train, [(0, 1 - rare, 0), (0, rare, 0)])
    assert flagged < usual - 1
