import json

import numpy as np
import pytest

from cemt.metrics.outcomes import Outcomes, save_outcomes
from cemt.metrics.summary import summarize
from cemt.reports.sweep import Row, Run
from experiments.paper import verdicts
from experiments.paper.findings import ABOVE, ALIKE, FINDINGS, NO_GAIN
from experiments.paper.jobs import jobs
from experiments.paper.report import write_report
from experiments.paper.results import Results
from experiments.paper.verdicts import Verdict, decide, examine, overall

UNTESTABLE, REVERSED, NOISE, HOLDS = Verdict
ROWS = 3000

# How far each choice moves the scores of correct rows, in a world where the paper is right
SKILL = {
    "table2": {"nll": 1.5},
    "table3": {"all": 2, "base": 1.99, "bd": 1.9, "t": 1.8, "st": 1.4, "no_nbest": 1.5},
    "table4": {"any": 1.6, "any_frequency": 1.6, "model1": 1.3, "top_three": 2, "top_three_frequency": 2, "all": 1.9},
    "figure2": {"mlp5": 1.5, "mlp10": 1.5, "mlp20": 1.5},
    "table5": {"per": 2},
}
SHARE = {"pos": 0.2, "per": 0.6}


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(verdicts, "RESAMPLES", 100)


def world(folder, skill=None, share=None, failed=()):
    """A run for every job. `skill` and `share` overrule the tables above, and `failed` names choices that fail."""
    rng = np.random.default_rng(0)
    draw, noise, rows = rng.random(ROWS), rng.normal(size=ROWS), {}
    for job in jobs([]):
        run = Run(job.study, folder / job.study / "-".join(job.choices))
        rows[job] = Row([run])
        if set(job.choices) & set(failed):
            run.error = "no scores"
            continue
        skills = SKILL.get(job.study, {}) | (skill or {}).get(job.study, {})
        correct = draw < (SHARE | (share or {})).get(job.choices[0], 0.4)
        score = correct * next((skills[choice] for choice in job.choices if choice in skills), 1) + noise
        outcomes = Outcomes(correct, score, None, np.arange(ROWS) // 30, None)
        save_outcomes(run.folder / "outcomes.npz", {"sentence.test": outcomes, "word.test": outcomes})
        figures = {"test": summarize(outcomes, {"cer": 0.5, "mcc": 0.5}, resamples=0)}
        ranking = {"sentence": [{"name": "length", "sign": 1, "dev": 0.6, "test": 0.6}]}
        run.metrics = {"sentence": figures, "word": figures, "features": ranking, "reported": "test"}
        (run.folder / "model").mkdir()
        (run.folder / "model" / "model.json").write_text(json.dumps({"features": {"length": 1}}))
    return Results(rows)


def exceptions(results):
    """The verdicts other than "holds", by the finding's number."""
    found = {n: overall(examine(finding, results)) for n, finding in enumerate(FINDINGS, 1)}
    return {n: verdict for n, verdict in found.items() if verdict != HOLDS}


@pytest.mark.parametrize(
    ("bounds", "claim", "verdict"),
    [
        ((0.001, 0.05), ABOVE, HOLDS),
        ((0.0, 0.05), ABOVE, NOISE),
        ((-0.05, 0.0), ABOVE, NOISE),
        ((-0.05, -0.001), ABOVE, REVERSED),
        ((-0.019, -0.005), ALIKE, HOLDS),
        ((-0.05, 0.05), ALIKE, NOISE),
        ((-0.03, 0.0), ALIKE, NOISE),
        ((-0.05, -0.021), ALIKE, REVERSED),
        ((0.021, 0.05), ALIKE, REVERSED),
        ((-0.2, 0.009), NO_GAIN, HOLDS),
        ((0.005, 0.02), NO_GAIN, NOISE),
        ((0.011, 0.02), NO_GAIN, REVERSED),
    ],
)
def test_the_interval_decides(bounds, claim, verdict):
    assert decide(bounds, claim) == verdict


def test_all_eleven_hold_where_the_paper_is_right(tmp_path):
    assert len(FINDINGS) == 11
    assert exceptions(world(tmp_path)) == {}


def test_one_contrast_the_other_way_reverses_its_finding_and_no_other(tmp_path):
    skill = {"table2": {"nll": 0.5}, "table3": {"base": 1, "s": 1.6}, "table4": {"all": 3}}
    assert exceptions(world(tmp_path, skill, {"pos": 0.5})) == dict.fromkeys([2, 3, 5, 8, 11], REVERSED)


def test_a_model_at_chance_is_within_noise(tmp_path):
    assert exceptions(world(tmp_path, {"table2": {"nll": 0, "regression": -1}})) == {1: NOISE}


def test_a_failed_job_one_class_or_no_difference_in_features_is_not_testable(tmp_path):
    results = world(tmp_path, {"table3": {"no_nbest": 2}}, {"pos": 0}, failed=["base"])
    assert exceptions(results) == dict.fromkeys([3, 6, 10], UNTESTABLE)


def test_frequencies_stand_in_only_for_posteriors_that_are_missing(tmp_path):
    skill = {"table4": {"any_frequency": 1.1}}
    assert exceptions(world(tmp_path / "scores", skill)) == {}
    assert exceptions(world(tmp_path / "none", skill, failed=["any", "source"])) == {7: REVERSED}


def test_the_report_sets_ours_beside_the_papers(tmp_path):
    results = world(tmp_path, failed=["base"])
    write_report(results, tmp_path)
    report = (tmp_path / "report.md").read_text()
    assert "| 3 | Base ≈ All | not testable on this data |" in report
    assert "- table3 base: no scores" in report
    assert "| Base |  | 0.746 | failed | failed |" in report
    assert f"| BD | 1 | 0.754 | {results.cell('table3 bd', 'iroc'):.3f} |" in report
    assert all((tmp_path / f"figure{n}.png").read_bytes().startswith(b"\x89PNG") for n in (1, 2))
