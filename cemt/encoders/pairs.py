"""Sources and translations joined for an encoder, and the way back from its pieces to words and sentences."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cemt.corpus.rows import Rows
from cemt.encoders.collator import Collator, PieceIds, word_pieces


class Pairs(NamedTuple):
    """What `batch.texts.pairs(encoder)` gives: each of H hypotheses after its source, as piece ids.

    A pair that is too long for the encoder takes several rows, each with a part of both texts.

    Attributes:
        inputs: the encoder's argument. Its `ids`, `mask`, `types` and `sides` are [rows, N].
        links: for each unit of `mean`, [2, links]: a unit's number, and a piece of it, counted through [rows * N].
        counts: how many there are of each unit.
    """

    inputs: PieceIds
    links: dict[str, Tensor]
    counts: dict[str, int]

    def mean(self, states: Tensor, unit: str) -> Tensor:
        """[rows, N, width] -> [units, width]: the mean over each unit's pieces, or 0 if it has none.

        The unit is a level ("sentence" for the whole pair, "word", "source_word"), "source" or "translation".
        """
        (owner, piece), flat = self.links[unit], states.flatten(0, 1).float()
        means = flat.new_zeros(self.counts[unit], flat.shape[1]).index_add(0, owner, flat[piece])
        return means / owner.bincount(minlength=len(means)).clamp(min=1)[:, None]


def join_pairs(collator: Collator, strings: np.ndarray, bounds: np.ndarray, device: torch.device) -> Pairs:
    """`strings` and `bounds` are [H, 2], as in `Texts`."""
    tables = [collator.split(side.tolist()) for side in strings.T]
    windows = [collator.windows(source[:, 2], target[:, 2]) for source, target in zip(*tables, strict=True)]
    inputs = collator.pad([window for found in windows for window in found])
    hypothesis = Rows([len(found) for found in windows]).owner.repeat(inputs.ids.shape[1])  # of each place

    def of_hypotheses(chosen: Tensor) -> np.ndarray:
        places = np.flatnonzero(chosen)
        return np.stack([hypothesis[places], places])

    links, counts = {"sentence": of_hypotheses(inputs.mask)}, {}
    for side, (name, level) in enumerate((("source", "source_word"), ("translation", "word"))):
        links[name], pieces = of_hypotheses(inputs.sides == side), Rows([len(table) for table in tables[side]])
        word, text, position = word_pieces(bounds[:, side].tolist(), tables[side])
        has_piece = pieces.lengths[text] > 0
        links[level] = np.stack([word[has_piece], links[name][1, (pieces.starts[text] + position)[has_piece]]])
        counts[level] = sum(map(len, bounds[:, side]))
    on_device = {unit: torch.from_numpy(found).to(device) for unit, found in links.items()}
    return Pairs(inputs.to(device), on_device, dict.fromkeys(links, len(strings)) | counts)
