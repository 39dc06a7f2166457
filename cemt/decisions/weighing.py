"""Learning from marks how to weigh the judge against the model, without spoiling the proof of a cut."""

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
    """The weighing, and for each mark whether it was spent on it. Only the others can prove a cut.

    Args:
        share: of the segments without a finding, the most that the judge is to be asked about: the most confident.
    """
    if not 0 < share <= 1:
        raise InputError(f"the judge's share must be above 0 and at most 1, not {share}")
    one_in = max(_ONE_IN, len(marked) // _ENOUGH)
    spent = [source_key(each.segment) % one_in == 0 for each in marked]
    rows = [
        (each.scored.confidence, each.judgement.score, is_correct, bool(each.judgement.findings()))
        for each, is_correct, is_spent in zip(marked, correct, spent, strict=True)
        if is_spent and each.judgement and not each.judgement.failure
    ]
    confidence, score, kept, has_major = np.array(rows, dtype=float).reshape(-1, 4).T
    overruled = has_major.sum() >= _MAJORS_TO_TELL and kept[has_major > 0].mean() > 0.5
    candidates = [each.scored.confidence or 0.0 for each in marked if not each.objections]  # no label is read here
    floor = float(np.quantile(candidates, 1 - share)) if share < 1 and candidates else 0.0
    return replace(Weighing.fit(confidence, score, kept), vetoes=not overruled, floor=floor), spent
