from pathlib import Path

import cemt
from cemt.cli.arguments import Arguments
from cemt.cli.parser import Parser
from cemt.formats.writing import is_page


def add_arguments(parser: Parser) -> None:
    parser.add_model()
    parser.add_input()
    parser.add_output(".html to mark in a browser; or .csv, .xlsx or .jsonl", required=True)
    add = parser.add_argument
    add("-n", type=int, default=300, metavar="N", help="segments of each language pair (default: 300)")
    add("--share", type=float, default=1.0, metavar="S", help="draw from this share of the job, the most confident")
    add("--accepted", action="store_true", help="draw from what triage accepts, for cemt audit")
    add("--seed", type=int, default=0, metavar="N", help="another one gives another sample (default: 0)")
    add("--overwrite", action="store_true", help="replace an output that has been marked or changed")
    parser.add_checks()
    parser.add_judge()


def run(args: Arguments) -> None:
    from cemt.decisions.sampling import check_sample_path
    from cemt.reports.marking_page import write_marking_page

    if not is_page(args.output):
        check_sample_path(args.output, args.overwrite)
    steps = {"checker": args.checker(), "judge": args.judge()}
    drawn = cemt.sample(
        args.load_model(), args.read(), args.n, share=args.share, accepted=args.accepted, seed=args.seed, **steps
    )
    if is_page(args.output):
        write_marking_page(drawn.segments, args.output, title=Path(args.output).stem)
        how = f"Open {args.output} in a browser, mark the rows in their order, and save the marks"
    else:
        drawn.save(args.output, overwrite=args.overwrite)
        how = f"In {args.output}, mark the rows in their order, with yes or no under kept"
    print(f"{drawn}\n{how}. Then give them to cemt {'audit' if args.accepted else 'threshold'}.")
