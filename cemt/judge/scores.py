"""Putting outside scores into records, where `preset=judges` finds them."""

from collections.abc import Iterable, Iterator
from itertools import tee
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from cemt.corpus.records import Hypothesis, Segment
from cemt.errors import InputError

if TYPE_CHECKING:  # a judge alone needs no torch
    from cemt.estimator.estimator import Estimator

OWN_SCORE = "cemt"  # the name of a cemt model's confidence among outside scores


def changed(segment: Segment, **fields: Any) -> Segment:
    """A copy with other fields, which keeps what its reader noted, such as its `origin`."""
    copy = replace(segment, **fields)
    vars(copy).update(vars(segment))
    return copy


def with_score(hypothesis: Hypothesis, name: str, score: float | None) -> Hypothesis:
    """With None, an earlier score of that name goes."""
    features = {**(hypothesis.features or {}), name: score}
    return replace(hypothesis, features={key: value for key, value in features.items() if value is not None} or None)


def with_confidence(estimator: "Estimator", segments: Iterable[Segment]) -> Iterator[Segment]:
    """The segments, with the model's confidence as one more outside score of each hypothesis."""
    if not estimator.manifest.need_sentences("an outside score").has_confidence:
        raise InputError("this model has no probabilities; run cemt calibrate first")
    given, to_score = tee(segments)
    for segment, result in zip(given, estimator.score(to_score), strict=True):
        pairs = zip(segment.hypotheses, result.hypotheses, strict=True)
        yield changed(segment, hypotheses=[with_score(own, OWN_SCORE, scored.confidence) for own, scored in pairs])
