"""Segments that are too long to score. A job goes on without them."""

import logging
from collections.abc import Iterable, Iterator

from cemt.corpus.limits import too_long
from cemt.corpus.records import Hypothesis, Segment, changed, checked, fault
from cemt.corpus.tokens import Tokenizer

logger = logging.getLogger(__name__)

OVER_LIMIT = "over_limit"  # their flag


def scorable(segment: Segment, tokenize: Tokenizer) -> tuple[Segment, list[str | None]]:
    """The segment with a blank in place of each hypothesis that is too long to score, and for each hypothesis why."""
    if not too_long(segment, tokenize):
        return segment, [None] * len(segment.hypotheses)
    blank = Hypothesis("")
    of_all = too_long(changed(segment, hypotheses=[blank] * len(segment.hypotheses)), tokenize)
    causes = [of_all or too_long(Segment(hypotheses=[h]), tokenize) for h in segment.hypotheses]
    kept = [blank if cause else h for h, cause in zip(segment.hypotheses, causes, strict=True)]
    no_source = {"source": "", "source_words": None} if all(causes) else {}
    return changed(segment, hypotheses=kept, **no_source), causes


def measurable(segments: Iterable[Segment], tokenize: Tokenizer) -> Iterator[Segment]:
    """Those that are short enough to be scored and labelled. It warns of the rest."""
    left_out, first = 0, None
    for segment in checked(segments):
        if cause := too_long(segment, tokenize, references=True):
            left_out, first = left_out + 1, first or fault(segment, cause)
        else:
            yield segment
    if left_out:
        logger.warning(f"{left_out:,} segments are left out, as they are too long to measure; the first is {first}")
