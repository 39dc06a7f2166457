"""``cemt evaluate``"""

import argparse
import json

import cemt
from cemt.cli.model import add_model_arguments, load_model
from cemt.cli.reading import add_input_arguments, read_input


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_input_arguments(parser)
    parser.add_argument(
        "--rerank", action="store_true", help="instead, measure each list's most confident hypothesis against its first"
    )
    parser.add_argument("--json", action="store_true", help="print every metric, as JSON")


def run(args: argparse.Namespace) -> None:
    from cemt.decisions.reranking import as_table
    from cemt.training.tables import print_metrics

    estimator, segments = load_model(args), read_input(args, labelled=True)
    metrics = cemt.evaluate_reranking(estimator, segments) if args.rerank else estimator.evaluate(segments)
    if args.json:
        print(json.dumps(metrics, indent=1))
    elif args.rerank:
        print(as_table(metrics))
    else:
        print_metrics(metrics, args.input)
