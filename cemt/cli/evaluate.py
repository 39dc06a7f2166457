"""``cemt evaluate``"""

import argparse
import json

from cemt.cli.model import add_model_arguments, load_model
from cemt.cli.reading import add_input_arguments, read_input


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_input_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print every metric, as JSON")


def run(args: argparse.Namespace) -> None:
    from cemt.training.tables import print_metrics

    metrics = load_model(args).evaluate(read_input(args))
    if args.json:
        print(json.dumps(metrics, indent=1))
    else:
        print_metrics(metrics, args.input)
