"""``cemt check``"""

import argparse
import inspect
import logging
from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec

from cemt.checks import Checked
from cemt.checks.checker import BUILT_IN, name_of
from cemt.cli.checking import add_check_arguments, job_checker_from
from cemt.cli.reading import add_input_arguments, read_input
from cemt.files import output

logger = logging.getLogger(__name__)


class _List(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        for each in BUILT_IN:
            print(f"{name_of(each):15}{inspect.getdoc(each)}")
        print(f"{'glossary':15}A term of --glossary is missing or forbidden.")
        parser.exit()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 0 if nothing is flagged, 1 if something is, and 2 for bad input."
    add_input_arguments(parser)
    add_check_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", help="JSON Lines, one a segment (default: stdout)")
    add("--flagged", action="store_true", help="write only the segments that have a finding")
    add("--list", action=_List, nargs=0, help="name the checks, and exit")


def run(args: argparse.Namespace) -> int:
    checker = job_checker_from(args)
    flags: Counter[str] = Counter()
    segments = flagged = unstated = 0
    with output(args.output) as stream:
        for segment in read_input(args):
            result = Checked.of(segment, checker(segment))
            segments, flagged = segments + 1, flagged + bool(result.flags)
            unstated += _unstated(segment.languages)
            flags.update(result.flags)
            if result.flags or not args.flagged:
                stream.write(msgspec.json.encode(result.to_dict()) + b"\n")
    kinds = ", ".join(f"{count:,} {flag}" for flag, count in flags.most_common())
    logger.info(f"{flagged:,} of {segments:,} segments flagged{kinds and ': '}{kinds}")
    if unstated and "language" in checker.signature:
        logger.info(
            f"{unstated:,} state no language, so a wrong one may have gone unseen, and 1,000 could mean either value;"
            " give --languages SOURCE,TARGET"
        )
    return int(flagged > 0)


def _unstated(languages: Sequence[str] | None) -> bool:
    return languages is None or languages[1] == "und"
