"""How translations are looked for."""

import math
from dataclasses import dataclass
from typing import Any

from cemt.corpus.limits import MAX_HYPOTHESES
from cemt.errors import InputError


@dataclass(frozen=True)
class Search:
    """A beam search for the `nbest` likeliest translations or, with `sample`, that many draws."""

    nbest: int = 1
    beam: int | None = None  # None: as wide as `nbest`, and at least 4
    sample: bool = False
    temperature: float = 1.0
    seed: int = 0
    max_length: int = 256  # in pieces, with the end of the sentence

    def __post_init__(self) -> None:
        if not 1 <= self.nbest <= MAX_HYPOTHESES:
            raise InputError(f"nbest is {self.nbest}; it must be from 1 to {MAX_HYPOTHESES:,}")
        if self.max_length < 1:
            raise InputError(f"the maximum length is {self.max_length}; it must be at least 1")
        if not 0 < self.temperature < math.inf:
            raise InputError(f"the temperature is {self.temperature}; it must be above 0")
        if self.sample and self.beam is not None:
            raise InputError("sampling has no beam; choose one or the other")
        if not self.sample and self.temperature != 1:
            raise InputError("a temperature applies only to sampling")
        if self.width < self.nbest:
            raise InputError(f"a beam of {self.beam} cannot give {self.nbest} hypotheses")

    @property
    def width(self) -> int:
        """How many sequences the model extends for each source."""
        if self.sample:
            return self.nbest
        return max(self.nbest, 4) if self.beam is None else self.beam

    def options(self) -> dict[str, Any]:
        """Settings for `generate`. The beam seeks the plain sum of log-probabilities, which is the score reported."""
        if self.sample:
            return {"do_sample": True, "num_return_sequences": self.nbest, "temperature": self.temperature, "top_k": 0}
        if self.width == 1:
            return {}
        return {"num_beams": self.width, "num_return_sequences": self.nbest, "length_penalty": 0.0}
