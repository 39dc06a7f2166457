"""What the review page lists: each segment's first hypothesis, scored and, where the input allows it, labelled."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cemt.corpus.chunk import Chunk, runs
from cemt.corpus.findings import Side, Span
from cemt.corpus.records import Segment, source_key
from cemt.decisions.chain import Assessment
from cemt.estimator.cut import Cut
from cemt.estimator.estimator import Estimator
from cemt.estimator.results import ScoredWord
from cemt.estimator.spans import most_suspect
from cemt.judge.reply import finding_of
from cemt.judge.scores import changed
from cemt.metrics.outcomes import Outcomes
from cemt.reports.page_text import Passage, segment_row

LABELLED_LEVELS = ("sentence", "word")
_LABELLED_AT_ONCE = 100_000  # characters


@dataclass
class Row:
    assessment: Assessment  # whose segment has its first hypothesis alone
    position: int  # within its file, from 1
    list_size: int
    labels: dict[str, list[bool]] = field(default_factory=dict)  # by level: one for the sentence, one for each word

    @property
    def segment(self) -> Segment:
        return self.assessment.segment

    def confidences(self, level: str) -> list[Any]:
        if level == "sentence":
            return [self.assessment.confidence]
        return [word.confidence for word in self.assessment.scored.words or []]

    def to_dict(self, level: str, cut: Cut | None) -> dict[str, Any]:
        """What the page's scripts read. At the word level, a segment is as good as its worst word."""
        assessment, labels, flags = self.assessment, self.labels.get(level), self.assessment.flags
        row = segment_row(self.segment, self.position, assessment.findings)
        row["source"] |= self._ranges("source", assessment.scored.source_words, assessment.omitted)
        row["translation"] |= self._ranges("translation", assessment.scored.words, assessment.doubtful)
        row["translation"]["wrong"] = [n for n, right in enumerate(self.labels.get("word", [])) if not right]
        if not (assessment.doubtful or assessment.omitted):
            suspect = most_suspect(assessment.scored.text, assessment.scored.words)
            row["translation"]["suspect"] = Passage(self.segment, "translation").places(suspect)
        return row | {
            "remarks": [(finding.flag, finding.message) for finding in map(finding_of, self._lesser_errors())],
            "confidence": min(self.confidences(level), default=0 if flags else 1),
            "cut": cut and cut.confidence,
            "unjudged": not (assessment.eligible or flags),
            "correct": None if labels is None else all(labels) and not (level == "word" and "empty" in flags),
        }

    def _ranges(self, side: Side, words: list[ScoredWord] | None, marked: list[Span]) -> dict[str, Any]:
        passage = Passage(self.segment, side)
        return {
            "words": [[*passage.place(w.start, w.end), int(100 * (w.confidence or 0))] for w in words or []],
            "marked": [[*passage.place(span.start, span.end), span.severity] for span in marked],
            "remarked": passage.places(self._lesser_errors()),
        }

    def _lesser_errors(self) -> list[Span]:
        """Those of the judge's errors that are no findings: minor ones, and major ones that the marks overrule."""
        judgement, has_findings = self.assessment.judgement, self.assessment.findings != self.assessment.objections
        return [e for e in judgement.errors if not (has_findings and e.severity == "major")] if judgement else []


def page_rows(estimator: Estimator, assessments: Iterable[Assessment]) -> list[Row]:
    """Features have seen the whole list; only its first hypothesis is kept."""
    rows, counts = [], Counter[str | None]()
    for assessment in assessments:
        segment = assessment.segment
        counts[segment.file] += 1
        first_only = assessment._replace(segment=changed(segment, hypotheses=segment.hypotheses[:1]))
        rows.append(Row(first_only, counts[segment.file], len(segment.hypotheses)))
    measurable = [row for row in rows if "over_limit" not in row.assessment.flags]
    for level in LABELLED_LEVELS:
        if level in estimator.manifest.levels:
            applies = estimator.manifest.labels(level).applies
            labelled = [row for row in measurable if applies(row.segment, row.segment.hypotheses[0])]
            for row, labels in zip(labelled, _labels(estimator, level, [row.segment for row in labelled]), strict=True):
                row.labels[level] = labels.tolist()
    return rows


def label_by_marks(rows: Sequence[Row]) -> bool:
    """Where no sentence has the model's own kind of label, reviewers' marks serve. True if they do."""
    if any("sentence" in row.labels for row in rows):
        return False
    for row in rows:
        if (kept := (row.segment.hypotheses[0].quality or {}).get("kept")) in (0, 1):
            row.labels["sentence"] = [bool(kept)]
    return any("sentence" in row.labels for row in rows)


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
