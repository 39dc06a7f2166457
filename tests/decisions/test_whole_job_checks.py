"""The checks that compare a segment with the rest of its job, in proofs and audits."""

import pytest

import cemt
from cemt.decisions.bound import allowed_mistakes


@pytest.fixture
def job(text_run, fresh):
    """150 segments that no other check flags. The job also translates the first 100 in another way, under one key."""
    segments = [
        cemt.Segment(id=r["id"], source=r["source"], hypotheses=[cemt.Hypothesis(r["references"][0])], key="label")
        for r in fresh[:200]
    ]
    verdicts = cemt.triage(cemt.load(text_run), iter(segments), confidence=0)
    sound = [segment for segment, verdict in zip(segments, verdicts, strict=True) if not verdict.flags][:150]
    others = [
        cemt.Segment(id=n, source=s.source, hypotheses=[cemt.Hypothesis(f"{s.hypotheses[0].text} béch")], key="label")
        for n, s in enumerate(sound[:100] * 2)
    ]
    return sound, others


def marked(segments, wrong):
    for segment in segments:
        segment.hypotheses[0].quality = {"kept": float(segment.id not in wrong)}
    return segments


def test_correct_segments_that_triage_holds_back_prove_nothing(text_run, job):
    sound, others = job
    estimator, wrong = cemt.load(text_run), {segment.id for segment in sound[100::2]}
    segments = marked(sound + others, wrong)
    unchecked = cemt.threshold(estimator, segments, 0.6, checker=cemt.Checker(skip="inconsistent"))
    verdicts = cemt.triage(estimator, segments, confidence=unchecked.cut.confidence)
    accepted = {verdict.id for verdict in verdicts if verdict.verdict == "accept"} & {s.id for s in sound}
    assert len(accepted - wrong) / len(accepted) < 0.6  # so that cut's bound is false for a file

    checked = cemt.threshold(estimator, segments, 0.6)
    assert (checked.cut, checked.flags, checked.evidence.n) == (None, {"whole_job": 100}, 50)


@pytest.mark.parametrize("has_seen_job", [False, True])
def test_wrong_segments_that_a_stream_accepts_still_count(text_run, job, has_seen_job):
    sound, others = job
    estimator, checker = cemt.load(text_run), cemt.Checker().for_job(sound + others) if has_seen_job else None
    assert len(cemt.sample(estimator, sound + others, 150, checker=checker).segments) > 140
    result = cemt.threshold(estimator, marked(sound + others, {s.id for s in sound[:100]}), 0.9, checker=checker)
    assert (result.cut, result.flagged, result.evidence.n) == (None, 0, 150)


def test_a_sample_remembers_what_its_job_flagged(text_run, job, mark, tmp_path):
    sound, others = job
    estimator, held_back = cemt.load(text_run), {segment.id for segment in sound[:100]}
    (drawn := cemt.sample(estimator, sound + others, 150)).save(tmp_path / "marks.csv")
    rows = list(cemt.read(mark(tmp_path / "marks.csv", lambda row: "yes")))
    flagged = sum(row.id in held_back for row in rows)
    assert cemt.threshold(estimator, rows, 0.5).flags == {"whole_job": flagged} and flagged > 10
    assert f"at most about {allowed_mistakes(150 - flagged, 0.8)} are marked no" in str(drawn)

    later = cemt.sample(estimator, sound + others, 150, seed=1).segments
    stream = cemt.triage(estimator, iter(later))
    expected = sum(verdict.verdict == "accept" and verdict.id not in held_back for verdict in stream)
    (pair,) = cemt.audit(estimator, marked(later, set())).languages.values()
    assert pair.marked == expected < len(later) - 10
