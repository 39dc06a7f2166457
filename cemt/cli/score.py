from functools import partial

from cemt.cli.arguments import Arguments
from cemt.cli.parser import Parser
from cemt.cli.streaming import stream
from cemt.errors import InputError
from cemt.formats.writing import check_output, write_records, write_text

_LAYOUTS = ("wmt-sentences", "wmt-words", "wmt-spans", "seg-score", "seg-rating")


def add_arguments(parser: Parser) -> None:
    parser.add_model()
    parser.add_input()
    add = parser.add_argument
    add("--top", type=int, metavar="K", help="print only the first K hypotheses of each list")
    add("--rerank", action="store_true", help="order each list by confidence, before --top applies")
    add("--explain", action="store_true", help="give each score the features that moved it most")
    add("--to", choices=_LAYOUTS, help="a layout of WMT's QE task or of mt-metrics-eval, not JSON Lines")
    parser.add_output()


def run(args: Arguments) -> None:
    if args.to:
        from cemt.comparison.submissions import submission

        if args.top or args.rerank or args.explain:
            raise InputError("--to goes without --top, --rerank and --explain")
        return write_text(submission(args.load_model(), list(args.read()), args.to), args.output)
    check_output(args.output)
    estimator = args.load_model()
    watch = estimator.watch()
    score = partial(estimator.score, top=args.top, rerank=args.rerank, explain=args.explain, watch=watch)
    if args.is_streamed:
        stream(score, args.read())
    else:
        write_records(score(args.read()), args.output)
    watch.warn()
