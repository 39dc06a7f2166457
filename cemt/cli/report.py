"""``cemt report``"""

import argparse
import os
from collections.abc import Sequence

from cemt.cli.checking import add_check_arguments, job_checker_from
from cemt.cli.model import add_model_arguments, load_model
from cemt.cli.reading import add_input_arguments, read_input


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_input_arguments(parser)
    add_check_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", required=True, help="the page, such as review.html")
    add("--title", help="the page's heading (default: the name of INPUT)")
    add("--confidence", type=float, metavar="P", help="accept from P, in place of the stored cut; guarantees nothing")


def run(args: argparse.Namespace) -> None:
    from cemt.reports.page import write_report

    title = os.fsencode(args.title or _title(args.inputs)).decode(errors="replace")  # a file's name need not be UTF-8
    checker = job_checker_from(args)
    write_report(
        load_model(args), read_input(args), args.output, title=title, confidence=args.confidence, checker=checker
    )


def _title(inputs: Sequence[str]) -> str:
    first = "Translations" if inputs[0] == "-" else os.path.basename(os.path.abspath(inputs[0]))
    return first if len(inputs) == 1 else f"{first} and {len(inputs) - 1} more"
