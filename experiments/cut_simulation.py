"""How often `find_cut` misses its precision, and how much it accepts, where the truth is known.

A segment's confidence is uniform on [0, 1], or rounded down to a few values; a curve gives its true P(correct).
Run: python experiments/cut_simulation.py
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cemt.decisions.bound import find_cut


class World(NamedTuple):
    curve: Callable[[np.ndarray], np.ndarray]
    target: float = 0.9
    values: int = 100_000  # of the confidence; few make ties


WORLDS = {
    "flat at 0.899": World(lambda u: np.full_like(u, 0.899)),
    "flat at 0.899, 5 tied values": World(lambda u: np.full_like(u, 0.899), values=5),
    "0.8 + 0.17u, 5 tied values": World(lambda u: 0.8 + 0.17 * u, values=5),
    "not monotone: 0.899 - 0.1 sin 25(1 - u)": World(lambda u: 0.899 - 0.1 * np.sin(25 * (1 - u))),
    "not monotone: 0.9 + 0.09 cos 12u": World(lambda u: 0.9 + 0.09 * np.cos(12 * u)),
    "correct exactly when u > 0.5": World(lambda u: 1.0 * (u > 0.5)),
    "0.8 + 0.17u": World(lambda u: 0.8 + 0.17 * u),
    "0.5 + 0.5u, target 0.8": World(lambda u: 0.5 + 0.5 * u, target=0.8),
}


class Result(NamedTuple):
    missed: float  # the share of trials with a cut whose true precision is under the target
    found: float  # the share of trials with a cut
    coverage: float  # true coverage, averaged over all trials; 0 without a cut
    best: float  # the coverage of the best cut, for one who knows the truth


def simulate(world: World, n: int, trials: int) -> Result:
    rng = np.random.default_rng(0)
    truth = world.curve((np.arange(world.values) + 0.5) / world.values)
    above = np.arange(world.values, 0, -1)
    precision, coverage = np.cumsum(truth[::-1])[::-1] / above, above / world.values
    cuts = []
    for _ in range(trials):
        value = rng.integers(world.values, size=n)
        if (
            threshold := find_cut(value, rng.random(n) < truth[value], world.target, advise=False).threshold
        ) is not None:
            cuts.append(int(threshold))
    best = coverage[precision >= world.target].max(initial=0)
    return Result(
        np.sum(precision[cuts] < world.target) / trials, len(cuts) / trials, coverage[cuts].sum() / trials, best
    )


def main(trials: int = 2000) -> None:
    print(f"{trials} trials a row, 95% confidence, target 0.9 unless stated\n")
    print("| P(correct) | segments | missed | cut found | mean coverage | best possible |\n|---|--:|--:|--:|--:|--:|")
    for name, world in WORLDS.items():
        for n in (100, 300, 1000):
            missed, found, coverage, best = simulate(world, n, trials)
            print(f"| {name} | {n} | {missed:.1%} | {found:.0%} | {coverage:.3f} | {best:.2f} |", flush=True)


if __name__ == "__main__":
    main()
