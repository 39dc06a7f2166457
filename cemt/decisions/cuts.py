"""From labelled segments to a stored cut, with the conditions of its bound seen to."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

import msgspec
import numpy as np

from cemt.checks import Checker
from cemt.corpus.records import Segment, source_key
from cemt.corpus.tokens import tokenizer
from cemt.decisions.acceptance import signature_of
from cemt.decisions.bound import Evidence, check_target, find_cut
from cemt.decisions.rule import objections
from cemt.errors import InputError
from cemt.estimator.cut import Cut
from cemt.estimator.estimator import Estimator
from cemt.estimator.oversized import measurable

_ONE_TRY = "Each try on the same segments adds its own chance of a false bound, so use new ones for another."


class Search(msgspec.Struct, frozen=True):
    """What `threshold` found. As a string, it says so in words."""

    cut: Cut | None  # None if no cut will do
    evidence: Evidence  # among the segments without a flag
    meaning: str  # of correct
    fitted: int  # segments left out, as the model was trained or tuned on their sources
    repeated: int  # and as their source had occurred before
    flagged: int  # segments that are counted, but never accepted
    flags: dict[str, int] = {}  # how many of them have each flag
    unlabelled: int = 0  # segments left out for want of a label

    def __str__(self) -> str:
        found, total = self.evidence, self.evidence.n + self.flagged
        target = f"a precision of at least {found.target:g} at {100 * found.level:g}% confidence"
        notes = [
            (self.fitted, "left out, as the model was trained or tuned on their sources"),
            (self.repeated, "left out, as they repeat a source"),
            (self.unlabelled, "left out, as they have no label"),
            (self.flagged, f"of those used have a flag, and are never accepted ({_tally(self.flags)})"),
        ]
        lines = [f"A sentence is correct if {self.meaning}.", f"Segments: {total:,} used"]
        lines[-1] += "".join(f"; {count:,} {note}" for count, note in notes if count) + "."
        if self.cut is None:
            return "\n".join([*lines, f"No cut gives {target}: {found.advice}.", _ONE_TRY])
        return "\n".join(
            [
                *lines,
                f"Cut: accept at a confidence of {self.cut.confidence!r} or more, for {target}.",
                f"Coverage: {self.cut.coverage:.1%} ({found.accepted:,} segments, {found.precision:.1%} correct).",
                "The bound holds only for text drawn like this data: the same domain, system and way of labelling.",
                "It says nothing of errors that leave a sentence correct by that meaning, such as one wrong word.",
            ]
        )


def threshold(
    estimator: Estimator,
    segments: Iterable[Segment],
    precision: float,
    *,
    level: float = 0.95,
    checker: Checker | None = None,
) -> Search:
    """Find the cut that accepts the most at `precision` or better, and give it to the estimator if there is one.

    The rows of the bound must be independent and new to the model, so it takes the first hypothesis of each source that
    the model was neither trained nor tuned on. As in triage, a segment is accepted only if neither `checker` nor the
    model flags it.
    """
    check_target(precision, level)
    sentence, checker = estimator.manifest.need_sentences("a cut"), (checker or Checker()).for_one_input()
    if not sentence.has_confidence:
        raise InputError("a cut needs probabilities, and this model has none; run cemt calibrate first")
    left_out: Counter[str] = Counter()
    flags: Counter[str] = Counter()
    confidence, correct, total = [], [], 0
    for scored in estimator.run(_fresh(segments, estimator, left_out)):
        values = estimator.labels("sentence", scored.chunk, scored.segments)[scored.chunk.lists.starts]
        for segment, result, value in zip(scored.segments, estimator.results(scored), values, strict=True):
            if np.isnan(value):
                left_out["unlabelled"] += 1
                continue
            total += 1
            if findings := objections(segment, result.hypotheses[0], checker):
                flags.update({finding.flag for finding in findings})
            else:
                confidence.append(result.hypotheses[0].confidence)
                correct.append(estimator.manifest.is_correct("sentence", value))
    if not correct:
        raise InputError(_why_none(left_out, total, flags))

    found, cut = find_cut(np.array(confidence), np.array(correct), precision, level), None
    if found.threshold is not None:
        signed = msgspec.structs.asdict(signature_of(estimator, checker))
        cut = Cut(found.threshold, precision, level, total, found.accepted / total, **signed)
        estimator.manifest.cut = cut
    return Search(
        cut, found, sentence.meaning, left_out["fitted"], left_out["repeated"], total - len(correct), dict(flags),
        left_out["unlabelled"],
    )  # fmt: skip


def _tally(flags: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {flag}" for flag, count in sorted(flags.items(), key=lambda pair: (-pair[1], pair[0])))


def _fresh(segments: Iterable[Segment], estimator: Estimator, left_out: Counter[str]) -> Iterator[Segment]:
    seen = set()
    for segment in measurable(segments, tokenizer(estimator.manifest.tokenizer)):
        key, fitted = source_key(segment), estimator.sources.fitted_on(segment)
        if fitted or key in seen:
            left_out["fitted" if fitted else "repeated"] += 1
        else:
            seen.add(key)
            yield segment


def _why_none(left_out: Counter[str], flagged: int, flags: Mapping[str, int]) -> str:
    if flagged:
        return f"all {flagged:,} new translations have a flag ({_tally(flags)}), so none could be accepted"
    if left_out["unlabelled"]:
        return f"none of the {left_out['unlabelled']:,} new segments has a label"
    if not (fitted := left_out["fitted"]):
        return "the input has no segments"
    return (
        f"the model was trained or tuned on the sources of all {fitted:,} segments, and a cut needs others; give new"
        " ones, or train with data.holdout=0.2 and give the run's holdout.jsonl"
    )
