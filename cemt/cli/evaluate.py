"""``cemt evaluate``"""

import argparse
import json

import cemt
from cemt.cli.model import add_model_arguments, load_model
from cemt.cli.reading import add_input_arguments, read_input
from cemt.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_input_arguments(parser)
    parser.add_argument(
        "--rerank", action="store_true", help="instead, measure each list's most confident hypothesis against its first"
    )
    parser.add_argument("--gold", metavar="NAME", help="with --rerank: the human score that the oracle chooses by")
    parser.add_argument("--json", action="store_true", help="print every metric, as JSON")


def run(args: argparse.Namespace) -> None:
    from cemt.decisions.reranking import as_table
    from cemt.training.tables import print_metrics

    if args.gold and not args.rerank:
        raise InputError("--gold goes with --rerank; `cemt compare` measures a model against any human score")
    estimator, segments = load_model(args), read_input(args, labelled=True)
    metrics = (
        cemt.evaluate_reranking(estimator, segments, gold=args.gold) if args.rerank else estimator.evaluate(segments)
    )
    if args.json:
        print(json.dumps(metrics, indent=1))
    elif args.rerank:
        print(as_table(metrics).render(), end="")
    else:
        print_metrics(metrics, args.input)
