"""``cemt score``"""

import argparse
from functools import partial

from cemt.cli.model import add_model_arguments, load_model
from cemt.cli.reading import add_input_arguments, read_input
from cemt.cli.streaming import is_streamed, stream
from cemt.errors import InputError
from cemt.formats.writing import check_records_path, write_records, write_text

_LAYOUTS = ("wmt-sentences", "wmt-words", "wmt-spans", "seg-score", "seg-rating")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_input_arguments(parser)
    parser.add_argument("--top", type=int, metavar="K", help="print only the first K hypotheses of each list")
    parser.add_argument("--rerank", action="store_true", help="order each list by confidence, before --top applies")
    parser.add_argument("--explain", action="store_true", help="give each score the features that moved it most")
    parser.add_argument(
        "--to", choices=_LAYOUTS, help="a layout of WMT's QE task or of mt-metrics-eval, not JSON Lines"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="where to write, gzipped if .gz (default: stdout)")


def run(args: argparse.Namespace) -> None:
    if args.to:
        return _write_submission(args)
    check_records_path(args.output)
    estimator = load_model(args)
    watch = estimator.watch()
    score = partial(estimator.score, top=args.top, rerank=args.rerank, explain=args.explain, watch=watch)
    if is_streamed(args.input, args.output):
        stream(score, read_input(args))
    else:
        write_records(score(read_input(args)), args.output)
    watch.warn()


def _write_submission(args: argparse.Namespace) -> None:
    from cemt.comparison.submissions import submission

    if args.top or args.rerank or args.explain:
        raise InputError("--to goes without --top, --rerank and --explain")
    write_text(submission(load_model(args), list(read_input(args)), args.to), args.output)
