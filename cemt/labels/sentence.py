"""Sentence measures, and the threshold that turns one into correct or not."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.corpus.records import Segment, fault
from cemt.corpus.rows import ratio
from cemt.errors import InputError
from cemt.labels.nist import Nist
from cemt.labels.references import References, reference_words

_BETTER = {"werg": "lower", "nist": "higher", "chrf": "higher", "bleu": "higher", "ter": "lower"}
_KNOWN_GIVEN = {"da": "higher", "hter": "lower"}
_TITLES = {"werg": "WERg", "nist": "NIST", "chrf": "chrF"}


@dataclass
class SentenceLabels:
    """What makes a sentence correct."""

    measure: str = "werg"  # werg, nist, chrf, bleu, ter, given or none
    correct: float = 0.3  # the share of the training examples that counts as correct
    threshold: float | None = None  # overrides `correct`
    name: str | None = None  # for `given`: the key under `quality`
    better: str | None = None  # for `given`: higher or lower
    lowercase: bool = True
    head: str = "nll"  # or regression

    def check(self) -> None:
        if self.measure not in (*_BETTER, "given", "none"):
            raise InputError(f"sentence.measure is {self.measure!r}; choose from {', '.join(_BETTER)}, given, none")
        if self.head not in ("nll", "regression"):
            raise InputError(f"sentence.head is {self.head!r}; choose nll or regression")
        if not 0 < self.correct < 1:
            raise InputError(f"sentence.correct is {self.correct}; it is a share between 0 and 1, such as 0.3")
        if self.measure != "given":
            if self.better not in (None, _BETTER.get(self.measure)):
                raise InputError(f"sentence.better is for sentence=given; {self.measure} has its own direction")
        elif self.name is None:
            raise InputError("sentence=given needs sentence.name, the key under `quality`, such as da or hter")
        elif self._direction not in ("higher", "lower"):
            raise InputError(f"say which {self.name} is better: sentence.better=higher or sentence.better=lower")

    @property
    def _direction(self) -> str | None:
        return _BETTER.get(self.measure) or self.better or _KNOWN_GIVEN.get((self.name or "").lower())

    @property
    def sign(self) -> int:
        """1 if higher values are better, else -1."""
        return 1 if self._direction == "higher" else -1

    def settled(self, training_values: np.ndarray) -> Self:
        """These labels with a threshold: the one that makes the share `correct` of the training examples correct."""
        if self.threshold is not None:
            return self
        count = max(1, math.ceil(round(self.correct * len(training_values), 6)))
        return replace(self, threshold=float(self.sign * np.sort(self.sign * training_values)[-count]))

    def is_correct(self, values: np.ndarray) -> np.ndarray:
        """A value equal to the threshold is correct, whatever the rounding on the way to it."""
        assert self.threshold is not None
        return self.sign * values >= self.sign * self.threshold - 1e-12

    def meaning(self) -> str:
        bound = f"at {'least' if self.sign > 0 else 'most'} {self.threshold:.4g}"
        if self.measure == "given":
            return f"its given {self.name} is {bound}"
        title = _TITLES.get(self.measure, self.measure.upper())
        return f"its {title} against the references is {bound}, {'ignoring' if self.lowercase else 'minding'} case"

    def values(self, chunk: Chunk, segments: Sequence[Segment], nist: Nist | None = None) -> np.ndarray:
        """The measure for each hypothesis."""
        if self.measure == "given":
            return np.array([_given(s, h.quality, str(self.name)) for s in segments for h in s.hypotheses])
        references = References(chunk, segments, self.lowercase)
        if self.measure == "nist":
            assert nist is not None
            return nist(references)
        return werg(references) if self.measure == "werg" else _sacrebleu(self.measure, references)


def _given(segment: Segment, quality: dict[str, float] | None, name: str) -> float:
    if not quality or name not in quality:
        raise fault(segment, f"no quality.{name}" + (f"; it has {', '.join(quality)}" if quality else ""))
    return quality[name]


def werg(references: References) -> np.ndarray:
    """(S + D + I) / (H + S + D + I), lowest over the references; 0 where both texts are empty."""
    lengths = references.text.lengths
    return np.min([ratio(a.edits, lengths[chosen] + a.insertions) for chosen, a in references.alignments()], axis=0)


def _sacrebleu(measure: str, references: References) -> np.ndarray:
    """chrF on the text; BLEU and TER on cemt's words, so that they serve any script."""
    from sacrebleu import BLEU, CHRF, TER

    chunk, lowercase = references.chunk, references.lowercase
    metrics: dict[str, Any] = {
        "chrf": partial(CHRF, lowercase=lowercase),
        "bleu": partial(BLEU, lowercase=lowercase, tokenize="none", effective_order=True),
        "ter": partial(TER, case_sensitive=not lowercase),
    }
    values = []
    for segment, words in zip(references.segments, chunk.lists.split(chunk.words), strict=True):
        if measure == "chrf":
            texts = [h.text for h in segment.hypotheses], segment.references
        else:
            texts = list(map(" ".join, words)), list(map(" ".join, reference_words(segment, chunk.split)))
        hypotheses, targets = ([unicodedata.normalize("NFC", text) for text in side] for side in texts)
        metric = metrics[measure](references=[[target] for target in targets])  # which it prepares once for the list
        scores = {text: metric.corpus_score([text], None).score for text in set(hypotheses)}
        values += [scores[text] for text in hypotheses]
    return np.minimum(np.array(values) / 100, 1)
