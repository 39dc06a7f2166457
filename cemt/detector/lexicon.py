"""Word statistics of the training pairs: counts, Model 1 and bigrams. Each term of a text falls in one bin of each."""

from collections.abc import Mapping
from math import prod
from typing import NamedTuple

import numpy as np

from cemt.compiling import compiled
from cemt.corpus.keys import Index, Table, combine, table_arrays
from cemt.corpus.rows import Rows
from cemt.corpus.text import END, START
from cemt.detector.terms import GRAMS, SHAPES, Terms
from cemt.resources.model1 import fit_model1

_LEAST = 0.01  # the probability of a translation that is kept

# The edges of the bins
_COUNTS = [1, 3, 10, 40, 200, 1500]  # how often training had the term
_LIFTS = [0.01, 0.5, 1, 2, 4, 8, 20, 60, 200]  # how many times likelier the other side makes it
_COPIED = [2, 3, 5]  # how many of its 4-grams the other side has
_DISTANCES = [0.04, 0.08, 0.15, 0.25, 0.4, 0.6]  # from its translation's place, as shares of the texts
_EXPECTED = [0.001, 0.03, 0.1, 0.3, 1, 3, 10, 30]  # how often it would follow the term before it by chance
_FOLLOWED = [1, 2, 4, 10, 40]  # and how often it did

_MATCH = len(SHAPES), len(_COUNTS) + 1, len(_LIFTS) + 1, len(_COPIED) + 1, 2
_PLACE = len(_LIFTS) + 1, len(_DISTANCES) + 1
_ORDER = len(SHAPES), len(_EXPECTED) + 1, len(_FOLLOWED) + 1
_BINS = {"source": _MATCH, "target": _MATCH, "source_place": _PLACE, "target_place": _PLACE}
BINS = {statistic: prod(shape) for statistic, shape in (_BINS | {"order": _ORDER, "ending": _ORDER}).items()}


class Pairs(NamedTuple):
    """Translations, and the row of each one's source. A source that is not known is an empty row."""

    sources: Terms
    targets: Terms
    owner: np.ndarray


class BinnedTerms(NamedTuple):
    rows: Rows  # one a translation
    bins: np.ndarray


def fit_lexicon(sources: Terms, targets: Terms, rows: np.ndarray) -> dict[str, np.ndarray]:
    """From these rows of parallel texts: each side's term counts, Model 1 both ways, and the target's bigram counts."""
    sides = {
        name: (Rows(terms.lengths[rows]), terms.keys[terms.items(rows)])
        for name, terms in (("source", sources), ("target", targets))
    }
    vocabularies = {name: Index(keys) for name, (_, keys) in sides.items()}
    arrays: dict[str, np.ndarray] = {}
    for name, other in (("source", "target"), ("target", "source")):
        vocabulary, counts = vocabularies[name], vocabularies[name].count()
        given, translation, probability = fit_model1(*sides[name], *sides[other], _LEAST)
        given = vocabulary.find(given)
        real = np.flatnonzero(given >= 0)  # not the empty word
        real = real[np.argsort(given[real], kind="stable")]
        trust = counts[given[real]] / (counts[given[real]] + 1)
        arrays |= {
            f"{name}.terms": vocabulary.keys,
            f"{name}.counts": counts.astype(np.int32),
            f"{name}.offsets": Rows(np.bincount(given[real], minlength=len(vocabulary))).offsets,
            f"{name}.translations": vocabularies[other].find(translation[real]).astype(np.int32),
            f"{name}.probabilities": (trust * probability[real]).astype(np.float32),
        }
    target, keys = sides["target"]
    last = targets.last_words[rows]
    endings = combine(targets.keys[last[last >= 0]], END)
    bigrams = Index(np.concatenate([combine(target.previous(keys, START), keys), endings]))
    return arrays | table_arrays("bigrams", bigrams.keys, bigrams.count()) | {"texts": np.array([len(rows)])}


class _Side(NamedTuple):
    """The sources or the translations of some pairs, as `_link` takes them."""

    rows: np.ndarray  # of each pair
    offsets: np.ndarray  # of each row's terms
    ids: np.ndarray  # of each term in its vocabulary, or -1
    spelling: np.ndarray  # the offsets of each term's grams
    grams: np.ndarray


class Lexicon:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = arrays
        self._vocabularies = {name: Index(arrays[f"{name}.terms"]) for name in ("source", "target")}
        self._counts = {name: np.append(arrays[f"{name}.counts"], 0) for name in self._vocabularies}
        self._bigrams = Table(arrays["bigrams.keys"], arrays["bigrams.values"])

    def statistics(self, pairs: Pairs) -> dict[str, BinnedTerms]:
        """How well the other side accounts for each term of the source and of the target, and for its place."""
        terms = {"source": pairs.sources, "target": pairs.targets}
        sides = {
            name: _Side(rows, text.offsets, self._vocabularies[name].find(text.keys), text.spelling.offsets, text.grams)
            for (name, text), rows in zip(terms.items(), (pairs.owner, np.arange(len(pairs.owner))), strict=True)
        }
        statistics = {}
        for name, other in (("source", "target"), ("target", "source")):
            side, text, counts = sides[name], terms[name], self._counts[name]
            rows, items = Rows(text.lengths[side.rows]), text.items(side.rows)
            table = tuple(self._arrays[f"{other}.{part}"] for part in ("offsets", "translations", "probabilities"))
            probability, distance, copied = _link(side, sides[other], table, len(counts), rows.offsets)
            count = counts[side.ids[items]]
            lift = _bin(probability * counts.sum() / (count + 0.5), _LIFTS)
            whole = copied == text.spelling.lengths[items]
            match = text.shapes[items], _bin(count, _COUNTS), lift, _bin(copied, _COPIED), whole
            statistics[name] = BinnedTerms(rows, np.ravel_multi_index(match, _MATCH))
            place = lift, _bin(distance, _DISTANCES)
            statistics[f"{name}_place"] = BinnedTerms(rows, np.ravel_multi_index(place, _PLACE))
        return statistics | self._order(pairs.targets, self._counts["target"][sides["target"].ids])

    def _order(self, text: Terms, counts: np.ndarray) -> dict[str, BinnedTerms]:
        """Whether each term is known to follow the one before it, and the last word to end a text."""
        texts, total = self._arrays["texts"][0], max(1, self._counts["target"].sum())

        def bins(shapes: np.ndarray, bigrams: np.ndarray, chances: np.ndarray) -> np.ndarray:
            order = shapes, _bin(chances / total, _EXPECTED), _bin(self._bigrams(bigrams)[0], _FOLLOWED)
            return np.ravel_multi_index(order, _ORDER)

        bigrams = combine(text.previous(text.keys, START), text.keys)
        last = text.last_words[text.last_words >= 0]
        endings = bins(text.shapes[last], combine(text.keys[last], END), counts[last] * texts)
        return {
            "order": BinnedTerms(Rows(text.lengths), bins(text.shapes, bigrams, text.previous(counts, texts) * counts)),
            "ending": BinnedTerms(Rows(text.last_words >= 0), endings),
        }


def _bin(values: np.ndarray, edges: list) -> np.ndarray:
    """np.digitize, several times as fast for so few edges."""
    bins = np.zeros(len(values), np.int8)
    for edge in edges:
        bins += values >= edge
    return bins


@compiled
def _link(
    side: _Side, other: _Side, model1: tuple[np.ndarray, ...], vocabulary: int, starts: np.ndarray
) -> tuple[np.ndarray, ...]:
    """For each term of one side of each pair, given the other side: its probability under Model 1, how far it stands
    from the term that it most likely translates, and how many of its grams occur there."""
    rows, offsets, ids, spelling, grams = side
    given_rows, given_offsets, given_ids, given_spelling, given_grams = other
    table, translations, probabilities = model1
    probability, distance, strongest = np.zeros(starts[-1]), np.zeros(starts[-1]), np.zeros(starts[-1])
    copied, gram_pair = np.zeros(starts[-1], np.int64), np.full(GRAMS, -1)
    last, earlier = np.full(vocabulary, -1), np.empty(starts[-1], np.int64)  # chains of each id's places in this pair
    for pair in range(len(rows)):
        first, start, length = offsets[rows[pair]], starts[pair], starts[pair + 1] - starts[pair]
        given_first, given_end = given_offsets[given_rows[pair]], given_offsets[given_rows[pair] + 1]
        for gram in range(given_spelling[given_first], given_spelling[given_end]):
            gram_pair[given_grams[gram]] = pair
        for n in range(length):
            earlier[start + n], last[ids[first + n]] = last[ids[first + n]], start + n
            for gram in range(spelling[first + n], spelling[first + n + 1]):
                copied[start + n] += gram_pair[grams[gram]] == pair
        for given in range(given_first, given_end):
            if given_ids[given] < 0:
                continue
            for entry in range(table[given_ids[given]], table[given_ids[given] + 1]):
                term = last[translations[entry]]
                while term >= start:
                    apart = abs((given - given_first + 0.5) / (given_end - given_first) - (term - start + 0.5) / length)
                    probability[term] += probabilities[entry] / (given_end - given_first)
                    if probabilities[entry] * (2 - apart) > strongest[term]:
                        strongest[term], distance[term] = probabilities[entry] * (2 - apart), apart
                    term = earlier[term]
    return probability, distance, copied
