"""From text to an encoder's piece ids, and from words to their pieces."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from cemt.corpus.rows import Rows

_LONGEST = 512  # pieces that are read at once, with the special ones


class PieceIds(NamedTuple):
    """A padded batch, [rows, N] each. A row is one text, or a source and its translation, with the special pieces."""

    ids: Tensor
    mask: Tensor  # False for padding, which comes last
    types: Tensor  # BERT's token types
    sides: Tensor  # 0 for a piece of a row's first text, 1 for one of its second, -1 for special pieces and padding

    def to(self, device: torch.device | str) -> "PieceIds":
        return PieceIds(*(tensor.to(device) for tensor in self))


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


class Collator:
    """A tokenizer, with the most pieces that its encoder reads at once."""

    def __init__(self, tokenizer: Tokenizer, positions: int | None, longest: float | None) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self._tokenizer = tokenizer
        usable = positions - 2 if positions else _LONGEST  # RoBERTa's positions start at 2
        self.longest = int(min(usable, longest or _LONGEST, _LONGEST))
        self._templates = {count: _template(tokenizer, count) for count in (1, 2)}

    def split(self, texts: Sequence[str]) -> list[np.ndarray]:
        """For each text [pieces, 3]: a piece's first character, the one after its last, and its id."""
        encodings = self._tokenizer.encode_batch(list(texts), add_special_tokens=False)
        return [np.column_stack([np.reshape(e.offsets, (-1, 2)), e.ids]).astype(np.int32) for e in encodings]

    def windows(self, *texts: np.ndarray) -> list[tuple[np.ndarray, ...]]:
        """The ids of one text, or of a pair, as rows that the encoder can read whole. No piece is left out.

        Both texts of a pair are cut into as many parts, so that a part meets about the same stretch of the other.
        """
        room = self.longest - sum(side < 0 for _, _, side in self._templates[len(texts)])
        length = sum(map(len, texts))
        if length <= room:
            return [texts]
        if len(texts) == 1:
            return [(texts[0][start : start + room],) for start in range(0, length, room)]
        return list(zip(*(np.array_split(ids, math.ceil(length / (room - 1))) for ids in texts), strict=True))

    def pad(self, windows: Sequence[tuple[np.ndarray, ...]]) -> PieceIds:
        """One row for each window."""
        rows = [
            [
                (piece, kind, side)
                for special, kind, side in self._templates[len(texts)]
                for piece in ([special] if side < 0 else texts[side].tolist())
            ]
            for texts in windows
        ]
        lengths = np.array([len(row) for row in rows])
        mask = np.arange(max(lengths.max(), 1)) < lengths[:, None]
        table = np.full((*mask.shape, 3), [0, 0, -1])
        table[mask] = np.reshape([piece for row in rows for piece in row], (-1, 3))
        ids, types, sides = torch.from_numpy(table).permute(2, 0, 1).contiguous()
        return PieceIds(ids, torch.from_numpy(mask), types, sides)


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


def _template(tokenizer: Tokenizer, count: int) -> list[tuple[int, int, int]]:
    """The id, type and side of each place in a row of `count` texts. Each text has one place."""
    probe = tokenizer.encode("a", "a" if count == 2 else None)
    places = zip(probe.ids, probe.type_ids, probe.special_tokens_mask, probe.sequence_ids, strict=True)
    template: list[tuple[int, int, int]] = []
    for piece, kind, special, side in places:
        if special or side not in [earlier for _, _, earlier in template]:
            template.append((piece, kind, -1 if special else side or 0))
    return template


def word_pieces(words: Sequence[np.ndarray], pieces: Sequence[np.ndarray]) -> np.ndarray:
    """Link each word to the pieces that it overlaps or, failing any, to a neighbour.

    Args:
        words: for each text [words, 2], where its words start and end.
        pieces: for each text, what `Collator.split` gave.

    Returns:
        [3, links]: the word's number among all the words, its text, and the piece's position in that text. The words
        of a text without pieces get position 0.
    """
    of_words, of_pieces = Rows([len(each) for each in words]), Rows([len(each) for each in pieces])
    # Each text's offsets are moved past those of the one before, so that one search serves them all.
    bounds = np.concatenate(words) + (of_words.owner[:, None] << 32)
    spans = np.concatenate(pieces)[:, :2] + (of_pieces.owner[:, None] << 32)
    starts = of_words.spread(of_pieces.starts)
    first = np.searchsorted(spans[:, 1], bounds[:, 0], "right") - starts
    first = first.clip(0, np.maximum(of_words.spread(of_pieces.lengths) - 1, 0))
    links = Rows(np.maximum(np.searchsorted(spans[:, 0], bounds[:, 1]) - starts - first, 1))
    return np.stack([links.owner, links.spread(of_words.owner), links.spread(first) + links.position])


def like_lengths(lengths: np.ndarray, most_rows: int, most_pieces: int) -> list[np.ndarray]:
    """Row numbers in groups of like length: at most `most_rows`, with at most `most_pieces` once they are padded."""
    order, groups = np.argsort(-lengths, kind="stable"), []
    while len(order):
        group, order = np.split(order, [min(most_rows, max(1, most_pieces // max(1, lengths[order[0]])))])
        groups.append(group)
    return groups
