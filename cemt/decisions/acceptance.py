"""Which cut serves each language pair of a job, and whether its guarantee holds there."""

from msgspec.structs import replace

from cemt.checks import Checker
from cemt.errors import InputError
from cemt.estimator.cut import Cut, Signature
from cemt.estimator.estimator import Estimator
from cemt.estimator.pairs import UNSTATED, may_be_same, pair_of

_HOW_TO_STATE = "with --languages or a record's `languages`"


class NoCutError(InputError):
    """The model has no cut, and none was given."""

    def __init__(self) -> None:
        super().__init__(
            "the model has no cut, the confidence from which a segment is accepted, as a bound holds only for your own"
            " text. Prove one: draw segments with `cemt sample`, mark them, and run `cemt threshold`. Or choose one"
            " without a guarantee, such as --confidence 0.8; `cemt report` shows what each would accept"
        )


def signature_of(estimator: Estimator, checker: Checker, judge: str | None = None) -> Signature:
    return Signature(
        model=estimator.fingerprint,
        runtime=estimator.manifest.resources.get("encoder_runtime") or Signature().runtime,
        dataset=estimator.dataset,
        checks=tuple(checker.signature),
        judge=judge,
    )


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
        self._chosen = None if confidence is None else Cut(float(confidence))
        self._stored = {} if self._chosen else estimator.manifest.all_cuts
        self._signature = signature_of(estimator, checker, judge) if self._stored else Signature()
        if any(cut.model not in (None, self._signature.model) for cut in self._stored.values()):
            raise InputError("the stored cut was proved for another model; find one for this model with cemt threshold")
        if judge is None and (needed := next((cut.judge for cut in self._stored.values() if cut.judge), None)):
            raise InputError(
                f"the stored cut was proved with the judge {needed}, and would accept too much without it;"
                " give that judge with --judge and --judge-url, or a cut of your own with --confidence"
            )
        self.applied: dict[str, Cut | None] = {}

    def __bool__(self) -> bool:
        return bool(self._chosen or self._stored)

    def cut_for(self, languages: tuple[str, str] | None) -> Cut | None:
        """The cut for a segment's languages. Its `precision` is None unless the proof covers this job."""
        if (pair := pair_of(languages)) not in self.applied:
            self.applied[pair] = self._decide(pair)[0]
        return self.applied[pair]

    def stored_for(self, pair: str) -> Cut | None:
        """The pair's own cut or, where languages are not stated, the model's only one."""
        if len(self._stored) == 1 and may_be_same(pair, *self._stored):
            return next(iter(self._stored.values()))
        return self._stored.get(pair)

    def is_as_proved(self, pair: str) -> bool:
        """Whether the pair has a cut of its own, which was proved with this job's checks, judge and the rest."""
        return pair in self._stored and not any(self._stored[pair].changes(self._signature))

    def _decide(self, pair: str) -> tuple[Cut | None, str | None]:
        """The pair's cut, and why it has no guarantee although the model has a proof."""
        if not self._stored:
            return self._chosen, None
        if (cut := self.stored_for(pair)) is None:
            if "und" in pair.split("-"):
                return None, f"segments that do not state their languages all go to review; state them, {_HOW_TO_STATE}"
            proved = ", ".join(self._stored)
            return None, f"{pair} has no cut and no guarantee, so all of it goes to review; there is one for {proved}"
        if changes := " and ".join(cut.changes(self._signature)):
            cause = f"the cut was proved {changes}; do the same, or run cemt threshold again"
        elif cut.refuted:
            cause = f"the audit of {cut.refuted} refuted the guarantee for {_shown(pair)}; prove a new cut"
        elif cut.languages != pair:
            cause = (
                f"the cut was proved for {_shown(cut.languages)}, so it guarantees nothing for {_shown(pair)};"
                f" state the languages for both, {_HOW_TO_STATE}"
            )
        else:
            return cut, None
        return replace(cut, precision=None), cause

    def _decisions(self) -> dict[str, tuple[Cut | None, str | None]]:
        """For the pairs of the job so far or, before the first segment, for those of the model."""
        return {pair: self._decide(pair) for pair in self.applied or self._stored or [UNSTATED]}

    def _only(self) -> Cut | None:
        cuts = {cut for cut, _ in self._decisions().values()}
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
        return list(dict.fromkeys(cause for _, cause in self._decisions().values() if cause))

    def __str__(self) -> str:
        if cut := self._only():
            return str(cut)
        return "\n".join(f"{pair}: {cut or 'no cut'}" for pair, (cut, _) in self._decisions().items())


def _shown(pair: str) -> str:
    return "segments that state no languages" if pair == UNSTATED else pair
