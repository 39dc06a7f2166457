"""Writing a page: one HTML file that needs no network."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import jinja2

from cemt.errors import InputError
from cemt.files import StrPath, output


def write_page(template: str, path: StrPath, *, title: str, data: dict[str, Any], **values: Any) -> None:
    """`values` go to the template, and `data`, with its "rows", to the page's scripts."""
    if not data["rows"]:
        raise InputError("the input has no segments")
    loader = jinja2.PackageLoader("cemt.reports", "assets")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":"), "allow_nan": False}
    environment.filters["commas"] = "{:,}".format
    page = environment.get_template(template).render(title=title, data=data | {"title": title}, **values)
    with output(path) as file:
        file.write(page.encode(errors="replace"))  # a file's name need not be UTF-8


def title_of(inputs: Sequence[str]) -> str:
    """A page's heading, from the paths on the command line."""
    first = "Translations" if inputs[0] == "-" else os.path.basename(os.path.abspath(inputs[0]))
    return first if len(inputs) == 1 else f"{first} and {len(inputs) - 1} more"


class _LeftOut(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if getattr(record, "left_out", False):
            self.messages.append(record.getMessage())


@contextmanager
def noting_left_out() -> Iterator[list[str]]:
    """Collect the readers' warnings about parts of the input that give no segments."""
    logger, handler = logging.getLogger("cemt.formats"), _LeftOut()
    logger.addHandler(handler)
    try:
        yield handler.messages
    finally:
        logger.removeHandler(handler)
