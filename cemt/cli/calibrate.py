"""``cemt calibrate``"""

import argparse
import logging

import cemt
from cemt.cli.marks import add_marks_arguments, read_marks
from cemt.cli.model import add_model_arguments, load_model
from cemt.corpus.levels import LEVELS

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_marks_arguments(parser)
    parser.add_argument("-o", "--output", metavar="NEW", required=True, help="the folder of the adapted model")
    parser.add_argument("--only", choices=LEVELS, help="adapt one level alone (default: all that DATA has labels for)")


def run(args: argparse.Namespace) -> None:
    from cemt.estimator.folder import check_replaceable

    check_replaceable(args.output)
    cemt.calibrate(load_model(args), read_marks(args), level=args.only, max_ter=args.max_ter).save(args.output)
    logger.info(f"saved in {args.output}")
