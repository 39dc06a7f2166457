"""A chunk on its way through the model, and what the model itself holds against its hypotheses."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.corpus.findings import Finding
from cemt.corpus.records import Segment
from cemt.datasets.batch import Batch
from cemt.detector.detector import FINDINGS, DamageScores

OVER_LIMIT = "over_limit"
SEEN = Finding("seen", "The model was trained on this source, so its confidence is too high.")


class Scored(NamedTuple):
    """One chunk on its way through the model."""

    segments: list[Segment]  # as they were given
    chunk: Chunk  # with a blank in place of what is too long
    batch: Batch
    outputs: dict[str, np.ndarray]
    excess: list[str | None]  # for each hypothesis: why it is too long to score
    seen: np.ndarray  # for each segment: it is to be flagged as one that the model was trained on
    damage: DamageScores | None

    def findings(self) -> Iterator[tuple[int, Finding]]:
        """Each with the row of its hypothesis."""
        for row, cause in enumerate(self.excess):
            if cause:
                yield row, Finding(OVER_LIMIT, f"This is too long to score: {cause}.")
        if self.damage:
            for row in np.flatnonzero(self.damage.margin > 0).tolist():
                yield row, FINDINGS[self.damage.kind[row]]
        for row in np.flatnonzero(self.chunk.lists.spread(self.seen)).tolist():
            yield row, SEEN

    def doubts(self) -> dict[str, np.ndarray]:
        """What `Manifest.interpret` needs beyond the chunk's layout."""
        unscored = self.chunk.untranslated | np.array(self.excess, bool)
        return {"untranslated": unscored} | ({"margin": self.damage.margin} if self.damage else {})
