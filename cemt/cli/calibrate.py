import logging

import cemt
from cemt.cli.arguments import Arguments
from cemt.cli.parser import Parser
from cemt.corpus.levels import LEVELS

logger = logging.getLogger(__name__)


def add_arguments(parser: Parser) -> None:
    parser.add_model()
    parser.add_marks()
    parser.add_output("the folder of the adapted model", metavar="NEW", required=True)
    parser.add_argument("--only", choices=LEVELS, help="adapt one level alone (default: all that DATA has labels for)")


def run(args: Arguments) -> None:
    from cemt.estimator.folder import check_replaceable

    check_replaceable(args.output)
    cemt.calibrate(args.load_model(), args.read_marks(), level=args.only, max_ter=args.max_ter).save(args.output)
    logger.info(f"saved in {args.output}")
