"""How often the paired test of `cemt compare` rejects, at 5%, two scorers of equal worth.

python -m experiments.paired_test [TRIALS]
"""

import sys

import numpy as np

import cemt
from cemt.comparison.rows import Rows, outside_scores
from cemt.comparison.statistics import METRICS, Statistics
from cemt.metrics.bootstrap import paired_test
from cemt.tables import Estimate, Table

SOURCES, SYSTEMS, RESAMPLES = 200, 6, 199


def rated(rng: np.random.Generator) -> list[cemt.Segment]:
    """Each scorer is the gold plus noise, half of which all translations of a source share."""

    def noise() -> np.ndarray:
        return rng.normal(size=(SOURCES, 1)) + rng.normal(size=(SOURCES, SYSTEMS))

    gold = np.round(noise() + np.linspace(0, 1, SYSTEMS))
    scores = np.stack([gold, gold + noise(), gold + noise()], axis=-1).tolist()
    return [
        cemt.Segment(
            source=str(source),
            hypotheses=[
                cemt.Hypothesis("", features={"a": a, "b": b}, quality={"mqm": mqm, "kept": mqm >= 0}, system=f"s{n}")
                for n, (mqm, a, b) in enumerate(listed)
            ],
        )
        for source, listed in enumerate(scores)
    ]


def rejections(seed: int) -> list[bool]:
    """For each metric, from one set of samples."""
    translations = [(s, h) for s in rated(np.random.default_rng(seed)) for h in s.hypotheses]
    rows = Rows(translations, "mqm", outside_scores(translations, None), lower=())
    a, b = map(Statistics(rows, 0.9, 0.2, RESAMPLES, seed).of, rows.scores.values())
    tests = (paired_test(a.metrics[metric] - b.metrics[metric]) for metric in METRICS)
    return [test is not None and test.p <= 0.05 for test in tests]


if __name__ == "__main__":
    rates = np.mean([rejections(seed) for seed in range(int(sys.argv[1]) if sys.argv[1:] else 500)], axis=0)
    lines = [(metric, Estimate(rate, form=".1%")) for metric, rate in zip(METRICS, rates, strict=True)]
    print(Table(["metric", "rejected"], lines).render("markdown"))
