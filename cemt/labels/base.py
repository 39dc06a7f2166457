"""A level's labels as they are configured: a measure, and its settings."""

from dataclasses import dataclass, field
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


@dataclass
class Labels:
    level: ClassVar[str]
    home: ClassVar[str]  # the module of the built-in measures
    built_in: ClassVar[tuple[str, ...]]
    dtype: ClassVar[type] = np.int8  # of the values

    measure: str = "none"  # a built-in one, none, or the name of the user's own
    lowercase = True  # each level makes it a field, at its own place among the arguments
    partial: bool = field(default=False, kw_only=True)  # hypotheses without a label are skipped, not refused
    target: str | None = field(default=None, kw_only=True)  # the `_target_` of the user's own measure
    settings: dict[str, Any] = field(default_factory=dict, kw_only=True)  # and the arguments of that function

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
        return self._phrase(self.definition.meaning)

    def _phrase(self, template: str) -> str:
        return template.replace("{case}", "ignoring case" if self.lowercase else "minding case")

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
