"""``cemt audit``"""

import argparse

import msgspec

from cemt.cli.checking import add_check_arguments, checker_from
from cemt.cli.judging import add_judge_arguments, judge_from
from cemt.cli.marks import add_marks_arguments, read_marks
from cemt.cli.model import add_model_arguments, load_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_marks_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_check_arguments(parser)
    add_judge_arguments(parser)


def run(args: argparse.Namespace) -> int:
    """The status is 1 if a guarantee is refuted."""
    from cemt.decisions.audit import audit
    from cemt.decisions.audit_history import add_to_history, history_table
    from cemt.estimator.folder import find, store_cuts

    checker, judge, estimator = checker_from(args), judge_from(args), load_model(args)
    before = estimator.manifest.all_cuts
    found = audit(estimator, read_marks(args), checker=checker, max_ter=args.max_ter, judge=judge)
    print(msgspec.json.format(msgspec.json.encode(found).decode(), indent=1) if args.json else found)
    if changed := [cut for pair, cut in estimator.manifest.all_cuts.items() if cut != before[pair]]:
        store_cuts(args.model, changed)
    history = add_to_history(find(args.model), found)
    if len(history) > 1 and not args.json:
        print(f"\n{history_table(history).render()}", end="")
    return int(found.stands is False)
