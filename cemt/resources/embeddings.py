"""A chunk as an encoder sees it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cemt.corpus.chunk import Chunk, word_bounds
from cemt.corpus.normalizing import composed
from cemt.resources.resource import Arrays, Resource, Resources

if TYPE_CHECKING:  # it imports torch, which processes that extract other features do without
    from cemt.encoders.cached import CachedEncoder

_ALIGNED_AT_ONCE = 2048  # words of one side, with the padding


class WordAlignment(NamedTuple):
    """How each target word is matched in its source, by cosine at one layer. All is 0 where a side has no words."""

    best: np.ndarray  # the cosine of the nearest source word
    margin: np.ndarray  # its lead over the second nearest
    rivalry: np.ndarray  # `best`, less the cosine of that source word's nearest target word
    entropy: np.ndarray  # of the soft alignment
    round_trip: np.ndarray  # the probability of coming back to the word through a source word
    place: np.ndarray  # the position of the nearest source word
    partner: np.ndarray  # [words, width]: the source vector that the soft alignment expects; at the middle layer only
    covered: np.ndarray  # for each source word of each hypothesis, the cosine of its nearest target word


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt(np.einsum("...d,...d->...", vectors, vectors)), 1e-9)[..., None]


def _embed(
    encoder: "CachedEncoder", texts: Sequence[str], sentences: Sequence[Sequence[str]]
) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors [words, 2, width] and [sentences, 2, width]: the mean over the pieces that each overlaps."""
    encoded = encoder.vectors([composed(text) for text in texts])
    words, sums = [], []
    for text, its_words, (spans, vectors) in zip(texts, sentences, encoded, strict=True):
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

    @cached_property
    def alignment(self) -> list[WordAlignment]:
        """One for each layer."""
        return [self._align(layer) for layer in (0, 1)]

    def _align(self, layer: int) -> WordAlignment:
        import torch

        from cemt.encoders.collator import like_lengths
        from cemt.nn.alignment import cosine_table, match

        chunk, words, source_words = self.chunk, self.words[:, layer], self.source_words[:, layer]
        target, source = chunk.target, chunk.rows("source_word")
        measures, places = np.zeros((5, target.size), np.float32), np.zeros(target.size, np.int64)
        partners, covered = np.zeros(words.shape, np.float32), np.zeros(source.size, np.float32)
        both = np.flatnonzero(target.lengths * source.lengths)
        for group in like_lengths(np.maximum(target.lengths, source.lengths)[both], len(both), _ALIGNED_AT_ONCE):
            hypotheses, count = both[group], len(group)
            rows, source_rows = target.items(hypotheses), chunk.source.items(chunk.lists.owner[hypotheses])
            lengths = torch.from_numpy(np.append(source.lengths[hypotheses], target.lengths[hypotheses]))
            mask = torch.arange(int(lengths.max())) < lengths[:, None]
            vectors = torch.zeros(*mask.shape, words.shape[1])  # the sources, then their translations
            vectors[mask] = torch.from_numpy(np.concatenate([source_words[source_rows], words[rows]]))

            cosines = cosine_table(vectors, mask)
            matches, place = match(cosines), cosines[count:].argmax(-1)  # the first wins a tie
            best, second, _, soft, entropy, round_trip = (values[count:] for values in matches)
            source_best, is_word = matches.best[:count], mask[count:]
            margin, rivalry = (best - second) * (lengths[:count, None] > 1), best - source_best.gather(1, place)
            measures[:, rows] = torch.stack([best, margin, rivalry, entropy, round_trip])[:, is_word].numpy()
            places[rows], covered[source.items(hypotheses)] = place[is_word].numpy(), source_best[mask[:count]].numpy()
            if layer == 0:
                partners[rows] = (soft @ vectors[:count])[is_word].numpy()
        return WordAlignment._make([*measures, places, partners, covered])

    def design_matrix(self, level: str) -> np.ndarray:
        """What the linear maps read, scaled so that a column's variance is about 1."""
        width = self.words.shape[2]
        if level == "sentence":
            u, v = self.sources, self.targets
            parts = [v[:, 0], v[:, 1], u[:, 0], u[:, 1], np.abs(u - v).reshape(len(u), -1)]
        else:
            chunk = self.chunk
            place = chunk.source.starts[chunk.word_list] + self.alignment[0].place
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
