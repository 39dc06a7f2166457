import math

import numpy as np
import pytest
from msgspec.structs import replace

import cemt
from cemt.data.splits import SAMPLE
from cemt.estimator.drift import TrainingStatistics
from experiments.warning_rates import CHANGES, needs, rate


@pytest.fixture(scope="module")
def sample():
    train, test = (list(cemt.read(SAMPLE / f"{split}.jsonl.gz")) for split in ("train", "test"))
    requires, firsts = needs(train[0].hypotheses[0]), [replace(s, hypotheses=s.hypotheses[:1]) for s in test]
    norms = TrainingStatistics.of(train, "unicode", requires)
    return lambda change, size: rate(norms, requires, "unicode", list(map(CHANGES[change], firsts)), size, 120)


def test_it_sounds_on_under_one_percent_of_batches_like_the_training_data(sample):
    assert np.mean([sample("as it is", size) for size in (1, 3, 10, 30, 100)]) < 0.01


@pytest.mark.parametrize("change, size", [("languages swapped", 10), ("logs in base 10", 30), ("logs in base 2", 100)])
def test_it_sounds_on_spoiled_batches(sample, change, size):
    assert sample(change, size) >= 0.95


def other_language(h):
    words = [word[::-1] for word in h.pieces]
    return replace(h, text=" ".join(words), pieces=words)


def base_10(h):
    return replace(h, logprobs=[value / math.log(10) for value in h.logprobs])


def other_scale(h):
    return replace(h, features={"lm": 100 * h.features["lm"]})


@pytest.mark.parametrize(
    "change, cause",
    [
        (lambda h: h, None),
        (other_language, "0% of the translation's words are common ones"),
        (base_10, "another log base"),
        (other_scale, "features.lm is"),
    ],
)
def test_scoring_warns_once_and_names_the_cause(toy, toy_run, caplog, change, cause):
    segments = [replace(s, hypotheses=list(map(change, s.hypotheses))) for s in cemt.read(toy.folder / "test.jsonl")]
    list(cemt.load(toy_run).score(segments))
    warnings = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert [cause in message and "far from" in message for message in warnings] == ([True] if cause else [])


def test_a_model_that_is_calibrated_to_such_input_no_longer_warns(toy, toy_run, caplog):
    def changed(split):
        return [replace(s, hypotheses=[base_10(s.hypotheses[0])]) for s in cemt.read(toy.folder / f"{split}.jsonl")]

    adapted = cemt.calibrate(cemt.load(toy_run), changed("dev"))
    assert "far from" in caplog.text and "trained on lists of 4" in caplog.text
    caplog.clear()
    list(adapted.score(changed("test")))
    assert "may be off" not in caplog.text
