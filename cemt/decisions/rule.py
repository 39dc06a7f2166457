"""What holds a segment back, whatever its confidence. Triage, the review page and the cut's proof share this rule."""

from cemt.checks import Checker, Finding
from cemt.corpus.records import Segment
from cemt.estimator.results import ScoredHypothesis


def objections(segment: Segment, first: ScoredHypothesis, checker: Checker) -> list[Finding]:
    """What the checks and the model find wrong with the segment's first hypothesis."""
    return [*checker(segment), *(first.findings or ())]
