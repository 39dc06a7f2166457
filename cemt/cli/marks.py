"""The arguments that say how labels are given, which the verbs that read marks share."""

import argparse
from collections.abc import Iterable

from cemt.cli.reading import add_input_arguments, read_input
from cemt.corpus.records import Segment
from cemt.errors import InputError


def add_marks_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, "DATA")
    add = parser.add_argument_group("labels other than a column kept or severity").add_argument
    add("--errors", metavar="FILE", help="DATA was reviewed in full, and this LQA sheet or list has what was wrong")
    add("--max-ter", type=float, metavar="T", help="post-edits: correct up to this TER; 0 means left untouched")


def read_marks(args: argparse.Namespace) -> Iterable[Segment]:
    from cemt.decisions.error_lists import with_errors

    if args.errors is None:
        return read_input(args, labelled=True)
    if args.max_ter is not None:
        raise InputError("give --errors or --max-ter, not both")
    return with_errors(read_input(args), args.errors, encoding=args.encoding)
