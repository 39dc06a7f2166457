"""``cemt report``"""

import argparse

from cemt.cli.checking import add_check_arguments, job_checker_from
from cemt.cli.judging import add_judge_arguments, judge_from
from cemt.cli.model import add_model_arguments, load_model
from cemt.cli.reading import add_input_arguments, read_input


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_input_arguments(parser)
    add_check_arguments(parser)
    add_judge_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", required=True, help="the page, such as review.html")
    add("--title", help="the page's heading (default: the name of INPUT)")
    add("--confidence", type=float, metavar="P", help="accept from P, in place of the stored cut; guarantees nothing")


def run(args: argparse.Namespace) -> None:
    from cemt.reports.page import write_report
    from cemt.reports.page_template import title_of

    checker, judge = job_checker_from(args), judge_from(args)
    write_report(
        load_model(args),
        read_input(args),
        args.output,
        title=args.title or title_of(args.inputs),
        confidence=args.confidence,
        checker=checker,
        judge=judge,
    )
