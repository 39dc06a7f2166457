"""The review page without a model: the findings of the checks alone."""

from collections import Counter
from collections.abc import Iterable

from cemt.corpus.findings import Finding
from cemt.corpus.records import Segment
from cemt.files import StrPath
from cemt.reports.page_template import noting_left_out, write_page
from cemt.reports.page_text import segment_row


def write_check_report(checked: Iterable[tuple[Segment, list[Finding]]], path: StrPath, *, title: str) -> None:
    """Write a page that lists each segment with its findings, the flagged ones first."""
    rows, counts = [], Counter[str | None]()
    with noting_left_out() as left_out:
        for segment, findings in checked:
            counts[segment.file] += 1
            rows.append(segment_row(segment, counts[segment.file], findings))
    write_page("review.html", path, title=title, data={"rows": rows}, left_out=left_out, level=None)
