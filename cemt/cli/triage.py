"""``cemt triage``"""

import argparse
from collections import deque

from cemt.cli import writing
from cemt.cli.checking import add_check_arguments, job_checker_from
from cemt.cli.judging import add_judge_arguments, judge_from
from cemt.cli.model import add_model_arguments, load_model
from cemt.cli.reading import add_input_arguments, files_from
from cemt.cli.streaming import is_streamed, stream

holds_input = writing.holds_input


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_input_arguments(parser)
    writing.add_output_arguments(parser, gives_verdicts=True)
    add = parser.add_argument
    add("--confidence", type=float, metavar="P", help="accept from P, in place of the stored cut; guarantees nothing")
    add("--dry-run", action="store_true", help="write and send nothing, and say what asking the judge would take")
    add_check_arguments(parser)
    add_judge_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from cemt.decisions.verdicts import Triage

    outputs, judge, checker = writing.plan_outputs(args), judge_from(args, args.dry_run), job_checker_from(args)
    job = Triage(load_model(args), confidence=args.confidence, checker=checker, judge=judge)
    if judge and args.dry_run:
        deque(job(writing.read_segments(args, files_from(args))), maxlen=0)
        print(judge.usage.forecast())
        return
    if is_streamed(args.input, args.output) and outputs[0].format == "jsonl":
        stream(job, writing.read_segments(args, outputs[0].files))
    else:
        writing.write_results(args, outputs, job)
    job.sum_up()
