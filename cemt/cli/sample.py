"""``cemt sample``"""

import argparse
from pathlib import Path

from cemt.cli.checking import add_check_arguments, checker_from
from cemt.cli.judging import add_judge_arguments, judge_from
from cemt.cli.model import add_model_arguments, load_model
from cemt.cli.reading import add_input_arguments, read_input


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_input_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", required=True, help=".html to mark in a browser; or .csv, .xlsx or .jsonl")
    add("-n", type=int, default=300, metavar="N", help="segments of each language pair (default: 300)")
    add("--share", type=float, default=1.0, metavar="S", help="draw from this share of the job, the most confident")
    add("--accepted", action="store_true", help="draw from what triage accepts, for cemt audit")
    add("--seed", type=int, default=0, metavar="N", help="another one gives another sample (default: 0)")
    add("--overwrite", action="store_true", help="replace an output that has been marked or changed")
    add_check_arguments(parser)
    add_judge_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from cemt.decisions.sample_files import check_sample_path
    from cemt.decisions.sampling import sample
    from cemt.reports.marking_page import write_marking_page

    is_page = Path(args.output).suffix.lower() in (".html", ".htm")
    if not is_page:
        check_sample_path(args.output, args.overwrite)
    checker, judge, estimator = checker_from(args), judge_from(args), load_model(args)
    drawn = sample(
        estimator,
        read_input(args),
        args.n,
        share=args.share,
        accepted=args.accepted,
        seed=args.seed,
        checker=checker,
        judge=judge,
    )
    if is_page:
        write_marking_page(drawn.segments, args.output, title=Path(args.output).stem)
        how = f"Open {args.output} in a browser, mark the rows in their order, and save the marks"
    else:
        drawn.save(args.output, overwrite=args.overwrite)
        how = f"In {args.output}, mark the rows in their order, with yes or no under kept"
    print(f"{drawn}\n{how}. Then give them to cemt {'audit' if args.accepted else 'threshold'}.")
