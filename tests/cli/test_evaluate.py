import json

import pytest


def test_it_repeats_the_test_figures_of_training(cli, toy, toy_run):
    trained = json.loads((toy_run / "metrics.json").read_text())
    found = json.loads(cli("evaluate", toy_run, toy.folder / "test.jsonl", "--json").out)
    table = cli("evaluate", toy_run, toy.folder / "test.jsonl").out
    for level in ("sentence", "word"):
        for key in ("iroc", "nce", "cer", "calibration_error", "brier"):
            assert found[level][key] == pytest.approx(trained[level]["test"][key], abs=1e-6)
            assert f"{found[level][key]:.3f}" in table
