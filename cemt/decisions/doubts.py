"""Which words a reviewer is pointed to. Triage, the service and the review page all mark these."""

from collections.abc import Sequence
from itertools import groupby

from cemt.checks.text.markup import placeholder_spans
from cemt.corpus.findings import Side, Span
from cemt.estimator.manifest import TrainedLevel
from cemt.estimator.results import ScoredWord

DOUBTFUL_BELOW = 0.5  # a marked word is more likely wrong than right


def doubtful_spans(
    text: str, words: Sequence[ScoredWord] | None, level: TrainedLevel | None, side: Side = "translation"
) -> list[Span]:
    """Each run of `words` that the level's model doubts. A placeholder or tag is no word: the checks compare those."""
    if not words or level is None:
        return []
    threshold = DOUBTFUL_BELOW if level.has_confidence else level.thresholds["mcc"]
    placeholders = placeholder_spans(text)

    def is_doubtful(word: ScoredWord) -> bool:
        return _value(word) < threshold and not any(a <= word.start and word.end <= b for a, b in placeholders)

    spans = []
    for doubted, group in groupby(words, key=is_doubtful):
        if doubted:
            run = list(group)
            start, end = run[0].start, run[-1].end
            spans.append(Span(start, end, side, text=text[start:end], confidence=min(run, key=_value).confidence))
    return spans


def _value(word: ScoredWord) -> float:
    """A weak model without calibration has only scores."""
    return (word.score if word.confidence is None else word.confidence) or 0
