"""Every feature, as a run exports it, against its definition in plain Python."""

import csv
import gzip
import re
from functools import cache

import numpy as np
import pytest

from cemt.features.catalogue import catalogue
from tests.features.definitions import bilingual, decoder, monolingual, neural, supervised
from tests.features.definitions.world import STATISTICS, TEST


@cache
def defined(family, h):
    """A family's definitions are the function of its name."""
    modules = (bilingual, decoder, monolingual, neural, supervised)
    (define,) = {getattr(module, family) for module in modules if hasattr(module, family)}
    return define(h)


def value(name, family, h):
    """A number, or a list with one for each word. A prefix derives a feature from another."""
    if name in defined(family, h):
        return defined(family, h)[name]
    prefix, _, rest = name.partition("_")
    assert prefix in (*STATISTICS, "sentence", "previous", "following"), f"{name} has no definition to test against"
    inner = value(rest, family, h)
    if prefix in STATISTICS:
        return STATISTICS[prefix]([float(x) for x in inner] or [0])
    if prefix == "sentence":
        return [inner] * len(h.words)
    return [0, *inner][:-1] if prefix == "previous" else [*inner, 0][1:]


@cache
def exported(folder, level):
    with gzip.open(folder / "features" / f"test.{level}.csv.gz", "rt") as file:
        return {name: column for name, *column in zip(*csv.reader(file), strict=True)}


@pytest.mark.parametrize(
    "feature", [f for f in catalogue(["NAME"]) if f.family != "judges"], ids=lambda feature: feature.name
)
def test_a_feature_equals_its_definition(request, feature):
    found = exported(
        request.getfixturevalue("wordnet_run" if feature.family == "wordnet" else "world_run"), feature.level
    )
    found, expected = found[feature.name], [value(feature.name, feature.family, h) for h in TEST]
    if feature.level != "sentence":
        expected = [x for its in expected for x in its]
    assert len(set(expected)) > 1, "the data does not exercise this feature"
    if feature.categorical:
        assert [found.index(x) for x in found] == [expected.index(x) for x in expected]
        return
    found, expected = np.array(found, float), np.array(expected, float)
    if re.fullmatch(r"encoder_(sentence|word)_\d+", feature.name):  # a principal direction has no sign
        found *= np.sign(found @ expected)
    assert found == pytest.approx(
        expected, abs=0.01 * expected.std() if feature.family == "encoder" else 1e-5, rel=1e-5
    )
