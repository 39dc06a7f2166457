"""``cemt threshold``"""

import argparse
import logging

import msgspec

import cemt
from cemt.cli.checking import add_check_arguments, checker_from
from cemt.cli.model import add_model_arguments, load_model
from cemt.cli.reading import add_input_arguments, read_input

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_input_arguments(parser, "DATA")
    add = parser.add_argument
    add(
        "--precision",
        type=float,
        default=0.9,
        metavar="P",
        help="the share of the accepted that must be correct (default: 0.9)",
    )
    add("--level", type=float, default=0.95, metavar="L", help="the confidence of that bound (default: 0.95)")
    add("-o", "--output", metavar="NEW", help="store the cut in a copy of the model, as a ready-made one needs")
    add("--json", action="store_true", help="print the result as JSON")
    add_check_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from cemt.estimator.folder import check_replaceable, is_ready_made, store_cuts

    if args.output:
        check_replaceable(args.output)
    checker, estimator = checker_from(args), load_model(args)
    earlier = estimator.manifest.cut
    segments = read_input(args, labelled=True)
    search = cemt.threshold(estimator, segments, args.precision, level=args.level, checker=checker)
    place = args.output or (None if is_ready_made(args.model) else args.model)
    if search.cut and args.output:
        estimator.manifest.cut = search.cut
        estimator.save(args.output)
    elif search.cut and place:
        store_cuts(place, [search.cut])
    elif search.cut:
        logger.warning("the cut is not stored, as a ready-made model never changes; add -o NEW for a copy that has it")
    if args.json:
        print(msgspec.json.format(msgspec.json.encode(search).decode(), indent=1))
    elif search.cut:
        print(f"{search}\nThe cut is stored in {place}." if place else search)
    else:
        kept = f"keeps its earlier cut, for a precision of {earlier.precision:g}" if earlier else "has no cut"
        print(f"{search}\nThe model {kept}.")
