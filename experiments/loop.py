"""The loop of sample, mark, prove and audit, simulated on the modern sets with the published ratings as marks.

A set's rows stand for all text of their kind: a round draws from them with replacement, and is judged on all of them.
The model's confidences are those that experiments/modern.py keeps; the first run computes them.

Run: python -m experiments.loop DATA [MODEL]
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import logit

import cemt
from cemt.decisions.audit import precision_interval, status_of
from cemt.decisions.bound import find_cut
from cemt.decisions.sampling import most_confident
from cemt.metrics import calibration_error
from cemt.models.calibration import LOG_ODDS
from cemt.tables import Cell, Estimate, Table
from experiments import modern

ROUNDS, FEWER_ROUNDS = 1000, 100
PRECISIONS = (0.7, 0.8, 0.9, 0.95)
MARKS = (50, 100, 200, 300, 500, 1000, 2000)
SKIPPED = (0.1, 0.25, 0.5)  # the shares of a job that are to skip review
AUDITED = 100  # marks


class World(NamedTuple):
    confidence: np.ndarray
    unflagged: np.ndarray
    kept: np.ndarray

    @classmethod
    def of(cls, data: Path, name: str, split: str, model: str) -> "World":
        rows, checker = modern.rows(data, name, split), cemt.Checker()
        return cls(
            modern.confidences(data, name, split, model),
            np.array([not checker(row) for row in rows]),
            np.array([(row.hypotheses[0].quality or {})["kept"] == 1 for row in rows]),
        )

    def sample(self, rng: np.random.Generator, marks: int, share: float | None) -> np.ndarray:
        """The rows that `cemt sample --share` draws or, for None, a uniform sample."""
        if share is None:
            return rng.integers(len(self.kept), size=marks)
        drawn = rng.integers(len(self.kept), size=int(marks * max(1 / share, 2 / self.unflagged.mean())) + 1)
        confidence = np.where(self.unflagged, self.confidence, None)[drawn]  # type: ignore[call-overload]
        return np.array(most_confident(zip(drawn.tolist(), confidence, strict=True), marks, share)[0])

    def accepted(self, rng: np.random.Generator, marks: int, share: float | None, precision: float) -> np.ndarray:
        """One round: which rows the cut accepts that a sample proves."""
        rows = self.sample(rng, marks, share)
        rows = rows[self.unflagged[rows]]
        cut = find_cut(self.confidence[rows], self.kept[rows], precision, advise=False).threshold
        return self.unflagged & (self.confidence >= (np.inf if cut is None else cut))

    def best(self, precision: float) -> float:
        """The share that could skip review if every label were known."""
        kept = self.kept[self.unflagged][np.argsort(-self.confidence[self.unflagged])]
        sizes = np.arange(1, len(kept) + 1)
        return sizes[kept.cumsum() >= precision * sizes].max(initial=0) / len(self.kept)


def percent(share: float, digits: int = 0) -> Estimate:
    return Estimate(float(share), form=f".{digits}%")


def validity(name: str, world: World, rng: np.random.Generator) -> Iterator[list[Cell]]:
    for precision in PRECISIONS[1:]:
        row: list[Cell] = [name, percent(world.kept.mean()), Estimate(precision, form="g")]
        for share in (1, 0.25):
            rounds = [world.accepted(rng, 300, share, precision) for _ in range(ROUNDS)]
            missed = sum(each.any() and world.kept[each].mean() < precision for each in rounds) / ROUNDS
            row += [percent(missed, 1), percent(np.mean(rounds))]
        yield [*row, percent(world.best(precision))]


def marks_needed(name: str, world: World, rng: np.random.Generator) -> Iterator[list[Cell]]:
    """The fewest of MARKS with which that share skips review in at least half of the rounds."""

    def needed(precision: float, skipped: float, share: float | None) -> str:
        for marks in MARKS:
            if np.median([world.accepted(rng, marks, share, precision).mean() for _ in range(FEWER_ROUNDS)]) >= skipped:
                return f"{marks:,}"
        return "more"

    for precision in PRECISIONS:
        cells = [
            f"{needed(precision, skipped, min(1, 1.5 * skipped))} / {needed(precision, skipped, None)}"
            if world.best(precision) >= skipped
            else None
            for skipped in SKIPPED
        ]
        if any(cells):
            yield [name, Estimate(precision, form="g"), *cells]


def calibration(world: World, other: World, rng: np.random.Generator) -> list[float]:
    """On the other half, before and after marks on a sample of this one."""
    scores, others = (logit(np.clip(each.confidence, 1e-6, 1 - 1e-6)) for each in (world, other))

    def after(marks: int) -> float | None:
        rows = world.sample(rng, marks, 1)
        return calibration_error(other.kept, LOG_ODDS.adapted(scores[rows], world.kept[rows])(others))

    errors = [np.array([after(marks) for _ in range(FEWER_ROUNDS)]).mean() for marks in (20, 50, 100, 300)]
    return [calibration_error(other.kept, other.confidence) or 0.0, *map(float, errors)]


def audits(name: str, world: World, rng: np.random.Generator) -> Iterator[list[Cell]]:
    """The MT gets worse in a way that the model cannot see: some of its correct translations become wrong."""
    precision = max(p for p in (0.6, *PRECISIONS) if p == 0.6 or world.best(p + 0.04) >= 0.25)
    rounds = (world.accepted(rng, 300, 0.5, precision) for _ in range(ROUNDS))
    if not (truths := np.array([world.kept[each].mean() for each in rounds if each.any()])).size:
        return
    refuted = np.array([status_of(*precision_interval(AUDITED, k), precision) == "refuted" for k in range(AUDITED + 1)])
    alarms = [refuted[rng.binomial(AUDITED, truths * (1 - spoilt))].mean() for spoilt in (0, 0.1, 0.2, 0.3)]
    yield [name, Estimate(precision, form="g"), truths.mean().item(), *(percent(each, 1) for each in alarms)]


def main(data: Path, model: str = "multilingual") -> None:
    rng = np.random.default_rng(0)
    dev, test = ({name: World.of(data, name, split, model) for name in modern.SETS} for split in ("dev", "test"))
    errors = {name: calibration(dev[name], test[name], rng) for name in modern.SETS}
    errors["mean"] = np.mean(list(errors.values()), axis=0).tolist()
    tables = {
        "Is the precision kept?": Table(
            ["set", "correct", "precision", "missed", "skips review", "missed, share 0.25", "skips review", "at best"],
            [row for name, world in test.items() for row in validity(name, world, rng)],
        ),
        "How many marks": Table(
            ["set", "precision", *(f"{skipped:.0%} skip review" for skipped in SKIPPED)],
            [row for name, world in test.items() for row in marks_needed(name, world, rng)],
        ),
        "Calibration error": Table(
            ["set", "as shipped", "20 marks", "50", "100", "300"], [[name, *row] for name, row in errors.items()]
        ),
        "Audits that refute the guarantee": Table(
            ["set", "guaranteed", "true precision", "no change", "10% spoilt", "20%", "30%"],
            [row for name, world in test.items() for row in audits(name, world, rng)],
        ),
    }
    for title, table in tables.items():
        print(f"### {title}\n\n{table.render('markdown')}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
