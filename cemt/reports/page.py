"""The review page: a job's segments with their verdicts."""

import base64
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np

from cemt.checks import Checker
from cemt.corpus.chunk import Chunk, runs
from cemt.corpus.records import Segment, changed, source_key
from cemt.decisions.triage import Assessment, Chain
from cemt.errors import InputError
from cemt.estimator.estimator import Estimator
from cemt.estimator.oversized import OVER_LIMIT
from cemt.estimator.spans import most_suspect
from cemt.files import StrPath
from cemt.judge.judge import Judge
from cemt.judge.reply import finding_of
from cemt.metrics.outcomes import Outcomes
from cemt.metrics.plots import reliability_figure, risk_coverage_figure, roc_figure
from cemt.metrics.probability import calibration_error
from cemt.metrics.ranking import iroc
from cemt.reports.page_text import Passage, segment_row
from cemt.reports.pages import numbered, read_all, write_page

_PLOT_INCHES = 3.1
_LABELLED_AT_ONCE = 100_000  # characters
_DEFINITIONS = {  # of the terms that the meaning of "correct" may use
    "references?": "A reference is a person's translation or post-edit.",
    "h?ter": "TER is the number of word edits that turn the translation into the reference, for each word of that.",
    "werg": "WERg is the share of the words that are wrong, extra or missing, against the reference.",
    "bleu|nist": "That score measures the runs of words that the translation shares with the reference.",
    "chrf": "chrF measures the runs of characters that the translation shares with the reference.",
    "da(_raw)?": "DA, or direct assessment, is a rater's score for the translation.",
    "mqm": "MQM is a score made from the errors that a rater marked, weighted by their severity.",
}


class _Row(NamedTuple):
    assessment: Assessment
    segment: Segment  # with its first hypothesis alone
    list_size: int
    labels: dict[str, list[bool]]  # by level: one for the sentence, one for each word

    @classmethod
    def of(cls, assessment: Assessment) -> "_Row":
        """The features have seen the whole list, and the page need not keep it in memory."""
        segment = changed(assessment.segment, hypotheses=assessment.segment.hypotheses[:1])
        return cls(assessment._replace(segment=segment), segment, len(assessment.segment.hypotheses), {})

    def confidences(self, level: str) -> list[Any]:
        if level == "sentence":
            return [self.assessment.confidence]
        return [word.confidence for word in self.assessment.scored.words or []]


def write_report(
    estimator: Estimator,
    segments: Iterable[Segment],
    path: StrPath,
    *,
    title: str = "Translations",
    confidence: float | None = None,
    checker: Checker | None = None,
    judge: Judge | None = None,
) -> None:
    """Write a page that lists each segment's first hypothesis, least confident first, with triage's verdicts.

    Segments with the references or human labels that the model's "correct" is defined by also give precision and plots.

    Args:
        confidence: the cut that the page opens with, in place of the stored ones. With neither, it accepts nothing.
        checker: the checks to run; by default, the usual ones.
        judge: an LLM to ask about the segments that this cut could accept or, without a cut, about all unflagged ones.
    """
    manifest = estimator.manifest
    for name, level in manifest.levels.items():
        if not level.has_confidence:
            raise InputError(f"the page needs probabilities, and the {name} model has none; run cemt calibrate first")
    if judge is not None:
        manifest.need_sentences("a judge")
    checker = (checker or Checker()).for_job(segments) if isinstance(segments, list | tuple) else checker
    chain = Chain(estimator, checker, judge, confidence)
    rows, left_out = read_all(map(_Row.of, chain.assess(segments)))
    chain.warn()

    levels = [name for name in ("sentence", "word") if name in manifest.levels]  # the cut applies to the first
    for name in levels:
        _add_labels(estimator, name, rows)
    by_marks = "sentence" in levels and _add_marks(rows)
    listed = numbered([_listed(row, levels[0]) for row in rows])
    labelled = [row for row in rows if levels[0] in row.labels]
    meanings = {name: manifest.levels[name].meaning for name in levels}
    stored = chain.acceptance.applied if confidence is None else {}
    defined = " ".join([*meanings.values(), *(cut.meaning or "" for cut in stored.values() if cut)])
    write_page(
        "review.html",
        path,
        title,
        {"hasModel": True, "ownCut": confidence, "rows": listed},
        level=levels[0],
        meanings=meanings,
        definitions=[text for term, text in _DEFINITIONS.items() if re.search(rf"(?i)\b({term})\b", defined)],
        cuts=stored,
        unproved=chain.acceptance.warnings,
        warnings=chain.warnings,
        left_out=left_out,
        has_lists=any(row.list_size > 1 for row in rows),
        has_judge=judge is not None,
        has_omitted=any(row.assessment.omitted for row in rows),
        has_major=any(span.severity == "major" for row in rows for span in row.assessment.doubtful),
        labelled=len(labelled),
        by_marks=by_marks,
        fitted=sum(estimator.sources.fitted_on(row.segment) for row in labelled),
        plots={name: images for name in levels if (images := list(_plots(rows, name)))},
    )


def _add_labels(estimator: Estimator, level: str, rows: Sequence[_Row]) -> None:
    """To the rows that have the references or human labels by which the model defines correct."""
    labels = estimator.manifest.labels(level)
    rows = [row for row in rows if OVER_LIMIT not in row.assessment.flags]
    rows = [row for row in rows if labels.applies(row.segment, row.segment.hypotheses[0])]
    correct: list[list[bool]] = []
    for segments in runs((row.segment for row in rows), _LABELLED_AT_ONCE):
        chunk = Chunk(segments, estimator.manifest.tokenizer)
        correct += chunk.rows(level).split(labels.is_correct(estimator.labels(level, chunk, segments)).tolist())
    for row, each in zip(rows, correct, strict=True):
        row.labels[level] = each


def _add_marks(rows: Sequence[_Row]) -> bool:
    """Where no sentence has the model's kind of label, reviewers' marks serve. True if they do."""
    if any("sentence" in row.labels for row in rows):
        return False
    for row in rows:
        if (kept := (row.segment.hypotheses[0].quality or {}).get("kept")) in (0, 1):
            row.labels["sentence"] = [bool(kept)]
    return any("sentence" in row.labels for row in rows)


def _listed(row: _Row, level: str) -> dict[str, Any]:
    """What the page's scripts read. At the word level, a segment is as good as its worst word."""
    assessment, scored, labels = row.assessment, row.assessment.scored, row.labels.get(level)
    flags, majors_are_findings = assessment.flags, assessment.findings != assessment.objections
    errors = assessment.judgement.errors if assessment.judgement else []
    remarks = [error for error in errors if not (majors_are_findings and error.severity == "major")]

    def ranges(passage: Passage) -> dict[str, Any]:
        is_source = passage.side == "source"
        words, marked = (scored.source_words, assessment.omitted) if is_source else (scored.words, assessment.doubtful)
        found: dict[str, Any] = {
            "words": [[*passage.place(w.start, w.end), int(100 * (w.confidence or 0))] for w in words or []],
            "marked": [[*passage.place(span.start, span.end), span.severity] for span in marked],
            "remarked": passage.places(remarks),
        }
        if not is_source:
            found["wrong"] = [n for n, is_right in enumerate(row.labels.get("word", [])) if not is_right]
            if not (assessment.doubtful or assessment.omitted):
                found["suspect"] = passage.places(most_suspect(scored.text, words))
        return found

    return segment_row(row.segment, assessment.findings, ranges) | {
        "remarks": [(finding.flag, finding.message) for finding in map(finding_of, remarks)],
        "confidence": min(row.confidences(level), default=0 if flags else 1),
        "cut": assessment.cut and assessment.cut.confidence,
        "unjudged": not (assessment.eligible or flags),
        "correct": None if labels is None else all(labels) and not (level == "word" and "empty" in flags),
    }


def _plots(rows: Sequence[_Row], level: str) -> Iterator[tuple[str, str]]:
    """Each plot of the labelled rows as a data address, with a description for those who cannot see it."""
    rows = [row for row in rows if row.labels.get(level)]
    if not rows:
        return
    correct = np.array([label for row in rows for label in row.labels[level]])
    confidence = np.array([p for row in rows for p in row.confidences(level)], float)
    sources = np.repeat([source_key(row.segment) for row in rows], [len(row.labels[level]) for row in rows])
    outcomes = Outcomes(correct, confidence, confidence, sources, None)
    area, error = iroc(correct, confidence), calibration_error(correct, confidence)
    roc = "ROC: one class only" if area is None else f"ROC: IROC {area:.3f}"
    for figure, description in (
        (roc_figure({"model": outcomes}, _PLOT_INCHES), roc),
        (reliability_figure(outcomes, _PLOT_INCHES), f"Reliability: calibration error {error:.3f}"),
        (risk_coverage_figure(outcomes, _PLOT_INCHES), f"Risk and coverage: {1 - correct.mean():.1%} if all pass"),
    ):
        svg = io.BytesIO()
        with matplotlib.rc_context({"svg.hashsalt": "cemt"}):  # with that and no date, one input gives one page
            figure.savefig(svg, format="svg", metadata={"Date": None})
        yield f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}", description
