"""Which cut serves each language pair of a job, and whether its guarantee holds there."""

from functools import cached_property

from msgspec.structs import replace

from cemt.checks import Checker
from cemt.errors import InputError
from cemt.estimator.cut import Cut, Signature
from cemt.estimator.estimator import Estimator
from cemt.estimator.pairs import UNSTATED, may_be_same, pair_of

_HOW_TO_STATE = "with --languages or a record's `languages`"


class Acceptance:
    """The cuts of one job: the model's stored ones or, in their place, `confidence`. It is false if there is none.

    Attributes:
        applied: for each language pair that was asked about, its cut, or None if all of it goes to review.
    """

    def __init__(
        self, estimator: Estimator, checker: Checker, confidence: float | None = None, judge: str | None = None
    ) -> None:
        if confidence is not None and not 0 <= confidence <= 1:
            raise InputError(f"the confidence is a probability between 0 and 1, not {confidence}")
        self._estimator, self._checker, self._judge = estimator, checker, judge
        self._cuts = estimator.manifest.all_cuts if confidence is None else {UNSTATED: Cut(float(confidence))}
        self.applied: dict[str, Cut | None] = {}
        for cut in self._cuts.values():
            if cut.model and cut.model != estimator.fingerprint:
                raise InputError(
                    "the stored cut was proved for another model; find one for this model with cemt threshold"
                )
            if cut.judge and not judge:
                raise InputError(
                    f"the stored cut was proved with the judge {cut.judge}, and would accept too much without it;"
                    " give that judge with --judge and --judge-url, or a cut of your own with --confidence"
                )

    def __bool__(self) -> bool:
        return bool(self._cuts)

    @cached_property
    def signature(self) -> Signature:
        """All that decides the confidences and flags of this job."""
        estimator = self._estimator
        return Signature(
            model=estimator.fingerprint,
            runtime=estimator.manifest.resources.get("encoder_runtime") or Signature().runtime,
            dataset=estimator.dataset,
            checks=tuple(self._checker.signature),
            judge=self._judge,
        )

    def cut_for(self, languages: tuple[str, str] | None) -> Cut | None:
        """The cut for a segment's languages. Its `precision` is None unless the proof covers this job."""
        if (pair := pair_of(languages)) not in self.applied:
            self.applied[pair] = self._serving(pair)
        return self.applied[pair]

    def stored_for(self, pair: str) -> Cut | None:
        """The pair's own cut or, where languages are not stated, the model's only one."""
        if len(self._cuts) == 1 and may_be_same(pair, *self._cuts):
            return next(iter(self._cuts.values()))
        return self._cuts.get(pair)

    def _serving(self, pair: str) -> Cut | None:
        cut = self.stored_for(pair)
        return replace(cut, precision=None) if cut and self._why_unproved(pair) else cut

    def _why_unproved(self, pair: str) -> str | None:
        """Why the pair has no guarantee, if it has none although the model has a proof."""
        if not any(cut.precision for cut in self._cuts.values()):
            return None
        if (cut := self.stored_for(pair)) is None:
            if "und" in pair.split("-"):
                return f"segments that do not state their languages all go to review; state them, {_HOW_TO_STATE}"
            proved = ", ".join(self._cuts)
            return f"{pair} has no cut and no guarantee, so all of it goes to review; there is one for {proved}"
        if changes := " and ".join(cut.changes(self.signature)):
            return f"the cut was proved {changes}; do the same, or run cemt threshold again"
        if cut.refuted:
            return f"the audit of {cut.refuted} refuted the guarantee for {_shown(pair)}; prove a new cut"
        if cut.languages != pair:
            return (
                f"the cut was proved for {_shown(cut.languages)}, so it guarantees nothing for {_shown(pair)};"
                f" state the languages for both, {_HOW_TO_STATE}"
            )
        return None

    def _in_use(self) -> dict[str, Cut | None]:
        """The cuts of the job's pairs so far or, before the first segment, those of the model."""
        return self.applied or {pair: self._serving(pair) for pair in self._cuts}

    def _only(self) -> Cut | None:
        cuts = set(self._in_use().values())
        return cuts.pop() if len(cuts) == 1 else None

    @property
    def confidence(self) -> float | None:
        """That of the cut, if one serves the whole job."""
        return cut.confidence if (cut := self._only()) else None

    @property
    def guarantee(self) -> Cut | None:
        """The cut, if one serves the whole job and its proof holds."""
        return cut if (cut := self._only()) and cut.precision else None

    @property
    def warnings(self) -> list[str]:
        """Which pairs have no guarantee, and why."""
        return list(dict.fromkeys(filter(None, map(self._why_unproved, self._in_use()))))

    def __str__(self) -> str:
        return str(self._only() or "\n".join(f"{pair}: {cut or 'no cut'}" for pair, cut in self._in_use().items()))


def _shown(pair: str) -> str:
    return "segments that state no languages" if pair == UNSTATED else pair
