"""Writing a page: one HTML file that needs no network."""

import logging
import sys
from collections import Counter
from collections.abc import Iterable
from logging.handlers import BufferingHandler
from typing import Any, TypeVar

import jinja2

from cemt.corpus.findings import Finding
from cemt.corpus.records import Segment
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.writing import PAGE, format_for, write_bytes
from cemt.reports.page_text import segment_row

T = TypeVar("T")


def write_check_page(checked: Iterable[tuple[Segment, list[Finding]]], path: StrPath, *, title: str) -> None:
    """The review page with the findings of the checks alone, the flagged segments first."""
    rows, left_out = read_all(segment_row(segment, findings) for segment, findings in checked)
    write_page("review.html", path, title, {"rows": numbered(rows)}, left_out=left_out, level=None)


def read_all(rows: Iterable[T]) -> tuple[list[T], list[str]]:
    """The rows, and the readers' warnings about the parts of the input that gave no segments."""
    logger, handler = logging.getLogger("cemt.formats"), BufferingHandler(sys.maxsize)
    logger.addHandler(handler)
    try:
        return list(rows), [record.getMessage() for record in handler.buffer if getattr(record, "left_out", False)]
    finally:
        logger.removeHandler(handler)


def numbered(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each with its position among the rows of its file, from 1."""
    counts = Counter[str]()
    for row in rows:
        counts[row["file"]] += 1
        row["position"] = counts[row["file"]]
    return rows


def write_page(template: str, path: StrPath, title: str, data: dict[str, Any], **values: Any) -> None:
    """`values` go to the template, and `data`, with its "rows", to the page's scripts."""
    format_for(path, PAGE)
    if not data["rows"]:
        raise InputError("the input has no segments")
    loader = jinja2.PackageLoader("cemt.reports", "assets")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":"), "allow_nan": False}
    environment.filters["commas"] = "{:,}".format
    page = environment.get_template(template).render(title=title, data=data | {"title": title}, **values)
    write_bytes(page.encode(errors="replace"), path, marks_only=True)  # a file's name need not be UTF-8
