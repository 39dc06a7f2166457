"""A batch's texts, from which a model gets strings, piece ids or a frozen encoder's vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from cemt.encoders.cached import CachedEncoder
from cemt.encoders.collator import Pairs, join_pairs, like_lengths, word_pieces
from cemt.encoders.tuned import TunedEncoder

_BYTES_A_PIECE = 4  # of UTF-8, roughly, in most scripts


class Pieces(NamedTuple):
    """A frozen encoder's vectors of H hypotheses: rows 0 to H - 1 are their sources, and the next H their translations.

    Attributes:
        states: [2H, N, 3, width] in half precision: each piece's vector a third and two thirds of the way through the
            encoder, and at its end. N is the most pieces of any text; shorter ones are padded with zeros.
        sentence_embeddings: [2H, 3, width], the same for each text as a whole.
        ids: [2H, N], each piece's number in the vocabulary.
        mask: [2H, N], False for padding. An empty text has one piece, of zeros.
        words: [2, links]: a word's number among the batch's W, and a piece of it, counted through [2H * N].
            Every word has at least one.
        source_words: the same for the source words.
    """

    states: Tensor
    sentence_embeddings: Tensor
    ids: Tensor
    mask: Tensor
    words: Tensor
    source_words: Tensor


@dataclass(frozen=True)
class Texts:
    """`Batch.texts`, for a model that sets `reads_text` or `reads_pieces`.

    Attributes:
        strings: [H, 2] of str: each hypothesis's source and translation, with accents composed (NFC).
        bounds: [H, 2] of [words, 2] arrays: where each word starts and ends in its string.
    """

    encoder: CachedEncoder | None
    strings: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, encoder: CachedEncoder | None, arrays: Mapping[str, np.ndarray]) -> Self:
        text, every, ends = arrays["utf8"].tobytes().decode(), np.array(arrays["bounds"]), arrays["sizes"].cumsum(0)
        strings, bounds = np.empty((2, len(ends)), object)
        for n, (first, last) in enumerate(zip((ends - arrays["sizes"]).tolist(), ends.tolist(), strict=True)):
            strings[n], bounds[n] = text[first[0] : last[0]], every[first[1] : last[1]]
        return cls(encoder, strings.reshape(-1, 2), bounds.reshape(-1, 2))

    def __getitem__(self, hypotheses: Any) -> Self:
        return replace(self, strings=self.strings[hypotheses], bounds=self.bounds[hypotheses])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        strings, bounds = np.concatenate([p.strings for p in parts]), np.concatenate([p.bounds for p in parts])
        return cls(parts[0].encoder, strings, bounds)

    def groups(self, most: int, pieces: int) -> list[np.ndarray]:
        """The hypotheses in groups of like length: at most `most`, with about `pieces` a side once padded."""
        lengths = [len(text.encode()) // _BYTES_A_PIECE for text in self.strings.flat]
        return like_lengths(np.array(lengths, np.int64).reshape(-1, 2).max(1, initial=1), most, pieces)

    def pairs(self, encoder: TunedEncoder) -> Pairs:
        """Each source and translation together, as ids for this encoder and on its device."""
        return join_pairs(encoder.collator, self.strings, self.bounds, encoder.model.device)

    def pieces(self, device: torch.device | str = "cpu") -> Pieces:
        """The vectors of `features.encoder`, for a model that sets `reads_pieces`."""
        assert self.encoder, "only a model that sets reads_pieces gets the vectors of features.encoder"
        found = self.encoder.vectors(self.strings.T.ravel().tolist())
        tables, count = [vectors.pieces for vectors in found], len(self.strings)
        states = [v.states[1:] if len(v.pieces) else v.states for v in found]  # an empty text's one row is zeros
        lengths = np.array([len(table) for table in tables])
        places = np.arange(max(lengths.max(), 1))
        ids = np.zeros((len(found), len(places)), np.int64)
        ids[places < lengths[:, None]] = np.concatenate(tables)[:, 2]

        def links(side: int) -> np.ndarray:
            word, text, position = word_pieces(self.bounds[:, side].tolist(), tables[side * count :][:count])
            return np.stack([word, (side * count + text) * len(places) + position])

        arrays = ids, places < np.maximum(lengths, 1)[:, None], links(1), links(0)
        with torch.autocast(states[0].device.type, enabled=False):  # under bfloat16, it refuses to stack float16
            vectors = pad_sequence(states, batch_first=True), torch.stack([v.states[0] for v in found])
        return Pieces(*(torch.as_tensor(each, device=device) for each in (*vectors, *arrays)))
