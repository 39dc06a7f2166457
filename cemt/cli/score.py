"""``cemt score``"""

import argparse

import msgspec

from cemt.cli.model import add_model_arguments, load_model
from cemt.cli.reading import add_input_arguments, read_input
from cemt.files import output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_input_arguments(parser)
    parser.add_argument("--top", type=int, metavar="K", help="print only the first K hypotheses of each list")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: stdout")


def run(args: argparse.Namespace) -> None:
    results = load_model(args).score(read_input(args), top=args.top)
    with output(args.output) as file:
        file.writelines(msgspec.json.encode(result) + b"\n" for result in results)
