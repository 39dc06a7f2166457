"""From labelled segments to a proven cut for each language pair, with the conditions of the bound seen to."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec.structs import asdict, replace

from cemt.checks import Checker
from cemt.corpus.records import Segment
from cemt.decisions import draws
from cemt.decisions.bound import check_target, find_cut
from cemt.decisions.chain import Assessment, Chain
from cemt.decisions.marks import Mark, draws_of, marks_for
from cemt.decisions.threshold_result import PairResult, ThresholdResult, tally
from cemt.decisions.weighing import learn_weighing
from cemt.errors import InputError
from cemt.estimator.cut import Cut
from cemt.estimator.estimator import Estimator
from cemt.judge.judge import Judge
from cemt.judge.usage import failure_warning

logger = logging.getLogger(__name__)

_MOST_FAILURES = 0.05  # the share of the marks that a judge may leave without a verdict


def threshold(
    estimator: Estimator,
    segments: Iterable[Segment],
    precision: float,
    *,
    level: float = 0.95,
    checker: Checker | None = None,
    max_ter: float | None = None,
    judge: Judge | None = None,
    judge_share: float = 1.0,
) -> ThresholdResult:
    """Find each language pair's cut that accepts the most at `precision` or better, and give it to the estimator.

    The rows of the bound must be independent and new to the model, so it takes the first hypothesis of each source that
    the model was neither trained nor tuned on. As in triage, a segment is accepted only if neither `checker` nor the
    model flags it. In the result, `languages` has each pair's `Cut` or None, and `cut` that of the only pair.

    Args:
        segments: with reviewers' marks, or with the labels that the model was trained on.
        max_ter: for post-edits: a translation is correct up to this TER.
        judge: the bound is then for the model and the judge, weighed together.
        judge_share: the judge is to be asked about at most this share of the unflagged segments.
    """
    check_target(precision, level)
    if not estimator.manifest.need_sentences("a cut").has_confidence:
        raise InputError("a cut needs probabilities, and this model has none; run cemt calibrate first")
    if judge is None and judge_share != 1:
        raise InputError("a share for the judge needs a judge")
    marks = marks_for(estimator, segments, max_ter)
    chain = Chain(estimator, checker, judge)  # without the checks of a whole job, which a stream is not given
    if chain.model_reads_judge and judge_share != 1:
        raise InputError("this model was trained on the judge's score, so it cannot do with a share of its answers")
    left_out: Counter[str] = Counter()
    pairs = {}
    for pair, members in marks.by_pair(estimator, left_out).items():
        fresh = _fresh(members, chain)
        left_out["fitted"] += len(members) - len(fresh)
        unproved = Cut(1.0, precision, level, languages=pair, meaning=marks.meaning, samples=_samples(fresh))
        earlier = estimator.manifest.all_cuts.get(pair)
        if earlier and earlier.refuted and set(earlier.samples) & set(unproved.samples):
            raise InputError(
                f"the audit of {earlier.refuted} refuted the cut that these marks proved, so they no longer stand for"
                " your text; draw a new sample with cemt sample"
            )
        pairs[pair] = _prove(unproved, fresh, chain, judge_share)
    for warning in chain.warnings:
        logger.warning(warning)
    result = ThresholdResult.of(pairs, marks.meaning, left_out)
    if not any(pair.evidence for pair in pairs.values()):
        raise InputError(_why_none(result))
    for cut in filter(None, result.languages.values()):
        estimator.manifest.set_cut(cut)
    return result


def _samples(marks: Sequence[Mark]) -> tuple[str, ...]:
    """Their names. Marks that cemt did not draw are named after their text."""
    return tuple(draws_of(marks)) or (draws.digest(sorted(draws.text_digest(mark.segment) for mark in marks)),)


def _fresh(marks: Sequence[Mark], chain: Chain) -> list[Mark]:
    """Those whose labels have had no say in the order of the segments.

    A calibration keeps that order, so the sample that it was fitted to can still prove a cut, unless a judge is weighed
    against the calibrated confidence.
    """
    estimator = chain.estimator
    for draw in draws_of(marks).values():
        if draws.REVIEWED in draw.passed_over:
            raise InputError("this sample was drawn with --accepted, for cemt audit; draw one without that for a cut")
        if draws.DOUBTED in draw.passed_over and chain.model_reads_judge:
            raise InputError("the judge's score changes which segments are most confident; draw without --share")
        draw.check_covers(estimator, chain.checker)
    same_order = None if chain.judge else draws.model_digest(estimator)
    return [m for m in marks if (m.draw and m.draw.model == same_order) or not estimator.sources.fitted_on(m.segment)]


def _prove(unproved: Cut, marks: Sequence[Mark], chain: Chain, judge_share: float) -> PairResult:
    """`unproved` says what is asked for. A row that a reviewer has skipped counts as wrong."""
    assert unproved.precision
    rows = list(zip(marks, chain(mark.segment for mark in marks), strict=True))
    floor, weighing, spent = _floor(rows), None, [False] * len(rows)
    if chain.judge and rows:
        _check_answered([each for _, each in rows])
        labels = [bool(mark.correct) for mark in marks]
        weighing, spent = learn_weighing([each for _, each in rows], labels, judge_share)
        weighing = replace(weighing, floor=max(weighing.floor, floor))
    rows = [(m, each._replace(weighing=weighing)) for (m, each), used in zip(rows, spent, strict=True) if not used]

    correct = np.array([bool(mark.correct) for mark, _ in rows], bool)
    confidence = np.array([each.confidence for _, each in rows])
    eligible = np.array([each.eligible and (each.scored.confidence or 0) >= floor for _, each in rows], bool)
    result = PairResult(
        used=len(rows),
        flagged=sum(bool(each.findings) for _, each in rows),
        flags=dict(Counter(flag for _, each in rows for flag in each.flags)),
        skipped=sum(mark.correct is None for mark, _ in rows),
        weighed_on=sum(spent),
        scope=_scope(marks),
        correct_anyway=float(correct.mean()) if rows else None,
    )
    if not eligible.any():
        return result
    found = result.evidence = find_cut(confidence[eligible], correct[eligible], unproved.precision, unproved.level)
    if found.threshold is None:
        return result
    accepted = eligible & (confidence >= found.threshold)
    result.errors_caught = None if correct.all() else float(np.mean(~accepted[~correct]))
    stands_for = np.array([mark.draw.pool / mark.draw.size if mark.draw else 1 for mark, _ in rows])
    result.cut = replace(
        unproved,
        confidence=found.threshold,
        segments=round(float(stands_for.sum())),
        coverage=found.accepted / float(stands_for.sum()),
        weighing=weighing,
        **asdict(chain.signature),
    )
    return result


def _floor(rows: Sequence[tuple[Mark, Assessment]]) -> float:
    """The model's confidence from which all samples are random. One that took the most confident says nothing below."""
    lowest: dict[str, float] = {}
    for mark, each in rows:
        if mark.draw and draws.DOUBTED in mark.draw.passed_over:
            lowest[mark.draw.sample] = min(lowest.get(mark.draw.sample, 1.0), each.scored.confidence or 0.0)
    return max(lowest.values(), default=0.0)


def _scope(marks: Sequence[Mark]) -> str:
    """What the marks are a sample of."""
    passed_over = {cause for mark in marks for cause in mark.passed_over}
    return "confident" if draws.DOUBTED in passed_over else "unflagged" if passed_over else "all"


def _check_answered(assessments: Sequence[Assessment]) -> None:
    failures = Counter(each.judgement.failure for each in assessments if each.judgement and each.judgement.failure)
    if failures.total() > _MOST_FAILURES * len(assessments):
        raise InputError(f"{failure_warning(failures)}; a cut needs its answers, so run this again when it gives them")


def _why_none(result: ThresholdResult) -> str:
    if result.flagged:
        return f"all {result.flagged:,} new translations have a flag ({tally(result.flags)}), so none could be accepted"
    if result.fitted:
        return (
            f"the model was trained or tuned on the sources of all {result.fitted:,} segments, and a cut needs others;"
            " give new ones, or train with data.holdout=0.2 and give the run's holdout.jsonl"
        )
    if result.unlabelled:
        return f"none of the {result.unlabelled:,} new segments has a label"
    return "the segments are too few to weigh the judge and to prove a cut"
