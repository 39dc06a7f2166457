"""Putting outside scores into records, where `preset=judges` finds them."""

from collections.abc import Iterable, Iterator
from itertools import tee
from typing import TYPE_CHECKING

from msgspec.structs import replace

from cemt.corpus.records import Segment, changed

if TYPE_CHECKING:  # a judge alone needs no torch
    from cemt.estimator.estimator import Estimator


def with_scores(segment: Segment, name: str, scores: Iterable[float | None]) -> Segment:
    """A copy whose first hypotheses have these scores. With None, an earlier score of that name goes."""
    hypotheses = list(segment.hypotheses)
    for n, score in enumerate(scores):
        features = {**(hypotheses[n].features or {}), name: score}
        hypotheses[n] = replace(hypotheses[n], features={k: v for k, v in features.items() if v is not None} or None)
    return changed(segment, hypotheses=hypotheses)


def with_confidence(estimator: "Estimator", segments: Iterable[Segment]) -> Iterator[Segment]:
    """The segments, with the model's confidence in each hypothesis as the outside score "cemt"."""
    estimator.manifest.need_confidence("an outside score")
    given, to_score = tee(segments)
    for segment, result in zip(given, estimator.score(to_score), strict=True):
        yield with_scores(segment, "cemt", (scored.confidence for scored in result.hypotheses))
