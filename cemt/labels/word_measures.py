"""The built-in word measures. Each word is compared with the reference that is nearest under the same measure."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from cemt.corpus import tokens
from cemt.corpus.findings import Span
from cemt.corpus.keys import Index, combine, occurrences
from cemt.corpus.levels import LEVELS
from cemt.corpus.records import Hypothesis, Segment, fault
from cemt.labels.config import BAD, MAJOR, MINOR, OK
from cemt.labels.measures import Examples, measure


def _by_nearest(examples: Examples, comparisons: Iterable[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """For each reference in turn come every hypothesis's distance from it, and which words it makes correct."""
    distances, correct = zip(*comparisons, strict=True)
    target, nearest = examples.chunk.target, np.argmin(distances, axis=0)  # the first wins a tie
    return np.array(correct)[target.spread(nearest), np.arange(target.size)]


@measure("it stands at the same position in the nearest reference, {case}")
def pos(examples: Examples) -> np.ndarray:
    references, target = examples.references, examples.chunk.target
    text, padded = references.text, np.append(references.keys, 0)

    def compare(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inside = target.position < target.spread(text.lengths[chosen])
        opposite = padded[np.where(inside, target.spread(text.starts[chosen]) + target.position, -1)]
        correct = inside & (opposite == references.target_keys)
        return -target.sum(correct), correct

    return _by_nearest(examples, map(compare, references.in_turn()))


@measure("it is Levenshtein-aligned to itself in the nearest reference, {case}")
def wer(examples: Examples) -> np.ndarray:
    return _by_nearest(examples, ((a.edits, a.hits) for _, a in examples.references.alignments()))


@measure("the nearest reference has it, each reference word used once, {case}")
def per(examples: Examples) -> np.ndarray:
    references, target = examples.references, examples.chunk.target
    bags = Index(combine(references.keys, references.text.owner))
    earlier = occurrences(references.codes[1], target.offsets)

    def compare(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        correct = earlier < bags.look_up(bags.count(), combine(references.target_keys, target.spread(chosen)))
        return np.maximum(target.lengths, references.text.lengths[chosen]) - target.sum(correct), correct

    return _by_nearest(examples, map(compare, references.in_turn()))


def _is_marked(labels: Any, segment: Segment, hypothesis: Hypothesis) -> bool:
    return getattr(hypothesis, str(LEVELS[labels.level].tags)) is not None or hypothesis.rater_errors is not None


@measure("its given tag is OK, or it lies in no marked error", applies=_is_marked)
def given(examples: Examples) -> np.ndarray:
    """From the hypothesis's tags, or else from its errors."""
    name, values = examples.labels.level, []
    level = LEVELS[name]
    for (segment, hypothesis), (text, words) in zip(examples.hypotheses, examples.chunk.worded(name), strict=True):
        tags = getattr(hypothesis, str(level.tags))
        if tags is None and (errors := hypothesis.rater_errors) is not None:
            values += _from_errors(text, words, [error for error in errors if error.side == level.side])
        elif tags is None and words and hypothesis.errors is not None:
            raise fault(segment, f"its errors are the judge {hypothesis.errors_by}'s, and {name}=given needs a rater's")
        elif tags is None and words:
            raise fault(segment, f"no {level.tags} and no errors, which {name}=given takes its labels from")
        elif len(tags or ()) != len(words):
            raise fault(segment, f"{len(tags)} {level.tags} for {len(words)} {level.noun}s")
        else:
            values += [OK if tag == "OK" else BAD for tag in tags or ()]
    return np.array(values, np.int8)


def _from_errors(text: str, words: list[str], errors: list[Span]) -> list[int]:
    """A word takes the gravest error that it shares a character with."""
    starts = np.array(tokens.starts(text, words) if errors else [], np.int64)
    values = np.full(len(words), OK)
    for error in errors:
        inside = np.maximum(starts, error.start) < np.minimum(starts + [len(word) for word in words], error.end)
        values[inside] = np.minimum(values[inside], MAJOR if error.severity == "major" else MINOR)
    return values.tolist()
