import json

import cemt


def test_it_says_what_correct_means_what_is_needed_and_how_well_it_did(cli, toy_run):
    out, test = cli("inspect", toy_run).out, json.loads((toy_run / "metrics.json").read_text())["word"]["test"]
    for fact in ("its WERg against the references is at most", "log-probabilities", "features.lm", "lists of about 4"):
        assert fact in out
    assert f"{test['iroc']:.3f}" in out and "120 sources" in out and "posterior" in out
    card = json.loads(cli("inspect", toy_run, "--json").out)
    assert card == cemt.inspect(cemt.load(toy_run)) and card["levels"]["word"]["metrics"]["test"] == test


def test_a_text_model_of_one_level_without_a_test_split(cli, toy, tmp_path):
    cemt.train([*toy.write(tmp_path, test=None), "features=text", "sentence=none"], tmp_path / "run")
    out = cli("inspect", tmp_path / "run").out
    assert "Input:      the translation, the source text\n" in out
    assert "no test split" in " ".join(out.split()) and "A sentence is" not in out
