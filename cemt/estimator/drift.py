"""A warning when input lies far outside the training data.

A few statistics, the gauges, are computed from each segment and its first hypothesis. There is a warning if the mean of
one differs from that in training by more than both a tolerance and what chance explains. The gauges do not depend on
the choice of features, and each points to a cause.
"""

import logging
import math
from collections.abc import Collection, Iterator, Sequence
from typing import Self

import msgspec
import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.corpus.keys import Index, combine
from cemt.corpus.records import Segment
from cemt.corpus.text import Text
from cemt.encoders.languages import uncovered

logger = logging.getLogger(__name__)

VERSION = 1  # of the gauges, for cached norms
NORMED_ON = 1500  # segments

_COMMON_SHARE, _COMMON_COUNT = 0.02, 3  # a word is common if at least this many of the training segments have it
_CHANCE = 3.3  # standard errors, and more for the first few segments, whose mean is far from normal
_FEWER_COMMON, _OTHER_LIST_SIZE = 2.0, 4.0  # tolerances, as factors
_SIZES = {  # for each gauge of a size, its tolerance and its warning. Logs to base 2 give a factor of 1.44
    "length": (2.5, "the {subject} is {factor:.2g} times as long (another segmentation?)"),
    "logprobs": (1.25, "log-probabilities are {factor:.2g} times as large (another log base or system?)"),
    "score": (1.25, "scores are {factor:.2g} times as large (another log base or system?)"),
    "features": (2.0, "features.{subject} is {factor:.2g} times as large (another scale?)"),
}


class Norm(msgspec.Struct, frozen=True):
    count: int
    mean: float
    deviation: float


class TrainingStatistics(msgspec.Struct, frozen=True):
    """What the training data looked like."""

    common: dict[str, list[int]] = {}  # for "source" and "translation", the keys of the common words
    gauges: dict[str, Norm] = {}

    @classmethod
    def of(cls, segments: Sequence[Segment], tokenizer: str, requires: Collection[str]) -> Self:
        firsts = [msgspec.structs.replace(s, hypotheses=s.hypotheses[:1]) for s in segments]
        chunk = Chunk(firsts[:: math.ceil(len(firsts) / NORMED_ON)], tokenizer)
        common = {side: _common_words(text) for side, (text, _) in _sides(chunk, requires).items()}
        gauges = {
            name: Norm(len(values), float(values.mean()), float(values.std()))
            for name, values in _gauges(chunk, common, requires)
            if len(values) > 1
        }
        return cls(common, gauges)


class DriftMonitor:
    """Compares the chunks of one input with the training data. `list_size` is the training mean."""

    def __init__(
        self, norms: TrainingStatistics, requires: Collection[str], list_size: float, encoder: str | None = None
    ) -> None:
        self._norms, self._requires, self._list_size = norms, requires, list_size
        self._totals = {name: np.zeros(2) for name in norms.gauges}  # count and sum
        self._encoder, self._languages = encoder, set[str]()
        self._lists = self._hypotheses = self._seen = 0

    def add(self, chunk: Chunk, seen: int = 0) -> None:
        """The model was trained on `seen` of the chunk's segments."""
        self._seen += seen
        self._languages.update(tag for segment in chunk.segments for tag in segment.languages or ())
        self._lists += len(chunk.lists)
        self._hypotheses += chunk.lists.size
        for name, values in _gauges(chunk, self._norms.common, self._requires):
            if name in self._totals:
                self._totals[name] += len(values), values.sum()

    def warn(self) -> None:
        for message in self.messages():
            logger.warning(message)

    def messages(self) -> list[str]:
        """What is unfamiliar about the input so far."""
        messages = []
        if findings := "; ".join(self.findings()):
            messages.append(
                f"this input is far from the model's training data, so its probabilities may be off: {findings}"
            )
        if "list" in self._requires and self._lists:
            mean, trained = self._hypotheses / self._lists, self._list_size
            if max(mean / trained, trained / mean) >= _OTHER_LIST_SIZE or (mean == 1 and trained >= 2):
                messages.append(
                    f"these lists have {mean:.3g} hypotheses on average, and the model was trained on lists of"
                    f" {trained:.3g}; its probabilities may be off"
                )
        if languages := uncovered(self._encoder, self._languages):
            messages.append(
                f"the encoder {self._encoder} was not trained on the language {' or '.join(languages)}, so confidences"
                " in it may mean little; cemt evaluate measures them against your own marks"
            )
        if self._seen:
            messages.append(
                f"the model was trained on the sources of {self._seen:,} of these {self._lists:,} segments, so their"
                " confidence is too high"
            )
        return messages

    def findings(self) -> Iterator[str]:
        """What is amiss, for each gauge that is beyond its tolerance."""
        for name, (count, total) in self._totals.items():
            if not count:
                continue
            norm, mean, (kind, _, subject) = self._norms.gauges[name], total / count, name.partition(".")
            chance = _CHANCE * (1 + 1 / count) * norm.deviation * math.sqrt(1 / count + 1 / norm.count)
            if abs(mean - norm.mean) <= chance:
                continue
            if kind in _SIZES:
                (tolerance, warning), factor = _SIZES[kind], math.exp(mean - norm.mean)
                if max(factor, 1 / factor) > tolerance:
                    yield warning.format(subject=subject, factor=factor)
            elif mean * _FEWER_COMMON < norm.mean:
                shares = f"{mean:.0%} of the {subject}'s words are common ones, against {norm.mean:.0%}"
                yield f"{shares} (another language?)"


def _sides(chunk: Chunk, requires: Collection[str]) -> dict[str, tuple[Text, np.ndarray]]:
    """Each text that the model reads, with its one row for each segment."""
    source = {"source": (chunk.source, np.arange(len(chunk.source)))} if "source" in requires else {}
    return source | {"translation": (chunk.target, chunk.lists.starts)}


def _lettered(text: Text) -> np.ndarray:
    """Which words start with a letter. Punctuation and numbers are the same in many languages."""
    return text.each(lambda form: form[0].isalpha()).astype(bool)


def _common_words(text: Text) -> list[int]:
    keys, owner = (column[_lettered(text)] for column in (text.keys, text.owner))
    words, segments = np.unique(keys[Index(combine(keys, owner)).first], return_counts=True)
    return words[segments >= max(_COMMON_COUNT, _COMMON_SHARE * len(text))].tolist()


def _gauges(chunk: Chunk, common: dict[str, list[int]], requires: Collection[str]) -> Iterator[tuple[str, np.ndarray]]:
    """Each gauge's readings, for the segments that give one. All but the shares of common words are logs of sizes."""
    for side, (text, rows) in _sides(chunk, requires).items():
        is_common = Index(np.array(common.get(side, []), np.int64)).find(text.keys) >= 0
        hits, words = text.sum(is_common)[rows], text.sum(_lettered(text))[rows]
        yield f"common.{side}", hits[words > 0] / words[words > 0]
        yield f"length.{side}", _log_sizes(text.lengths[rows])
    firsts = [chunk.hypotheses[row] for row in chunk.lists.starts.tolist()]
    if "logprobs" in requires:
        yield "logprobs", _log_sizes([sum(h.logprobs) / len(h.logprobs) for h in firsts if h.logprobs])
    if "score" in requires:
        lengths = chunk.target.lengths[chunk.lists.starts]
        yield "score", _log_sizes(np.array([h.score or 0 for h in firsts]) / (lengths + 1))
    for need in requires:
        if need.startswith("features."):
            yield need, _log_sizes([h.features.get(need.partition(".")[2], 0) for h in firsts if h.features])


def _log_sizes(values: Sequence[float] | np.ndarray) -> np.ndarray:
    sizes = np.abs(np.asarray(values, np.float64))
    return np.log(sizes[sizes > 0])
