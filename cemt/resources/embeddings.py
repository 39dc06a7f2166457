"""A chunk as an encoder sees it, and the linear maps that are learned from those vectors."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cemt.corpus import tokens
from cemt.corpus.chunk import Chunk
from cemt.corpus.rows import Rows
from cemt.resources.encoder import Encoder

COMPONENTS = {"sentence": 8, "word": 16}
PENALTY = {"sentence": 3000.0, "word": 10000.0}


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt(np.einsum("...d,...d->...", vectors, vectors)), 1e-9)[..., None]


def _embed(encoder: Encoder, texts: Sequence[str], sentences: Sequence[Sequence[str]]) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors [words, 2, width] and [sentences, 2, width]: the mean over the pieces that each overlaps."""
    composed = [unicodedata.normalize("NFC", text) for text in texts]
    words, wholes = [], []
    for text, its_words, (spans, states) in zip(texts, sentences, encoder.encode(composed), strict=True):
        bounds = np.array([(s, s + len(w)) for s, w in zip(tokens.starts(text, its_words), its_words, strict=True)])
        if not unicodedata.is_normalized("NFC", text):
            bounds = np.array([len(unicodedata.normalize("NFC", text[:end])) for end in bounds.flat])
        bounds = bounds.reshape(-1, 2)
        overlaps = (spans[:, 0] < bounds[:, 1:]) & (spans[:, 1] > bounds[:, :1])
        flat = states.reshape(len(states), 2 * states.shape[2]).astype(np.float32)
        words.append((overlaps.astype(np.float32) @ flat).reshape(len(bounds), *states.shape[1:]))
        wholes.append(flat.sum(axis=0).reshape(states.shape[1:]))
    return _unit(np.concatenate(words)), _unit(np.stack(wholes))


class Embedded:
    """Vectors of a chunk's words and sentences, at the encoder's middle layer (0) and its last (1)."""

    def __init__(self, chunk: Chunk, encoder: Encoder) -> None:
        self.chunk = chunk
        self.source_words, sources = _embed(encoder, [s.source or "" for s in chunk.segments], chunk.source_words)
        self.words, self.targets = _embed(encoder, [h.text for h in chunk.hypotheses], chunk.words)
        self.sources = chunk.lists.spread(sources)
        self.source_rows = Rows(chunk.lists.spread(chunk.source.lengths))  # the source again for each hypothesis

    @cached_property
    def matches(self) -> dict[str, np.ndarray]:
        """Greedy matching by cosine, [words, 2] each: "best" for target words, "covered" for source words."""
        chunk = self.chunk
        best, second, mutual, place = np.zeros((4, chunk.target.size, 2), np.float32)
        covered = np.zeros((self.source_rows.size, 2), np.float32)
        sources = chunk.source.split(self.source_words)
        for h, words in enumerate(chunk.target.split(self.words)):
            source = sources[chunk.lists.owner[h]]
            if len(words) and len(source):
                rows = slice(chunk.target.offsets[h], chunk.target.offsets[h + 1])
                cosine = (words.transpose(1, 0, 2) @ source.transpose(1, 2, 0)).transpose(
                    1, 2, 0
                )  # [target, source, 2]
                ranked, chosen, cover = np.sort(cosine, axis=1), cosine.argmax(axis=1), cosine.max(axis=0)
                best[rows], second[rows], place[rows] = ranked[:, -1], ranked[:, -min(2, len(source))], chosen
                mutual[rows] = best[rows] - np.take_along_axis(cover, chosen, axis=0)
                covered[self.source_rows.offsets[h] : self.source_rows.offsets[h + 1]] = cover
        return {"best": best, "margin": best - second, "mutual": mutual, "place": place, "covered": covered}

    def design(self, level: str) -> np.ndarray:
        """What the linear maps read, scaled so that a column's variance is about 1."""
        width = self.words.shape[2]
        if level == "sentence":
            u, v = self.sources, self.targets
            parts = [v[:, 0], v[:, 1], u[:, 0], u[:, 1], np.abs(u - v).reshape(len(u), -1)]
        else:
            chunk = self.chunk
            place = chunk.source.starts[chunk.word_list] + self.matches["place"][:, 0].astype(np.int64)
            partners = np.pad(self.source_words[:, 0], ((0, 1), (0, 0)))
            partner = partners[np.where(chunk.source.lengths[chunk.word_list] > 0, place, -1)]
            parts = [self.words[:, 0], self.words[:, 1], np.abs(self.words[:, 0] - partner)]
        return np.concatenate([*parts, np.full((len(parts[0]), 1), 10 / width**0.5, np.float32)], axis=1) * width**0.5


def moments(design: np.ndarray, labels: np.ndarray | float, weights: np.ndarray) -> np.ndarray:
    """ZᵀWZ for Z = [design, labels]. Moments add up over runs of rows, and the two fits need nothing else."""
    rows = np.column_stack([design, np.broadcast_to(labels, len(design)).astype(np.float32)])
    rows *= np.sqrt(weights, dtype=np.float32)[:, None]
    return rows.T @ rows


def fit_probe(level: str, zz: np.ndarray) -> np.ndarray:
    """Ridge regression of the labels on the design."""
    return np.linalg.solve(zz[:-1, :-1] + PENALTY[level] * np.eye(len(zz) - 1), zz[:-1, -1]).astype(np.float32)


def fit_projection(level: str, zz: np.ndarray) -> np.ndarray:
    """The design's principal directions. They owe nothing to labels or references, so all folds share them."""
    mean = zz[-2, :-1] / np.sqrt(zz[-2, -2])  # the design's last column is constant
    directions = np.linalg.eigh(zz[:-1, :-1] - np.outer(mean, mean))[1]
    return np.ascontiguousarray(directions[:, ::-1][:, : COMPONENTS[level]], np.float32)
