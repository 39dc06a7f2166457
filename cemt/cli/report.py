"""``cemt report``"""

import argparse
import os

from cemt.cli.model import add_model_arguments, load_model
from cemt.cli.reading import add_input_arguments, read_input


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_input_arguments(parser)
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="the page, such as review.html")
    parser.add_argument("--title", help="the page's heading (default: the name of INPUT)")


def run(args: argparse.Namespace) -> None:
    from cemt.reports.page import write_report

    title = args.title or ("Translations" if args.input == "-" else os.path.basename(os.path.abspath(args.input)))
    readable = os.fsencode(title).decode(errors="replace")  # a file's name need not be UTF-8
    write_report(load_model(args), read_input(args), args.output, title=readable)
