import json
import shutil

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


def test_it_shows_the_card_of_a_model_with_outside_code_and_runs_none(cli, toy_run, tmp_path):
    manifest = shutil.copytree(toy_run / "model", tmp_path / "model") / "model.json"
    stored = json.loads(manifest.read_text())
    stored["levels"]["word"]["model"]["_target_"] = "not_installed.Tagger"
    manifest.write_text(json.dumps(stored))
    assert "Runs:       not_installed.Tagger" in cli("inspect", manifest.parent).out
    card, trusted = (json.loads(cli("inspect", each, "--json").out) for each in (manifest.parent, toy_run))
    card["levels"]["word"]["model"] = trusted["levels"]["word"]["model"]
    assert card | {"code": []} == trusted


def test_it_shows_below_which_confidence_words_are_marked(cli, toy, toy_run):
    estimator = cemt.load(toy_run)
    below = cemt.inspect(estimator)["levels"]["word"]["marked_below"]
    assert f"marked as doubtful below {below:.3f}" in cli("inspect", toy_run).out
    segments = list(cemt.read(toy.folder / "test.jsonl"))
    for verdict, result in zip(cemt.triage(estimator, segments, confidence=0), estimator.score(segments), strict=True):
        lower = [word.text for word in result.hypotheses[0].words if word.confidence < below]
        assert verdict.flags or " ".join(span.text for span in verdict.doubtful).split() == lower
