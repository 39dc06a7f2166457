"""Splitting paragraphs, and aligning their sentences."""

import zlib
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from cemt import Hypothesis, Segment
from cemt.corpus.chunk import Chunk, text_arrays
from cemt.datasets.sentence_pairs import _warp, sentence_pairs, sentence_starts
from cemt.datasets.texts import Texts


class BagOfWords:
    """Stands in for an encoder: a text and its "translation" into capitals get the same vector."""

    def vectors(self, texts):
        words = ([zlib.crc32(word.encode()) % 999 for word in text.lower().replace(".", " ").split()] for text in texts)
        return [SimpleNamespace(states=torch.tensor(found).bincount(minlength=999)[None, None]) for found in words]


def parts(source, text):
    chunk = Chunk([Segment(source=source, hypotheses=[Hypothesis(text)])], "unicode")
    found, _ = sentence_pairs(Texts.of(BagOfWords(), text_arrays(chunk)))
    for side, words in enumerate((*chunk.source_words, *chunk.words)):
        sides = zip(found.strings[:, side], found.bounds[:, side], strict=True)
        assert [part[start:end] for part, bounds in sides for start, end in bounds] == words
    return found.strings.tolist()


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Meier met J. Smith at 3 p.m. in the hall. ", "“It costs 3.50 euros!” ", "Is that so, e.g. here?"],
        ["Am 3. Januar kam er z. B. zu spät nach Hause. ", "Danach schlief er lange."],
        ["博物馆九点开门。", "他说：“今天免费入场！”", "我们都很高兴。"],
        ["संग्रहालय नौ बजे खुलता है। ", "प्रवेश निःशुल्क है।"],
        ["A heading without a stop\n", "and the line that is below it. Short."],
    ],
)
def test_sentences_end_where_a_reader_ends_them(sentences):
    assert sentence_starts("".join(sentences)) == np.cumsum([0, *map(len, sentences[:-1])]).tolist()


def test_sentences_that_were_joined_or_left_out_share_a_part():
    a, b, c, d = "Wolves howl loudly", "Rivers carry timber", "Bakers rise before dawn", "Comets return someday"
    assert parts(f"{a}. {b}. {c}. {d}.", f"{a}. {b} {c}. {d}.".upper()) == [
        [f"{a}.", f"{a}.".upper()],
        [f"{b}. {c}.", f"{b} {c}.".upper()],
        [f"{d}.", f"{d}.".upper()],
    ]
    assert [source.count(".") for source, _ in parts(f"{a}. {b}. {c}.", f"{a}. {c}.".upper())] in ([2, 1], [1, 2])
    assert parts(f"{a}. {b}. {c}.", f"{a}. {d}. {c}.")[1] == [f"{b}.", f"{d}."]
    assert parts(f"{a}. {b}.", "") == [[f"{a}. {b}.", ""]]


def paths(i, j):
    if (i, j) == (0, 0):
        yield [(0, 0)]
    for before in ((i - 1, j - 1), (i - 1, j), (i, j - 1)):
        if min(before) >= 0:
            yield from ([*path, (i, j)] for path in paths(*before))


@pytest.mark.parametrize("seed", range(20))
def test_the_alignment_is_the_best_of_all_monotone_paths(seed):
    rng = np.random.default_rng(seed)
    gains = rng.normal(size=rng.integers(1, 6, 2))
    best = max(paths(*np.subtract(gains.shape, 1)), key=lambda path: sum(gains[cell] for cell in path))
    assert _warp(gains) == [(i, j) for n, (i, j) in enumerate(best) if not n or best[n - 1] == (i - 1, j - 1)]
