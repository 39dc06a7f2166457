"""``cemt check``"""

import argparse
import inspect
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from cemt.checks import Checked, Checker
from cemt.checks.checker import BUILT_IN, JOB_CHECKS, name_of
from cemt.cli import writing
from cemt.cli.checking import add_check_arguments, job_checker_from
from cemt.cli.reading import add_input_arguments, read_input
from cemt.corpus.languages import UNKNOWN
from cemt.corpus.records import Segment
from cemt.errors import InputError

logger = logging.getLogger(__name__)


class _List(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        for each in (*BUILT_IN, *JOB_CHECKS):
            print(f"{name_of(each):18}{inspect.getdoc(each)}")
        print(f"{'glossary':18}A term of --glossary is missing or forbidden.")
        parser.exit()


class _Summary:
    """Checks segments, and counts what it finds."""

    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._flags: Counter[str] = Counter()
        self._segments = self._unstated = self.flagged = 0

    def check(self, segment: Segment) -> Checked:
        result = Checked.of(segment, self._checker(segment))
        self._segments += 1
        self._unstated += segment.languages is None or segment.languages[1] == UNKNOWN
        self.flagged += bool(result.flags)
        self._flags.update(result.flags)
        return result

    def check_all(self, segments: Iterable[Segment]) -> Iterator[Checked]:
        return map(self.check, segments)

    def log(self) -> None:
        kinds = ", ".join(f"{count:,} {flag}" for flag, count in self._flags.most_common())
        logger.info(f"{self.flagged:,} of {self._segments:,} segments flagged{kinds and ': '}{kinds}")
        if self._unstated and "language" in self._checker.signature:
            logger.info(
                f"{self._unstated:,} state no language, so a wrong one may have gone unseen, and 1,000 could mean"
                " either value; give --languages SOURCE,TARGET"
            )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "An output that ends in .html is the review page. The exit status is 0 if nothing is flagged, 1 if something"
        " is, and 2 for bad input."
    )
    add_input_arguments(parser)
    writing.add_output_arguments(parser)
    add_check_arguments(parser)
    parser.add_argument("--flagged", action="store_true", help="leave unflagged segments out of lines and tables")
    parser.add_argument("--list", action=_List, nargs=0, help="name the checks, and exit")


def holds_input(args: argparse.Namespace) -> bool:
    return not _is_page(args) and writing.holds_input(args)


def run(args: argparse.Namespace) -> int:
    outputs = None if _is_page(args) else writing.plan_outputs(args)
    summary = _Summary(job_checker_from(args))
    if outputs is None:
        _write_page(args, summary)
    else:
        writing.write_results(args, outputs, summary.check_all, lambda result: result.flags or not args.flagged)
    summary.log()
    return int(summary.flagged > 0)


def _is_page(args: argparse.Namespace) -> bool:
    is_page = bool(args.output) and args.output.lower().endswith((".html", ".htm"))
    if is_page and args.to:
        raise InputError(f"{args.output} is the name of a page, and --to asks for {args.to}")
    return is_page


def _write_page(args: argparse.Namespace, summary: _Summary) -> None:
    from cemt.reports.check_page import write_check_report
    from cemt.reports.page_template import title_of

    checked = ((segment, summary.check(segment).findings) for segment in read_input(args))
    write_check_report(checked, args.output, title=title_of(args.inputs))
