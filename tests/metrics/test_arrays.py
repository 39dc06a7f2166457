"""The public metrics take lists, arrays and tensors, and refuse what they would misread."""

import numpy as np
import pytest
import torch

from cemt import InputError, metrics

RNG = np.random.default_rng(0)
P = RNG.uniform(0.05, 0.95, 50)
CORRECT = RNG.random(50) < P
FORMS = {
    "list": np.ndarray.tolist,
    "column": lambda array: array[:, None],
    "tensor": torch.from_numpy,
    "output of a network": lambda array: torch.tensor(array[:, None], dtype=torch.float32, requires_grad=True),
}


def call(name, first, second):
    return getattr(metrics, name)(first, second, *([0.5] if name in ("cer", "mcc") else []))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", [name for name in metrics.__all__ if not name.startswith("span_")])
def test_every_form_gives_the_same(name, form):
    expected = pytest.approx(call(name, CORRECT, P), abs=1e-6)
    assert call(name, CORRECT, FORMS[form](P)) == expected
    assert call(name, FORMS[form](CORRECT), P) == expected


@pytest.mark.parametrize("wrong", [P[1:], np.column_stack([P, 1 - P]), np.where(CORRECT, np.nan, P), ["a"] * 50])
@pytest.mark.parametrize("name", [name for name in metrics.__all__ if not name.startswith("span_")])
def test_another_shape_or_no_numbers_is_refused(name, wrong):
    with pytest.raises(InputError):
        call(name, CORRECT, wrong)


@pytest.mark.parametrize("arguments", [(CORRECT, np.log(P / (1 - P))), (P, CORRECT)], ids=["log-odds", "swapped"])
def test_nce_takes_labels_and_probabilities_only(arguments):
    with pytest.raises(InputError):
        metrics.nce(*arguments)
