"""How a sample was drawn. Each of its rows carries that, so that a proof can tell a random sample from a choice."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple, Self

import msgspec
import xxhash

from cemt.checks import Checker
from cemt.corpus.records import Segment, fault, validate
from cemt.decisions.triage import Triage
from cemt.errors import InputError
from cemt.estimator.cut import Cut

logger = logging.getLogger(__name__)

HEADING = "sample"  # in a table, and the key under `meta`
RECORD = "record"  # the column with all that the model, the checks and a judge read, such as tags and log-probabilities

# What a draw has passed over
CHECKED = "c"  # segments that a check flags
REJECTED = "m"  # those that the model flags
DOUBTED = "d"  # the less confident ones
REVIEWED = "r"  # all that triage sends to review

_TOKEN = re.compile(r"s(\w+):(\d+)/(\d+):(\d+):([cmdr]*):(\w+):(\w+):(\w+)(:j)?")


class Draw(NamedTuple):
    """One row's place in the sample of one language pair."""

    sample: str
    position: int  # from 1, in the order of the draw
    size: int
    pool: int  # the segments that were drawn to find these, with those that were passed over
    passed_over: str
    model: str  # digests: of what orders and flags the segments,
    checks: str
    text: str  # and of this row's text
    flagged_in_job: bool  # by a check that compares it with the rest of the job that it was drawn from

    def __str__(self) -> str:
        return "s{}:{}/{}:{}:{}:{}:{}:{}".format(*self) + (":j" if self.flagged_in_job else "")

    @classmethod
    def of(cls, segment: Segment) -> Self | None:
        token = segment.meta.get(HEADING) if isinstance(segment.meta, dict) else None
        if not (found := isinstance(token, str) and _TOKEN.fullmatch(token.strip())):
            return None
        name, position, size, pool, passed_over, model, checks, text, flag = found.groups()
        return cls(name, int(position), int(size), int(pool), passed_over, model, checks, text, bool(flag))

    def check_covers(self, job: Triage) -> None:
        """Refuse if this job's model and checks could accept segments that the draw has passed over."""
        if {REJECTED, DOUBTED} & set(self.passed_over) and self.model != model_digest(job):
            raise InputError(
                "the sample leaves out what another model doubted, so it is no random sample for this one;"
                " use the model that drew it, or draw a sample with this one"
            )
        given, usual = job.checker.signature, Checker().signature  # further checks only take segments away
        covered = [given, usual] if set(usual) <= set(given) else [given]
        if CHECKED in self.passed_over and self.checks not in map(digest, covered):
            raise InputError(
                "the sample leaves out what other checks flagged, so it is no random sample for these; give the"
                " glossary and checks that cemt sample had or, if cemt's rules have changed since, draw a new sample"
            )


def digest(*parts: object) -> str:
    return xxhash.xxh3_64_hexdigest(msgspec.json.encode(parts))[:8]


def model_digest(job: Triage) -> str:
    """It stays the same through a calibration that changes neither the order of the segments nor their flags."""
    signature = job.acceptance.signature
    return digest(job.estimator.manifest.calibrated_from or signature.model, signature.runtime, signature.dataset)


def accepted_digest(job: Triage, cut: Cut) -> str:
    """Of all that decides what triage accepts."""
    return digest(job.acceptance.signature, cut.confidence, cut.weighing)


def text_digest(segment: Segment) -> str:
    """Of the letters alone, as a spreadsheet rewrites numbers, case and line ends."""
    text = f"{segment.source or ''}{segment.hypotheses[0].text}"
    return digest("".join(filter(str.isalpha, text.casefold())))[:4]


def is_flagged_in_job(segment: Segment, checker: Checker) -> bool:
    """Whether a check flags it that compares it with the rest of its job. `checker` comes from `Checker.for_job`."""
    return any(finding.flag in checker.job_checks for finding in checker(segment))


def whole_samples(segments: Sequence[Segment]) -> list[Segment]:
    """The records of the samples among these segments, in the order of their draw. Without a sample, all segments."""
    samples: dict[str, list[tuple[Draw, Segment]]] = defaultdict(list)
    for segment in segments:
        if draw := Draw.of(segment):
            samples[draw.sample].append((draw, segment))
            if draw.text != text_digest(segment):
                raise fault(
                    segment,
                    "this is not the text that was drawn; a mark is for the translation as it was, so restore it, and"
                    " put corrections in a column named post-edit",
                )
    for rows in samples.values():
        draw, first = rows[0]
        if missing := draw.size - len({draw.position for draw, _ in rows}):
            raise fault(
                first,
                f"{missing:,} of this sample's {draw.size:,} rows are missing, so the rest is no random sample;"
                " give all of them, marked or not",
            )
        rows.sort(key=lambda row: row[0].position)
    drawn = [_restored(segment) for rows in samples.values() for _, segment in rows]
    if drawn and (added := len(segments) - len(drawn)):
        logger.warning(f"{added:,} rows are left out, as they are no part of the random sample")
    return drawn or list(segments)


def _restored(row: Segment) -> Segment:
    """For a row of a sample's table, the record that was drawn, with the row's labels."""
    if not (row.row and (cell := row.meta.get(RECORD))):
        return row
    try:
        segment = msgspec.json.decode(cell, type=Segment)
    except msgspec.DecodeError as error:
        raise fault(row, f"the column {RECORD} is damaged ({error})") from None
    segment.origin, segment.row = row.origin, row.row
    if Draw.of(validate(segment)) != Draw.of(row):
        raise fault(row, f"the columns {HEADING} and {RECORD} belong to different rows; sort whole rows only")
    segment.references, segment.languages = row.references, segment.languages or row.languages
    segment.hypotheses[0].quality = row.hypotheses[0].quality
    return segment


def renumber(part: Sequence[Segment]) -> None:
    """Make a part of a sample that was chosen at random, such as a holdout, a whole sample of its own."""
    drawn = sorted(((draw, segment) for segment in part if (draw := Draw.of(segment))), key=lambda row: row[0])
    for name, rows in groupby(drawn, key=lambda row: row[0].sample):
        copies = [list(same) for _, same in groupby(rows, key=lambda row: row[0].position)]  # one for each reviewer
        for position, same in enumerate(copies, 1):
            for draw, segment in same:
                size, pool = len(copies), round(draw.pool * len(copies) / draw.size)
                segment.meta[HEADING] = str(draw._replace(sample=f"{name}h", position=position, size=size, pool=pool))
