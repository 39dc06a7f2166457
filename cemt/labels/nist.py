"""Sentence-level NIST, with information weights from the training references."""

from collections.abc import Mapping

import numpy as np

from cemt.corpus.keys import Index, Table, combine, hash_words, occurrences, table_arrays
from cemt.corpus.rows import ratio
from cemt.corpus.text import ngrams
from cemt.labels.references import References

_ORDER = 5
_BETA = np.log(0.5) / np.log(1.5) ** 2
_EMPTY = 0  # the key of the empty n-gram, whose count is the number of words


def _identities(references: References) -> np.ndarray:
    segments = references.segments
    return combine(references.chunk.source_keys, hash_words("\n".join(s.references) for s in segments))


def count_ngrams(references: References) -> dict[str, np.ndarray]:
    """The arrays that `Nist` is made from: n-gram counts, and which segments they came from."""
    text = references.text
    grams = [keys[text.position >= n] for n, keys in enumerate(ngrams(text, references.keys, _ORDER))]
    index = Index(np.concatenate([np.full(text.size, _EMPTY), *grams]))
    return table_arrays("nist", index.keys, index.count()) | {"nist.segments": np.unique(_identities(references))}


class Nist:
    """A segment outside the training data adds its own references to the counts, and nobody else's."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._counts = Table(arrays["nist.keys"], arrays["nist.values"])
        self._counted = Index(arrays["nist.segments"])

    def __call__(self, references: References) -> np.ndarray:
        chunk, text = references.chunk, references.text
        target, segment = chunk.target, text.spread(references.sets.owner)
        is_new = self._counted.find(_identities(references))[segment] < 0
        history = self._counts(np.array([_EMPTY]))[0] + is_new * references.sets.sum(text.lengths)[segment]

        score = np.zeros(len(target))
        own_grams = ngrams(text, references.keys, _ORDER)
        for n, (own, hypothesised) in enumerate(
            zip(own_grams, ngrams(target, references.target_keys, _ORDER), strict=True)
        ):
            index = Index(combine(own, segment))
            count = self._counts(own)[0] + is_new * index.count()[index.codes]
            whole = text.position >= n
            information = np.zeros(len(index) + 1)  # the last entry serves n-grams that no reference has
            information[index.codes[whole]] = np.log2(history[whole] / count[whole])
            clip = np.zeros(len(index) + 1, np.int64)
            np.maximum.at(clip, index.codes, occurrences(index.codes, text.offsets) + 1)

            found = index.find(combine(hypothesised, chunk.word_list))
            matched = occurrences(found, target.offsets) < clip[found]
            score += target.sum(information[found] * matched) / np.maximum(target.lengths - n, 1)
            history = text.previous(count, 0)

        brevity = np.minimum(1, ratio(target.lengths, chunk.lists.spread(references.sets.mean(text.lengths))))
        return score * np.exp(_BETA * np.log(np.maximum(brevity, 1e-9)) ** 2)
