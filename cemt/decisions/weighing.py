"""Learning from marks how to weigh the judge against the model."""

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


def learn_weighing(
    marked: Sequence[Assessment], correct: Sequence[bool], share: float = 1.0
) -> tuple[Weighing, list[bool]]:
    """The weighing, and for each mark whether its label was spent on it. Only the others can prove a cut.

    Args:
        share: of the segments without a finding, the most that the judge is to be asked about: the most confident.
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
        weighing = replace(weighing, floor=float(np.quantile(confidence, 1 - share)))
    return weighing, spent
