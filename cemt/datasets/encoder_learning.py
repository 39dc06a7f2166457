"""What is learned on top of a frozen encoder, for all folds in one pass over the training data."""

from collections.abc import Sequence

import numpy as np

from cemt.corpus.chunk import Chunk, runs
from cemt.corpus.records import Segment
from cemt.datasets.cache import Arrays
from cemt.datasets.plan import Plan
from cemt.datasets.spool import FOLDS, WHOLE
from cemt.resources.embeddings import Embedded, fit_probe, fit_projection, moments
from cemt.resources.encoder import Encoder
from cemt.resources.tagger import MOST_WORDS, Tagger, averaged, fit_tagger

_ENCODED_AT_ONCE = 100_000  # characters


class EncoderLearner:
    """`folds` has the fold of each segment, and `words` counts the words of all their hypotheses."""

    def __init__(
        self, plan: Plan, encoder: Encoder, segments: Sequence[Segment], folds: np.ndarray, words: int
    ) -> None:
        self._plan, self._rng, self._share = plan, np.random.default_rng(0), MOST_WORDS / max(words, 1)
        self._moments: dict[str, np.ndarray] = {}  # for each level [folds, width + 1, width + 1]
        self._examples: list[tuple[np.ndarray, ...]] = []  # for the taggers: vectors, labels, weights and folds
        for fold in range(FOLDS):
            for run in runs([s for s, its in zip(segments, folds, strict=True) if its == fold], _ENCODED_AT_ONCE):
                self._gather(Embedded(Chunk(run, plan.tokenizer), encoder), run, fold)
        self._projections = {f"projection.{k}": fit_projection(k, m.sum(axis=0)) for k, m in self._moments.items()}
        self._taggers = self._fit_taggers() if self._examples else []

    def _gather(self, embedded: Embedded, segments: list[Segment], fold: int) -> None:
        plan, chunk = self._plan, embedded.chunk
        values = plan.sentence.sign * plan.sentence.values(chunk, segments) if "sentence_labels" in plan.met else 0
        correct = plan.word.values(chunk, segments) if "word_labels" in plan.met else 0
        weights = 1 / chunk.lists.spread(chunk.lists.lengths)
        word_weights = chunk.target.spread(weights)
        for level, labels, its_weights in (("sentence", values, weights), ("word", correct, word_weights)):
            product = moments(embedded.design(level), labels, its_weights)
            if level not in self._moments:
                self._moments[level] = np.zeros((FOLDS, *product.shape))
            self._moments[level][fold] += product
        if isinstance(correct, np.ndarray):
            kept = self._rng.random(len(correct)) < self._share
            vectors = embedded.in_context()[kept].astype(np.float16)
            self._examples.append((vectors, correct[kept], word_weights[kept], np.full(len(vectors), fold)))

    def _fit_taggers(self) -> list[Tagger]:
        vectors, correct, weights, folds = map(np.concatenate, zip(*self._examples, strict=True))
        self._examples.clear()
        return [fit_tagger(vectors, correct, weights, np.flatnonzero(folds != f), seed=f) for f in range(FOLDS)]

    def arrays(self, fold: int) -> Arrays:
        """Learned without the fold. For the whole, the tagger is the mean of the folds'."""
        used = np.arange(FOLDS) != fold
        probes = {f"probe.{level}": fit_probe(level, m[used].sum(axis=0)) for level, m in self._moments.items()}
        if not self._taggers:
            return probes | self._projections
        return probes | self._projections | (averaged(self._taggers) if fold == WHOLE else self._taggers[fold])
