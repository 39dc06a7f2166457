"""What makes a sentence or a word correct: a measure, its settings, and for sentences a threshold on it."""

import math
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from cemt.corpus.levels import LEVELS
from cemt.corpus.records import Hypothesis, Segment, changed
from cemt.errors import InputError
from cemt.labels.measures import Examples, Measure
from cemt.plugins import arguments, locate

if TYPE_CHECKING:
    from cemt.corpus.chunk import Chunk

# The values of the word measure `given`. Above 0 is correct, and BAD is an error whose severity nobody stated.
OK, BAD, MINOR, MAJOR = 1, 0, -1, -2

_KNOWN_SCORES = {  # direction and bounds
    "da": ("higher", None),
    "da_raw": ("higher", (0, 100)),
    "hter": ("lower", (0, math.inf)),  # it may be in %
    "kept": ("higher", (0, 1)),
}


@dataclass
class Labels:
    level: ClassVar[str]
    home: ClassVar[str] = "cemt.labels.word_measures"  # the module of the built-in measures
    built_in: ClassVar[tuple[str, ...]]
    dtype: ClassVar[type] = np.int8  # of the values

    measure: str = "none"  # a built-in one, none, or the name of the user's own
    lowercase: bool = True
    partial: bool = False  # hypotheses without a label are skipped, not refused
    target: str | None = None  # the `_target_` of the user's own measure
    settings: dict[str, Any] = field(default_factory=dict)  # and the arguments of that function

    @property
    def definition(self) -> Measure:
        found = locate({"_target_": self.target or f"{self.home}.{self.measure}"}, self.level)
        if not isinstance(found, Measure):
            raise InputError(f"{self.level}: {self.target} is not declared with cemt.labels.measure")
        return found

    @property
    def sign(self) -> int:
        """1 if higher values are better, else -1."""
        return 1

    def check(self) -> None:
        if self.target is None and self.measure not in (*self.built_in, "none"):
            raise InputError(f"{self.level}.measure is {self.measure!r}; choose from {', '.join(self.built_in)}, none")
        if self.measure != "none":
            arguments(self.definition.function, self.settings, self.level, skip=1)

    def identity(self) -> tuple[Any, ...]:
        """All that the values depend on, but for the measure's code."""
        return self.level, self.measure, self.lowercase, self.partial, self.settings

    def meaning(self) -> str:
        """Completes "it is correct if ..."."""
        return self._with_case(self.definition.meaning)

    def _with_case(self, phrase: str) -> str:
        return phrase.replace("{case}", "ignoring case" if self.lowercase else "minding case")

    def settled(self, training_values: np.ndarray) -> Self:
        """These labels with whatever they take from the training data."""
        return self

    def is_correct(self, values: np.ndarray) -> np.ndarray:
        return values > 0

    def applies(self, segment: Segment, hypothesis: Hypothesis) -> bool:
        """The hypothesis has what its label is computed from."""
        return self.definition.applies(self, segment, hypothesis)

    def values(self, chunk: "Chunk", segments: list[Segment], learned: Any = None) -> np.ndarray:
        """The measure for each of the level's rows. With `partial`, NaN where there is no label."""
        if not self.partial:
            return self._computed(chunk, segments, learned)
        applies = self.definition.applies
        known = [[applies(self, segment, h) for h in segment.hypotheses] for segment in segments]
        labelled = [
            changed(segment, hypotheses=list(compress(segment.hypotheses, kept)))
            for segment, kept in zip(segments, known, strict=True)
            if any(kept)
        ]
        rows = chunk.rows(self.level)
        values = np.full(rows.size, np.nan, np.result_type(self.dtype, np.float16))
        if labelled:
            part = type(chunk)(labelled, chunk.tokenizer)
            values[rows.spread(np.concatenate(known))] = self._computed(part, labelled, learned)
        return values

    def _computed(self, chunk: "Chunk", segments: list[Segment], learned: Any) -> np.ndarray:
        values = np.asarray(self.definition.function(Examples(chunk, segments, self, learned), **self.settings))
        rows = chunk.rows(self.level).size
        if values.shape != (rows,) or values.dtype.kind not in "biuf" or not np.isfinite(values).all():
            noun = LEVELS[self.level].noun
            raise InputError(f"the measure {self.measure} must give one finite number for each of {rows:,} {noun}s")
        if self.dtype is np.int8 and self.target and len(others := np.setdiff1d(values, [0, 1])):
            raise InputError(
                f"the measure {self.measure} gave {others[0]:g}; it must give True for a correct word and False"
                " for another. For severities, give the records `errors` and use word=given"
            )
        return values.astype(self.dtype, copy=False)


@dataclass
class SentenceLabels(Labels):
    level = "sentence"
    home = "cemt.labels.sentence_measures"
    built_in = ("werg", "nist", "chrf", "bleu", "ter", "given")
    dtype = np.float64

    measure: str = "werg"
    correct: float = 0.3  # the share of the training examples that counts as correct
    threshold: float | None = None  # overrides `correct`
    name: str | None = None  # for `given`: the key under `quality`
    better: str | None = None  # higher or lower, where the measure does not say
    head: str = "nll"  # or regression
    auxiliary: list[str] = field(default_factory=list)  # keys under `quality` that a model finds in Batch.quality

    def check(self) -> None:
        super().check()
        if self.head not in ("nll", "regression"):
            raise InputError(f"sentence.head is {self.head!r}; choose nll or regression")
        if not 0 < self.correct < 1:
            raise InputError(f"sentence.correct is {self.correct}; it is a share between 0 and 1, such as 0.3")
        if self.measure == "none":
            return
        if self.target is None and (self.name is None) == (self.measure == "given"):
            raise InputError(
                "sentence=given needs sentence.name, the key under `quality`, such as da or hter"
                if self.name is None
                else f"sentence.name is for sentence=given, and this run has sentence={self.measure}"
            )
        if self.better not in (None, self._direction):
            raise InputError(f"sentence.better is for sentence=given; {self.measure} has its own direction")
        if self._direction not in ("higher", "lower"):
            raise InputError(
                f"say which {self.name or self.measure} is better: sentence.better=higher or sentence.better=lower"
            )

    @property
    def _known(self) -> tuple[Any, Any]:
        return _KNOWN_SCORES.get((self.name or "").lower(), (None, None))

    @property
    def _direction(self) -> str | None:
        return self.definition.better or self.better or self._known[0]

    @property
    def sign(self) -> int:
        return 1 if self._direction == "higher" else -1

    @property
    def bounds(self) -> tuple[float, float]:
        return self.definition.bounds or self._known[1] or (-math.inf, math.inf)

    def identity(self) -> tuple[Any, ...]:
        return *super().identity(), self.name, self.sign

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
        if (self.measure, self.name, self.threshold) == ("given", "kept", 1):
            return "it keeps the meaning of its source (its given kept is 1)"
        subject, comma, manner = self.definition.meaning.replace("{name}", str(self.name)).partition(", {case}")
        bound = f"at {'least' if self.sign > 0 else 'most'} {self.threshold:.4g}"
        return self._with_case(f"{subject} is {bound}{comma}{manner}")


@dataclass
class WordLabels(Labels):
    level = "word"
    built_in = ("pos", "wer", "per", "given")

    measure: str = "per"


@dataclass
class SourceWordLabels(Labels):
    level = "source_word"
    built_in = ("given",)
