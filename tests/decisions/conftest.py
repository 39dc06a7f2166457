import csv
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


@pytest.fixture
def text_model(text_run, tmp_path):
    """A copy of the model that needs only text, free to be changed."""
    return shutil.copytree(text_run / "model", tmp_path / "text_model")


@pytest.fixture
def job(fresh):
    """Makes the fresh records a job with one translation each, and says whether a reviewer would keep each."""

    def job(count=200, languages=None, start=0):
        records = [
            {"id": r["id"], "source": r["source"], "hypotheses": r["hypotheses"][-1:]}
            | ({"languages": languages} if languages else {})
            for r in fresh[start : start + count]
        ]
        return records, {r["id"]: r["hypotheses"][0]["quality"]["hter"] <= 0.5 for r in records}

    return job


@pytest.fixture
def mark():
    """Fills in `kept` as a reviewer would in a spreadsheet, where `edit` may then change the rows."""

    def mark(path, kept, edit=list, to=None):
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = [row | {"kept": kept(row)} for row in csv.DictReader(file)]
        with (to or path).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list((rows := edit(rows))[0]), delimiter=";")
            writer.writeheader()
            writer.writerows(rows)
        return to or path

    return mark
