import json
import shutil

import pytest

import cemt
from cemt import InputError
from cemt.estimator.cut import Cut


@pytest.fixture
def model(toy_run, tmp_path):
    return shutil.copytree(toy_run / "model", tmp_path / "model")


def edit(model, change):
    manifest = json.loads((model / "model.json").read_text())
    change(manifest)
    (model / "model.json").write_text(json.dumps(manifest))


def cut(path):
    path.write_bytes(path.read_bytes()[:-20])


def test_a_moved_model_needs_neither_its_run_nor_its_data_nor_the_cache(toy, tmp_path):
    work = tmp_path / "work"
    overrides = [*toy.write(work), "sentence=nist", f"extraction.cache={work / 'cache'}"]
    trained, segments = cemt.train(overrides, output=work), list(cemt.read(toy.folder / "test.jsonl"))
    expected = list(trained.score(segments)), trained.evaluate(segments, resamples=0)
    moved = (work / "model").rename(tmp_path / "élse where")
    shutil.rmtree(work)
    loaded = cemt.load(moved)
    assert (list(loaded.score(segments)), loaded.evaluate(segments, resamples=0)) == expected
    assert {path.suffix for path in moved.iterdir()} == {".json", ".safetensors"}
    assert str(tmp_path) not in (moved / "model.json").read_text()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (shutil.rmtree, "there is no such folder"),
        (lambda model: (model / "model.json").unlink(), "it has no model.json"),
        (lambda model: cut(model / "model.json"), "model.json is truncated or damaged"),
        (lambda model: (model / "model.json").write_text("[]"), "model.json is truncated or damaged"),
        (lambda model: edit(model, lambda m: m.pop("task")), "model.json is truncated or damaged"),
        (lambda model: cut(model / "weights.safetensors"), "weights.safetensors is truncated or damaged"),
        (lambda model: (model / "resources.safetensors").unlink(), "incomplete: resources.safetensors is missing"),
        (lambda model: edit(model, lambda m: m.update(format=99, cemt="9.0", task=0)), "has format 99, from cemt 9.0"),
        (lambda model: edit(model, lambda m: m["features"].update(length=99)), "version 99 of the feature length"),
        (lambda model: edit(model, lambda m: m["features"].update(novel=1)), "feature novel; installed is none"),
    ],
)
def test_a_damaged_or_newer_model_gives_the_true_cause(cli, toy, model, damage, cause):
    damage(model)
    assert cause in cli("score", model, toy.folder / "test.jsonl").error


def test_outside_code_is_not_imported_without_trust(model, tmp_path, monkeypatch):
    (tmp_path / "their_model.py").write_text("raise RuntimeError('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    edit(model, lambda m: m["levels"]["word"]["model"].update(_target_="their_model.Model"))
    with pytest.raises(InputError, match=r"outside cemt \(their_model\.Model\).*--trust-code"):
        cemt.load(model)
    with pytest.raises(RuntimeError, match="imported"):
        cemt.load(model, trust_code=True)


@pytest.mark.parametrize("change", [{"format": 99}, {"task": 0}, {"format": 1, "resources": [], "met": 0}])
def test_replacing_an_unreadable_model_warns_of_its_cut(model, caplog, change):
    estimator = cemt.load(model)
    edit(model, lambda m: m.update(change, cut={"confidence": 0.7, "precision": 0.9}))
    estimator.save(model)
    assert "replaced with any cut it has" in caplog.text


def test_a_cut_for_another_pair_is_not_dropped_in_silence(model, caplog):
    caplog.set_level("INFO", "cemt")
    estimator = cemt.load(model)
    estimator.manifest.set_cut(Cut(0.5, 0.8, languages="en-de"))
    edit(model, lambda m: m.update(cuts={"en-fr": {"confidence": 0.7, "precision": 0.9, "languages": "en-fr"}}))
    estimator.save(model)
    assert "for a precision of 0.9, is dropped" in caplog.text


def test_saving_replaces_a_model_and_nothing_else(model, tmp_path):
    estimator, before = cemt.load(model), {path.name: path.read_bytes() for path in model.iterdir()}
    cut(model / "weights.safetensors")
    estimator.save(model)
    assert {path.name: path.read_bytes() for path in model.iterdir()} == before
    with pytest.raises(InputError, match="holds something other than a model"):
        estimator.save(tmp_path)
    assert list(tmp_path.iterdir()) == [model]


def test_an_interrupted_replacement_leaves_the_old_model(model, tmp_path, monkeypatch):
    rename, estimator = type(model).rename, cemt.load(model)

    def interrupt_the_new_one(path, target):
        if path.suffix == ".partial":
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(type(model), "rename", interrupt_the_new_one)
    with pytest.raises(KeyboardInterrupt):
        estimator.save(model)
    assert list(tmp_path.iterdir()) == [model]
    cemt.load(model)


def test_other_files_beside_a_model_are_kept(model, tmp_path):
    strays = {".DS_Store": b"\0", "notes.txt": b"for the client", ".backup/model.json": b"{}"}
    (model / ".backup").mkdir()
    for name, content in strays.items():
        (model / name).write_bytes(content)
    cemt.load(model).save(model)
    assert {name: (model / name).read_bytes() for name in strays} == strays

    (tmp_path / "new").mkdir()
    (tmp_path / "new" / "Thumbs.db").touch()
    cemt.load(model).save(tmp_path / "new")
    assert cemt.load(tmp_path / "new").fingerprint == cemt.load(model).fingerprint


@pytest.mark.parametrize("name", ["model.json", "thesis.tex"])
def test_a_folder_of_other_things_is_refused_before_the_work(cli, model, write, name):
    theirs = write(f"theirs/{name}", "{}")
    assert f"other than a model ({name})" in cli("calibrate", model, "no such data", "-o", theirs.parent).error
    assert "it is a file" in cli("calibrate", model, "no such data", "-o", theirs).error
    assert theirs.read_text() == "{}"
