"""preset=judges, on scores that are noisy views of a hidden quality."""

import json

import numpy as np
import pytest
from scipy.special import expit, ndtri
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import cemt
from cemt.metrics import calibration_error
from cemt.models.judges import RankRegression


def confidences(estimator, records, jsonl):
    return np.array([result.hypotheses[0].confidence for result in estimator.score(cemt.read(jsonl(records)))])


def values(records, field, name):
    return np.array([record["hypotheses"][0][field][name] for record in records])


def test_the_regression_is_scikit_learns_on_normal_scores():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(200, 3))
    correct = rng.random(200) < expit(matrix @ [0.6, -0.4, 0])
    scores = ndtri((rankdata(matrix, axis=0) - 0.5) / 200)
    expected = LogisticRegression(C=1 / 8).fit(scores, correct).decision_function(scores)
    assert RankRegression.fit(matrix, correct * 1.0, 8)(matrix) == pytest.approx(expected, abs=0.02)


def test_scale_direction_and_outliers_change_nothing():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(200, 2))
    correct = (rng.random(200) < expit(matrix.sum(1))) * 1.0
    warped = np.column_stack([-1e6 * matrix[:, 0], np.exp(9 * matrix[:, 1])])
    assert RankRegression.fit(warped, correct, 8)(warped) == pytest.approx(
        RankRegression.fit(matrix, correct, 8)(matrix)
    )


def test_constant_equal_and_absent_columns_do_no_harm():
    column = np.random.default_rng(0).normal(size=100)
    matrix = np.column_stack([column, column, np.ones(100), np.full(100, np.nan)])
    matrix[::3, 0] = np.nan
    assert roc_auc_score(column > 0, RankRegression.fit(matrix, (column > 0) * 1.0, 8)(matrix)) > 0.99


def test_the_layer_beats_each_scorer_and_is_calibrated(layer, rated, jsonl):
    test = rated("test", 2000)
    kept, confidence = values(test, "quality", "kept"), confidences(cemt.load(layer), test, jsonl)
    best = max(
        roc_auc_score(kept, values(test, "features", "metric")), roc_auc_score(kept, -values(test, "features", "cost"))
    )
    assert roc_auc_score(kept, confidence) > best + 0.015
    assert calibration_error(kept > 0, confidence) < 0.05


def test_a_scorer_that_is_missing_throughout_leaves_it_calibrated(layer, rated, jsonl, cli):
    test = rated("test", 2000)
    for record in test:
        del record["hypotheses"][0]["features"]["cost"]
    kept, confidence = values(test, "quality", "kept"), confidences(cemt.load(layer), test, jsonl)
    assert roc_auc_score(kept, confidence) > roc_auc_score(kept, values(test, "features", "metric")) - 0.01
    assert calibration_error(kept > 0, confidence) < 0.05
    assert "20 lack cost" in cli("triage", layer, jsonl(test[:20]), "--confidence", 0.5).err


def test_a_segment_without_any_score_is_never_accepted(layer, jsonl, cli):
    job = jsonl([{"source": "Close the door.", "hypotheses": [{"text": "Schließen Sie die Tür."}]}])
    verdict = json.loads(cli("triage", layer, job, "--confidence", 0).out)
    assert (verdict["verdict"], verdict["flags"]) == ("review", ["no_scores"])


def test_inspect_says_what_each_scorer_adds(layer, cli):
    scorers = json.loads(cli("inspect", layer, "--json").out)["scorers"]
    assert (scorers["metric"]["higher_is_better"], scorers["cost"]["higher_is_better"]) == (True, False)
    assert scorers["cost"]["adds_interval"][0] > 0 > scorers["noise"]["adds_interval"][0]
    assert scorers["metric"]["present"] == pytest.approx(0.8, abs=0.06)
    assert "noise" in cli("inspect", layer).out


def test_training_without_outside_scores_says_so(rated, jsonl):
    records = rated("bare", 50)
    for record in records:
        del record["hypotheses"][0]["features"]
    with pytest.raises(cemt.InputError, match="has none under `features`"):
        cemt.train(["preset=judges"], train=cemt.read(jsonl(records)))


def test_a_models_own_confidence_becomes_an_outside_score(layer, rated, jsonl, cli):
    records = rated("own", 5)
    lines = map(json.loads, cli("judge", jsonl(records), "--model", layer).out.splitlines())
    assert values(lines, "features", "cemt").tolist() == confidences(cemt.load(layer), records, jsonl).tolist()
