"""What a model said about a split, beside the truth: all that any metric needs."""

import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from cemt.errors import InputError
from cemt.files import StrPath, output

HOPELESS = -1e30  # a score below every threshold

_COLUMNS = {
    "correct": np.bool_,
    "score": np.float64,
    "probability": np.float64,
    "group": np.int64,
    "top1": np.bool_,
    "value": np.float64,
    "estimate": np.float64,
    "dataset": np.int16,
    "spans": np.float64,
}


@dataclass(eq=False)
class Outcomes:
    """One row for each sentence or word; every array but `spans` is [n]."""

    correct: np.ndarray
    score: np.ndarray  # higher is better
    probability: np.ndarray | None  # None for a weak model
    group: np.ndarray  # the key of the row's source
    top1: np.ndarray | None  # rows of each list's first hypothesis; None for unranked lists
    value: np.ndarray | None = None  # the metric behind `correct`, on its own scale
    estimate: np.ndarray | None = None  # a regression head's guess at `value`
    higher_is_better: bool = True  # of `value`
    dataset: np.ndarray | None = None  # where several are pooled: the row's place in `dataset_names`, or -1
    dataset_names: Sequence[str] = ()
    spans: np.ndarray | None = None  # [n, 3]: each translation's SpanCounts, in one of its rows, and 0 in the others
    raw: bool = False  # `score` is a feature on its own scale, which says more of `value` than its probability does

    def __post_init__(self) -> None:
        for name, given in self._columns().items():
            column: np.ndarray = np.asarray(given, dtype=_COLUMNS[name])
            if column.shape != ((len(self), 3) if name == "spans" else (len(self),)):
                raise InputError(f"{len(self)} labels, but {name} has shape {column.shape}")
            if column.dtype == np.float64 and not np.isfinite(column).all():
                raise InputError(f"{name} is not a finite number in row {np.argmin(np.isfinite(column))}")
            setattr(self, name, column)
        if self.probability is not None and ((self.probability < 0) | (self.probability > 1)).any():
            raise InputError("a probability lies outside [0, 1]")

    def __len__(self) -> int:
        return len(self.correct)

    def select(self, mask: np.ndarray) -> "Outcomes":
        return replace(self, **{name: column[mask] for name, column in self._columns().items()})

    def by_dataset(self) -> dict[str, "Outcomes"]:
        """The rows of each pooled data set that has any."""
        masks = {name: np.asarray(self.dataset == n) for n, name in enumerate(self.dataset_names)}
        return {name: replace(self.select(m), dataset=None, dataset_names=()) for name, m in masks.items() if m.any()}

    @staticmethod
    def join(parts: Sequence["Outcomes"]) -> "Outcomes":
        """One after the other. A column that any part lacks is None."""
        columns: dict[str, Any] = {name: [getattr(part, name) for part in parts] for name in _COLUMNS}
        joined: dict[str, Any] = {
            name: None if any(c is None for c in pieces) else np.concatenate(pieces) for name, pieces in columns.items()
        }
        return replace(parts[0], **joined)

    def _columns(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _COLUMNS if getattr(self, name) is not None}


def on_scale(score: np.ndarray) -> np.ndarray:
    """A hopeless score counts as the lowest of the others, as its own size would decide a correlation or a mean."""
    others = score[score > HOPELESS]
    return np.maximum(score, others.min()) if len(others) else score


def save_outcomes(path: StrPath, outcomes: Mapping[str, Outcomes]) -> None:
    """Write named outcomes, such as "sentence.test", to one .npz file."""
    arrays: dict[str, Any] = {
        f"{key}:{name}": value
        for key, rows in outcomes.items()
        for name, value in vars(rows).items()
        if value is not None
    }
    with output(path) as file:
        np.savez(file, **arrays)


def load_outcomes(path: StrPath, *keys: str) -> dict[str, Outcomes]:
    """Read what `save_outcomes` wrote: all of it, or only `keys`."""
    try:
        with open(path, "rb") as file, np.load(file, allow_pickle=False) as arrays:
            stored = dict.fromkeys(name.rpartition(":")[0] for name in arrays)
            return {key: _read(arrays, key) for key in keys or stored}
    except (ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: damaged or incomplete outcomes ({error})") from None


def _read(arrays: Mapping[str, np.ndarray], key: str) -> Outcomes:
    stored = {field.name: arrays[name] for field in fields(Outcomes) if (name := f"{key}:{field.name}") in arrays}
    given: dict[str, Any] = {"probability": None, "top1": None}
    given |= {name: array if name in _COLUMNS else array.tolist() for name, array in stored.items()}
    return Outcomes(**given)
