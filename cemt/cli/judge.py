import logging
from collections import deque

import cemt
from cemt.cli.arguments import Arguments
from cemt.cli.parser import Parser, PrintAndExit
from cemt.errors import InputError
from cemt.formats.writing import write_records
from cemt.judge.judge import failure_warning
from cemt.judge.prompt import INSTRUCTIONS
from cemt.judge.scores import with_confidence
from cemt.judge.store import store_replies, write_requests

logger = logging.getLogger(__name__)


def add_arguments(parser: Parser) -> None:
    parser.epilog = "The exit status is 1 if the judge gave no verdict at all, and 2 for bad input."
    parser.add_input()
    parser.add_judge()
    add = parser.add_argument
    parser.add_output("the records, with the judge's score and errors (default: stdout)")
    parser.add_glossary(add)
    add("--model", metavar="MODEL", help='add this model\'s confidence as the score "cemt", with or without a judge')
    add(
        "--show-prompt",
        action=PrintAndExit,
        nargs=0,
        const=INSTRUCTIONS,
        help="print the judge's instructions, and exit",
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--dry-run", action="store_true", help="send nothing, and say how many requests and tokens it would take")
    add("--batch-out", metavar="FILE", help="send nothing, and write the requests for a batch API")
    add("--batch-in", metavar="FILE", action="append", help="send nothing, and take the replies from a batch's output")


def run(args: Arguments) -> int:
    judge, segments = args.judge(offline=bool(args.dry_run or args.batch_out or args.batch_in)), args.read()
    if not (judge or args.model):
        raise InputError("name the judge's model with --judge NAME, and its server with --judge-url URL")
    if judge and (args.dry_run or args.batch_out):
        deque(judge.annotate(segments, args.read_glossary()), maxlen=0)
        if args.batch_out:
            write_requests(judge.usage.unsent, args.batch_out)
            logger.info(judge.usage.forecast())
        else:
            print(judge.usage.forecast())
        return 0
    if args.model:
        segments = with_confidence(cemt.load(args.model), segments)
    if judge is None:
        write_records(segments, args.output)
        return 0
    for path in args.batch_in or ():
        store_replies(path, judge.store)
    write_records(judge.annotate(segments, args.read_glossary()), args.output)
    logger.info(str(judge.usage))
    if warning := failure_warning(judge.usage.failures):
        logger.warning(warning)
    return int(bool(warning) and not judge.usage.verdicts)
