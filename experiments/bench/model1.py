"""IBM Model 1 against NLTK's."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from nltk.translate import AlignedSent, IBMModel1

from cemt.corpus.keys import hash_words
from cemt.corpus.text import Text
from cemt.resources.model1 import ITERATIONS, NULL, fit_model1
from experiments.bench.measuring import Figure, Setup, speed_up, timed

_Pairs = Sequence[tuple[list[str], list[str]]]
_CHECKED = 500  # pairs


def _ours(pairs: _Pairs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    source, target = (Text.of(side) for side in zip(*pairs, strict=True))
    return fit_model1(source, source.cased_keys, target, target.cased_keys)


def _peer(pairs: _Pairs) -> IBMModel1:
    return IBMModel1([AlignedSent(target, source) for source, target in pairs], ITERATIONS)


def _check(pairs: _Pairs) -> None:
    """On pairs where no target word repeats; elsewhere NLTK departs from textbook EM."""
    pairs = [(source, target) for source, target in pairs if len(set(target)) == len(target)][:_CHECKED]
    words = list({word for pair in pairs for side in pair for word in side})
    spelling = dict(zip(hash_words(words).tolist(), words, strict=True)) | {NULL: None}
    (sources, targets, probabilities), table = _ours(pairs), _peer(pairs).translation_table
    expected = [table[spelling[t]][spelling[s]] for s, t in zip(sources.tolist(), targets.tolist(), strict=True)]
    np.testing.assert_allclose(probabilities, expected, atol=1e-6)


def run(setup: Setup) -> Iterator[Figure]:
    pairs = [((s.source or "").split(), s.references[0].split()) for s in setup.neural_split("train")]
    _check(pairs)
    ours, theirs = (timed(partial(fit, pairs))[1] for fit in (_ours, _peer))
    yield speed_up(f"Model 1 on {len(pairs):,} pairs, against NLTK", ours, theirs, 30)
