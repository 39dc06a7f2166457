"""The lowest confidence at which a precision is guaranteed.

Each possible cut gets an exact binomial test of "precision is at most the target". Testing them all at the full level
would find one that passes by luck, so the error budget is split over a few starting points, chosen without the labels.
From each, the search moves to lower cuts for as long as they pass, and carries its budget along. This is Wiens's
fallback procedure: whatever the shape of the precision curve, only the first bad cut after each start can let an error
in, so the chance of any error is at most the budget.
"""

import math
from bisect import bisect_left
from functools import lru_cache
from itertools import count

import msgspec
import numpy as np
from scipy.special import betainc, betaincinv

from cemt.errors import InputError
from cemt.metrics.ranking import Ranking

_TOO_FEW = 20  # segments, to tell anything from their observed precision
_MOST_GROWTH = 100  # times the data at hand


class Evidence(msgspec.Struct, frozen=True):
    """Accept a segment when its confidence >= `threshold`, which is None when no cut will do."""

    threshold: float | None
    target: float  # the precision asked for
    level: float  # the chance, over samples of data, that the stated precision is not missed
    n: int
    accepted: int = 0
    coverage: float = 0.0
    precision: float | None = None  # observed among the accepted
    lower_bound: float | None = None  # Clopper and Pearson's, at the error budget that this cut was tested with
    needed: int | None = None  # without a cut: how many segments would give one, if the observed precisions hold
    advice: str | None = None  # without a cut: why, and what would help


def find_cut(
    confidence: np.ndarray, correct: np.ndarray, precision: float, level: float = 0.95, advise: bool = True
) -> Evidence:
    """The cut that accepts the most at `precision` or better. Rows must be independent: one hypothesis a source.

    Where there is none it can `advise` how much data would help, which takes far longer than the search.
    """
    confidence, correct = np.asarray(confidence, dtype=np.float64), np.asarray(correct, dtype=bool)
    if not np.isfinite(confidence).all():
        raise InputError("a confidence is not a finite number")
    ranking, n = Ranking.of(correct, confidence), len(correct)
    hits, misses = ranking.a[1:], ranking.c[1:]
    p = _p_value(hits, misses, precision)
    if (found := _search(hits + misses, p, precision, 1 - level)) is None:
        needed, advice = _shortfall(hits, misses, precision, 1 - level) if advise else (None, None)
        return Evidence(None, precision, level, n, needed=needed, advice=advice)
    passed, budget = found
    index = next(each for each in passed if hits[each] == hits[passed[-1]])  # lower cuts would add only mistakes
    a, c = int(hits[index]), int(misses[index])
    bound = float(betaincinv(a, c + 1, budget))
    return Evidence(float(ranking.scores[index]), precision, level, n, a + c, (a + c) / n, a / (a + c), bound)


def allowed_mistakes(n: int, precision: float, level: float = 0.95) -> int | None:
    """The most incorrect segments among n, evenly spread, with which a cut accepts all. None if n are too few."""

    def falls_short(mistakes: int) -> bool:
        sizes = np.arange(1, n + 1)
        misses = sizes * mistakes // n
        found = _search(sizes, _p_value(sizes - misses, misses, precision), precision, 1 - level)
        return found is None or found[0].stop < n

    return None if falls_short(0) else bisect_left(range(n + 1), True, key=falls_short) - 1


def _p_value(hits: np.ndarray | int, misses: np.ndarray | int, target: float) -> np.ndarray:
    """P(Binomial(hits + misses, target) >= hits)."""
    return np.where(hits > 0, betainc(hits, misses + 1, target), 1.0)


def _search(sizes: np.ndarray, p: np.ndarray, target: float, budget: float) -> tuple[range, float] | None:
    """Of cuts that accept ever larger `sizes`, the last run that passes; and the budget that it was tested with."""
    starts, shares = _starts(int(sizes[-1]), target, budget)
    granted = np.bincount(np.searchsorted(sizes, starts), shares, len(sizes))
    firsts = np.flatnonzero(granted)
    found, carried = None, 0.0
    for first, end in zip(firsts, [*firsts[1:], len(sizes)], strict=True):
        carried += float(granted[first])
        passed = int(np.logical_and.accumulate(p[first:end] <= carried).sum())
        if passed:
            found = (range(first, first + passed), carried)
        if first + passed < end:
            carried = 0.0
    return found


def _starts(n: int, target: float, budget: float) -> tuple[list[int], np.ndarray]:
    """How many segments each starting point accepts, and its share of the budget.

    The starts are the smallest sets that can pass with 1, 5, 25, ... mistakes, so that little of a share is lost to the
    binomial's steps. The first gets half a share, and none but the first lies beyond 60% of the data.
    """
    best = [min(n, _smallest_set(1, target, budget))], np.array([budget])
    for points in count(2):
        shares = np.r_[0.5, np.ones(points - 1)] * budget / (points - 0.5)
        starts = [_smallest_set(5**power, target, share) for power, share in enumerate(shares)]
        if max(starts) > 0.6 * n:
            break
        best = starts, shares
    return best


@lru_cache(maxsize=256)
def _smallest_set(misses: int, target: float, budget: float) -> int:
    """The fewest segments that pass the test although `misses` of them are incorrect."""
    enough = math.ceil(4 * (misses + 1 - math.log(budget)) / (1 - target))
    return misses + bisect_left(range(enough), True, key=lambda hits: bool(_p_value(hits, misses, target) <= budget))


def _shortfall(hits: np.ndarray, misses: np.ndarray, target: float, budget: float) -> tuple[int | None, str]:
    """Rerun the search on ever larger samples with the observed precisions, to see which would have given a cut."""
    sizes = hits + misses
    n, fewest = int(sizes[-1]), _smallest_set(0, target, budget)
    least = min(_TOO_FEW, n if n < fewest else n // 2)  # no search starts beyond 60% of the data
    telling = sizes >= least
    best = float(np.max(hits[telling] / sizes[telling]))
    seen = f"the best precision seen at any cut that accepts {least} or more is {best:.3f}"
    if best > target:
        for growth in np.geomspace(1.1, _MOST_GROWTH, 48):
            p = np.where(telling, _p_value(hits * growth, misses * growth, target), 1.0)
            if _search(sizes * growth, p, target, budget):
                needed = math.ceil(n * growth / 10) * 10
                return needed, f"{seen}; if that holds, about {needed:,} labelled segments would prove {target:g}"
    if n < fewest:
        return None, f"{n} segments are too few to tell: proving {target:g} takes {fewest:,} even if all are correct"
    if best > target:
        return None, f"{seen}; even {_MOST_GROWTH} times the data would not prove {target:g}, so ask for less"
    return None, f"{seen}; more data is unlikely to help, so ask for a lower precision or train a better model"
