"""From runs to a verdict on a finding."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from cemt.errors import InputError
from cemt.metrics.bootstrap import Bootstrap, interval, number_sources
from cemt.metrics.outcomes import Outcomes
from cemt.metrics.summary import paired_bootstrap
from cemt.tables import Estimate
from experiments.paper.findings import CHANCE, Contrast, Finding
from experiments.paper.results import Results

RESAMPLES = 2000


class Verdict(StrEnum):
    """In order of precedence: a finding gets the first that any of its contrasts has."""

    NOT_TESTABLE = "not testable on this data"
    REVERSED = "reversed"
    WITHIN_NOISE = "within noise"
    HOLDS = "holds"


@dataclass
class Evidence:
    contrast: Contrast
    verdict: Verdict
    difference: Estimate | None = None
    obstacle: str | None = None  # why it is not testable


def decide(bounds: tuple[float, float], claim: tuple[float, float]) -> Verdict:
    """A claim holds if the difference's 95% interval lies inside it, and is reversed if the interval lies outside."""
    if claim[0] < bounds[0] and bounds[1] < claim[1]:
        return Verdict.HOLDS
    if bounds[1] < claim[0] or claim[1] < bounds[0]:
        return Verdict.REVERSED
    return Verdict.WITHIN_NOISE


def overall(evidence: Sequence[Evidence]) -> Verdict:
    return next(verdict for verdict in Verdict if any(part.verdict == verdict for part in evidence))


def examine(finding: Finding, results: Results) -> list[Evidence]:
    evidence = [_test(contrast, results) for contrast in finding.contrasts]
    if finding.without_scores and any(part.obstacle for part in evidence):
        return [_test(contrast, results) for contrast in finding.without_scores]
    return evidence


def _test(contrast: Contrast, results: Results) -> Evidence:
    try:
        first = results.outcomes(contrast.first)
        if contrast.second == CHANCE:
            second = [replace(run, score=np.zeros(len(run))) for run in first]
        else:
            second = results.outcomes(contrast.second)
            if contrast.metric == "iroc" and np.array_equal(first[0].score, second[0].score):
                raise InputError(
                    f"{contrast.first} and {contrast.second} are one model: the data lacks what parts them"
                )
        if contrast.metric == "iroc":
            difference, bounds, _ = paired_bootstrap(first, second, resamples=RESAMPLES, across_labels=True)
        else:
            difference, bounds = _share_difference(first[0], second[0])  # labels are the same under every seed
    except InputError as error:
        return Evidence(contrast, Verdict.NOT_TESTABLE, obstacle=str(error))
    return Evidence(contrast, decide(bounds, contrast.claim), Estimate(difference, bounds, form="+.3f"))


def _share_difference(first: Outcomes, second: Outcomes) -> tuple[float, tuple[float, float]]:
    if number_sources(first.group)[0] < 2:
        raise InputError("a paired bootstrap needs at least two sources")
    gain = first.correct.astype(float) - second.correct
    bounds = interval(Bootstrap(first.group, RESAMPLES, seed=0).means(gain))
    assert bounds is not None
    return float(gain.mean()), (bounds[0], bounds[1])
