"""``cemt judge``"""

import argparse
import logging
import os
from collections import deque
from collections.abc import Iterable
from typing import Any

import cemt
from cemt.cli.checking import add_glossary_arguments, glossary_from
from cemt.cli.judging import add_judge_arguments, judge_from
from cemt.cli.reading import add_input_arguments, input_paths, read_input
from cemt.corpus.records import Segment
from cemt.errors import InputError
from cemt.files import same_file
from cemt.formats.writing import write_records
from cemt.judge.batch import store_replies, write_requests
from cemt.judge.judge import Judge
from cemt.judge.prompt import INSTRUCTIONS
from cemt.judge.scores import with_confidence
from cemt.judge.usage import failure_warning

logger = logging.getLogger(__name__)


class _ShowPrompt(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(INSTRUCTIONS)
        parser.exit()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if the judge gave no verdict at all, and 2 for bad input."
    add_input_arguments(parser)
    add_judge_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", help="the records, with the judge's score and errors (default: stdout)")
    add_glossary_arguments(add)
    add("--model", metavar="MODEL", help='add this model\'s confidence as the score "cemt", with or without a judge')
    add("--show-prompt", action=_ShowPrompt, nargs=0, help="print the judge's instructions, and exit")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--dry-run", action="store_true", help="send nothing, and say how many requests and tokens it would take")
    add("--batch-out", metavar="FILE", help="send nothing, and write the requests for a batch API")
    add("--batch-in", metavar="FILE", action="append", help="send nothing, and take the replies from a batch's output")


def run(args: argparse.Namespace) -> int:
    judge, segments = judge_from(args, bool(args.dry_run or args.batch_out or args.batch_in)), read_input(args)
    if judge and (args.dry_run or args.batch_out):
        _plan(args, judge, segments)
        return 0
    if args.model:
        segments = with_confidence(cemt.load(args.model), segments)
    elif judge is None:
        raise InputError("name the judge's model with --judge NAME, and its server with --judge-url URL")
    if judge is None:
        write_records(segments, args.output)
        return 0
    for path in args.batch_in or ():
        store_replies(path, judge.store)
    write_records(judge.annotate(segments, glossary_from(args)), args.output)
    logger.info(str(judge.usage))
    if warning := failure_warning(judge.usage.failures):
        logger.warning(warning)
    return int(bool(warning) and not judge.usage.verdicts)


def _plan(args: argparse.Namespace, judge: Judge, segments: Iterable[Segment]) -> None:
    """Say what the requests would take and, for a batch, write them."""
    if args.batch_out and os.path.exists(os.path.expanduser(args.batch_out)):
        read = [*input_paths(args), args.glossary, args.judge_prompt, args.judge_style_guide]
        if any(same_file(args.batch_out, path) for path in read if path):
            raise InputError(f"{args.batch_out} is also an input, and writing would destroy it; name another output")
    deque(judge.annotate(segments, glossary_from(args)), maxlen=0)
    if args.batch_out:
        write_requests(judge.usage.unsent, args.batch_out)
        logger.info(judge.usage.forecast())
    else:
        print(judge.usage.forecast())
