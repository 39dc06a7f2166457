"""Resources learned from the training data. The rows of a fold get theirs from the other folds."""

from functools import cached_property

import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.corpus.records import Segment
from cemt.corpus.rows import Rows
from cemt.corpus.text import Text
from cemt.datasets.cache import Arrays
from cemt.datasets.encoder_learning import EncoderLearner
from cemt.datasets.plan import Plan
from cemt.datasets.spool import FOLDS
from cemt.labels.nist import count_ngrams
from cemt.labels.references import References, reference_words
from cemt.resources.bundle import Outside
from cemt.resources.lexical import fit_lexical
from cemt.resources.model1 import fit_both_ways
from cemt.resources.ngrams import fit_lm
from cemt.resources.priors import fit_priors


class Learner:
    """Each public method gives the arrays of one resource, learned without the given fold."""

    def __init__(self, plan: Plan, outside: Outside) -> None:
        self._plan, self._outside = plan, outside

    def _read(self, split: str) -> list[Segment]:
        return [s for records in self._plan.learning if records.split == split for s in records.read(self._plan.cache)]

    @cached_property
    def _segments(self) -> list[Segment]:
        return self._read("train")

    @cached_property
    def _chunk(self) -> Chunk:
        return Chunk(self._segments, self._plan.tokenizer)

    @cached_property
    def _folds(self) -> np.ndarray:
        return self._chunk.source_keys % FOLDS

    @cached_property
    def _parallel(self) -> tuple[Text, Text, np.ndarray, np.ndarray]:
        """Sources, targets, the source of each target, and the fold of each source.

        The targets are the references; for a segment without any, its first hypothesis.
        """
        chunk, extra = self._chunk, self._read("extra")
        sets = [
            reference_words(s, chunk.split) or [chunk.split(s, s.hypotheses[0].text, s.hypotheses[0].words)]
            for s in self._segments + extra
        ]
        sources = Text.of([*chunk.source_words, *(chunk.split(s, s.source or "", s.source_words) for s in extra)])
        targets = Text.of(words for its in sets for words in its)
        return sources, targets, Rows([len(its) for its in sets]).owner, np.append(self._folds, [FOLDS] * len(extra))

    def text(self, fold: int) -> Arrays:
        sources, targets, owner, folds = self._parallel
        has_source = sources.lengths > 0
        used = folds != fold
        pairs = np.flatnonzero((used & has_source)[owner])
        return (
            fit_both_ways("model1", sources.take(owner[pairs]), targets.take(pairs), self._plan.settings.stem)
            | fit_lm("source_lm", sources.take(np.flatnonzero(used & has_source)))
            | fit_lm("target_lm", targets.take(np.flatnonzero(used[owner])))
        )

    def nist(self, fold: int) -> Arrays:
        return count_ngrams(References(self._chunk, self._segments, self._plan.sentence.lowercase))

    @cached_property
    def _correct(self) -> np.ndarray:
        return self._plan.word.values(self._chunk, self._segments)

    @cached_property
    def _values(self) -> np.ndarray:
        return self._plan.sentence.sign * self._plan.sentence.values(self._chunk, self._segments)

    def priors(self, fold: int) -> Arrays:
        return fit_priors(self._chunk, self._correct, self._folds != fold, self._plan.settings.stem)

    def lexical(self, fold: int) -> Arrays:
        chunk, values = self._chunk, self._values
        lists = np.flatnonzero(self._folds != fold)
        rows = chunk.lists.items(lists)
        weights = 1 / chunk.lists.spread(chunk.lists.lengths)
        return fit_lexical("lexical.target", chunk.target.take(rows), values[rows], weights[rows]) | fit_lexical(
            "lexical.source", chunk.source.take(lists), chunk.lists.mean(values)[lists], np.ones(len(lists))
        )

    @cached_property
    def _on_encoder(self) -> EncoderLearner:
        return EncoderLearner(self._plan, self._outside.encoder, self._segments, self._folds, self._chunk.target.size)

    def encoder(self, fold: int) -> Arrays:
        return self._on_encoder.arrays(fold)
