"""``cemt triage``"""

import argparse

import cemt
from cemt.cli.model import add_model_arguments, load_model
from cemt.cli.reading import add_input_arguments, read_input
from cemt.formats.reading import format_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_input_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", help="default: stdout")
    add(
        "--to",
        choices=("jsonl", "csv", "tsv", "xliff"),
        help="default: by FILE's extension; else xliff for XLIFF, or jsonl",
    )
    add("--confidence", type=float, metavar="P", help="accept from P, in place of the stored cut; guarantees nothing")


def run(args: argparse.Namespace) -> None:
    verdicts = cemt.triage(load_model(args), read_input(args), confidence=args.confidence)
    xliff = args.input if format_of(args.input, args.format) == "xliff" else None
    cemt.write_verdicts(verdicts, args.output, args.to, xliff=xliff)
