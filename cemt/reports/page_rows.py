"""What the review page lists: each segment's first hypothesis, scored and, where the input allows it, labelled."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec.structs import replace

from cemt.checks.text.markup import placeholder_spans
from cemt.corpus.chunk import Chunk, runs
from cemt.corpus.findings import Span
from cemt.corpus.records import Code, Segment, source_key
from cemt.decisions.tally import volume_of
from cemt.decisions.verdicts import Assessment
from cemt.estimator.estimator import Estimator
from cemt.estimator.results import ScoredWord
from cemt.metrics.outcomes import Outcomes

LABELLED_LEVELS = ("sentence", "word")
_LABELLED_AT_ONCE = 100_000  # characters


@dataclass
class Row:
    assessment: Assessment  # whose segment has its first hypothesis alone
    number: int  # within its file, from 1
    list_size: int
    labels: dict[str, list[bool]] = field(default_factory=dict)  # by level: one for the sentence, one for each word

    @property
    def segment(self) -> Segment:
        return self.assessment.segment

    def confidences(self, level: str) -> list[Any]:
        scored = self.assessment.scored
        return [scored.confidence] if level == "sentence" else [word.confidence for word in scored.words or []]

    def to_dict(self, level: str) -> dict[str, Any]:
        """What the page's scripts read. At the word level, a segment is as good as its worst word."""
        assessment, segment, labels = self.assessment, self.segment, self.labels.get(level)
        scored, flags = assessment.scored, assessment.flags
        source = self._side(
            "source", segment.source or "", scored.source_words, assessment.omitted, segment.source_codes
        )
        target = self._side("translation", scored.text, scored.words, assessment.doubtful, segment.hypotheses[0].codes)
        return {
            "file": segment.file or "",
            "number": self.number,
            "id": "" if segment.id is None else str(segment.id),
            "key": segment.key or "",
            "source": source,
            "translation": target | {"wrong": [n for n, right in enumerate(self.labels.get("word", [])) if not right]},
            "references": segment.references,
            "volume": volume_of(segment.source, scored.text),
            "flags": flags,
            "findings": [[finding.flag, finding.message] for finding in assessment.findings],
            "confidence": min(self.confidences(level), default=0 if flags else 1),
            "correct": None if labels is None else all(labels) and not (level == "word" and "empty" in flags),
        }

    def _side(
        self, side: str, text: str, words: list[ScoredWord] | None, marked: list[Span], codes: list[Code] | None
    ) -> dict[str, Any]:
        """One of the two texts, with the ranges of it that are set off. Each range starts with its two offsets."""
        languages, findings = self.segment.languages, self.assessment.findings
        return {
            "text": text,
            "language": languages[side == "translation"] if languages else "und",
            "words": [[word.start, word.end, int(100 * (word.confidence or 0))] for word in words or []],
            "marked": [[span.start, span.end] for span in marked],
            "found": sorted([f.start, f.end] for f in findings if f.side == side and None not in (f.start, f.end)),
            "codes": [[code.position, code.position, code.kind, code.id, code.text] for code in codes or []],
            "placeholders": placeholder_spans(text),
        }


def page_rows(estimator: Estimator, assessments: Iterable[Assessment]) -> list[Row]:
    """Features have seen the whole list; only its first hypothesis is kept."""
    rows, counts = [], Counter[str | None]()
    for assessment in assessments:
        segment = assessment.segment
        counts[segment.file] += 1
        rows.append(
            Row(assessment._replace(segment=_first_only(segment)), counts[segment.file], len(segment.hypotheses))
        )
    measurable = [row for row in rows if "over_limit" not in row.assessment.flags]
    for level in LABELLED_LEVELS:
        if level in estimator.manifest.levels:
            applies = estimator.manifest.labels(level).applies
            labelled = [row for row in measurable if applies(row.segment, row.segment.hypotheses[0])]
            for row, labels in zip(labelled, _labels(estimator, level, [row.segment for row in labelled]), strict=True):
                row.labels[level] = labels.tolist()
    return rows


def _first_only(segment: Segment) -> Segment:
    first = replace(segment, hypotheses=segment.hypotheses[:1])
    first.origin = segment.origin
    return first


def _labels(estimator: Estimator, level: str, segments: Sequence[Segment]) -> Iterator[np.ndarray]:
    manifest = estimator.manifest
    for run in runs(segments, _LABELLED_AT_ONCE):
        chunk = Chunk(run, manifest.tokenizer)
        correct = manifest.is_correct(level, estimator.labels(level, chunk, run))
        yield from correct[:, None] if level == "sentence" else chunk.target.split(correct)


def outcomes(rows: Sequence[Row], level: str) -> Outcomes:
    """Of the rows that have this level's labels."""
    labelled = [row for row in rows if level in row.labels]
    correct = np.array([label for row in labelled for label in row.labels[level]], bool)
    confidence = np.array([p for row in labelled for p in row.confidences(level)], float)
    sources = np.array([source_key(row.segment) for row in labelled], np.int64)
    return Outcomes(correct, confidence, confidence, sources.repeat([len(r.labels[level]) for r in labelled]), None)
