"""Whole hypotheses as tensors: what every model reads."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numba
import numpy as np
import torch
from torch import Tensor

from cemt.corpus.rows import Rows

_PER_WORD = ("word", "words", "categories", "word_correct")
_TILE = 64  # rows that are transposed together


@dataclass(frozen=True)
class Batch:
    """H hypotheses with W words in all. A batch without its word level has W = 0; labels are None at scoring time."""

    sentence: Tensor  # [H, sentence features]; NaN where a value is unknown
    word: Tensor  # [W, word features]
    lengths: Tensor  # [H]: words in each hypothesis
    words: Tensor  # [W]: a 64-bit hash of each word, lowercased
    categories: Tensor  # [W, categorical features]: 64-bit ids
    weights: Tensor  # [H]
    sources: Tensor  # [H]: a hash of each hypothesis's source
    sentence_correct: Tensor | None = None  # [H]: 0 or 1
    sentence_value: Tensor | None = None  # [H]: the measure, standardised, and negated if lower is better
    word_correct: Tensor | None = None  # [W]: 0 or 1

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def offsets(self) -> Tensor:
        """[H + 1]: hypothesis h has the words offsets[h] to offsets[h + 1]."""
        return torch.cat([self.lengths.new_zeros(1), self.lengths.cumsum(0)])

    def matrix(self, level: str) -> Tensor:
        return self.sentence if level == "sentence" else self.word

    def rows(self, level: str) -> int:
        return len(self.matrix(level))

    def correct(self, level: str) -> Tensor:
        labels = self.sentence_correct if level == "sentence" else self.word_correct
        assert labels is not None, f"this batch has no {level} labels"
        return labels

    def spread(self, level: str, per_hypothesis: Tensor) -> Tensor:
        """One value for each row of the level's matrix."""
        if level == "sentence":
            return per_hypothesis
        if per_hypothesis.is_cpu and not per_hypothesis.requires_grad:  # numpy takes a third of the time
            return torch.from_numpy(per_hypothesis.numpy().repeat(self.lengths.numpy(), axis=0))
        return per_hypothesis.repeat_interleave(self.lengths, dim=0)

    def _tensors(self) -> dict[str, Tensor]:
        return {name: tensor for name, tensor in vars(self).items() if tensor is not None}

    def _map(self, per_hypothesis: Callable[[Tensor], Tensor], per_word: Callable[[Tensor], Tensor]) -> Self:
        tensors = self._tensors().items()
        return type(self)(**{name: (per_word if name in _PER_WORD else per_hypothesis)(t) for name, t in tensors})

    def to(self, device: torch.device | str) -> Self:
        return self._map(lambda t: t.to(device), lambda t: t.to(device))

    def take(self, hypotheses: np.ndarray) -> Self:
        words = Rows(self.lengths.cpu().numpy()).items(hypotheses)
        return self._map(lambda t: _take(t, hypotheses), lambda t: _take(t, words))

    def split(self, size: int) -> Iterator[Self]:
        """Consecutive batches of `size` hypotheses, as views."""
        bounds = self.offsets[::size].tolist()[: -(-len(self) // size)]
        words = np.diff([*bounds, self.rows("word")]).tolist()
        parts = {name: t.split(words if name in _PER_WORD else size) for name, t in self._tensors().items()}
        for n in range(len(words)):
            yield type(self)(**{name: its[n] for name, its in parts.items()})

    def load(self, levels: Collection[str]) -> Self:
        """The batch without the matrix of any other level."""
        batch = self if "sentence" in levels else replace(self, sentence=self.sentence[:, :0])
        if "word" in levels:
            return batch
        emptied = batch._map(lambda t: t, lambda t: t.new_zeros([0] * t.ndim))
        return replace(emptied, lengths=torch.zeros_like(self.lengths))

    @classmethod
    def join(cls, batches: Sequence[Self]) -> Self:
        return cls(**{name: _join([getattr(b, name) for b in batches]) for name in batches[0]._tensors()})


def empty(rows: int, like: Tensor) -> Tensor:
    """On the CPU the memory comes from numpy, which asks for huge pages: they are filled several times as fast."""
    shape = (rows, *like.shape[1:])
    return torch.from_numpy(np.empty(shape, like[:0].detach().numpy().dtype)) if like.is_cpu else like.new_empty(shape)


def _take(tensor: Tensor, rows: np.ndarray) -> Tensor:
    return torch.index_select(tensor, 0, torch.from_numpy(rows).to(tensor.device), out=empty(len(rows), tensor))


def _join(tensors: list[Tensor]) -> Tensor:
    return torch.cat(tensors, out=empty(sum(map(len, tensors)), tensors[0]))


@numba.njit(cache=True, nogil=True)
def transpose(columns: np.ndarray, places: np.ndarray, matrix: np.ndarray) -> None:
    """matrix[:, places[n]] = columns[n], except where places[n] is -1."""
    for start in range(0, len(matrix), _TILE):
        tile = matrix[start : start + _TILE]
        for n, place in enumerate(places):
            if place >= 0:
                column = columns[n, start:]
                for row in range(len(tile)):
                    tile[row, place] = column[row]


def as_rows(columns: Sequence[np.ndarray] | np.ndarray, rows: int, dtype: type) -> Tensor:
    """Columns, as features are computed, turned into a [rows, columns] tensor."""
    return torch.from_numpy(np.asarray(columns, dtype).reshape(len(columns), rows).T.copy())
