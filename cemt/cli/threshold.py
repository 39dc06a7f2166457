import logging

import msgspec

import cemt
from cemt.cli.arguments import Arguments
from cemt.cli.parser import Parser
from cemt.estimator.pairs import UNSTATED

logger = logging.getLogger(__name__)


def add_arguments(parser: Parser) -> None:
    parser.add_model()
    parser.add_marks()
    add = parser.add_argument
    precision = "the share of the accepted that must be correct (default: 0.9)"
    add("--precision", type=float, default=0.9, metavar="P", help=precision)
    add("--level", type=float, default=0.95, metavar="L", help="the confidence of that bound (default: 0.95)")
    parser.add_output("store the cut in a copy of the model, as a ready-made one needs", metavar="NEW")
    add("--json", action="store_true", help="print the result as JSON")
    parser.add_checks()
    parser.add_judge()
    share = "ask the judge about at most this share of the unflagged segments (default: 1)"
    add("--judge-share", dest="share", type=float, default=1.0, metavar="S", help=share)


def run(args: Arguments) -> None:
    from cemt.estimator.folder import check_replaceable, is_ready_made, store_cuts

    if args.output:
        check_replaceable(args.output)
    checker, judge, estimator = args.checker(), args.judge(), args.load_model()
    earlier = estimator.manifest.all_cuts
    result = cemt.threshold(
        estimator,
        args.read_marks(),
        args.precision,
        level=args.level,
        checker=checker,
        max_ter=args.max_ter,
        judge=judge,
        judge_share=args.share,
    )
    if judge:
        logger.info(str(judge.usage))
    cuts = [cut for cut in result.languages.values() if cut]
    place = args.output or (None if is_ready_made(args.model) else args.model)
    if cuts and args.output:
        estimator.save(args.output)
    elif cuts and place:
        store_cuts(place, cuts)
    elif cuts:
        logger.warning("the cut is not stored, as a ready-made model never changes; add -o NEW for a copy that has it")
    if args.json:
        print(msgspec.json.format(msgspec.json.encode(result).decode(), indent=1))
        return
    print(result)
    if cuts and place:
        print(f"The {'cuts are' if cuts[1:] else 'cut is'} stored in {place}.")
    for pair in (pair for pair, cut in result.languages.items() if cut is None):
        where, kept = "" if pair == UNSTATED else f" for {pair}", earlier.get(pair)
        print(f"The model keeps its earlier cut{where}." if kept else f"The model has no cut{where}.")
