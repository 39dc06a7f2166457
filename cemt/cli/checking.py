"""The arguments that choose the checks, which every verb that runs them shares."""

import argparse
import logging
from collections.abc import Callable
from pathlib import Path

from cemt.checks import Checker, Glossary
from cemt.cli.reading import files_from, input_paths
from cemt.cli.writing import read_segments
from cemt.errors import InputError
from cemt.formats.lines import ENCODING

logger = logging.getLogger(__name__)


def add_check_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("checks (`cemt check --list` names them)").add_argument
    add_glossary_arguments(add)
    add("--ignore", metavar="FILE", help="a table of findings to leave out: flag, and source, translation or text")
    add("--skip-checks", type=_names, action="extend", default=[], metavar="A,B", help="switch these off")
    add(
        "--add-checks",
        type=_names,
        action="extend",
        default=[],
        metavar="A,B",
        help="your own, each as FILE.py:FUNCTION or MODULE.FUNCTION",
    )


def add_glossary_arguments(add: Callable[..., object]) -> None:
    add("--glossary", metavar="FILE", help="a table or TBX: required and forbidden terms, and names to keep")
    add("--glossary-encoding", metavar="NAME", help="of the glossary alone (default: that of --encoding)")


def checker_from(args: argparse.Namespace) -> Checker:
    return Checker(glossary=glossary_from(args), skip=args.skip_checks, add=args.add_checks, ignore=args.ignore)


def glossary_from(args: argparse.Namespace) -> Glossary | None:
    try:
        encoding = args.glossary_encoding or getattr(args, "encoding", ENCODING)
        return Glossary(args.glossary, encoding) if args.glossary else None
    except InputError as error:
        raise InputError(str(error).replace("--encoding (data.encoding)", "--glossary-encoding")) from None


def job_checker_from(args: argparse.Namespace) -> Checker:
    """The checks, after a first pass over the input. What can be read only once is not checked as a whole."""
    checker = checker_from(args)
    if not checker.job_checks:
        return checker.for_one_input()
    if any(path == "-" or _is_pipe(Path(path).expanduser()) for path in input_paths(args)):
        logger.info(f"a stream is checked one segment at a time, without {', '.join(checker.job_checks)}")
        return checker.for_one_input()
    logging.disable(logging.WARNING)  # the second pass says what the readers have to say
    try:
        return checker.for_job(read_segments(args, files_from(args)))
    finally:
        logging.disable(logging.NOTSET)


def _is_pipe(path: Path) -> bool:
    return path.is_fifo() or path.is_char_device()


def _names(text: str) -> list[str]:
    return [name for part in text.split(",") if (name := part.strip())]
