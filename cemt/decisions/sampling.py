"""Drawing the segments that reviewers are to mark."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import msgspec
import numpy as np

from cemt.checks import Checker
from cemt.corpus.records import Segment, changed, source_key
from cemt.decisions import draws
from cemt.decisions.audit import noticed_fall
from cemt.decisions.bound import allowed_mistakes
from cemt.decisions.draws import Draw
from cemt.decisions.marks import unlabelled
from cemt.decisions.triage import Assessment, Triage
from cemt.decisions.verdict_files import ADDED, meta_cells
from cemt.errors import InputError
from cemt.estimator.estimator import Estimator
from cemt.estimator.pairs import pair_of, pair_title
from cemt.files import StrPath
from cemt.formats.documents.spreadsheet import table_bytes
from cemt.formats.documents.workbook import MAX_CELL
from cemt.formats.overwriting import refuse_replacing
from cemt.formats.values import parse_pair
from cemt.formats.writing import format_for, write_bytes, write_records
from cemt.judge.judge import Judge
from cemt.judge.prompt import with_context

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
        if (format := check_sample_path(path, overwrite)) == "jsonl":
            write_records(self.segments, path, overwrite)
            return
        rows = [_cells(segment) for segment in self.segments]
        if any(len(str(row[draws.RECORD])) > MAX_CELL for row in rows):
            raise InputError(f"{path}: these records are too long for a table's cells; write .html or .jsonl")
        header = [heading for heading in rows[0] if heading == "kept" or any(row[heading] is not None for row in rows)]
        body = [[row[heading] for heading in header] for row in rows]
        write_bytes(table_bytes([header, *body], format), path, overwrite)


def check_sample_path(path: StrPath, overwrite: bool) -> str:
    """The format. It refuses a file that reviewers may have marked."""
    if not overwrite:
        refuse_replacing(path)
    return format_for(path, ["csv", "xlsx", "jsonl"])


def _cells(segment: Segment) -> dict[str, object]:
    pair = segment.languages
    return {
        "id": segment.id,
        "source": segment.source,
        "translation": segment.hypotheses[0].text,
        "kept": None,
        "languages": pair and ("-" if parse_pair("-".join(pair)) == pair else " > ").join(pair),
        "file": segment.file,
        "key": segment.key,
        draws.HEADING: segment.meta[draws.HEADING],
        draws.RECORD: msgspec.json.encode(segment).decode(),
    }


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
    given = list(with_context(segments))
    job_checker = (checker or Checker()).for_job(given)
    if accepted:
        job = Triage(estimator, checker=job_checker, judge=judge)
    else:  # a proof also covers a stream, which accepts what only the checks of a whole job flag
        job = Triage(estimator, confidence=0, checker=job_checker.for_job([]))

    pairs: dict[str, list[Segment]] = defaultdict(list)
    for segment in given:
        if accepted or not estimator.sources.fitted_on(segment):
            pairs[pair_of(segment.languages)].append(segment)
    if not pairs:
        raise InputError("the model was trained or tuned on every source" if given else "the input has no segments")
    drawn = Sample([], [])
    for pair, members in pairs.items():
        if not (cut := job.acceptance.cut_for(members[0].languages)):
            drawn.notes.append(f"{pair_title(pair)}: nothing is drawn, as there is no cut.")
            continue
        name = draws.digest(estimator.fingerprint, pair, n, share, accepted, seed, [*map(source_key, members)])
        population = _each_source_once(members, np.random.default_rng(int(name, 16)))
        seen: list[Assessment] = []
        chosen, pool = most_confident(_candidates(job, population, seen), n, share)

        model = draws.accepted_digest(job, cut) if accepted else draws.model_digest(job)
        how = len(chosen), pool, _passed_over(seen, len(chosen), accepted), model, draws.digest(job.checker.signature)
        name = draws.digest(name, how, [draws.text_digest(segment) for segment in chosen])
        in_job = [not accepted and draws.is_flagged_in_job(segment, job_checker) for segment in chosen]
        for position, (segment, flagged) in enumerate(zip(chosen, in_job, strict=True), 1):
            drawn.segments.append(_to_mark(segment, Draw(name, position, *how, draws.text_digest(segment), flagged)))
        drawn.notes.append(f"{pair_title(pair)}: {len(chosen):,} segments to mark, of {len(population):,}.")
        drawn.notes += (f"  {note}" for note in _notes(seen, len(chosen), sum(in_job), accepted, cut.precision))
    job.warn()
    if not drawn.segments:
        raise InputError(f"there is nothing to mark. {' '.join(drawn.notes)}")
    if not accepted:
        drawn.notes.append("With more marked no, a precision may still be proved for the most confident segments.")
    return drawn


def _each_source_once(segments: Sequence[Segment], rng: np.random.Generator) -> list[Segment]:
    """In random order, with one of each source's translations at random."""
    by_source = {source_key(segments[n]): segments[n] for n in rng.permutation(len(segments))}
    distinct = list(by_source.values())
    return [distinct[n] for n in rng.permutation(len(distinct))]


def _candidates(
    job: Triage, population: Sequence[Segment], seen: list[Assessment]
) -> Iterator[tuple[Segment, float | None]]:
    """Each segment, with its confidence if the job accepts it. The assessments that were read are added to `seen`."""
    for start in range(0, len(population), _AT_ONCE):
        for each in job.assess(population[start : start + _AT_ONCE]):
            seen.append(each)
            yield each.segment, each.confidence if each.accepted else None


def most_confident(drawn: Iterable[tuple[_Item, float | None]], n: int, share: float) -> tuple[list[_Item], int]:
    """Of items in random order with their confidences, the best `n` of the first n / share, and how many were read.

    An item without a confidence is passed over. The order stays, so any first part is a random sample too.
    """
    candidates, read = [], 0
    for read, (item, confidence) in enumerate(drawn, 1):
        if confidence is not None:
            candidates.append((item, confidence))
        if len(candidates) >= n and read >= n / share:
            break
    lowest = min(sorted(confidence for _, confidence in candidates)[-n:], default=math.inf)
    return [item for item, confidence in candidates if confidence >= lowest][:n], read


def _passed_over(seen: Sequence[Assessment], size: int, for_audit: bool) -> str:
    causes = {
        draws.CHECKED: any(len(each.objections) > len(each.scored.findings or ()) for each in seen),
        draws.DOUBTED: sum(each.accepted for each in seen) > size,
        draws.REJECTED: any(each.scored.findings for each in seen),
        draws.REVIEWED: for_audit,
    }
    return "".join(cause for cause, applies in causes.items() if applies)


def _to_mark(segment: Segment, draw: Draw) -> Segment:
    """Without earlier labels and verdicts, which would sway the reviewer."""
    others = {key: value for key, value in meta_cells(segment).items() if key not in (*ADDED, draws.RECORD)}
    return changed(unlabelled(segment), meta=others | {draws.HEADING: str(draw)})


def _notes(
    seen: Sequence[Assessment], size: int, in_job: int, for_audit: bool, guaranteed: float | None
) -> Iterator[str]:
    """What a sample of this size has passed over, and what its marks can show.

    A check of the whole job flags `in_job` of its rows, which a proof counts only if they are wrong.
    """
    candidates = sum(each.accepted for each in seen)
    if candidates < len(seen):
        flags = Counter(flag for each in seen for flag in each.flags)
        why = "go to review" if for_audit else f"have a flag ({', '.join(dict(flags.most_common(3)))})"
        yield f"{1 - candidates / len(seen):.0%} {why}, and need no mark."
    if candidates > size:
        yield f"They come from the most confident {size / len(seen):.0%}, so no more can skip review."
    if size and guaranteed and (fall := noticed_fall(size, guaranteed)):
        yield f"An audit of them notices a fall from {guaranteed:g} to {fall:.2f} nine times in ten."
    if in_job:
        yield f"A check of the whole job flags {in_job:,} of them, which count only if they are marked no."
    for precision in _PRECISIONS if size > in_job and not for_audit else ():
        if (allowed := allowed_mistakes(size - in_job, precision)) is None:
            yield f"They cannot prove a precision of {precision:g}, even if all are kept."
            return
        condition = f"at most about {allowed:,} are marked no" if allowed else "none is marked no"
        yield f"If {condition}, they prove a precision of {precision:g} for all such segments."
