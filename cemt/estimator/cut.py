"""The cut as a model stores it, signed with all that decides a verdict."""

from collections.abc import Iterator

import msgspec

from cemt.estimator.pairs import UNSTATED
from cemt.models.weighing import Weighing


class Signature(msgspec.Struct, frozen=True, kw_only=True):
    """All that decides a segment's confidence and flags. A proof holds for one signature."""

    model: str | None = None  # the fingerprint
    runtime: str = "float32"  # of the encoder, if there is one
    dataset: str | None = None  # of a pool, the one whose calibration was chosen
    checks: tuple[str, ...] = ("copied", "empty")  # with their rules, glossary and ignore list; format 1 had these two
    judge: str | None = None  # with its prompt

    def changes(self, now: "Signature") -> Iterator[str]:
        """Each completes "the cut was proved ...". The model is not compared."""
        for name, option in (("runtime", "the encoder's runtime"), ("dataset", "--dataset"), ("judge", "the judge")):
            if (then := getattr(self, name)) != getattr(now, name):
                yield f"with {option} {then}" if then else f"without {option} {getattr(now, name)}"
        proved, present = (_by_name(checks) for checks in (self.checks, now.checks))
        groups = {
            "without": present.keys() - proved.keys(),
            "with": proved.keys() - present.keys(),
            "with other": {name for name in proved.keys() & present.keys() if proved[name] != present[name]},
        }
        if listed := [f"{how} {', '.join(sorted(names))}" for how, names in groups.items() if names]:
            yield f"under other checks ({'; '.join(listed)})"


def _by_name(checks: tuple[str, ...]) -> dict[str, str]:
    return {entry.partition(":")[0]: entry for entry in checks}


class Cut(Signature, frozen=True):
    """The lowest sentence confidence that triage accepts in one language pair, and what is proved of it.

    Attributes:
        confidence: a segment without a flag is accepted from this confidence.
        precision: at least this share of the accepted segments is correct. None if nothing is guaranteed.
        level: the statistical confidence of that bound.
        segments: how many segments the proof stands for.
        coverage: the share of them that the cut accepts.
        languages: the pair, such as "en-de", or "und-und" if the segments stated none.
        meaning: completes "a segment is correct if ...".
    """

    confidence: float
    precision: float | None = None
    level: float = 0.95
    segments: int = 0
    coverage: float = 0.0
    languages: str = UNSTATED
    meaning: str | None = None  # None in a cut of format 1 or 2, where it is the model's own
    weighing: Weighing | None = None  # of the model and the judge; `confidence` is then on its scale
    samples: tuple[str, ...] = ()  # those that proved it, and so cannot audit it
    refuted: str | None = None  # the date of an audit that found a lower precision

    def __str__(self) -> str:
        cut = f"the cut is {self.confidence!r}"  # in full: a rounded cut accepts other segments
        if self.precision is None:
            return f"{cut}, which guarantees nothing"
        return f"{cut}, for a precision of {self.precision:g} on text like that which the cut was found on"
