"""The paired bootstrap test: whether two scorers, or two runs, differ in a metric on the same samples of sources."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cemt.errors import InputError
from cemt.metrics.bootstrap import Bootstrap, interval, number_sources
from cemt.metrics.outcomes import Outcomes
from cemt.metrics.summary import OF_VALUES, resample

Thresholds = Mapping[str, float]
_Run = tuple[Outcomes, Thresholds | None]


class PairedTest(NamedTuple):
    difference: float
    interval: tuple[float, float]  # 95%
    p: float  # two-sided


def paired_test(differences: np.ndarray) -> PairedTest | None:
    """From the observed difference, followed by that in each sample. None if all those are NaN."""
    observed, samples = differences[0], differences[1:]
    samples = samples[~np.isnan(samples)].round(12)  # scorers that are the same but for their scale do not differ
    if np.isnan(observed) or (bounds := interval(samples)) is None:
        return None
    tail = min(np.sum(samples <= 0), np.sum(samples >= 0))
    return PairedTest(float(observed), (bounds[0], bounds[1]), min(1.0, 2 * (int(tail) + 1) / (len(samples) + 1)))


def paired_bootstrap(
    first: Outcomes | Sequence[Outcomes],
    second: Outcomes | Sequence[Outcomes],
    metric: str = "iroc",
    *,
    thresholds: tuple[Sequence[Thresholds], Sequence[Thresholds]] | None = None,
    resamples: int = 1000,
    seed: int = 0,
    across_labels: bool = False,
) -> PairedTest:
    """A metric of `first` minus that of `second`. Several runs on a side are averaged.

    Runs may have different rows, as folds do, if both sides have the same sets of rows. Each set is resampled alone.
    A metric of decisions, such as MCC, needs the `thresholds` of each run on each side. Runs whose labels differ
    are refused unless `across_labels`, which asks whether one kind of label is easier to predict than another.
    """
    sides = [[side] if isinstance(side, Outcomes) else list(side) for side in (first, second)]
    if not all(sides) or resamples < 1:
        raise InputError("a paired bootstrap needs a run on each side, and at least one resample")
    ours, theirs = (_by_rows(side, thresholds and thresholds[n]) for n, side in enumerate(sides))
    if ours.keys() != theirs.keys():
        raise InputError("runs on different rows cannot be paired")
    for runs in () if across_labels else ([run for run, _ in (*ours[rows], *theirs[rows])] for rows in ours):
        if not all(_same_labels(runs[0], other, metric) for other in runs):
            raise InputError("runs whose labels differ cannot be paired")
    gaps = [_gaps(ours[rows], theirs[rows], metric, resamples, seed + n) for n, rows in enumerate(ours)]
    if (test := paired_test(np.mean(gaps, axis=0))) is None:
        raise InputError(f"{metric} is undefined for one of the runs")
    return test


def _by_rows(runs: Sequence[Outcomes], thresholds: Sequence[Thresholds] | None) -> dict[bytes, list[_Run]]:
    folds: dict[bytes, list[_Run]] = {}
    for n, run in enumerate(runs):
        folds.setdefault(run.group.tobytes(), []).append((run, thresholds[n] if thresholds else None))
    return folds


def _gaps(first: Sequence[_Run], second: Sequence[_Run], metric: str, resamples: int, seed: int) -> np.ndarray:
    """For runs on the same rows: the difference of the metric's means, followed by that in each sample."""
    rows = first[0][0]
    if number_sources(rows.group)[0] < 2:
        raise InputError("a paired bootstrap needs at least two sources")
    bootstrap = Bootstrap(rows.group, resamples, seed)
    ours, theirs = (np.mean([resample(metric, *run, bootstrap) for run in side], axis=0) for side in (first, second))
    return ours - theirs


def _same_labels(first: Outcomes, second: Outcomes, metric: str) -> bool:
    """Those that the metric reads."""
    if metric in OF_VALUES and first.value is not None and second.value is not None:
        return np.array_equal(first.value, second.value)
    return np.array_equal(first.correct, second.correct)
