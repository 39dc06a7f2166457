"""The review page: a job's segments with their verdicts."""

import base64
import io
import logging
import re
from collections.abc import Iterable
from typing import NamedTuple

import matplotlib
from matplotlib.figure import Figure

from cemt.checks import Checker
from cemt.corpus.records import Segment
from cemt.decisions.acceptance import Acceptance
from cemt.decisions.chain import Chain
from cemt.errors import InputError
from cemt.estimator.estimator import Estimator
from cemt.files import StrPath
from cemt.judge.judge import Judge
from cemt.metrics.outcomes import Outcomes
from cemt.metrics.plots import reliability_figure, risk_coverage_figure, roc_figure
from cemt.metrics.probability import calibration_error
from cemt.metrics.ranking import iroc
from cemt.reports.page_rows import LABELLED_LEVELS, label_by_marks, outcomes, page_rows
from cemt.reports.page_template import noting_left_out, write_page

logger = logging.getLogger(__name__)

_PLOT_INCHES = 3.1
_DEFINITIONS = {  # of the terms that the meaning of "correct" may use
    "references?": "A reference is a person's translation or post-edit.",
    "h?ter": "TER is the number of word edits that turn the translation into the reference, for each word of that.",
    "werg": "WERg is the share of the words that are wrong, extra or missing, against the reference.",
    "bleu|nist": "That score measures the runs of words that the translation shares with the reference.",
    "chrf": "chrF measures the runs of characters that the translation shares with the reference.",
    "da(_raw)?": "DA, or direct assessment, is a rater's score for the translation.",
    "mqm": "MQM is a score made from the errors that a rater marked, weighted by their severity.",
}


class _Plot(NamedTuple):
    address: str
    description: str  # for those who cannot see it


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
    chain = Chain(estimator, checker, judge)
    acceptance = Acceptance(estimator, chain.checker, confidence, chain.judge_signature)
    with noting_left_out() as left_out:
        rows = page_rows(estimator, chain(segments, acceptance))
    for warning in chain.warnings:
        logger.warning(warning)

    levels = [name for name in LABELLED_LEVELS if name in manifest.levels]  # the cut applies to the first
    by_marks = "sentence" in levels and label_by_marks(rows)
    listed = [row.to_dict(levels[0], acceptance.cut_for(row.segment.languages)) for row in rows]
    labelled = [row for row in rows if levels[0] in row.labels]
    meanings = {name: manifest.levels[name].meaning for name in levels}
    stored = acceptance.applied if confidence is None else {}
    defined = " ".join([*meanings.values(), *(cut.meaning or "" for cut in stored.values() if cut)])
    write_page(
        "review.html",
        path,
        title=title,
        data={"hasModel": True, "ownCut": confidence, "rows": listed},
        level=levels[0],
        meanings=meanings,
        definitions=[text for term, text in _DEFINITIONS.items() if re.search(rf"(?i)\b({term})\b", defined)],
        cuts=stored,
        unproved=acceptance.warnings,
        warnings=chain.warnings,
        left_out=left_out,
        has_lists=any(row.list_size > 1 for row in rows),
        has_judge=judge is not None,
        has_omitted=any(row.assessment.omitted for row in rows),
        has_major=any(span.severity == "major" for row in rows for span in row.assessment.doubtful),
        labelled=len(labelled),
        by_marks=by_marks,
        fitted=sum(estimator.sources.fitted_on(row.segment) for row in labelled),
        plots={name: _plots(measured) for name in levels if len(measured := outcomes(rows, name))},
    )


def _plots(rows: Outcomes) -> list[_Plot]:
    assert rows.probability is not None
    area, error = iroc(rows.correct, rows.score), calibration_error(rows.correct, rows.probability)
    figures = [
        (roc_figure({"model": rows}, _PLOT_INCHES), "ROC: one class only" if area is None else f"ROC: IROC {area:.3f}"),
        (reliability_figure(rows, _PLOT_INCHES), f"Reliability: calibration error {error:.3f}"),
        (risk_coverage_figure(rows, _PLOT_INCHES), f"Risk and coverage: {1 - rows.correct.mean():.1%} if all pass"),
    ]
    return [_Plot(_data_address(figure), description) for figure, description in figures]


def _data_address(figure: Figure) -> str:
    """With a fixed salt and no date, the same input gives the same page."""
    svg = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "cemt"}):
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
