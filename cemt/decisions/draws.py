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
from cemt.corpus.records import Segment, fault
from cemt.decisions.acceptance import signature_of
from cemt.errors import InputError
from cemt.estimator.estimator import Estimator

logger = logging.getLogger(__name__)

HEADING = "sample"  # in a table, and the key under `meta`

# What a draw has passed over
CHECKED = "c"  # segments that a check flags
REJECTED = "m"  # those that the model flags
DOUBTED = "d"  # the less confident ones
REVIEWED = "r"  # all that triage sends to review

_TOKEN = re.compile(r"s(\w+):(\d+)/(\d+):(\d+):([cmdr]*):(\w+):(\w+):(\w+)")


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

    def __str__(self) -> str:
        return "s{}:{}/{}:{}:{}:{}:{}:{}".format(*self)

    @classmethod
    def of(cls, segment: Segment) -> Self | None:
        token = segment.meta.get(HEADING) if isinstance(segment.meta, dict) else None
        if not (found := isinstance(token, str) and _TOKEN.fullmatch(token.strip())):
            return None
        return cls(found[1], int(found[2]), int(found[3]), int(found[4]), *found.groups()[4:])

    def check_covers(self, estimator: Estimator, checker: Checker) -> None:
        """Refuse if this model and these checks could accept segments that the draw has passed over."""
        if {REJECTED, DOUBTED} & set(self.passed_over) and self.model != model_digest(estimator):
            raise InputError(
                "the sample leaves out what another model doubted, so it is no random sample for this one;"
                " use the model that drew it, or draw a sample with this one"
            )
        usual = Checker().signature  # further checks only take segments away
        covered = [checker.signature, *([usual] if set(usual) <= set(checker.signature) else [])]
        if CHECKED in self.passed_over and self.checks not in map(digest, covered):
            raise InputError(
                "the sample leaves out what other checks flagged, so it is no random sample for these; give the"
                " glossary and checks that cemt sample had or, if cemt's rules have changed since, draw a new sample"
            )


def digest(*parts: object) -> str:
    return xxhash.xxh3_64_hexdigest(msgspec.json.encode(parts))[:8]


def model_digest(estimator: Estimator) -> str:
    """It stays the same through a calibration that changes neither the order of the segments nor their flags."""
    signature = signature_of(estimator, Checker())
    return digest(estimator.manifest.calibrated_from or signature.model, signature.runtime, signature.dataset)


def text_digest(segment: Segment) -> str:
    """Of the letters alone, as a spreadsheet rewrites numbers, case and line ends."""
    text = f"{segment.source or ''}{segment.hypotheses[0].text}"
    return digest("".join(filter(str.isalpha, text.casefold())))[:4]


def whole_samples(segments: Sequence[Segment]) -> list[Segment]:
    """The rows of the samples among these segments, in the order of their draw. Without a sample, all segments."""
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
    drawn = [segment for rows in samples.values() for _, segment in sorted(rows, key=lambda row: row[0].position)]
    if drawn and (added := len(segments) - len(drawn)):
        logger.warning(f"{added:,} rows are left out, as they are no part of the random sample")
    return drawn or list(segments)


def renumber(part: Sequence[Segment]) -> None:
    """Make a part of a sample that was chosen at random, such as a holdout, a whole sample of its own."""
    drawn = sorted(((draw, segment) for segment in part if (draw := Draw.of(segment))), key=lambda row: row[0])
    for name, rows in groupby(drawn, key=lambda row: row[0].sample):
        copies = [list(same) for _, same in groupby(rows, key=lambda row: row[0].position)]  # one for each reviewer
        for position, same in enumerate(copies, 1):
            for draw, segment in same:
                size, pool = len(copies), round(draw.pool * len(copies) / draw.size)
                segment.meta[HEADING] = str(draw._replace(sample=f"{name}h", position=position, size=size, pool=pool))
