"""Texts as an encoder is given them, with their accents composed, and where their words then stand."""

from collections.abc import Sequence

import numpy as np

from cemt.corpus import tokens
from cemt.corpus.chunk import Chunk
from cemt.corpus.normalizing import composed


def text_arrays(chunk: Chunk) -> dict[str, np.ndarray]:
    """For each hypothesis its source and then its text, with accents composed, and where their words stand."""
    sources = [_composed(s.source or "", words) for s, words in zip(chunk.segments, chunk.source_words, strict=True)]
    targets = [_composed(h.text, words) for h, words in zip(chunk.hypotheses, chunk.words, strict=True)]
    sides = [
        side for owner, target in zip(chunk.lists.owner, targets, strict=True) for side in (sources[owner], target)
    ]
    return {
        "utf8": np.frombuffer("".join(text for text, _ in sides).encode(), np.uint8),
        "sizes": np.array([(len(text), len(bounds)) for text, bounds in sides], np.int64),
        "bounds": np.concatenate([bounds for _, bounds in sides]),
    }


def _composed(text: str, words: Sequence[str]) -> tuple[str, np.ndarray]:
    return composed(text), word_bounds(text, words)


def word_bounds(text: str, words: Sequence[str]) -> np.ndarray:
    """[words, 2]: where each starts and ends, once the text's accents are composed."""
    bounds = [end for s, word in zip(tokens.starts(text, words), words, strict=True) for end in (s, s + len(word))]
    if composed(text) != text:
        bounds = [len(composed(text[:end])) for end in bounds]
    return np.array(bounds, np.int32).reshape(-1, 2)
