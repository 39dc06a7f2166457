"""A segment as the pages' scripts read it: its place, and its texts as the document has them, tags included."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

from cemt.checks.text.markup import placeholder_spans
from cemt.corpus.findings import Finding, Side, Span
from cemt.corpus.records import Code, Segment
from cemt.decisions.tally import volume_of
from cemt.estimator.pairs import pair_of

_TAG_FORMS = {"open": "<{}>", "close": "</{}>", "standalone": "<{}/>"}


class Passage:
    """The source or the first translation, with its inline tags put back and the spaces beside them as written."""

    def __init__(self, segment: Segment, side: Side) -> None:
        first = segment.hypotheses[0]
        text, codes = (segment.source, segment.source_codes) if side == "source" else (first.text, first.codes)
        self.side, self.plain, self.text = side, text or "", ""
        self._places: list[tuple[int, int]] = []  # the range in `text` of each character of `plain`
        self.codes: list[tuple[int, int, str]] = []
        for before, after in pairwise([None, *(codes or ()), None]):
            self._add_text(before, after)
            if after is not None:
                label = after.text or _TAG_FORMS[after.kind].format(after.id)
                self.codes.append((len(self.text), len(self.text) + len(label), after.kind))
                self.text += label

    def _add_text(self, before: Code | None, after: Code | None) -> None:
        """What stands between two tags. Readers join the spaces on both sides of a tag, and add one between words."""
        piece = self.plain[len(self._places) : max(after.position, 0) if after else None]
        if before and before.space_after is False and piece.startswith(" "):
            self._places.append((len(self.text), len(self.text)))
            piece = piece[1:]
        elif before and before.space_after and not piece[:1].isspace():
            self.text += " "
        self._places += pairwise(range(len(self.text), len(self.text) + len(piece) + 1))
        self.text += piece
        if after and after.space_before and not self.text[-1:].isspace():
            self.text += " "

    def place(self, start: int, end: int) -> list[int]:
        """Where `plain[start:end]` lies in `text`."""
        places = self._places[start:end]
        return [places[0][0], places[-1][1]] if places else [0, 0]

    def places(self, spans: Iterable[Finding | Span]) -> list[list[int]]:
        """Those of the spans that lie in this text, in order."""
        return sorted(self.place(span.start or 0, span.end or 0) for span in spans if span.side == self.side)


def segment_row(
    segment: Segment, findings: Sequence[Finding] = (), ranges: Callable[[Passage], dict[str, Any]] = lambda passage: {}
) -> dict[str, Any]:
    """What every page knows of a segment. `ranges` gives more parts of a text to set off, each as [start, end, ...]."""

    def shown(side: Side) -> dict[str, Any]:
        passage = Passage(segment, side)
        return {
            "text": passage.text,
            "language": segment.languages[side == "translation"] if segment.languages else "und",
            "codes": passage.codes,
            "placeholders": [passage.place(*span) for span in placeholder_spans(passage.plain)],
            "found": passage.places(findings),
            "remarked": [],
            "marked": [],
            "words": [],
        } | ranges(passage)

    id = "" if segment.id is None else str(segment.id)
    return {
        "file": segment.file or "",
        "pair": pair_of(segment.languages),
        "position": None,  # the review page counts the segments of each file
        "number": segment.number or "",
        "id": id,
        "ownId": id if segment.has_own_id else "",
        "key": segment.key or "",
        "source": shown("source"),
        "translation": shown("translation"),
        "references": segment.references,
        "volume": volume_of(segment.source, segment.hypotheses[0].text),
        "flags": list(dict.fromkeys(finding.flag for finding in findings)),
        "findings": [[finding.flag, finding.message] for finding in findings],
    }
