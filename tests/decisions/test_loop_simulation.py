import numpy as np
import pytest
from scipy.special import expit, logit

from cemt.models.calibration import LOG_ODDS
from experiments.loop import World, calibration


def world(seed, shift, slope=1.0, rows=5000):
    """Reviewers whose log-odds are the model's, shifted and stretched. A tenth is flagged, and wrong."""
    rng = np.random.default_rng(seed)
    scores, unflagged = rng.normal(1, 1, rows), rng.random(rows) > 0.1
    return World(expit(scores), unflagged, unflagged & (rng.random(rows) < expit(slope * scores + shift)))


@pytest.mark.parametrize("share", [1, 0.25])
def test_the_precision_holds_for_what_a_sample_of_any_share_proves(share):
    rows, rng = world(0, 0.3), np.random.default_rng(1)
    rounds = [accepted for _ in range(200) if (accepted := rows.accepted(rng, 200, share, 0.8)).any()]
    assert len(rounds) > 100 and sum(rows.kept[accepted].mean() < 0.8 for accepted in rounds) <= 10


def test_fifty_marks_repair_most_of_a_shift():
    before, _, fifty, *_ = calibration(world(0, -1.5), world(1, -1.5), np.random.default_rng(2))
    assert fifty < 0.08 < 0.25 < before


@pytest.mark.parametrize(("marks", "slope"), [(20, pytest.approx(1, abs=0.3)), (5000, pytest.approx(2, abs=0.2))])
def test_only_many_marks_move_the_slope(marks, slope):
    rows = world(0, 0, slope=2)
    scores, kept = logit(rows.confidence)[rows.unflagged], rows.kept[rows.unflagged]
    assert LOG_ODDS.adapted(scores[:marks], kept[:marks]).a == slope
