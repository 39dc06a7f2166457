from collections import deque

import cemt
from cemt.cli import results
from cemt.cli.arguments import Arguments
from cemt.cli.parser import Parser
from cemt.cli.streaming import stream


def add_arguments(parser: Parser) -> None:
    parser.add_model()
    parser.add_input()
    results.add_arguments(parser, gives_verdicts=True)
    parser.add_confidence()
    parser.add_argument(
        "--dry-run", action="store_true", help="write and send nothing, and say what asking the judge would take"
    )
    parser.add_checks()
    parser.add_judge()


def run(args: Arguments) -> None:
    writer, judge, checker = results.Writer(args), args.judge(offline=args.dry_run), args.job_checker()
    job = cemt.Triage(args.load_model(), confidence=args.confidence, checker=checker, judge=judge)
    if judge and args.dry_run:
        deque(job(args.read_job(args.files)), maxlen=0)
        print(judge.usage.forecast())
        return
    if args.is_streamed and writer.is_one_stream:
        stream(job, args.read_job(args.files))
    else:
        writer.write(job)
    job.sum_up()
