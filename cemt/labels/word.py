"""Word measures: each word is judged against the reference that is nearest under the same measure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.corpus.keys import Index, combine, occurrences
from cemt.corpus.records import Segment, fault
from cemt.errors import InputError
from cemt.labels.references import References

# For each reference in turn: every hypothesis's distance from it, and which words it makes correct.
_Judgements = Iterator[tuple[np.ndarray, np.ndarray]]


def pos(references: References) -> _Judgements:
    """At the same position in the reference."""
    target, text = references.chunk.target, references.text
    padded = np.append(references.keys, 0)
    for chosen in references.in_turn():
        inside = target.position < target.spread(text.lengths[chosen])
        opposite = padded[np.where(inside, target.spread(text.starts[chosen]) + target.position, -1)]
        correct = inside & (opposite == references.target_keys)
        yield -target.sum(correct), correct


def wer(references: References) -> _Judgements:
    """Levenshtein-aligned to itself."""
    for _, alignment in references.alignments():
        yield alignment.edits, alignment.hits


def per(references: References) -> _Judgements:
    """In the reference at all, each reference word used once, from the left."""
    target, text = references.chunk.target, references.text
    bags = Index(combine(references.keys, text.owner))
    earlier = occurrences(references.codes[1], target.offsets)
    for chosen in references.in_turn():
        correct = earlier < bags.look_up(bags.count(), combine(references.target_keys, target.spread(chosen)))
        yield np.maximum(target.lengths, text.lengths[chosen]) - target.sum(correct), correct


_MEASURES = {
    "pos": (pos, "it stands at the same position in the nearest reference"),
    "wer": (wer, "it is Levenshtein-aligned to itself in the nearest reference"),
    "per": (per, "the nearest reference has it, each reference word used once"),
}


@dataclass
class WordLabels:
    """What makes a word correct."""

    measure: str = "per"  # pos, wer, per, given or none
    lowercase: bool = True

    def check(self) -> None:
        if self.measure not in (*_MEASURES, "given", "none"):
            raise InputError(f"word.measure is {self.measure!r}; choose from {', '.join(_MEASURES)}, given, none")

    def meaning(self) -> str:
        if self.measure == "given":
            return "its given tag is OK"
        return f"{_MEASURES[self.measure][1]}, {'ignoring' if self.lowercase else 'minding'} case"

    def values(self, chunk: Chunk, segments: Sequence[Segment]) -> np.ndarray:
        """True for each correct word."""
        if self.measure == "given":
            return _given(chunk, segments)
        judge, _ = _MEASURES[self.measure]
        distances, correct = zip(*judge(References(chunk, segments, self.lowercase)), strict=True)
        nearest = np.argmin(distances, axis=0)  # the first wins a tie
        return np.array(correct)[chunk.target.spread(nearest), np.arange(chunk.target.size)]


def _given(chunk: Chunk, segments: Sequence[Segment]) -> np.ndarray:
    tags = [h.tags for segment in segments for h in segment.hypotheses]
    for h, (its_tags, words) in enumerate(zip(tags, chunk.words, strict=True)):
        if its_tags is None and words:
            raise fault(chunk.segment_of(h), "no tags, which word=given takes its labels from")
        if len(its_tags or ()) != len(words):
            raise fault(chunk.segment_of(h), f"{len(its_tags or ())} tags for {len(words)} words")
    return np.array([tag == "OK" for its_tags in tags for tag in its_tags or ()], bool)
