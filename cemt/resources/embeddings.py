"""A chunk as an encoder sees it."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.corpus.composed import word_bounds
from cemt.corpus.rows import Rows
from cemt.resources.loaded import Arrays, Resources
from cemt.resources.resource import Resource

if TYPE_CHECKING:  # it imports torch, which processes that extract other features do without
    from cemt.encoders.cached import CachedEncoder

_ALIGNED_AT_ONCE = 2048  # words of one side, with the padding


class WordAlignment(NamedTuple):
    """How each target word is matched in its source, by cosine. All is 0 where either side has no words."""

    best: np.ndarray  # [words, 2 layers]: the cosine of the nearest source word
    margin: np.ndarray  # its lead over the second nearest
    rivalry: np.ndarray  # `best`, less that source word's own best
    place: np.ndarray  # the position of that source word
    covered: np.ndarray  # [source words, 2 layers]: the cosine of a source word's nearest target word
    entropy: np.ndarray  # [words]: of the soft alignment at the middle layer
    round_trip: np.ndarray  # its probability of coming back to the word through a source word
    partner: np.ndarray  # [words, width]: the source vector that it expects


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt(np.einsum("...d,...d->...", vectors, vectors)), 1e-9)[..., None]


def _embed(
    encoder: "CachedEncoder", texts: Sequence[str], sentences: Sequence[Sequence[str]]
) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors [words, 2, width] and [sentences, 2, width]: the mean over the pieces that each overlaps."""
    composed = [unicodedata.normalize("NFC", text) for text in texts]
    words, sums = [], []
    for text, its_words, (spans, vectors) in zip(texts, sentences, encoder.vectors(composed), strict=True):
        bounds, states = word_bounds(text, its_words), vectors[1:, 1:].cpu().numpy()
        overlaps = (spans[:, 0] < bounds[:, 1:]) & (spans[:, 1] > bounds[:, :1])
        flat = states.reshape(len(states), 2 * states.shape[2]).astype(np.float32)
        words.append((overlaps.astype(np.float32) @ flat).reshape(len(bounds), *states.shape[1:]))
        sums.append(flat.sum(axis=0).reshape(states.shape[1:]))
    return _unit(np.concatenate(words)), _unit(np.stack(sums))


class Embeddings:
    """Vectors of a chunk's words and sentences, at the encoder's middle layer (0) and its last (1)."""

    def __init__(self, chunk: Chunk, encoder: "CachedEncoder") -> None:
        self.chunk = chunk
        self.source_words, sources = _embed(encoder, [s.source or "" for s in chunk.segments], chunk.source_words)
        self.words, self.targets = _embed(encoder, [h.text for h in chunk.hypotheses], chunk.words)
        self.sources = chunk.lists.spread(sources)
        self.source_rows = Rows(chunk.lists.spread(chunk.source.lengths))  # the source again for each hypothesis

    @cached_property
    def alignment(self) -> WordAlignment:
        from cemt.encoders.collator import like_lengths

        words, target, source = len(self.words), self.chunk.target, self.source_rows
        by_layer, covered = np.zeros((4, words, 2), np.float32), np.zeros((source.size, 2), np.float32)
        found = WordAlignment._make([*by_layer, covered, *np.zeros((2, words)), np.zeros_like(self.words[:, 0])])
        both = np.flatnonzero(target.lengths * source.lengths)
        for group in like_lengths(np.maximum(target.lengths, source.lengths)[both], len(both), _ALIGNED_AT_ONCE):
            self._align(both[group], found)
        return found

    def _align(self, hypotheses: np.ndarray, found: WordAlignment) -> None:
        """Fill in the rows of these hypotheses."""
        import torch

        from cemt.nn.alignment import cosine_table, match

        chunk, count = self.chunk, len(hypotheses)
        rows, source_rows = chunk.target.items(hypotheses), self.source_rows.items(hypotheses)
        lengths = torch.from_numpy(np.append(self.source_rows.lengths[hypotheses], chunk.target.lengths[hypotheses]))
        mask = torch.arange(int(lengths.max())) < lengths[:, None]
        sources = self.source_words[chunk.source.items(chunk.lists.owner[hypotheses])]
        padded = torch.zeros(*mask.shape, *self.words.shape[1:])
        padded[mask] = torch.from_numpy(np.concatenate([sources, self.words[rows]]))
        for layer, vectors in enumerate(padded.unbind(2)):
            cosines = cosine_table(vectors, mask)
            matches, place = match(cosines), cosines[count:].argmax(-1)  # the first wins a tie
            best, covered, present = matches.best[count:], matches.best[:count], mask[count:]
            margin = (best - matches.second[count:]) * (lengths[:count, None] > 1)
            for column, values in zip(found, (best, margin, best - covered.gather(1, place), place), strict=False):
                column[rows, layer] = values[present].numpy()
            found.covered[source_rows, layer] = covered[mask[:count]].numpy()
            if layer == 0:
                found.entropy[rows] = matches.entropy[count:][present].numpy()
                found.round_trip[rows] = matches.round_trip[count:][present].numpy()
                found.partner[rows] = (matches.soft[count:] @ vectors[:count])[present].numpy()

    @cached_property
    def links(self) -> np.ndarray:
        """The position of each word's nearest source word at the middle layer; 0 where the source is empty."""
        return self.alignment.place[:, 0].astype(np.int64)

    def design_matrix(self, level: str) -> np.ndarray:
        """What the linear maps read, scaled so that a column's variance is about 1."""
        width = self.words.shape[2]
        if level == "sentence":
            u, v = self.sources, self.targets
            parts = [v[:, 0], v[:, 1], u[:, 0], u[:, 1], np.abs(u - v).reshape(len(u), -1)]
        else:
            chunk = self.chunk
            place = chunk.source.starts[chunk.word_list] + self.links
            partners = np.pad(self.source_words[:, 0], ((0, 1), (0, 0)))
            partner = partners[np.where(chunk.source.lengths[chunk.word_list] > 0, place, -1)]
            parts = [self.words[:, 0], self.words[:, 1], np.abs(self.words[:, 0] - partner)]
        return np.concatenate([*parts, np.full((len(parts[0]), 1), 10 / width**0.5, np.float32)], axis=1) * width**0.5


class FrozenEncoder(Resource):
    """`features.encoder`: a folder, or a name on the hub with an optional `@revision`."""

    name, switch, settings = "encoder", "encoder", ("encoder_revision", "encoder_checksum", "encoder_runtime")

    def load(self, arrays: Arrays, resources: Resources) -> "CachedEncoder":
        from cemt.encoders.cached import CachedEncoder, frozen_encoder
        from cemt.encoders.files import EncoderFiles

        revision, checksum, runtime = map(resources.settings.get, self.settings)
        encoder = frozen_encoder(EncoderFiles(resources.settings["encoder"], revision, checksum), runtime or "float32")
        return CachedEncoder(encoder, resources.device, resources.cache)

    def pin(self, loaded: "CachedEncoder") -> dict[str, Any]:
        files = loaded.encoder.files
        pins = {"encoder_revision": files.commit} if files.commit else {"encoder_checksum": files.identity}
        return {"encoder": files.name} | pins

    def describe(self, settings: Mapping[str, Any]) -> str:
        revision = settings.get("encoder_revision")
        return f"the encoder {settings['encoder']}{f' at revision {revision}' if revision else ''}"


ENCODER = FrozenEncoder()
