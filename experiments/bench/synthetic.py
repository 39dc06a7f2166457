"""Seeded N-best lists that cost what real ones cost. They are for timing only: the words mean nothing.

Each source has one true translation. Its references are loose copies of it, and its hypotheses are paths through a
small lattice around it, so that they overlap as a decoder's do.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import xxhash

from cemt.corpus.records import Hypothesis, Segment
from cemt.files import output
from cemt.formats.writing import json_lines

LIST_SIZE = 1000
MEAN_WORDS = 30
REFERENCES = 4
DECODER_FEATURES = [f"f{n}" for n in range(12)]

_VOCABULARY = 50_000
_OPTIONS = 4  # at each place of the lattice


class Language:
    """Words by falling frequency, under Zipf's law. The rarer a word, the longer it is."""

    def __init__(self, rng: np.random.Generator, letters: str) -> None:
        ranks = np.arange(1, _VOCABULARY + 1)
        lengths = np.rint(1 + 0.5 * np.log(ranks) + rng.exponential(1, _VOCABULARY)).astype(int)
        spellings = rng.choice(list(letters), (_VOCABULARY, lengths.max())).view(f"U{lengths.max()}").ravel()
        # Each word ends in a space and the last is empty, so that joining any choice of them gives a sentence.
        self.words = np.array([*(f"{s[:n]} " for s, n in zip(spellings.tolist(), lengths, strict=True)), ""], object)
        frequencies = np.cumsum((ranks + 1.0) ** -1.1)
        self._cumulative = frequencies / frequencies[-1]

    def draw(self, rng: np.random.Generator, *shape: int) -> np.ndarray:
        return np.searchsorted(self._cumulative, rng.random(shape))

    def garble(self, rng: np.random.Generator, ids: np.ndarray, share: float) -> np.ndarray:
        return np.where(rng.random(ids.shape) < share, self.draw(rng, *ids.shape), ids)


def _sentences(words: np.ndarray) -> list[str]:
    return ["".join(row)[:-1] for row in words.tolist()]


def _reordered(rng: np.random.Generator, ids: np.ndarray) -> np.ndarray:
    return ids[np.argsort(np.arange(len(ids)) + rng.normal(0, 0.7, len(ids)))]


def _references(rng: np.random.Generator, target: Language, truth: np.ndarray) -> list[str]:
    copies = np.array([target.garble(rng, _reordered(rng, truth), 0.25) for _ in range(REFERENCES)])
    copies[:, 1:][rng.random(copies[:, 1:].shape) < 0.05] = -1
    return _sentences(target.words[copies])


def _phrases(rng: np.random.Generator, widths: np.ndarray) -> list[list[tuple[int, int, int, int]]]:
    """The source cut into phrases of about two words. `widths` [hypotheses, places] counts the words at each place."""
    starts = np.flatnonzero(np.r_[True, rng.random(widths.shape[1] - 1) < 0.5])
    spans = list(zip(starts.tolist(), [*(starts[1:] - 1).tolist(), widths.shape[1] - 1], strict=True))
    words = np.add.reduceat(widths, starts, axis=1)
    return [
        [(*span, end - count, end - 1) for span, count, end in zip(spans, counts, ends, strict=True) if count]
        for counts, ends in zip(words.tolist(), words.cumsum(axis=1).tolist(), strict=True)
    ]


def _hypotheses(rng: np.random.Generator, target: Language, truth: np.ndarray, count: int) -> list[Hypothesis]:
    """At each place a path takes the decoder's favourite, another word, two words or none."""
    places, error_rate = np.arange(len(truth)), rng.beta(3, 7)
    lattice = target.words[target.garble(rng, np.tile(_reordered(rng, truth), (_OPTIONS, 1)), error_rate)]
    lattice[1:] = target.words[target.garble(rng, np.tile(truth, (_OPTIONS - 1, 1)), 0.8)]
    lattice[2] += np.where(rng.random(len(truth)) < 0.4, target.words[target.draw(rng, len(truth))], "")
    lattice[3, 1:][rng.random(len(truth) - 1) < 0.4] = ""

    doubt = rng.beta(0.5, 2.5, len(truth))
    paths = rng.integers(1, _OPTIONS, (count, len(truth))) * (rng.random((count, len(truth))) < doubt)
    costs = rng.exponential(0.2, (_OPTIONS, len(truth), len(DECODER_FEATURES))) + error_rate / 4
    costs[1:] -= np.log(doubt + 1e-6)[:, None] / len(DECODER_FEATURES)
    features = -sum((paths == option) @ costs[option] for option in range(_OPTIONS))
    best_first = np.argsort(-np.sum(features, axis=1))
    texts, rows = _sentences(lattice[paths[best_first], places]), np.asarray(features)[best_first].round(3)
    phrases = _phrases(rng, np.strings.count(lattice.astype(str), " ")[paths[best_first], places])
    return [
        Hypothesis(text, round(sum(row), 3), dict(zip(DECODER_FEATURES, row, strict=True)), phrases=its_phrases)
        for text, row, its_phrases in zip(texts, rows.tolist(), phrases, strict=True)
    ]


def segments(sources: int, seed: int, list_size: int) -> Iterator[Segment]:
    """Pre-tokenised lists. Every seed has the same two languages, and more sources only add to the end."""
    rng = np.random.default_rng(0)
    source, target = Language(rng, "абвгдежзиклмнопрстуфхцчш"), Language(rng, "abcdefghijklmnopqrstuvwxyz")
    for number in range(sources):
        rng = np.random.default_rng([seed, number])
        truth = target.draw(rng, 3 + round(rng.gamma(5, (MEAN_WORDS - 3) / 5)))
        yield Segment(
            id=number,
            source=_sentences(source.words[source.garble(rng, _reordered(rng, truth), 0.2)][None])[0],
            references=_references(rng, target, truth),
            hypotheses=_hypotheses(rng, target, truth, list_size),
        )


def file(folder: Path, sources: int, seed: int) -> Path:
    """The same as JSON Lines, written unless the folder has it from this very generator."""
    version = xxhash.xxh32_hexdigest(Path(__file__).read_bytes())
    path = folder / f"lists-{sources}-{seed}-{version}.jsonl"
    if not path.exists():
        with output(path) as stream:
            stream.writelines(json_lines(segments(sources, seed, LIST_SIZE)))
    return path
