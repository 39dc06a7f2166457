import json
from collections import Counter

import pytest

from cemt.corpus.records import source_key
from cemt.data.config import DataConfig
from cemt.data.splits import iter_splits
from cemt.errors import InputError

SIZES = {"train": 900, "dev": 100, "test": 50}


@pytest.fixture
def folds(write):
    """For each of five folds, the sources of each split. Every source comes twice, with different translations."""

    def file(split):
        lines = [
            json.dumps({"source": f"{split} {n}", "hypotheses": [{"text": text}]})
            for text in "ab"
            for n in range(SIZES[split])
        ]
        return str(write(f"{split}.jsonl", "\n".join(lines)))

    def folds(*splits, **settings):
        paths, found = {split: file(split) for split in splits}, []
        for fold in range(5):
            found.append({split: set() for split in ("train", "dev", "test", "holdout")})
            for split, segment in iter_splits(DataConfig("files", folds=5, fold=fold, **paths, **settings)):
                found[-1][split].add(segment.source)
            assert sum(map(len, found[-1].values())) == sum(SIZES[split] for split in splits)
        return found

    return folds


def turns(found, split):
    """How many sources are in this split in one fold, in two folds, and so on."""
    return Counter(Counter(source for fold in found for source in fold[split]).values())


@pytest.mark.parametrize(("splits", "sources"), [(("train", "dev", "test"), 1000), (("train", "test"), 900)])
def test_each_source_is_dev_once_and_test_stays(folds, splits, sources):
    found = folds(*splits)
    assert (turns(found, "dev"), turns(found, "train"), turns(found, "test")) == ({1: sources}, {4: sources}, {5: 50})
    assert [len(fold["dev"]) for fold in found] == pytest.approx([sources / 5] * 5, rel=0.2)


def test_without_a_test_split_each_source_is_tested_once(folds):
    found = folds("train")
    assert turns(found, "test") == {1: 900}
    assert [len(fold["dev"]) for fold in found] == pytest.approx([0.15 * 720] * 5, rel=0.25)


def test_the_holdout_is_in_no_fold(folds):
    assert set(turns(folds("train", "test", holdout=0.2), "holdout")) == {5}


def test_a_fold_leaves_every_fold_of_cross_fitting_filled():
    kept = [source_key(s) % 5 for split, s in iter_splits(DataConfig(folds=5, fold=0)) if split == "train"]
    assert list(Counter(kept).values()) == pytest.approx([len(kept) / 5] * 5, rel=0.25)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fold": 0}, "needs data.folds"),
        ({"folds": 5}, r"data.fold=range\(5\)"),
        ({"folds": 1, "fold": 0}, "at least 2"),
        ({"folds": 5, "fold": 5}, "counts from 0"),
    ],
)
def test_bad_folds_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        list(iter_splits(DataConfig(**settings)))
