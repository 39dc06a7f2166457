"""What `cemt threshold` found, as data and in words."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from cemt.decisions.bound import Evidence
from cemt.decisions.tally import by_flag
from cemt.estimator.cut import Cut
from cemt.estimator.pairs import UNSTATED, pair_title

_SCOPES = {
    "all": "these segments",
    "unflagged": "the segments without a flag",
    "confident": "the most confident segments",
}


class PairResult(msgspec.Struct, kw_only=True):
    """The search for one language pair's cut."""

    cut: Cut | None = None  # None if no cut will do
    evidence: Evidence | None = None  # among the segments without a flag, if there are any
    used: int  # labelled segments
    flagged: int  # those of them that are never accepted
    flags: dict[str, int]  # how many have each flag
    skipped: int  # rows of a sample that count as wrong, as the reviewer marked later ones but not these
    weighed_on: int  # further segments, which were spent on weighing a judge
    scope: str  # what the marks are a sample of, and so the next two: "all", "unflagged" or "confident"
    correct_anyway: float | None  # the precision of accepting them all
    errors_caught: float | None = None  # the share of the wrong ones that goes to review

    def lines(self) -> Iterator[str]:
        if self.flagged:
            yield f"{self.flagged:,} of those used have a flag, and are never accepted ({by_flag(self.flags)})."
        if self.skipped:
            yield f"{self.skipped:,} rows were skipped by the reviewer, and count as wrong."
        if self.weighed_on:
            yield f"{self.weighed_on:,} more were spent on weighing the judge against the model."
        if (found := self.evidence) is None:
            yield "No cut, as no segment is left that could be accepted."
            return
        target = f"a precision of at least {found.target:g} at {100 * found.level:g}% confidence"
        anyway = f"{self.correct_anyway:.1%} of {_SCOPES[self.scope]} were correct anyway"
        if self.cut is None:
            yield f"No cut gives {target}: {found.advice}."
            if found.needed and self.scope != "confident":
                yield "It takes fewer to prove it for only the most confident part of a job: see cemt sample --share."
            yield f"Without any cut: {anyway}."
            return
        yield f"Cut: accept at a confidence of {self.cut.confidence!r} or more, for {target}."
        yield f"Coverage: {self.cut.coverage:.1%} ({found.accepted:,} segments, {found.precision:.1%} correct)."
        caught = "" if self.errors_caught is None else f", and {self.errors_caught:.0%} of their errors go to review"
        yield f"What the model adds: {anyway}{caught}."


class ThresholdResult(msgspec.Struct):
    """What `threshold` found. As a string, it says so in words."""

    meaning: str  # of correct
    pairs: dict[str, PairResult]
    fitted: int  # segments left out, as the model was trained or tuned on their sources
    repeated: int  # as their source had occurred before
    unlabelled: int  # and for want of a label
    # The rest sums up `pairs`.
    cut: Cut | None = None  # these two are those of the only language pair, and None if there are several
    evidence: Evidence | None = None
    flagged: int = 0  # segments that are counted, but never accepted
    flags: dict[str, int] = {}
    languages: dict[str, Cut | None] = {}

    def __post_init__(self) -> None:
        pairs = list(self.pairs.values())
        if len(pairs) == 1:
            self.cut, self.evidence = pairs[0].cut, pairs[0].evidence
        self.flagged = sum(pair.flagged for pair in pairs)
        self.flags = dict(sum((Counter(pair.flags) for pair in pairs), Counter[str]()))
        self.languages = {name: pair.cut for name, pair in self.pairs.items()}

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        causes = {
            "the model was trained or tuned on their sources": self.fitted,
            "they repeat a source": self.repeated,
            "they have no label": self.unlabelled,
        }
        left_out = "".join(f"; {count:,} left out, as {cause}" for cause, count in causes.items() if count)
        yield f"A sentence is correct if {self.meaning}."
        yield f"Segments: {sum(pair.used for pair in self.pairs.values()):,} used{left_out}."
        for name, pair in self.pairs.items():
            if list(self.pairs) == [UNSTATED]:
                yield from pair.lines()
            else:
                yield f"{pair_title(name)}, {pair.used:,} segments:"
                yield from (f"  {line}" for line in pair.lines())
        if any(self.languages.values()):
            yield "The bound holds only for text drawn like this data: the same domain, system and way of labelling."
            yield "It says nothing of errors that leave a sentence correct by that meaning."
        if not all(self.languages.values()):
            yield "Each try on the same segments adds its own chance of a false bound, so use new ones for another."
