import json
import shutil

import pytest


@pytest.fixture
def model(toy_run, tmp_path):
    """A copy of the toy model, free to be changed."""
    return shutil.copytree(toy_run / "model", tmp_path / "model")


@pytest.fixture
def fresh(toy):
    """400 records whose sources the toy model has not seen."""
    return [record for n in range(10) for record in toy.records(f"fresh{n}")]


@pytest.fixture
def file_of(tmp_path):
    def file_of(records, name="data.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(record) + "\n" for record in records))
        return tmp_path / name

    return file_of


@pytest.fixture(scope="session")
def text_run(toy, tmp_path_factory):
    """The run folder of a model that needs only source and translation."""
    import cemt

    folder = tmp_path_factory.mktemp("text_run")
    cemt.train([*toy.overrides, "features=text", "data.holdout=0.2"], output=folder)
    return folder
