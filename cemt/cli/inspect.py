import json
from typing import TYPE_CHECKING

import cemt
from cemt.cli.parser import Parser

if TYPE_CHECKING:  # --help does without the readers
    from cemt.cli.arguments import Arguments


def add_arguments(parser: Parser) -> None:
    parser.add_model()
    parser.add_argument("--json", action="store_true", help="print everything, as JSON")


def run(args: "Arguments") -> None:
    from cemt.estimator.folder import find, outside_code, read_manifest
    from cemt.reports.card import inspect_folder, print_card

    if outside_code(read_manifest(find(args.model))) and not args.trust_code:
        card = inspect_folder(args.model)
    else:
        card = cemt.inspect(args.load_model())
    if args.json:
        print(json.dumps(card, indent=1))
    else:
        print_card(card)
