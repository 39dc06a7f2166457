"""Whole hypotheses as tensors: what every model reads."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from cemt.corpus.levels import LEVELS
from cemt.corpus.rows import Rows
from cemt.datasets.texts import Texts

# The level whose rows a field has; every other field has one row a hypothesis
_LEVEL_OF = {
    **dict.fromkeys(("word", "words", "categories", "word_correct", "word_major"), "word"),
    **dict.fromkeys(("source_word", "source_word_correct", "source_word_major"), "source_word"),
}


@dataclass(frozen=True)
class Batch:
    """H whole hypotheses, with W words and S source words in all. A source counts once for each hypothesis.

    A model gets only the levels that it reads: without the words, W is 0. Labels are None at scoring time, and NaN
    for a row that has none (with `partial`). A `Network` gets the matrices scaled and filled in.

    Attributes:
        sentence: [H, sentence features], NaN where a value is unknown.
        word: [W, word features], hypothesis after hypothesis.
        lengths: [H], the words in each hypothesis.
        words: [W], a 64-bit hash of each word, lowercased. These are no indices for an embedding, unless a
            `Network` sets `least_for_word`: then they count from 1, with 0 for a rare word.
        categories: [W, categorical features], 64-bit ids. A `Network` gets them counted from 1, with 0 for a rare one.
        weights: [H], each hypothesis's weight in the loss.
        sources: [H], a hash of each hypothesis's source text.
        sentence_correct: [H], 0 or 1.
        sentence_value: [H], the measure, standardised, and negated if lower is better.
        word_correct: [W], 0 or 1.
        lists: [H], the number of each hypothesis's N-best list.
        quality: [H, names], the human scores that `sentence.auxiliary` names, as given; NaN where one is missing.
        source_word: [S, source word features]; None in a run without that level.
        source_lengths: [H], the words in each hypothesis's source.
        source_word_correct: [S], 0 or 1.
        word_major: [W], 1 in a major error, 0 in a minor one, and NaN for any other word.
        source_word_major: [S], as `word_major`.
        texts: for a model that sets `reads_text` or `reads_pieces`: the strings, and what encoders make of them.
    """

    sentence: Tensor
    word: Tensor
    lengths: Tensor
    words: Tensor
    categories: Tensor
    weights: Tensor
    sources: Tensor
    sentence_correct: Tensor | None = None
    sentence_value: Tensor | None = None
    word_correct: Tensor | None = None
    lists: Tensor | None = None
    quality: Tensor | None = None
    source_word: Tensor | None = None
    source_lengths: Tensor | None = None
    source_word_correct: Tensor | None = None
    texts: Texts | None = None
    word_major: Tensor | None = None
    source_word_major: Tensor | None = None

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def list_sizes(self) -> Tensor:
        """The hypotheses of each list, in order. Lists are whole only for a model with `whole_lists`."""
        return (
            torch.ones_like(self.lengths)
            if self.lists is None
            else self.lists.unique_consecutive(return_counts=True)[1]
        )

    @property
    def levels(self) -> list[str]:
        """The levels that the batch has a matrix for."""
        return [level for level in LEVELS if getattr(self, level) is not None]

    def matrix(self, level: str) -> Tensor:
        """A level's features."""
        return getattr(self, level)

    def rows(self, level: str) -> int:
        """The level's number of rows: H, W or S."""
        return len(self.matrix(level))

    def correct(self, level: str) -> Tensor:
        """A level's labels."""
        labels = getattr(self, f"{level}_correct")
        assert labels is not None, f"this batch has no {level} labels"
        return labels

    def _counts(self, level: str) -> Tensor | None:
        field = LEVELS[level].lengths
        return getattr(self, field) if field else None

    def spread(self, level: str, per_hypothesis: Tensor) -> Tensor:
        """Give each of the level's rows the value of its hypothesis."""
        if (counts := self._counts(level)) is None:
            return per_hypothesis
        if per_hypothesis.is_cpu and not per_hypothesis.requires_grad:  # numpy takes a third of the time
            return torch.from_numpy(per_hypothesis.numpy().repeat(counts.numpy(), axis=0))
        return per_hypothesis.repeat_interleave(counts, dim=0)

    def _tensors(self) -> dict[str, Tensor]:
        return {name: tensor for name, tensor in vars(self).items() if isinstance(tensor, Tensor)}

    def _with(self, tensors: dict[str, Any], hypotheses: np.ndarray | slice = slice(None)) -> Self:
        return type(self)(**tensors, texts=self.texts and self.texts[hypotheses])

    def _by_level(self, of_rows: Callable[[Rows], Any]) -> dict[str | None, Any]:
        """`of_rows` for each level with several rows a hypothesis."""
        counts = {level: self._counts(level) for level in self.levels}
        return {level: of_rows(Rows(found.cpu().numpy())) for level, found in counts.items() if found is not None}

    def to(self, device: torch.device | str) -> Self:
        """The batch on a device."""
        return self._with({name: tensor.to(device) for name, tensor in self._tensors().items()})

    def take(self, hypotheses: np.ndarray) -> Self:
        """These hypotheses, in this order, with their words."""
        rows = self._by_level(lambda rows: rows.items(hypotheses)) | {None: hypotheses}
        return self._with(
            {name: _take(t, rows[_LEVEL_OF.get(name)]) for name, t in self._tensors().items()}, hypotheses
        )

    def take_lists(self, lists: np.ndarray) -> Self:
        """These lists, counted from 0 within the batch."""
        return self.take(Rows(self.list_sizes.cpu().numpy()).items(lists))

    def split(self, size: int, whole_lists: bool = False) -> Iterator[Self]:
        """Consecutive batches of `size` hypotheses, as views. With `whole_lists`, of about that many."""
        starts = np.arange(0, len(self), size)
        if whole_lists:
            lists = Rows(self.list_sizes.cpu().numpy())
            starts = np.unique(lists.starts[lists.owner[starts]])
        cuts = np.append(starts, len(self))
        bounds = self._by_level(lambda rows: rows.offsets[cuts]) | {None: cuts}
        sizes = {level: [b - a for a, b in pairwise(found.tolist())] for level, found in bounds.items()}
        parts = {name: t.split(sizes[_LEVEL_OF.get(name)]) for name, t in self._tensors().items()}
        for n in range(len(starts)):
            yield self._with({name: pieces[n] for name, pieces in parts.items()}, slice(cuts[n], cuts[n + 1]))

    def load(self, levels: Collection[str]) -> Self:
        """The batch without the matrix of any other level."""
        changes: dict[str, Any] = {}
        for level in set(self.levels) - set(levels):
            if (field := LEVELS[level].lengths) is None:
                changes[level] = self.matrix(level)[:, :0]
            else:
                emptied = ((name, t) for name, t in self._tensors().items() if _LEVEL_OF.get(name) == level)
                changes |= {name: t.new_zeros([0] * t.ndim) for name, t in emptied}
                changes[field] = torch.zeros_like(self.lengths)
        return replace(self, **changes)

    def labelled(self, level: str) -> Self:
        """The hypotheses that have the level's labels."""
        labels = getattr(self, f"{level}_correct")
        if labels is None or not labels.isnan().any():
            return self
        hypotheses = torch.arange(len(self))
        return self.take(np.setdiff1d(hypotheses, self.spread(level, hypotheses)[labels.isnan()]))

    @classmethod
    def join(cls, batches: Sequence[Self]) -> Self:
        """The batches concatenated into one."""
        tensors = {name: _join([getattr(b, name) for b in batches]) for name in batches[0]._tensors()}
        texts = [batch.texts for batch in batches if batch.texts]
        return cls(**tensors, texts=Texts.join(texts) if texts else None)


def empty(rows: int, like: Tensor) -> Tensor:
    """On the CPU the memory comes from numpy, which asks for huge pages: they are filled several times as fast."""
    shape = (rows, *like.shape[1:])
    return torch.from_numpy(np.empty(shape, like[:0].detach().numpy().dtype)) if like.is_cpu else like.new_empty(shape)


def _take(tensor: Tensor, rows: np.ndarray) -> Tensor:
    return torch.index_select(tensor, 0, torch.from_numpy(rows).to(tensor.device), out=empty(len(rows), tensor))


def _join(tensors: list[Tensor]) -> Tensor:
    return torch.cat(tensors, out=empty(sum(map(len, tensors)), tensors[0]))


def assemble(
    layout: Callable[[str], np.ndarray], matrix: Callable[[str, bool], np.ndarray], levels: Collection[str]
) -> dict[str, Tensor]:
    """A batch's fields but its weights, lists and labels, with the matrices of these levels.

    `layout` gives an array of a chunk's layout, or "words". `matrix` gives a level's features, categorical or not.
    """

    def ids(name: str) -> Tensor:
        return torch.from_numpy(np.array(layout(name), np.int64))

    sources, nothing = ids("source"), torch.zeros(0, 0)
    fields = {"sources": sources, "sentence": torch.zeros(len(sources), 0), "lengths": torch.zeros_like(sources)}
    fields |= {"word": nothing, "words": nothing.long().reshape(0), "categories": nothing.long()}
    for level in levels:
        fields[level] = torch.from_numpy(matrix(level, False))
        if counts := LEVELS[level].lengths:
            fields[counts] = ids(counts)
        if LEVELS[level].categorical:
            fields |= {"words": ids("words"), "categories": torch.from_numpy(matrix(level, True))}
    return fields
