import json
from pathlib import Path

import jiwer
import numpy as np
import pytest
from msgspec.structs import replace

import cemt
from cemt.checks import Checker
from cemt.decisions.acceptance import Acceptance


def unproved(estimator, checker):
    return "".join(Acceptance(estimator, checker).warnings) or None


def stored(model):
    return json.loads((model / "model.json").read_text())["cut"]


def test_triage_accepts_exactly_what_the_stored_cut_was_found_to_cover(cli, model, fresh, file_of):
    data = file_of(fresh)
    ran = cli("threshold", model, data, "--precision", 0.7)
    cut = stored(model)
    assert (ran.status, cut["precision"], cut["segments"]) == (0, 0.7, 400)
    assert f"Coverage: {cut['coverage']:.1%}" in ran.out and "only for text drawn like this data" in ran.out
    assert f"{cut['confidence']:.4f}, for a precision of 0.7" in cli("inspect", model).out

    accepted = np.array(
        [json.loads(line)["verdict"] == "accept" for line in cli("triage", model, data).out.splitlines()]
    )
    bar = json.loads((model / "model.json").read_text())["sentence"]["threshold"]
    correct = np.array([jiwer.mer(r["references"][0], r["hypotheses"][0]["text"]) <= bar + 1e-9 for r in fresh])
    assert 0.1 < accepted.mean() == cut["coverage"] < 1
    assert f"{correct[accepted].mean():.1%} correct" in ran.out
    assert correct[accepted].mean() > 0.7 > correct.mean()


def test_fitted_and_repeated_sources_are_left_out(toy, toy_run, fresh, file_of):
    respelt = [record | {"source": f" {record['source'].upper()}"} for record in toy.records("dev")]
    noisy = [*toy.records("train"), *fresh, *respelt, *fresh[:7]]
    clean, search = (cemt.threshold(cemt.load(toy_run), cemt.read(file_of(its)), 0.7) for its in (fresh, noisy))
    assert (search.fitted, search.repeated, search.evidence.n + search.flagged) == (120, 7, 400)
    assert search.cut == clean.cut is not None


def test_data_that_fitted_the_model_is_refused_and_the_holdout_is_not(cli, toy, text_run):
    assert "data.holdout" in cli("threshold", text_run, toy.folder / "dev.jsonl").error
    search = json.loads(cli("threshold", text_run, text_run / "holdout.jsonl", "--json").out)
    held = len((text_run / "holdout.jsonl").read_text().splitlines())
    assert search["fitted"] == 0 < search["evidence"]["n"] == held - search["flagged"]


def test_the_sources_of_extra_text_count_as_fitted(toy, fresh, file_of):
    estimator = cemt.train([*toy.overrides, "word=none", f"data.extra=[{file_of(fresh[:30], 'extra.jsonl')}]"])
    assert cemt.threshold(estimator, cemt.read(file_of(fresh[:50])), 0.7).fitted == 30


def test_flagged_segments_count_against_coverage_and_prove_nothing(toy_run, fresh, file_of):
    copies = [
        record
        | {"hypotheses": [record["hypotheses"][0] | {"text": record["source"], "pieces": record["source"].split()}]}
        for record in fresh[300:]
    ]
    alone, search = (
        cemt.threshold(cemt.load(toy_run), cemt.read(file_of(fresh[:300] + more)), 0.7) for more in ([], copies)
    )
    assert (search.flagged, search.evidence) == (100 + alone.flagged, alone.evidence)
    assert search.cut.coverage == pytest.approx(0.75 * alone.cut.coverage)


def test_without_a_cut_it_says_why_and_leaves_the_model_as_it_was(cli, model, fresh, file_of):
    ran = cli("threshold", model, file_of(fresh[:10]), "--precision", 0.99)
    assert ran.status == 0 and "No cut" in ran.out and "takes 299" in ran.out and stored(model) is None
    cli("threshold", model, file_of(fresh), "--precision", 0.7)
    before = stored(model)
    assert "keeps its earlier cut" in cli("threshold", model, file_of(fresh[:10]), "--precision", 0.99).out
    assert stored(model) == before


def test_a_failed_write_leaves_the_model_whole(cli, model, fresh, file_of, monkeypatch):
    before, data = {path.name: path.read_bytes() for path in model.iterdir()}, file_of(fresh)
    write = Path.write_bytes

    def half(path, content):
        write(path, content[: len(content) // 2])
        raise OSError("no space left")

    monkeypatch.setattr(Path, "write_bytes", half)
    assert "no space left" in cli("threshold", model, data, "--precision", 0.7).error
    assert {path.name: path.read_bytes() for path in model.iterdir()} == before


def test_bad_input_gets_one_message(cli, model, fresh, file_of):
    assert "between 0 and 1" in cli("threshold", model, file_of(fresh[:3]), "--precision", 90).error
    assert "level between 0.5 and 1" in cli("threshold", model, file_of(fresh[:3]), "--level", 1).error
    assert "no segments" in cli("threshold", model, file_of([])).error
    assert "line 2" in cli("threshold", model, file_of([fresh[0], fresh[1] | {"references": []}])).error


def test_models_without_sentence_probabilities_are_refused(toy, fresh, file_of):
    segments = list(cemt.read(file_of(fresh[:100])))
    words, weak = (cemt.train([*toy.overrides, "model=raw", more]) for more in ("sentence=none", "calibration=none"))
    for estimator, message in ((words, "sentence=none"), (weak, "cemt calibrate")):
        with pytest.raises(cemt.InputError, match=message):
            cemt.threshold(estimator, segments, 0.7)
        with pytest.raises(cemt.InputError, match=message):
            cemt.triage(estimator, segments, confidence=0.5)
    with pytest.raises(cemt.InputError, match="sentence=none"):
        next(words.score(segments, rerank=True))
    assert next(cemt.triage(cemt.calibrate(weak, segments), segments, confidence=0)).verdict == "accept"


def test_a_cut_is_not_stored_in_a_model_that_replaced_its_own(cli, model, text_run, fresh, file_of, monkeypatch):
    threshold = cemt.threshold

    def retrained_meanwhile(*arguments, **options):
        search = threshold(*arguments, **options)
        cemt.load(text_run).save(model)
        return search

    monkeypatch.setattr(cemt, "threshold", retrained_meanwhile)
    assert "was replaced while its cut" in cli("threshold", model, file_of(fresh), "--precision", 0.7).error
    assert stored(model) is None


def test_a_cut_knows_its_model_and_its_checks(model, fresh, file_of, tmp_path, caplog):
    estimator, segments = cemt.load(model), list(cemt.read(file_of(fresh)))
    lenient = Checker(skip=["copied"])
    cut = cemt.threshold(estimator, segments, 0.7, checker=lenient).cut
    estimator.save(model)
    assert unproved(cemt.load(model), lenient) is None
    assert "other checks (without copied)" in unproved(cemt.load(model), Checker())
    estimator.dataset = "news"
    assert "proved without --dataset" in unproved(estimator, lenient)
    assert cemt.threshold(estimator, segments, 0.7, checker=lenient).cut.dataset == "news"
    assert unproved(estimator, lenient) is None

    adapted = cemt.calibrate(cemt.load(model), segments[:100])
    with caplog.at_level("INFO", "cemt"):
        adapted.save(model)
    assert "for a precision of 0.7, is dropped" in caplog.text
    adapted.manifest.cut = cut
    with pytest.raises(cemt.InputError, match="proved for another model"):
        unproved(adapted, lenient)


def test_what_the_detector_rejects_is_out_of_the_proof_as_it_is_out_of_triage(text_run, fresh, file_of):
    estimator, segments = cemt.load(text_run), list(cemt.read(file_of(fresh)))
    for segment in segments[300:]:
        segment.hypotheses = [cemt.Hypothesis(segment.references[0].split()[0])]
    search = cemt.threshold(estimator, segments, 0.3)
    accepted = [verdict.verdict == "accept" for verdict in cemt.triage(estimator, segments)]
    assert search.flags["garbage"] > 90 and sum(accepted) == search.evidence.accepted > 100
    assert sum(accepted[300:]) < 5


def test_a_cut_loses_its_guarantee_with_any_change_to_what_decides_a_verdict(model, fresh, file_of, write):
    estimator, checker = cemt.load(model), Checker(glossary=write("a.csv", "source,target\nxx,yy\n"))
    cut = cemt.threshold(estimator, cemt.read(file_of(fresh[:100])), 0.3, checker=checker).cut
    assert Acceptance(estimator, checker).guarantee == cut
    assert "with other glossary" in unproved(estimator, Checker(glossary=write("b.csv", "source,target\nxx,zz\n")))
    assert "without the judge big" in "".join(Acceptance(estimator, checker, judge="big").warnings)
    older_rules = tuple("rules:0" if entry.startswith("rules:") else entry for entry in cut.checks)
    for change, message in (({"checks": older_rules}, "with other rules"), ({"runtime": "int8"}, "runtime int8")):
        estimator.manifest.cut = replace(cut, **change)
        acceptance = Acceptance(estimator, checker)
        assert (acceptance.confidence, acceptance.guarantee) == (cut.confidence, None)
        assert message in acceptance.warnings[0]
    estimator.manifest.cut = replace(cut, judge="big")
    with pytest.raises(cemt.InputError, match="with the judge big"):
        Acceptance(estimator, checker)
