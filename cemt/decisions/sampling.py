"""Drawing the segments that reviewers are to mark."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from cemt.checks import Checker
from cemt.corpus.records import Segment, checked, source_key
from cemt.decisions import draws
from cemt.decisions.acceptance import Acceptance
from cemt.decisions.audit import accepted_digest, noticed_fall
from cemt.decisions.bound import allowed_mistakes
from cemt.decisions.chain import Assessment, Chain
from cemt.decisions.draws import Draw
from cemt.decisions.marks import unlabelled
from cemt.decisions.sample_files import RECORD, write_sample
from cemt.decisions.verdict_tables import ADDED
from cemt.errors import InputError
from cemt.estimator.estimator import Estimator
from cemt.estimator.pairs import pair_of, pair_title
from cemt.files import StrPath
from cemt.judge.judge import Judge
from cemt.judge.prompt import with_context
from cemt.judge.scores import changed

logger = logging.getLogger(__name__)

_Item = TypeVar("_Item")

_AT_ONCE = 32  # segments are scored; the rest of a job never is
_PRECISIONS = (0.8, 0.9, 0.95, 0.98, 0.99)


@dataclass
class Sample:
    """What `sample` drew. As a string, it says what that many marks can prove.

    Attributes:
        segments: the records to mark, a language pair at a time. Each has how it was drawn in `meta["sample"]`.
    """

    segments: list[Segment]
    notes: list[str]

    def __str__(self) -> str:
        return "\n".join(self.notes)

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """As a table with an empty column `kept` (.csv or .xlsx), or as records. Only `overwrite` replaces marks."""
        write_sample(self.segments, path, overwrite)


def sample(
    estimator: Estimator,
    segments: Iterable[Segment],
    n: int = 300,
    *,
    share: float = 1.0,
    accepted: bool = False,
    seed: int = 0,
    checker: Checker | None = None,
    judge: Judge | None = None,
) -> Sample:
    """Draw `n` segments of each language pair at random, each source once, from those that a cut could accept.

    Args:
        share: draw only from this share of the job, the most confident. No more of it can then be accepted.
        accepted: draw from what the stored cuts accept, for `audit`.
        seed: another one gives another sample.
        judge: with `accepted`, the one that triage asks.
    """
    if n < 1 or not 0 < share <= 1 or seed < 0:
        raise InputError(
            f"n is at least 1, the share above 0 and at most 1, and the seed 0 or more: not {n}, {share}, {seed}"
        )
    if (accepted and share < 1) or (judge and not accepted):
        raise InputError("a sample of the accepted takes no share, and no other sample takes a judge")
    if not estimator.manifest.need_sentences("a sample").has_confidence:
        raise InputError("a sample needs probabilities, and this model has none; run cemt calibrate first")
    job = list(with_context(checked(segments)))
    checker = checker or Checker()
    chain = Chain(estimator, checker.for_job(job) if accepted else checker, judge)  # as audit and threshold have it
    acceptance = chain.acceptance() if accepted else None

    pairs: dict[str, list[Segment]] = defaultdict(list)
    for segment in job:
        if accepted or not estimator.sources.fitted_on(segment):
            pairs[pair_of(segment.languages)].append(segment)
    if not pairs:
        raise InputError("the model was trained or tuned on every source" if job else "the input has no segments")
    drawn = Sample([], [])
    for pair, members in pairs.items():
        if acceptance and not acceptance.cut_for(members[0].languages):
            drawn.notes.append(f"{pair_title(pair)}: nothing is drawn, as there is no cut.")
            continue
        name = draws.digest(estimator.fingerprint, pair, n, share, accepted, seed, [*map(source_key, members)])
        population = _each_source_once(members, np.random.default_rng(int(name, 16)))
        part = _draw(chain, acceptance, population, name, n, share)
        drawn.segments += part.segments
        drawn.notes += part.notes
    for warning in chain.warnings:
        logger.warning(warning)
    if not drawn.segments:
        raise InputError(f"there is nothing to mark. {' '.join(drawn.notes)}")
    if not accepted:
        drawn.notes.append("With more marked no, a precision may still be proved for the most confident segments.")
    return drawn


def most_confident(drawn: Iterable[tuple[_Item, float | None]], n: int, share: float) -> tuple[list[_Item], int]:
    """Of items in random order with their confidences, the best `n` of the first n / share, and how many were read.

    An item without a confidence is passed over. The order stays, so any first part is a random sample too.
    """
    items: list[_Item] = []
    confidences: list[float] = []
    read = 0
    for read, (item, confidence) in enumerate(drawn, 1):
        if confidence is not None:
            items.append(item)
            confidences.append(confidence)
        if len(items) >= n and read >= n / share:
            break
    lowest = sorted(confidences)[-n:][0] if items else math.inf
    return [item for item, confidence in zip(items, confidences, strict=True) if confidence >= lowest][:n], read


def _each_source_once(segments: Sequence[Segment], rng: np.random.Generator) -> list[Segment]:
    """In random order, with one of each source's translations at random."""
    by_source = {source_key(segments[n]): segments[n] for n in rng.permutation(len(segments))}
    distinct = list(by_source.values())
    return [distinct[n] for n in rng.permutation(len(distinct))]


def _draw(
    chain: Chain, acceptance: Acceptance | None, population: list[Segment], name: str, n: int, share: float
) -> Sample:
    """The sample of one language pair."""
    cut = acceptance.cut_for(population[0].languages) if acceptance else None
    passed_over: set[str] = {draws.REVIEWED} if cut else set()
    flags: Counter[str] = Counter()
    candidates = 0

    def assessed() -> Iterator[tuple[Segment, float | None]]:
        nonlocal candidates
        for start in range(0, len(population), _AT_ONCE):
            for each in chain(population[start : start + _AT_ONCE], acceptance):
                passed_over.update(_causes(each))
                flags.update(each.flags)
                is_candidate = each.accepted(cut) if cut else each.eligible
                candidates += is_candidate
                yield each.segment, each.confidence if is_candidate else None

    chosen, pool = most_confident(assessed(), n, share)
    if candidates > len(chosen):
        passed_over.add(draws.DOUBTED)
    model = accepted_digest(chain, cut) if cut else draws.model_digest(chain.estimator)
    how = len(chosen), pool, "".join(sorted(passed_over)), model, draws.digest(chain.checker.signature)
    name = draws.digest(name, how, [draws.text_digest(segment) for segment in chosen])
    rows = [_to_mark(s, Draw(name, place, *how, draws.text_digest(s))) for place, s in enumerate(chosen, 1)]

    notes = [f"{pair_title(pair_of(population[0].languages))}: {len(rows):,} segments to mark, of {len(population):,}."]
    if pool > candidates:
        why = "go to review" if cut else f"have a flag ({', '.join(dict(flags.most_common(3)))})"
        notes.append(f"  {1 - candidates / pool:.0%} {why}, and need no mark.")
    if candidates > len(rows):
        notes.append(f"  They come from the most confident {len(rows) / pool:.0%}, so no more can skip review.")
    if rows and not cut:
        notes += (f"  {line}" for line in _what_can_be_proved(len(rows)))
    elif rows and cut and cut.precision and (fall := noticed_fall(len(rows), cut.precision)):
        notes.append(f"  An audit of them notices a fall from {cut.precision:g} to {fall:.2f} nine times in ten.")
    return Sample(rows, notes)


def _causes(assessment: Assessment) -> Iterator[str]:
    of_model = len(assessment.scored.findings or ())
    if len(assessment.objections) > of_model:
        yield draws.CHECKED
    if of_model:
        yield draws.REJECTED


def _to_mark(segment: Segment, draw: Draw) -> Segment:
    """Without earlier labels and verdicts, which would sway the reviewer."""
    meta = segment.meta if isinstance(segment.meta, dict) else {} if segment.meta is None else {"meta": segment.meta}
    others = {key: value for key, value in meta.items() if key not in (*ADDED, RECORD)}
    return changed(unlabelled(segment), meta=others | {draws.HEADING: str(draw)})


def _what_can_be_proved(marks: int) -> Iterator[str]:
    for precision in _PRECISIONS:
        if (allowed := allowed_mistakes(marks, precision)) is None:
            yield f"They cannot prove a precision of {precision:g}, even if all are kept."
            return
        condition = f"at most about {allowed:,} are marked no" if allowed else "none is marked no"
        yield f"If {condition}, they prove a precision of {precision:g} for all such segments."
