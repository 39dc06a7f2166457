"""Labels in the forms that teams have them, brought to one: whether each segment is correct, and what that means."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from cemt.checks import Checker
from cemt.corpus.chunk import Chunk, runs
from cemt.corpus.records import Segment, changed, fault, source_key
from cemt.corpus.tokens import tokenizer
from cemt.decisions.draws import Draw, is_flagged_in_job, whole_samples
from cemt.errors import InputError
from cemt.estimator.estimator import Estimator
from cemt.estimator.oversized import measurable
from cemt.estimator.pairs import pair_of
from cemt.formats.values import parse_severity
from cemt.labels.config import SentenceLabels
from cemt.resources.measure_counts import MeasureCounts

MAJOR_ERRORS = "major_errors"  # under `quality`: how many a list of errors has for the translation
BY_REVIEWER = "a reviewer "  # how the meaning of a mark begins

_KEPT = SentenceLabels("given", name="kept", threshold=1.0)
_CHUNK_SIZE = 100_000  # characters labelled at once
_HOW_TO_MARK = (
    "Give a column named kept, with yes or no (for another heading, --columns kept:HEADING); a column named severity;"
    " a list of the wrong segments, with --errors FILE; or post-edits with a rule, such as --max-ter 0.1"
)


class Mark(NamedTuple):
    segment: Segment
    correct: bool | None  # of its first hypothesis; None for a row that a reviewer has skipped
    draw: Draw | None
    flagged_in_job: bool  # by a check of the whole job: among the marks, or in the job that it was drawn from

    @property
    def passed_over(self) -> str:
        return self.draw.passed_over if self.draw else ""


class Marks(NamedTuple):
    """Labelled segments. `labels` measures them, and `meaning` completes "a segment is correct if ..."."""

    segments: list[Segment]
    labels: SentenceLabels
    meaning: str

    def by_pair(self, estimator: Estimator, checker: Checker) -> tuple[dict[str, list[Mark]], Counter[str]]:
        """The marks of each language pair, each source once, and how many are left out for each cause."""
        marks, left_out = list(self._marks(estimator, checker)), Counter[str]()
        ends = {mark.draw.sample: mark.draw.position for mark in marks if mark.draw and mark.correct is not None}
        pairs: dict[str, dict[int, Mark]] = {}
        for mark in marks:
            members = pairs.setdefault(pair_of(mark.segment.languages), {})
            if mark.draw.position > ends.get(mark.draw.sample, 0) if mark.draw else mark.correct is None:
                left_out["unlabelled"] += 1  # a sample ends at its last mark
            elif members.setdefault(source_key(mark.segment), mark) is not mark:
                left_out["repeated"] += 1
        return {pair: list(members.values()) for pair, members in pairs.items()}, left_out

    def _marks(self, estimator: Estimator, checker: Checker) -> Iterator[Mark]:
        learned = estimator.resources[MeasureCounts(self.labels)] if self.labels.definition.fit else None
        checker = checker.for_job(self.segments)
        for run in runs(self.segments, _CHUNK_SIZE):
            chunk = Chunk(run, estimator.manifest.tokenizer)
            values = self.labels.values(chunk, run, learned)[chunk.lists.starts]
            for segment, value, correct in zip(run, values, self.labels.is_correct(values), strict=True):
                draw = Draw.of(segment)
                flagged = (draw and draw.flagged_in_job and checker.job_checks) or is_flagged_in_job(segment, checker)
                yield Mark(segment, None if np.isnan(value) else bool(correct), draw, bool(flagged))


def marks_for(estimator: Estimator, segments: Iterable[Segment], max_ter: float | None = None) -> Marks:
    """Labelled by `max_ter` if it is given; else by the model's own measure if all have that; else by their marks."""
    own, level = estimator.manifest.sentence, estimator.manifest.need_sentences("a label")
    rows = whole_samples(list(measurable(segments, tokenizer(estimator.manifest.tokenizer))))
    if not rows:
        raise InputError("the input has no segments")
    if all(row.row and row.row.cells.get("verdict") == "review" for row in rows):
        raise InputError("these are only rows that triage sent to review, so no random sample; use cemt sample")
    sampled = Draw.of(rows[0]) is not None
    if max_ter is not None:
        if not 0 <= max_ter < 1:
            raise InputError(f"the highest TER is a share of the words, from 0 to below 1, not {max_ter}")
        labels = SentenceLabels("ter", threshold=max_ter, lowercase=False, partial=sampled)
        return Marks(_each_drawn_once(rows), labels, labels.meaning())
    measured = [own.applies(row, row.hypotheses[0]) for row in rows]
    has_marks = not all(measured) and any(_mark(row) is not None or row.hypotheses[0].errors_by for row in rows)
    if has_marks or is_kept(own) or (sampled and not any(measured)):
        return _from_marks(rows, sampled)
    return Marks(_each_drawn_once(rows), dataclasses.replace(own, partial=own.partial or sampled), level.meaning)


def draws_of(marks: Iterable[Mark]) -> dict[str, Draw]:
    """How each sample among them was drawn, by its name."""
    return {mark.draw.sample: mark.draw for mark in marks if mark.draw}


def is_kept(labels: SentenceLabels) -> bool:
    return (labels.measure, labels.name, labels.threshold) == (_KEPT.measure, _KEPT.name, _KEPT.threshold)


def unlabelled(segment: Segment) -> Segment:
    no_labels = dict.fromkeys(["quality", "errors", "errors_by", "tags", "source_tags"])
    hypotheses = [replace(hypothesis, **no_labels) for hypothesis in segment.hypotheses]
    copy = changed(segment, references=[], reference_words=None, hypotheses=hypotheses)
    copy.row = None  # whose cells may be labels too
    return copy


def _each_drawn_once(rows: Sequence[Segment]) -> list[Segment]:
    """Of several reviewers' copies of a drawn row, the first that has a post-edit."""
    merged: dict[object, Segment] = {}
    for number, row in enumerate(rows):
        key = Draw.of(row) or number
        if key not in merged or not merged[key].references:
            merged[key] = row
    return list(merged.values())


def _from_marks(rows: Sequence[Segment], sampled: bool) -> Marks:
    """Where a translation has several marks, from several reviewers or for several errors, a no outweighs a yes."""
    if judges := [row.hypotheses[0].errors_by for row in rows if row.hypotheses[0].errors_by and _mark(row) is None]:
        raise InputError(
            f"{len(judges):,} segments have the errors of the judge {judges[0]} in place of a reviewer's mark;"
            " mark them, or give the marks as they were before cemt judge"
        )
    copies: dict[object, list[Segment]] = {}
    for row in rows:
        name = row.id if _cell(row, "severity") is None else None  # in an LQA sheet, it may number the errors
        key = Draw.of(row) or (name, pair_of(row.languages), source_key(row), row.hypotheses[0].text)
        copies.setdefault(key, []).append(row)
    marks = [min((m for m in map(_mark, same) if m is not None), default=None) for same in copies.values()]
    firsts = [same[0] for same in copies.values()]
    if all(mark is None for mark in marks):
        raise fault(rows[0], f"no segment is marked. {_HOW_TO_MARK}")
    if None in marks and not sampled:
        raise fault(
            firsts[marks.index(None)],
            f"this and {marks.count(None) - 1:,} more rows have no mark, so the marked ones may be hand-picked; mark"
            " them all, draw some with cemt sample, or give the wrong ones as --errors FILE beside the whole job",
        )
    says_kept = any("kept" in (row.hypotheses[0].quality or ()) for row in rows)
    if not (says_kept or sampled) and all(row.row and _severities(row) for row in rows):
        raise InputError("every row has an error, so the sound segments are missing; give the job, with --errors FILE")
    meaning = BY_REVIEWER + ("marked it as kept" if says_kept else "found no major error in it")
    return Marks(list(map(_with_mark, firsts, marks)), dataclasses.replace(_KEPT, partial=True), meaning)


def _mark(row: Segment) -> bool | None:
    first = row.hypotheses[0]
    quality = first.quality or {}
    if (kept := quality.get("kept")) is not None:
        if kept not in (0, 1):
            raise fault(row, f"kept is 1 for yes or 0 for no, not {kept:g}; turn ratings on a scale into yes and no")
        return bool(kept)
    if MAJOR_ERRORS in quality:
        return quality[MAJOR_ERRORS] == 0
    severities = _severities(row)
    is_sheet = _cell(row, "severity") is not None and _cell(row, "kept") is None  # where an empty cell means no error
    return "major" not in severities if severities or is_sheet or first.rater_errors is not None else None


def _severities(row: Segment) -> list[str | None]:
    """Of its errors, in a table's column or in a record."""
    stated = parse_severity(_cell(row, "severity") or "", row.origin)
    return [stated] if stated else [error.severity for error in row.hypotheses[0].rater_errors or ()]


def _cell(row: Segment, role: str) -> str | None:
    """None if the segment's table has no such column."""
    return row.row.by_role.get(role) if row.row else None


def _with_mark(row: Segment, mark: bool | None) -> Segment:
    first, *others = row.hypotheses
    quality = first.quality if mark is None else (first.quality or {}) | {"kept": float(mark)}
    return changed(row, hypotheses=[replace(first, quality=quality), *others])
