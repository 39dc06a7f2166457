"""The review page: one HTML file that needs no network."""

import base64
import io
from collections.abc import Iterable
from typing import NamedTuple

import jinja2
import matplotlib
import numpy as np
from matplotlib.figure import Figure

from cemt.checks import Checker
from cemt.corpus.records import Segment, source_key
from cemt.decisions.acceptance import Acceptance
from cemt.decisions.verdicts import assess
from cemt.errors import InputError
from cemt.estimator.estimator import Estimator
from cemt.files import StrPath, output
from cemt.metrics.outcomes import Outcomes
from cemt.metrics.plots import reliability_figure, risk_coverage_figure, roc_figure
from cemt.metrics.probability import calibration_error
from cemt.metrics.ranking import iroc
from cemt.reports.page_rows import LABELLED_LEVELS, outcomes, page_rows

_PLOT_INCHES = 3.1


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
) -> None:
    """Write a page that lists each segment's first hypothesis, least confident first, with triage's verdicts.

    Segments with the references or human labels that the model's "correct" is defined by also give precision and plots.

    Args:
        confidence: the cut that the page opens with, in place of the stored one. With neither, it accepts nothing.
        checker: the checks to run; by default, the usual ones.
    """
    manifest, checker = estimator.manifest, (checker or Checker()).for_one_input()
    for name, level in manifest.levels.items():
        if not level.has_confidence:
            raise InputError(f"the page needs probabilities, and the {name} model has none; run cemt calibrate first")
    opening = Acceptance(estimator, checker, confidence) or None
    stored = opening if confidence is None else None
    watch = estimator.watch()
    if not (rows := page_rows(estimator, assess(estimator, segments, checker, watch))):
        raise InputError("the input has no segments")
    watch.warn()

    levels = [name for name in LABELLED_LEVELS if name in manifest.levels]
    labelled = [row for row in rows if levels[0] in row.labels]  # the first level is the one that the cut applies to
    page = _template().render(
        title=title,
        level=levels[0],
        meanings={name: manifest.levels[name].meaning for name in levels},
        stored=stored,
        warnings=watch.messages(),
        has_lists=any(row.list_size > 1 for row in rows),
        has_sources=any(row.segment.source is not None for row in rows),
        has_omitted=any(row.assessment.omitted for row in rows),
        labelled=len(labelled),
        fitted=int(np.isin([source_key(row.segment) for row in labelled], estimator.fitted_sources).sum()),
        plots={name: _plots(measured) for name in levels if len(measured := outcomes(rows, name))},
        data={
            "title": title,
            "opening": opening and opening.confidence,
            "stored": stored and stored.confidence,
            "rows": [row.to_dict(levels[0]) for row in rows],
        },
    )
    with output(path) as file:
        file.write(page.encode())


def _template() -> jinja2.Template:
    loader = jinja2.PackageLoader("cemt.reports", "assets")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":"), "allow_nan": False}
    environment.filters["commas"] = "{:,}".format
    return environment.get_template("review.html")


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
