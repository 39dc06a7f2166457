"""A chunk as an encoder sees it."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.corpus.composed import word_bounds
from cemt.corpus.rows import Rows
from cemt.resources.resource import Arrays, Resource, Resources

if TYPE_CHECKING:  # it imports torch, which processes that extract other features do without
    from cemt.encoders.cached import CachedEncoder

_SHARPNESS = 20.0  # of the soft alignment: cosines are multiplied by this before the softmax


class SoftAlignment(NamedTuple):
    """For each target word, from its distribution over the source words; 0 where the source is empty."""

    partner: np.ndarray  # [words, width]: the expected source vector
    entropy: np.ndarray
    round_trip: np.ndarray  # the probability of coming back to the word through a source word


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


class Embedded:
    """Vectors of a chunk's words and sentences, at the encoder's middle layer (0) and its last (1)."""

    def __init__(self, chunk: Chunk, encoder: "CachedEncoder") -> None:
        self.chunk = chunk
        self.source_words, sources = _embed(encoder, [s.source or "" for s in chunk.segments], chunk.source_words)
        self.words, self.targets = _embed(encoder, [h.text for h in chunk.hypotheses], chunk.words)
        self.sources = chunk.lists.spread(sources)
        self.source_rows = Rows(chunk.lists.spread(chunk.source.lengths))  # the source again for each hypothesis

    def _pairs(self) -> Iterator[tuple[int, slice, np.ndarray]]:
        """Each hypothesis with words on both sides: its number, its rows, and its source's vectors."""
        chunk, bounds = self.chunk, self.chunk.target.offsets
        sources = chunk.source.split(self.source_words)
        for h in np.flatnonzero(chunk.target.lengths * self.source_rows.lengths).tolist():
            yield h, slice(bounds[h], bounds[h + 1]), sources[chunk.lists.owner[h]]

    @cached_property
    def matches(self) -> dict[str, np.ndarray]:
        """Greedy matching by cosine, [words, 2] each: "best" for target words, "covered" for source words."""
        best, second, mutual, place = np.zeros((4, len(self.words), 2), np.float32)
        covered = np.zeros((self.source_rows.size, 2), np.float32)
        for h, rows, source in self._pairs():
            by_layer = self.words[rows].transpose(1, 0, 2) @ source.transpose(1, 2, 0)
            cosine = by_layer.transpose(1, 2, 0)  # [target, source, 2]
            ranked, chosen, cover = np.sort(cosine, axis=1), cosine.argmax(axis=1), cosine.max(axis=0)
            best[rows], second[rows], place[rows] = ranked[:, -1], ranked[:, -min(2, len(source))], chosen
            mutual[rows] = best[rows] - np.take_along_axis(cover, chosen, axis=0)
            covered[self.source_rows.offsets[h] : self.source_rows.offsets[h + 1]] = cover
        return {"best": best, "margin": best - second, "mutual": mutual, "place": place, "covered": covered}

    @cached_property
    def links(self) -> np.ndarray:
        """The position of each word's nearest source word at the middle layer; 0 where the source is empty."""
        return self.matches["place"][:, 0].astype(np.int64)

    @cached_property
    def soft(self) -> SoftAlignment:
        """At the middle layer."""
        found = SoftAlignment(np.zeros_like(self.words[:, 0]), *np.zeros((2, len(self.words))))
        for _, rows, source in self._pairs():
            strength = np.exp(_SHARPNESS * (self.words[rows, 0] @ source[:, 0].T))
            forward, back = strength / strength.sum(axis=1, keepdims=True), strength / strength.sum(axis=0)
            found.partner[rows] = forward @ source[:, 0]
            found.entropy[rows] = -(forward * np.log(forward)).sum(axis=1)
            found.round_trip[rows] = (forward * back).sum(axis=1)
        return found

    def in_context(self) -> np.ndarray:
        """What the tagger reads: the word, its soft partner, their product, and its neighbours at half the scale."""
        scale, target = self.words.shape[2] ** 0.5, self.chunk.target
        word, partner = self.words[:, 0] * scale, self.soft.partner * scale
        return np.hstack([word, partner, word * partner, target.previous(word / 2, 0), target.following(word / 2, 0)])

    def design(self, level: str) -> np.ndarray:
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
