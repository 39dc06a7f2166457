import msgspec
import numpy as np
import pytest
from scipy.special import expit

from cemt.errors import InputError
from cemt.metrics.probability import calibration_error, nce
from cemt.models.calibration import Calibration

pytestmark = pytest.mark.filterwarnings("error")


def draw(n, seed=0):
    rng = np.random.default_rng(seed)
    logits = rng.normal(-0.7, 1.6, n)
    return logits, rng.random(n) < expit(logits)


def test_calibrated_log_odds_stay_as_they_are():
    grid = np.linspace(-6, 6, 50)
    np.testing.assert_allclose(Calibration.fit(*draw(300_000))(grid), expit(grid), atol=0.01)


@pytest.mark.parametrize(
    "distort",
    [lambda x: 40 * x, lambda x: np.sinh(1.5 * x), lambda x: -np.exp(2 - x), lambda x: 5 + 1e-9 * x],
    ids=["overconfident", "heavy tails", "decoder score", "tiny spread"],
)
def test_a_few_hundred_examples_recover_most_of_the_truth(distort):
    (logits, correct), (test, test_correct) = draw(400), draw(20_000, seed=1)
    p = Calibration.fit(distort(logits), correct)(distort(test))
    assert nce(test_correct, p) > nce(test_correct, expit(test)) - 0.04
    assert calibration_error(test_correct, p) < 0.07


def test_one_wild_score_does_not_flatten_the_rest():
    logits, correct = draw(2000)
    p = Calibration.fit(np.r_[logits, -1e12], np.r_[correct, True])(logits)
    assert nce(correct, p) > nce(correct, expit(logits)) - 0.02


@pytest.mark.parametrize(
    "scores, correct",
    [draw(300), (np.arange(20.0), np.arange(20) > 9), (np.arange(20.0), np.arange(20) < 9), ([3, 3], [True, False])],
    ids=["plain", "separable", "reversed", "constant"],
)
def test_probabilities_rise_strictly_and_never_reach_certainty(scores, correct):
    p = Calibration.fit(scores, correct)(np.linspace(-1000, 1000, 4001))
    assert (np.diff(p) > 0).all() and p[0] > 0 and p[-1] < 1


def test_separable_data_gives_moderate_confidence():
    scores = np.repeat([0.0, 1.0], 8)
    assert Calibration.fit(scores, scores > 0)(np.array([0, 1])) == pytest.approx([0.1, 0.9], abs=0.002)


def test_it_survives_saving():
    calibration = Calibration.fit(*draw(300))
    assert msgspec.json.decode(msgspec.json.encode(calibration), type=Calibration) == calibration


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (([1, 2], [True, True]), "2 of 2 are correct"),
        (([1, np.inf], [True, False]), "finite"),
    ],
)
def test_unusable_data_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Calibration.fit(*arguments)
