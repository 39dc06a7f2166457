"""Learning from marks how to weigh the judge against the model, and where its calls are best spent."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from cemt.corpus.records import source_key
from cemt.decisions.chain import Assessment
from cemt.errors import InputError
from cemt.models.weighing import Weighing

_ONE_IN = 4  # of the marks are set aside for the weighing
_ENOUGH = 200  # for three parameters
_MAJORS_TO_TELL = 10  # marked segments with a major error, before reviewers can overrule the judge
_BANDS = 11  # that are tried
_Z = 1.645  # a proof needs a precision that is about this many standard errors above the one that it states


def learn_weighing(
    marked: Sequence[Assessment], correct: Sequence[bool], precision: float, share: float = 1.0
) -> tuple[Weighing, list[bool]]:
    """The weighing, and for each mark whether its label was spent on it. Only the others can prove a cut.

    Args:
        share: of the segments without a finding, the most that the judge is to be asked about.
    """
    if not 0 < share <= 1:
        raise InputError(f"the judge's share must be above 0 and at most 1, not {share}")
    one_in = max(_ONE_IN, len(marked) // _ENOUGH)
    spent = [source_key(each.segment) % one_in == 0 for each in marked]
    rows = [
        (each.scored.confidence, each.judgement.score, bool(each.judgement.findings()), is_correct, is_spent)
        for each, is_correct, is_spent in zip(marked, correct, spent, strict=True)
        if each.judgement and not each.judgement.failure
    ]
    confidence, score, *flags = np.array(rows, dtype=float).reshape(-1, 5).T
    has_major, kept, teaches = (column > 0 for column in flags)
    majors_kept = kept[teaches & has_major]
    overruled = len(majors_kept) >= _MAJORS_TO_TELL and majors_kept.mean() > 0.5
    weighing = replace(Weighing.fit(confidence[teaches], score[teaches], kept[teaches]), vetoes=not overruled)
    if share < 1 and rows:
        weighing = _with_best_band(weighing, confidence, score, has_major & weighing.vetoes, share, precision)
    return weighing, spent


def _with_best_band(
    weighing: Weighing, confidence: np.ndarray, score: np.ndarray, vetoed: np.ndarray, share: float, precision: float
) -> Weighing:
    """Of the bands of confidence that hold `share` of the rows, the one that lets the most skip review.

    The weighed probabilities stand in for the labels, none of which is read. The highest band wins a tie.
    """
    probability, best, most = weighing(confidence, score), weighing, -1
    for top in np.linspace(1, share, _BANDS):
        floor, ceiling = np.quantile(confidence, [max(0, top - share), top]).tolist()
        band, above = replace(weighing, floor=floor), (confidence >= ceiling) & (top < 1)
        if above.any():
            scores = np.linspace(0, score.min(), 251)
            gaps = weighing(confidence[above], scores[:, None]).mean(axis=1) - probability[above].mean()
            band = replace(band, ceiling=ceiling, usual_score=float(scores[np.abs(gaps).argmin()]))
        eligible = above | ((confidence >= floor) & ~vetoed)
        order = np.argsort(-band(confidence, np.where(above, band.usual_score, score))[eligible])
        sizes = np.arange(1, len(order) + 1)
        needed = precision + _Z * np.sqrt(precision * (1 - precision) / sizes)
        if (accepted := sizes[probability[eligible][order].cumsum() / sizes >= needed].max(initial=0)) > most:
            best, most = band, accepted
    return best
