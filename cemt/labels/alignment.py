"""Word alignments and error counts for people to read. They are jiwer's; labels use corpus/levenshtein.py."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

import jiwer
import msgspec

from cemt.corpus.chunk import Chunk
from cemt.corpus.normalizing import composed
from cemt.corpus.records import Segment, checked, fault
from cemt.labels.references import reference_words

_OPERATIONS = {"equal": "hit", "substitute": "substitution", "delete": "deletion", "insert": "insertion"}


class Step(msgspec.Struct, frozen=True):
    """A run of words with the same operation."""

    operation: Literal["hit", "substitution", "deletion", "insertion"]
    reference: list[str]
    hypothesis: list[str]


class Alignment(msgspec.Struct, frozen=True):
    """A translation's words against those of its nearest reference. As a string, it shows one above the other."""

    id: str | int | None
    hits: int
    substitutions: int
    deletions: int
    insertions: int
    steps: list[Step]

    @property
    def edits(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def reference_length(self) -> int:
        return self.hits + self.substitutions + self.deletions

    def to_dict(self) -> dict[str, Any]:
        """One line of `cemt align --json`."""
        return msgspec.to_builtins(self)

    def __str__(self) -> str:
        reference = [word for step in self.steps for word in step.reference]
        hypothesis = [word for step in self.steps for word in step.hypothesis]
        shown = jiwer.visualize_alignment(_process(reference, hypothesis), show_measures=False, skip_correct=False)
        return "\n".join(line.rstrip() for line in shown.split("\n")[1:] if line.strip())


def _process(reference: Sequence[str], hypothesis: Sequence[str]) -> jiwer.WordOutput:
    """The words go in as they are, whatever spaces they hold."""
    given: list[Any] = [lambda _, words=words: [list(words)] for words in (reference, hypothesis)]
    return jiwer.process_words("", "", *(jiwer.Compose([transform]) for transform in given))


def align_words(references: Iterable[Sequence[str]], words: Sequence[str], id: str | int | None = None) -> Alignment:
    """Against the first of the references that takes the fewest edits."""

    def against(reference: Sequence[str]) -> Alignment:
        found = _process(reference, words)
        steps = [
            Step(
                _OPERATIONS[run.type],  # type: ignore[arg-type]
                list(reference[run.ref_start_idx : run.ref_end_idx]),
                list(words[run.hyp_start_idx : run.hyp_end_idx]),
            )
            for run in found.alignments[0]
        ]
        return Alignment(id, found.hits, found.substitutions, found.deletions, found.insertions, steps)

    return min(map(against, references), key=lambda alignment: alignment.edits)


def align(segments: Iterable[Segment], *, tokenizer: str = "unicode", lowercase: bool = True) -> Iterator[Alignment]:
    """Each segment's first hypothesis against its nearest reference: the alignment behind `word=wer`.

    >>> segment = cemt.Segment(references=["the cat sat"], hypotheses=[cemt.Hypothesis("a cat sat down")])
    >>> (alignment,) = cemt.align([segment])
    >>> alignment.substitutions, alignment.deletions, alignment.insertions
    (1, 0, 1)
    """

    def spelt(words: Sequence[str]) -> list[str]:
        return [composed(word.lower() if lowercase else word) for word in words]

    for segment in checked(segments):
        if not segment.references:
            raise fault(segment, "no references to align the translation with")
        chunk = Chunk([segment], tokenizer)
        yield align_words(map(spelt, reference_words(segment, chunk.split)), spelt(chunk.words[0]), segment.id)
