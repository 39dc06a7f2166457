"""A cached feature or label is never stale: after any change, a run gives what one without a cache gives."""

import importlib
import sys

import pytest
import torch

import cemt
from cemt.datasets.hashing import user_code_hash

FILES = {
    "weights.txt": "1",
    "helpers.py": "def helper(word):\n    return ord(word[0])\n",
    "own.py": """
import os
from pathlib import Path

import numpy as np

import helpers
from cemt.features import Family
from cemt.labels import measure
from cemt.resources import Resource

MODULUS = 5


class Offset(Resource):
    name = "offset"

    def fit(self, data):
        return {"value": np.array([int(os.environ["OWN_RESOURCE"])])}


OFFSET = Offset()


def features():
    family = Family("own", ("BI", "T"))
    weight = int((Path(__file__).parent / "weights.txt").read_text())
    family.word("a", "a", lambda c: c.target.each(helpers.helper) * weight % MODULUS)
    family.word("b", "b", lambda c: c.target.each(lambda word: ord(word[-1]) % 3))
    family.word("c", "c", lambda c: c.target.position % int(os.environ["OWN_FEATURE"]))
    family.word("d", "d", lambda c: c.target.position % c.resource(OFFSET)["value"], resources=[OFFSET])
    return family


@measure("it begins early in the alphabet")
def early(examples):
    return [word < os.environ["OWN_LABEL"] for words in examples.words for word in words]
""",
}
CHANGES = {
    "helper": ("helpers.py", "word[0]", "word[1]"),
    "constant": ("own.py", "MODULUS = 5", "MODULUS = 7"),
    "lambda": ("own.py", "word[-1]", "word[-2]"),
    "data file": ("weights.txt", "1", "2"),
}


@pytest.fixture
def rows(toy, tmp_path, write, monkeypatch):
    for name, content in FILES.items():
        write(name, content)
    for name, value in {"OWN_FEATURE": "2", "OWN_RESOURCE": "2", "OWN_LABEL": "e"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def rows(cache):
        """As a new process would find them."""
        importlib.invalidate_caches()
        config = {"data": "files", "data.train": toy.folder / "dev.jsonl", "extraction.cache": tmp_path / cache}
        config |= {"sentence": "none", "word._target_": "own.early", "features.families": ["own"]}
        found = cemt.prepare(config | {"features.extra.own": {"_target_": "own.features"}})["train"].words
        del sys.modules["own"], sys.modules["helpers"]
        return torch.column_stack([found.features, found.labels])

    return rows


def assert_fresh(rows, change):
    before = rows("cache")
    change()
    after = rows("cache")
    assert not torch.equal(after, before) and torch.equal(after, rows("empty"))


@pytest.mark.parametrize("what", CHANGES)
def test_a_change_to_code_or_data_is_noticed_in_the_source_alone(rows, write, what):
    name, old, new = CHANGES[what]
    before = user_code_hash(["own.features"])
    assert_fresh(rows, lambda: write(name, FILES[name].replace(old, new)))
    assert user_code_hash(["own.features"]) != before


def test_a_docstring_or_a_comment_is_no_change(rows, write):
    before = user_code_hash(["own.features"])
    write("helpers.py", '"""Helpers."""\n\ndef helper(word):\n    """Its letter."""\n    return ord(word[0])  # here\n')
    assert user_code_hash(["own.features"]) == before


def test_code_without_a_file_matches_nothing(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", type(sys)("__main__"))
    assert user_code_hash(["__main__.Own"]) != user_code_hash(["__main__.Own"])


@pytest.mark.parametrize(("variable", "value"), [("OWN_FEATURE", "3"), ("OWN_RESOURCE", "3"), ("OWN_LABEL", "g")])
def test_a_change_outside_the_code_is_noticed_in_its_values(rows, monkeypatch, variable, value):
    assert_fresh(rows, lambda: monkeypatch.setenv(variable, value))


def test_without_a_change_nothing_is_extracted_again(rows, caplog):
    first = rows("cache")
    with caplog.at_level("INFO"):
        caplog.clear()
        assert torch.equal(rows("cache"), first)
    assert "features: 0 of" in caplog.text
