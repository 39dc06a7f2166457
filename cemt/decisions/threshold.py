"""From labelled segments to a proven cut for each language pair, with the conditions of the bound seen to."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec.structs import asdict, replace

from cemt.checks import Checker
from cemt.corpus.findings import Finding
from cemt.corpus.records import Segment, source_key
from cemt.decisions import draws
from cemt.decisions.bound import find_cut
from cemt.decisions.marks import Mark, draws_of, marks_for
from cemt.decisions.tally import by_flag
from cemt.decisions.threshold_result import PairResult, ThresholdResult
from cemt.decisions.triage import Assessment, Triage
from cemt.errors import InputError
from cemt.estimator.cut import Cut, Weighing
from cemt.estimator.estimator import Estimator
from cemt.judge.judge import Judge, failure_warning

_MOST_FAILURES = 0.05  # the share of the marks that a judge may leave without a verdict
_ONE_IN = 4  # of the marks are spent on weighing a judge,
_ENOUGH_TO_WEIGH = 200  # but not many more than this
_MAJORS_TO_TELL = 10  # marked segments with a major error, before reviewers can overrule the judge
_FLAGGED_IN_JOB = Finding("whole_job", "A check that compares it with the rest of its job flags it.")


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
    if not (0 < precision < 1 and 0.5 <= level < 1):
        raise InputError(f"precision must lie between 0 and 1, and level between 0.5 and 1: got {precision}, {level}")
    checker = (checker or Checker()).for_job([])  # as for a stream, even if the caller has shown it a job
    job = Triage(estimator, confidence=0, checker=checker, judge=judge)  # which accepts all that any cut could
    if judge is None and judge_share != 1:
        raise InputError("a share for the judge needs a judge")
    if job.model_reads_judge and judge_share != 1:
        raise InputError("this model was trained on the judge's score, so it cannot do with a share of its answers")
    if not 0 < judge_share <= 1:
        raise InputError(f"the judge's share must be above 0 and at most 1, not {judge_share}")
    marks = marks_for(estimator, segments, max_ter)
    by_pair, left_out = marks.by_pair(estimator, checker)
    pairs = {}
    for pair, members in by_pair.items():
        fresh = _fresh(members, job)
        left_out["fitted"] += len(members) - len(fresh)
        unproved = Cut(1.0, precision, level, languages=pair, meaning=marks.meaning, samples=_sample_names(fresh))
        earlier = estimator.manifest.all_cuts.get(pair)
        if earlier and earlier.refuted and set(earlier.samples) & set(unproved.samples):
            raise InputError(
                f"the audit of {earlier.refuted} refuted the cut that these marks proved, so they no longer stand for"
                " your text; draw a new sample with cemt sample"
            )
        pairs[pair] = _prove(unproved, fresh, job, judge_share)
    job.warn()
    result = ThresholdResult(marks.meaning, pairs, left_out["fitted"], left_out["repeated"], left_out["unlabelled"])
    if not any(pair.evidence for pair in pairs.values()):
        raise InputError(_why_none(result))
    for cut in filter(None, result.languages.values()):
        estimator.manifest.set_cut(cut)
    return result


def _sample_names(marks: Sequence[Mark]) -> tuple[str, ...]:
    """Marks that cemt did not draw are named after their text."""
    return tuple(draws_of(marks)) or (draws.digest(sorted(draws.text_digest(mark.segment) for mark in marks)),)


def _fresh(marks: Sequence[Mark], job: Triage) -> list[Mark]:
    """Those whose labels have had no say in the order of the segments.

    A calibration keeps that order, so the sample that it was fitted to can still prove a cut, unless a judge is weighed
    against the calibrated confidence.
    """
    for draw in draws_of(marks).values():
        if draws.REVIEWED in draw.passed_over:
            raise InputError("this sample was drawn with --accepted, for cemt audit; draw one without that for a cut")
        if draws.DOUBTED in draw.passed_over and job.model_reads_judge:
            raise InputError("the judge's score changes which segments are most confident; draw without --share")
        draw.check_covers(job)
    same_order, sources = None if job.judge else draws.model_digest(job), job.estimator.sources
    return [m for m in marks if (m.draw and m.draw.model == same_order) or not sources.fitted_on(m.segment)]


def _prove(unproved: Cut, marks: Sequence[Mark], job: Triage, judge_share: float) -> PairResult:
    """`unproved` says what is asked for. A row that a reviewer has skipped counts as wrong."""
    assert unproved.precision
    assessed = list(job.assess(mark.segment for mark in marks))
    floor, weighing, spent = _floor(marks, assessed), None, [False] * len(marks)
    if job.judge and marks:
        weighing, spent = learn_weighing(assessed, [bool(mark.correct) for mark in marks], judge_share)
        weighing = replace(weighing, floor=max(weighing.floor, floor))
    rows = [(m, _at_worst(m, each, weighing)) for m, each, used in zip(marks, assessed, spent, strict=True) if not used]

    correct = np.array([bool(mark.correct) for mark, _ in rows], bool)
    confidence = np.array([each.confidence for _, each in rows])
    eligible = np.array([each.eligible and (each.scored.confidence or 0) >= floor for _, each in rows], bool)
    passed_over = "".join(mark.passed_over for mark in marks)
    result = PairResult(
        used=len(rows),
        flagged=sum(bool(each.findings) for _, each in rows),
        flags=dict(Counter(flag for _, each in rows for flag in each.flags)),
        skipped=sum(mark.correct is None for mark, _ in rows),
        weighed_on=sum(spent),
        scope="confident" if draws.DOUBTED in passed_over else "unflagged" if passed_over else "all",
        correct_anyway=float(correct.mean()) if rows else None,
    )
    if not eligible.any():
        return result
    found = result.evidence = find_cut(confidence[eligible], correct[eligible], unproved.precision, unproved.level)
    if found.threshold is None:
        return result
    accepted = eligible & (confidence >= found.threshold)
    result.errors_caught = None if correct.all() else float(np.mean(~accepted[~correct]))
    stands_for = float(np.sum([mark.draw.pool / mark.draw.size if mark.draw else 1 for mark, _ in rows]))
    result.cut = replace(
        unproved,
        confidence=found.threshold,
        segments=round(stands_for),
        coverage=found.accepted / stands_for,
        weighing=weighing,
        **asdict(job.acceptance.signature),
    )
    return result


def _at_worst(mark: Mark, assessment: Assessment, weighing: Weighing | None) -> Assessment:
    """As the proof counts it: a check of the whole job holds back a correct segment, but never a wrong one.

    A file gets those checks and a stream does not, and the bound then holds for both. Whether a row is left out depends
    on its label, but the rows that stay are still a random sample of the segments that would stay.
    """
    held_back = [_FLAGGED_IN_JOB] if mark.flagged_in_job and mark.correct else []
    return assessment._replace(objections=assessment.objections + held_back, cut=Cut(0.0, weighing=weighing))


def _floor(marks: Sequence[Mark], assessed: Sequence[Assessment]) -> float:
    """The model's confidence from which all samples are random. One that took the most confident says nothing below."""
    lowest: dict[str, float] = {}
    for mark, each in zip(marks, assessed, strict=True):
        if mark.draw and draws.DOUBTED in mark.draw.passed_over:
            lowest[mark.draw.sample] = min(lowest.get(mark.draw.sample, 1.0), each.confidence)
    return max(lowest.values(), default=0.0)


def learn_weighing(marked: Sequence[Assessment], correct: Sequence[bool], share: float) -> tuple[Weighing, list[bool]]:
    """How to weigh the judge, and for each mark whether its label was spent on that. Only the others can prove a cut.

    Args:
        share: of the segments without a finding, the most that the judge is to be asked about: the most confident.
    """
    failures = Counter(each.judgement.failure for each in marked if each.judgement and each.judgement.failure)
    if failures.total() > _MOST_FAILURES * len(marked):
        raise InputError(f"{failure_warning(failures)}; a cut needs its answers, so run this again when it gives them")
    one_in = max(_ONE_IN, len(marked) // _ENOUGH_TO_WEIGH)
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
    floor = float(np.quantile(confidence, 1 - share)) if share < 1 and rows else 0.0
    weighing = Weighing.fit(confidence[teaches], score[teaches], kept[teaches])
    return replace(weighing, vetoes=not overruled, floor=floor), spent


def _why_none(result: ThresholdResult) -> str:
    if result.flagged:
        flags = by_flag(result.flags)
        return f"all {result.flagged:,} new translations have a flag ({flags}), so none could be accepted"
    if result.fitted:
        return (
            f"the model was trained or tuned on the sources of all {result.fitted:,} segments, and a cut needs others;"
            " give new ones, or train with data.holdout=0.2 and give the run's holdout.jsonl"
        )
    if result.unlabelled:
        return f"none of the {result.unlabelled:,} new segments has a label"
    return "the segments are too few to weigh the judge and to prove a cut"
