import runpy
from pathlib import Path

import msgspec
import numpy as np
import pytest
from scipy.stats import binomtest

from cemt.decisions.bound import Evidence, find_cut
from cemt.errors import InputError

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "experiments" / "cut_simulation.py"))
WORLDS, simulate = SIMULATION["WORLDS"], SIMULATION["simulate"]


@pytest.mark.parametrize("name", list(WORLDS)[:6])
def test_the_precision_is_missed_in_at_most_five_percent(name):
    trials = 200
    assert simulate(WORLDS[name], 500, trials).missed <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / trials)


@pytest.mark.parametrize(
    "name, n, least", [("0.8 + 0.17u", 1000, 0.35), ("0.8 + 0.17u", 300, 0.12), ("0.5 + 0.5u, target 0.8", 100, 0.17)]
)
def test_it_has_power(name, n, least):
    assert simulate(WORLDS[name], n, 150).coverage >= least


def test_the_bound_is_clopper_and_pearsons():
    cut = find_cut(np.full(200, 0.7), np.arange(200) >= 8, 0.9)
    assert (cut.threshold, cut.accepted, cut.coverage, cut.precision) == (0.7, 200, 1, 0.96)
    assert cut.lower_bound == pytest.approx(binomtest(192, 200, alternative="greater").proportion_ci(0.95).low)
    assert msgspec.json.decode(msgspec.json.encode(cut), type=Evidence) == cut


def test_tied_segments_are_accepted_together_or_not_at_all():
    confidence, correct = np.repeat([0.9, 0.5], 100), np.arange(200) < 150
    cut = find_cut(confidence, correct, 0.9)
    assert (cut.threshold, cut.accepted) == (0.9, 100)


def test_the_cut_does_not_go_down_to_mistakes_that_the_bound_has_room_for():
    assert find_cut(-np.arange(200), np.arange(200) < 150, 0.8).accepted == 150


def test_confident_mistakes_do_not_end_the_search():
    assert find_cut(-np.arange(1000), np.arange(1000) >= 4, 0.9).coverage == 1


def test_the_smallest_sample_that_can_prove_the_target_does():
    assert find_cut(np.arange(29), np.ones(29), 0.9).accepted == 29  # 0.9 ** 29 < 0.05 < 0.9 ** 28
    assert find_cut(np.arange(28), np.ones(28), 0.9).threshold is None


def test_the_amount_of_data_it_asks_for_is_enough():
    def sample(n):
        return find_cut(np.zeros(n), np.arange(n) < round(0.93 * n), 0.9)

    cut = sample(100)
    assert cut.threshold is None and f"about {cut.needed} labelled" in cut.advice
    assert sample(cut.needed + 20).threshold is not None
    assert sample(cut.needed * 2 // 3).threshold is None


@pytest.mark.parametrize("n", [29, 30, 33, 36, 40])
def test_a_small_sample_above_the_target_is_told_how_much_more_would_do(n):
    cut = find_cut(-np.arange(n), np.arange(n) != 12, 0.9)
    assert cut.threshold is None and n < cut.needed < 3000


@pytest.mark.parametrize("n, advice", [(500, "more data is unlikely to help"), (6, "too few to tell")])
def test_it_says_why_no_cut_will_do(n, advice):
    cut = find_cut(np.arange(n), np.arange(n) % 2, 0.9)
    assert (cut.threshold, cut.needed, cut.coverage) == (None, None, 0)
    assert advice in cut.advice


def test_a_confidence_that_is_no_number_is_refused():
    with pytest.raises(InputError):
        find_cut([np.nan], [1], 0.9)
