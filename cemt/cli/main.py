"""Entry point: pick the verb, and turn bad input into one message and exit status 2."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from cemt import __version__
from cemt.errors import InputError

# Each verb is a module of this package with add_arguments(parser) and run(args). Only the chosen one is imported.
VERBS = {
    "train": "train a model, or a sweep of them, from Hydra overrides",
    "score": "give each sentence and word its probability of being correct",
    "evaluate": "measure a model against references or human labels",
    "calibrate": "adapt a model's probabilities to a new domain",
    "threshold": "find the cut that guarantees a precision, and store it in the model",
    "triage": "mark each segment accept or review",
    "report": "write an offline review page",
    "inspect": "say what a model means by correct, what it needs and how well it did",
    "convert": "write any supported format as JSON Lines records",
    "translate": "make records with a Hugging Face model",
    "features": "list the features",
    "summarize": "turn a sweep into a table and ROC curves",
}


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="cemt", description="How far to trust a machine translation.")
    parser.add_argument("--version", action="version", version=f"cemt {__version__}")
    verbs = parser.add_subparsers(dest="verb", metavar="VERB", required=True)
    for verb, summary in VERBS.items():
        subparser = verbs.add_parser(verb, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if argv and argv[0] == verb:
            module = import_module(f"cemt.cli.{verb}")
            if verb == "train":  # Hydra parses its own arguments
                return argparse.Namespace(run=module.run, overrides=list(argv[1:]))
            module.add_arguments(subparser)
            subparser.set_defaults(run=module.run)
    return parser.parse_args(argv)


class _Stderr(logging.Handler):
    """Looks up sys.stderr at each message, so that progress bars can redirect it."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(f"{prefix}{record.getMessage()}", file=sys.stderr)


def log_to_stderr() -> None:
    """Send cemt's own messages, and no one else's, to stderr."""
    logger = logging.getLogger("cemt")
    logger.setLevel(logging.INFO)
    if not any(isinstance(handler, _Stderr) for handler in logger.handlers):
        logger.addHandler(_Stderr())


def main(argv: Sequence[str] | None = None) -> int:
    log_to_stderr()
    try:
        args = _parse(sys.argv[1:] if argv is None else argv)
        args.run(args)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again at exit
        return 141
    except (InputError, OSError) as error:
        of_file = isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}"
        print(f"cemt: error: {of_file or error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("cemt: interrupted", file=sys.stderr)
        return 130
    return 0
