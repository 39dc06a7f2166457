"""Model 1 applied to a chunk, the source position that each target word is linked to, and the word order of links."""

from functools import cached_property
from itertools import chain

import numpy as np

from cemt.compiling import compiled
from cemt.corpus.keys import Index, combine
from cemt.corpus.records import fault
from cemt.corpus.rows import Rows, ratio
from cemt.features.feature import Context, shared
from cemt.resources.model1 import MODEL1, NULL

FLOOR = 1e-4  # added to a probability before its logarithm is taken
LIKELY = 0.1  # a word has a translation on the other side if Model 1 gives one this probability


def floored_log(probability: np.ndarray) -> np.ndarray:
    return np.log(probability + FLOOR)


class Lexicon:
    """Both directions' probabilities for every distinct target stem of a list beside every word of its source."""

    def __init__(self, c: Context) -> None:
        stem = c.settings["stem"]
        table, source_stems, target_stems = c.resource(MODEL1), c.source.stems(stem), c.target.stems(stem)
        types = Index(combine(target_stems, c.chunk.word_list))
        stems, lists = target_stems[types.first], c.chunk.word_list[types.first]
        self._source, self._target = c.paired_source, c.target
        self._codes, self._cells = types.codes, Rows(c.source.lengths[lists])
        self._forward, self._reverse = table(combine(source_stems[c.source.items(lists)], self._cells.spread(stems)))
        self._forward_null = table(combine(NULL, stems))[0]
        self._reverse_null = table(combine(source_stems, NULL))[1][c.source.items(c.lists.owner)]

    def forward_mean(self) -> np.ndarray:
        """For each target word, the mean of p(word | source word) over the source and the empty word."""
        return ((self._cells.sum(self._forward) + self._forward_null) / (self._cells.lengths + 1))[self._codes]

    def highest(self, direction: str) -> np.ndarray:
        """For each target word, the highest "forward" or "reverse" probability beside any source word."""
        return self._cells.max(self._forward if direction == "forward" else self._reverse)[self._codes]

    @cached_property
    def reverse(self) -> tuple[np.ndarray, np.ndarray]:
        """For each word of `paired_source`, the mean of p(it | target word), with the empty word, and the highest."""
        total, best = np.zeros((2, self._source.size), np.float32)
        _cover(self._reverse, self._cells.starts[self._codes], self._target.offsets, self._source.offsets, total, best)
        return (total + self._reverse_null) / self._source.spread(self._target.lengths + 1), best

    def link(self, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """For each target word, the likeliest source position in [first, stop); 0 where the source is empty."""
        target, links = self._target, first.copy()
        strength = (self._forward.astype(np.float64) + FLOOR) * (self._reverse + FLOOR)
        diagonal = (target.position + 0.5) * target.spread(self._source.lengths / np.maximum(target.lengths, 1)) - 0.5
        _link(strength, self._cells.starts[self._codes], first, stop, diagonal, links)
        return links


@compiled
def _cover(
    cells: np.ndarray, starts: np.ndarray, words: np.ndarray, sources: np.ndarray, total: np.ndarray, best: np.ndarray
) -> None:
    for h in range(len(words) - 1):
        sums, highest = total[sources[h] : sources[h + 1]], best[sources[h] : sources[h + 1]]
        for word in range(words[h], words[h + 1]):
            row = cells[starts[word] :]
            for i in range(len(sums)):
                sums[i] += row[i]
                highest[i] = max(highest[i], row[i])


@compiled
def _link(
    cells: np.ndarray, starts: np.ndarray, first: np.ndarray, stop: np.ndarray, diagonal: np.ndarray, links: np.ndarray
) -> None:
    """The strongest cell, divided by 4 plus its distance from the diagonal; the first wins a tie."""
    for word in range(len(links)):
        best = 0.0
        for i in range(first[word], stop[word]):
            cell, distance = cells[starts[word] + i], 4 + abs(i - diagonal[word])
            if cell > best * distance * (1 + 1e-9):
                best, links[word] = cell / distance, i


lexicon = shared(Lexicon)


def source_length(c: Context) -> np.ndarray:
    """For each target word, the length of its source."""
    return c.source.lengths[c.chunk.word_list]


@shared
def model1_links(c: Context) -> np.ndarray:
    return lexicon(c).link(np.zeros(c.target.size, np.int64), source_length(c))


def _indices(c: Context, field: str, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The hypothesis and the word indices of every alignment point or phrase, source indices first."""
    given = [getattr(h, field) or () for h in c.hypotheses]
    owner = Rows([len(entries) for entries in given]).owner
    indices = np.fromiter(chain.from_iterable(chain.from_iterable(given)), np.int64).reshape(-1, width)
    counts = np.repeat(np.column_stack([c.paired_source.lengths, c.target.lengths])[owner], width // 2, axis=1)
    wrong = ((indices < 0) | (indices >= counts)).any(axis=1)
    if width == 4:
        wrong |= (indices[:, ::2] > indices[:, 1::2]).any(axis=1)
    if wrong.any():
        at = wrong.argmax()
        cause = f"{field} has {indices[at].tolist()}, for {counts[at, 0]} source and {counts[at, -1]} target words"
        raise fault(c.chunk.segment_of(owner[at]), cause)
    return owner, indices


@shared
def phrase_spans(c: Context) -> np.ndarray:
    """[4, words]: the first and last source and target position of each word's phrase; -1 outside any phrase."""
    owner, phrases = _indices(c, "phrases", 4)
    members = Rows(phrases[:, 3] - phrases[:, 2] + 1)
    spans = np.full((4, c.target.size), -1)
    spans[:, members.spread(c.target.starts[owner] + phrases[:, 2]) + members.position] = members.spread(phrases).T
    return spans


@shared
def source_positions(c: Context) -> np.ndarray:
    """Each word's Model 1 link, within the source span of its alignment or phrase where the decoder gives one."""
    if "alignment" not in c.provided:
        return model1_links(c)
    first, last = phrase_spans(c)[:2].copy()
    owner, points = _indices(c, "alignment", 2)
    words = c.target.starts[owner] + points[:, 1]
    first[words] = last[words] = points[:, 0]
    np.minimum.at(first, words, points[:, 0])
    np.maximum.at(last, words, points[:, 0])
    return lexicon(c).link(np.maximum(first, 0), np.where(last < 0, source_length(c), last + 1))


def at_source(c: Context, per_source_word: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """For each target word, the value of the source word at its position; 0 where the source is empty."""
    rows = c.source.starts[c.chunk.word_list] + positions
    return np.append(per_source_word, 0)[np.where(source_length(c), rows, -1)]


def step_in(c: Context, links: np.ndarray) -> np.ndarray:
    """Each word's link less that of the previous word."""
    return links - c.target.previous(links, -1)


def lead(c: Context, links: np.ndarray) -> np.ndarray:
    """The relative position of each word's link less the relative position of the word."""
    return ratio(links + 0.5, source_length(c)) - (c.target.position + 0.5) / c.target.spread(c.target.lengths)
