"""``cemt inspect``"""

import argparse
import json

import cemt
from cemt.cli.model import add_model_arguments, load_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print everything, as JSON")


def run(args: argparse.Namespace) -> None:
    from cemt.estimator.folder import find, outside_code, read_manifest
    from cemt.reports.card import inspect_folder, print_card

    if outside_code(read_manifest(find(args.model))) and not args.trust_code:
        card = inspect_folder(args.model)
    else:
        card = cemt.inspect(load_model(args))
    if args.json:
        print(json.dumps(card, indent=1))
    else:
        print_card(card)
