"""Lists, arrays and tensors as the vectors that the metrics are computed on."""

from typing import Any

import numpy as np

from cemt.errors import InputError


def vectors(**given: Any) -> list[np.ndarray]:
    """Each as [n] finite numbers, of the same n. A column [n, 1] counts as [n]."""
    found = []
    for name, values in given.items():
        if hasattr(values, "detach"):  # a tensor, which may be on a GPU or have a gradient
            values = values.detach().cpu().double()
        try:
            array = np.asarray(values, np.float64)
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{name} must be numbers: {error}") from None
        if not array.ndim or array.shape[1:] not in ((), (1,)):
            raise InputError(f"{name} must have the shape [n] or [n, 1], not {list(array.shape)}")
        if not np.isfinite(array).all():
            raise InputError(f"{name} is not a finite number in row {np.argmin(np.isfinite(array))}")
        found.append(array.reshape(-1))
    if len({len(array) for array in found}) > 1:
        raise InputError(" but ".join(f"{name} has {len(a):,} rows" for name, a in zip(given, found, strict=True)))
    return found


def labelled_scores(correct: Any, scores: Any, name: str = "scores") -> tuple[np.ndarray, np.ndarray]:
    labels, values = vectors(correct=correct, **{name: scores})
    if ((labels != 0) & (labels != 1)).any():
        raise InputError("correct must hold 0 and 1, or False and True; it comes first among the arguments")
    return labels > 0, values


def labelled_probabilities(correct: Any, probability: Any) -> tuple[np.ndarray, np.ndarray]:
    labels, values = labelled_scores(correct, probability, "probability")
    if ((values < 0) | (values > 1)).any():
        raise InputError("a probability lies outside [0, 1]; for log-odds, take their sigmoid first")
    return labels, values


def defined(value: Any) -> Any:
    """A numpy number as Python's, or None for NaN: formulas give NaN where they are undefined, and users get None."""
    return None if np.isnan(value) else np.asarray(value).item()
