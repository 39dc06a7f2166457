import json

import cemt
from cemt.cli.arguments import Arguments
from cemt.cli.parser import Parser
from cemt.errors import InputError


def add_arguments(parser: Parser) -> None:
    parser.add_model()
    parser.add_input()
    add = parser.add_argument
    add(
        "--rerank", action="store_true", help="instead, measure each list's most confident hypothesis against its first"
    )
    add("--gold", metavar="NAME", help="with --rerank: the human score that the oracle chooses by")
    add("--json", action="store_true", help="print every metric, as JSON")


def run(args: Arguments) -> None:
    from cemt.decisions.reranking import as_table
    from cemt.training.results import print_metrics

    if args.gold and not args.rerank:
        raise InputError("--gold goes with --rerank; `cemt compare` measures a model against any human score")
    estimator, segments = args.load_model(), args.read(labelled=True)
    metrics = (
        cemt.evaluate_reranking(estimator, segments, gold=args.gold) if args.rerank else estimator.evaluate(segments)
    )
    if args.json:
        print(json.dumps(metrics, indent=1))
    elif args.rerank:
        print(as_table(metrics).render(), end="")
    else:
        print_metrics(metrics, args.inputs[0])
