"""Raw columns made fit for a network: numbers scaled, ids numbered."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cemt.corpus.keys import Index, combine
from cemt.datasets.batch import Batch, empty

_SCALED_ON = 10_000  # rows
_LIMIT = 6.0  # standard deviations
_CELLS_AT_ONCE = 50_000  # few enough to stay in the processor's cache through all the steps of scaling


def _squash(matrix: Tensor, centre: Tensor, gain: Tensor) -> Tensor:
    z = (matrix - centre).mul_(gain)
    return z.abs().log1p_().copysign_(z)


def fit_scaling(matrix: Tensor, squash: bool = True) -> Tensor:
    """[4, columns]: median and inverse quartile range; then, with the tails squashed, mean and inverse deviation.

    Without `squash`, [2, columns]: mean and inverse deviation.
    A constant column gets a gain of 0, so that it stays 0 whatever comes later.
    """
    rows = matrix[:: len(matrix) // _SCALED_ON + 1].double()
    if not rows.numel():
        return torch.zeros(4, matrix.shape[1])
    ranked, known = torch.from_numpy(np.sort(rows.numpy(), axis=0)), (~rows.isnan()).sum(0)
    low, centre, high = ranked.gather(0, (torch.tensor([[0.25], [0.5], [0.75]]) * known).long()).nan_to_num()
    rows = torch.where(rows.isnan(), centre, rows)
    deviation, noise = (rows - centre).square().mean(0).sqrt(), 1e-6 * centre.abs() + 1e-12
    if not squash:
        return torch.stack([rows.mean(0), torch.where(deviation > noise, 1 / rows.std(0, correction=0), 0)]).float()
    spread = torch.where(high - low > noise, high - low, deviation)
    gain = torch.where(spread > noise, 1 / spread, 0)
    squashed = _squash(rows, centre, gain)
    return torch.stack(
        [centre, gain, squashed.mean(0), (1 / squashed.std(0, correction=0)).nan_to_num(posinf=0)]
    ).float()


def scale(matrix: Tensor, scaling: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """An unknown value becomes 0, the mean."""
    if len(scaling) == 2:
        return ((matrix.to(dtype) - scaling[0]) * scaling[1]).nan_to_num_(0)
    centre, gain, mean, inverse_deviation = scaling.to(dtype)
    scaled, rows = empty(len(matrix), matrix[:0].to(dtype)), _CELLS_AT_ONCE // matrix.shape[1] + 1
    for part, out in zip(matrix.split(rows), scaled.split(rows), strict=True):
        standard = _squash(part.to(dtype), centre, gain).sub_(mean).mul_(inverse_deviation)
        torch.clamp(standard.nan_to_num_(0), -_LIMIT, _LIMIT, out=out)
    return scaled


def fit_vocabulary(ids: Tensor, sources: Tensor, least: int) -> Tensor:
    """The ids that occur with at least `least` sources; rarer ones would only let a network learn its data by heart."""
    once = Index(ids.numpy()[Index(combine(ids.numpy(), sources.numpy())).first])
    return torch.from_numpy(np.sort(once.keys[once.count() >= least]))


def number(ids: Tensor, vocabulary: Tensor) -> Tensor:
    """From 1, and 0 for an id outside the vocabulary."""
    return torch.from_numpy(Index(vocabulary.numpy()).find(ids.numpy()) + 1)


def fit_inputs(
    sample: Batch, least_for_word: int | None, least_for_category: int, squash: bool = True
) -> dict[str, Tensor]:
    """The scaling of each level, and the vocabularies of the words and of each categorical feature."""
    inputs = {level: fit_scaling(sample.matrix(level), squash) for level in sample.levels}
    sources = sample.spread("word", sample.sources)
    if least_for_word is not None:
        inputs["words"] = fit_vocabulary(sample.words, sources, least_for_word)
    for n, ids in enumerate(sample.categories.T):
        inputs[f"category{n}"] = fit_vocabulary(ids, sources, least_for_category)
    return inputs


def scaled(batch: Batch, scaling: Mapping[str, Tensor], dtype: torch.dtype = torch.float32) -> Batch:
    """The batch as a network reads it, under what `fit_inputs` gave."""
    categories = [number(ids, scaling[f"category{n}"]) for n, ids in enumerate(batch.categories.T)]
    matrices: dict[str, Any] = {
        level: scale(matrix, scaling[level], dtype) if (matrix := batch.matrix(level)).numel() else matrix.to(dtype)
        for level in batch.levels
    }
    return replace(
        batch,
        **matrices,
        words=number(batch.words, scaling["words"]) if "words" in scaling else batch.words,
        categories=torch.stack(categories, dim=1) if categories else batch.categories,
    )
