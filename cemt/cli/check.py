import inspect
import logging
from collections import Counter
from functools import partial

from cemt.checks import Checked
from cemt.checks.checker import BUILT_IN, JOB_CHECKS, name_of
from cemt.cli import results
from cemt.cli.arguments import Arguments
from cemt.cli.parser import Parser, PrintAndExit
from cemt.corpus.languages import UNKNOWN
from cemt.corpus.records import Segment
from cemt.decisions.tally import by_flag
from cemt.errors import InputError
from cemt.formats.overwriting import refuse_inputs
from cemt.formats.writing import PAGE, check_output, is_page

logger = logging.getLogger(__name__)


def add_arguments(parser: Parser) -> None:
    parser.epilog = (
        "An output that ends in .html is the review page. The exit status is 0 if nothing is flagged, 1 if something"
        " is, and 2 for bad input."
    )
    parser.add_input()
    results.add_arguments(parser)
    parser.add_checks()
    parser.add_argument("--flagged", action="store_true", help="leave unflagged segments out of lines and tables")
    checks = [f"{name_of(each):18}{inspect.getdoc(each)}" for each in (*BUILT_IN, *JOB_CHECKS)]
    listing = "\n".join([*checks, f"{'glossary':18}A term of --glossary is missing or forbidden."])
    parser.add_argument("--list", action=PrintAndExit, nargs=0, const=listing, help="name the checks, and exit")


def run(args: Arguments) -> int:
    if is_page(args.output):
        if args.to:
            raise InputError(f"{args.output} is the name of a page, and --to asks for {args.to}")
        refuse_inputs([args.output], args.input_paths)
        check_output(args.output, PAGE)
    writer = None if is_page(args.output) else results.Writer(args)
    checker, counts, flags = args.job_checker(), Counter[str](), Counter[str]()

    def check(segment: Segment) -> Checked:
        result = Checked.of(segment, checker(segment))
        is_unstated = segment.languages is None or segment.languages[1] == UNKNOWN
        counts.update(["all"], flagged=bool(result.flags), unstated=is_unstated)
        flags.update(result.flags)
        return result

    if writer is None:
        from cemt.reports.pages import write_check_page

        write_check_page(((each, check(each).findings) for each in args.read()), args.output, title=args.input_name)
    else:
        writer.write(partial(map, check), lambda result: result.flags or not args.flagged)
    kinds = by_flag(flags)
    logger.info(f"{counts['flagged']:,} of {counts['all']:,} segments flagged{kinds and ': '}{kinds}")
    if counts["unstated"] and "language" in checker.signature:
        logger.info(
            f"{counts['unstated']:,} state no language, so a wrong one may have gone unseen, and 1,000 could mean"
            " either value; give --languages SOURCE,TARGET"
        )
    return int(counts["flagged"] > 0)
