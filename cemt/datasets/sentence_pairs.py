"""Paragraphs and their translations, split into pairs of sentences that correspond."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import regex
import torch
from torch.nn.functional import normalize

from cemt.corpus.rows import Rows
from cemt.datasets.texts import Texts

_CLOSING = r"""[\p{Pe}\p{Pf}"'“]*+"""
_ABBREVIATION = r"(?<!(?:^|[\s.(])(?:\p{Lu}\p{Ll}{0,3}|\p{L}|\d{1,2}|vs|al|approx|bzw|ca|ggf|např|tzv|resp)\.)"
_SENTENCE_END = regex.compile(
    rf"[。！？]++[\p{{Pe}}\p{{Pf}}]*+\s*+|[\p{{Sentence_Terminal}}…]++{_ABBREVIATION}{_CLOSING}\s++(?!\p{{Ll}})|\n\s*+"
)
_SHORTEST = 16  # bytes; less is no sentence of its own
_RELATED = 0.55  # the cosine from which two sentences are better read together


def sentence_starts(text: str) -> list[int]:
    """Where each sentence begins. In doubt it does not split, since a longer part is still judged rightly."""
    starts = [0]
    for match in _SENTENCE_END.finditer(text):
        before, after = text[starts[-1] : match.end()], text[match.end() : match.end() + _SHORTEST]
        if min(len(before.encode()), len(after.encode())) >= _SHORTEST:
            starts.append(match.end())
    return starts


def sentence_pairs(texts: Texts) -> tuple[Texts, Rows]:
    """The parts of all hypotheses, and their grouping by hypothesis. Every word is in exactly one part.

    A part is a sentence with its translation, or more than one on a side where the translator has split, joined or
    left out sentences.
    """
    assert texts.encoder
    starts = [[sentence_starts(text) for text in pair] for pair in texts.strings.tolist()]
    split = [n for n, pair in enumerate(starts) if min(map(len, pair)) > 1]
    sentences = [part for n in split for side in (0, 1) for part in _cut(texts.strings[n, side], starts[n][side])]
    embeddings = iter([vectors.states[0, -1].float().cpu() for vectors in texts.encoder.vectors(sentences)])
    cuts = [[(0, 0)] for _ in starts]
    for n in split:
        sources, targets = (normalize(torch.stack([next(embeddings) for _ in side])) for side in starts[n])
        cuts[n] = [(starts[n][0][i], starts[n][1][j]) for i, j in _warp((sources @ targets.T).numpy() - _RELATED)]

    rows = Rows([len(found) for found in cuts])
    strings, bounds = np.empty((2, rows.size, 2), object)
    for n, first in enumerate(rows.starts.tolist()):
        for side, places in enumerate(zip(*cuts[n], strict=True)):
            words = texts.bounds[n, side]
            by_part = np.split(words, np.searchsorted(words[:, 0], places[1:]))
            for k, part in enumerate(_cut(texts.strings[n, side], places)):
                strings[first + k, side], bounds[first + k, side] = part, by_part[k] - places[k]
    return Texts(texts.encoder, strings, bounds), rows


def _cut(text: str, starts: Sequence[int]) -> Iterator[str]:
    return (text[start:end].rstrip() for start, end in pairwise([*starts, len(text)]))


def _warp(gains: np.ndarray) -> list[tuple[int, int]]:
    """Dynamic time warping: the monotone path of most gain. It returns the first cell, and each diagonal step's."""
    total = np.full((len(gains) + 1, gains.shape[1] + 1), -np.inf)
    total[0, 0] = 0
    for i, row in enumerate(gains.astype(np.float64)):
        sums = row.cumsum()  # the path enters the row at some column, and goes along it from there
        total[i + 1, 1:] = sums + np.maximum.accumulate(np.maximum(total[i, :-1], total[i, 1:]) - sums + row)
    (i, j), found = gains.shape, []
    while i and j:
        step = np.argmax([total[i - 1, j - 1], total[i - 1, j], total[i, j - 1]])
        found += [(i - 1, j - 1)] * (step == 0).item()
        i, j = i - int(step < 2), j - int(step != 1)
    return found[::-1]
