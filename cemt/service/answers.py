"""From a request's bytes to its answer's, with no HTTP. The work is that of `cemt score` and `cemt triage`."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from cemt.checks import Checker
from cemt.corpus.profile import check_provides
from cemt.corpus.records import Hypothesis, Segment, validate
from cemt.decisions.triage import Triage
from cemt.errors import InputError
from cemt.estimator.estimator import Estimator
from cemt.features.judges import scorers_among
from cemt.judge.judge import Judge
from cemt.service import messages
from cemt.service.messages import AppliedCut, Refusal


class Answers:
    """A model with the service's settings. Each request is a job of its own."""

    def __init__(
        self, estimator: Estimator, checker: Checker, confidence: float | None, judge: Judge | None = None
    ) -> None:
        self._estimator, self._checker, self._confidence, self._judge = estimator, checker, confidence, judge
        sentence = estimator.manifest.levels.get("sentence")
        self.can_triage = sentence is not None and sentence.has_confidence
        self.has_cut = confidence is not None or bool(estimator.manifest.all_cuts)

    def score(self, body: bytes) -> messages.ScoreResponse:
        request = messages.decode(body, messages.ScoreRequest)
        if request.rerank and "sentence" not in self._estimator.manifest.levels:
            raise Refusal(422, "this model scores only words, so it cannot rerank; leave the field out", "rerank")
        self._check_needs(request.segments)
        watch = self._estimator.watch()
        results = self._estimator.score(
            request.segments, top=request.top, rerank=request.rerank, explain=request.explain, watch=watch
        )
        return messages.ScoreResponse(list(results), watch.messages())

    def triage(self, body: bytes) -> messages.TriageResponse:
        request = messages.decode(body, messages.TriageRequest)
        if not self.can_triage:
            raise Refusal(422, "this model gives no probability for a whole segment; send the request to /score")
        self._check_needs(request.segments)
        if request.confidence is None and not self.has_cut:
            cause = 'this service has no cut, so add the confidence from which to accept, as in "confidence": 0.8'
            raise Refusal(422, cause, "confidence")
        job = self.job(request.confidence, request.segments)
        verdicts, acceptance = list(job(request.segments)), job.acceptance
        cuts = acceptance.applied
        return messages.TriageResponse(
            verdicts,
            job.tally,
            AppliedCut(acceptance.confidence, acceptance.guarantee.precision if acceptance.guarantee else None),
            {pair: AppliedCut(cut.confidence, cut.precision) if cut else None for pair, cut in cuts.items()},
            self._checker.job_checks,
            job.warnings,
        )

    def job(self, confidence: float | None = None, segments: Sequence[Segment] = ()) -> Triage:
        chosen = self._confidence if confidence is None else confidence
        return Triage(self._estimator, confidence=chosen, checker=self._checker.for_job(segments), judge=self._judge)

    def _check_needs(self, segments: Sequence[Segment]) -> None:
        """Refuse a segment that lacks what the model reads, with a record that has it."""
        for segment in map(validate, segments):
            try:
                check_provides(segment, self._estimator.manifest.requires)
            except InputError as error:
                example = msgspec.json.encode(self.example()).decode()
                raise InputError(f"{error}; send the fields of this record: {example}") from None

    def example(self) -> Segment:
        """A record that has what the model reads, and no more."""
        manifest = self._estimator.manifest
        needs, pieces = manifest.requires, ["Die", "Tür", "ist", "offen"]
        hypothesis = Hypothesis(" ".join(pieces))
        if "score" in needs:
            hypothesis.score = -1.5
        if not {"logprobs", "eos", "top_logprobs"}.isdisjoint(needs):
            hypothesis.pieces, hypothesis.logprobs = pieces, [-0.3] * (len(pieces) + 1)
        if "top_logprobs" in needs:
            hypothesis.top_logprobs = [[-0.3, -2.0]] * (len(pieces) + 1)
        if not {"alignment", "phrases"}.isdisjoint(needs):
            hypothesis.phrases = [(0, 1, 0, 1), (2, 3, 2, 3)]
        required = [need.removeprefix("features.") for need in needs if need.startswith("features.")]
        hypothesis.features = dict.fromkeys([*required, *scorers_among(manifest.features)], -1.0) or None
        return Segment(id="1", source="The door is open", hypotheses=[hypothesis], languages=("en", "de"))

    def example_requests(self) -> dict[str, dict[str, Any]]:
        """For each route that this model can serve, a request that it answers."""
        request = {"segments": [self.example().to_dict()]}
        triage = request if self.has_cut else {"confidence": 0.8, **request}
        return {"/score": request, **({"/triage": triage} if self.can_triage else {})}

    def warm_up(self) -> None:
        """Load and compile what the first request would otherwise wait for. The judge is not asked."""
        self.score(msgspec.json.encode({"segments": [self.example()]}))
        self._checker(self.example())


def respond(answer: Callable[[bytes], msgspec.Struct], body: bytes) -> bytes:
    """The answer as JSON. Bad input raises a Refusal."""
    try:
        return msgspec.json.encode(answer(body))
    except InputError as error:
        origin, _, cause = str(error).partition(": ")
        if re.fullmatch(r"segments\[\d+]", origin):
            raise Refusal(422, cause, origin) from None
        raise Refusal(422, str(error)) from None
    except RecursionError:
        raise Refusal(400, "the JSON is nested too deeply; send a flatter `meta`") from None
