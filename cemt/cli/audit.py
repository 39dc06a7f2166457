import msgspec

import cemt
from cemt.cli.arguments import Arguments
from cemt.cli.parser import Parser


def add_arguments(parser: Parser) -> None:
    parser.add_model()
    parser.add_marks()
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_checks()
    parser.add_judge()


def run(args: Arguments) -> int:
    """The status is 1 if a guarantee is refuted."""
    from cemt.decisions.audit import add_to_history, history_table
    from cemt.estimator.folder import find, store_cuts

    checker, judge, estimator = args.checker(), args.judge(), args.load_model()
    before = estimator.manifest.all_cuts
    found = cemt.audit(estimator, args.read_marks(), checker=checker, max_ter=args.max_ter, judge=judge)
    print(msgspec.json.format(msgspec.json.encode(found).decode(), indent=1) if args.json else found)
    if changed := [cut for pair, cut in estimator.manifest.all_cuts.items() if cut != before[pair]]:
        store_cuts(args.model, changed)
    history = add_to_history(find(args.model), found)
    if len(history) > 1 and not args.json:
        print(f"\n{history_table(history).render()}", end="")
    return int(found.stands is False)
