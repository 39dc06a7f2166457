import io
from dataclasses import replace

import numpy as np
import pytest

from cemt.errors import InputError
from cemt.metrics.outcomes import Outcomes
from cemt.metrics.plots import reliability_figure, risk_coverage_figure, roc_figure
from cemt.metrics.ranking import iroc


@pytest.fixture
def rows():
    p, draw = np.random.default_rng(0).random((2, 50_000))
    return Outcomes(draw < p, p, p, np.arange(len(p)), None)


def test_roc_has_the_papers_axes_and_the_right_area_from_few_points(rows):
    figure = roc_figure({r"_a$\b$": rows, "flat": rows.select(rows.correct)})
    figure.savefig(io.BytesIO())
    x, y = figure.axes[0].lines[0].get_data()
    assert (x[0], y[0], x[-1], y[-1]) == (1, 0, 0, 1) and len(x) < 2100
    assert -np.trapezoid(y, x) == pytest.approx(iroc(rows.correct, rows.score), abs=1e-4)
    assert "one class only" in figure.axes[0].get_legend().get_texts()[1].get_text()


def test_a_calibrated_model_lies_on_the_diagonal(rows):
    np.testing.assert_allclose(*reliability_figure(rows).axes[0].lines[1].get_data(), atol=0.02)
    with pytest.raises(InputError, match="probabilities"):
        reliability_figure(replace(rows, probability=None))


def test_risk_rises_to_the_error_rate(rows):
    coverage, risk = risk_coverage_figure(rows).axes[0].lines[0].get_data()
    np.testing.assert_allclose(risk, coverage / 2, atol=0.02)
