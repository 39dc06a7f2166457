"""Entry point: pick the verb, and turn bad input into one message and exit status 2."""

import argparse
import atexit
import gc
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module

from cemt import __version__
from cemt.cli.parser import Parser
from cemt.errors import InputError
from cemt.files import STDOUT, naming

# Each verb is a module of this package with add_arguments(parser) and run(args), which may return an exit status.
# Only the chosen one is imported.
VERBS = {
    "train": "train a model, or a sweep of them, from Hydra overrides",
    "score": "give each sentence and word its probability of being correct",
    "evaluate": "measure a model against references or human labels",
    "compare": "compare models, outside scores and baselines on one test set",
    "sample": "draw the segments to mark, and say what that many marks can prove",
    "calibrate": "adapt a model's probabilities to a new domain",
    "threshold": "find the cut that guarantees a precision, and store it in the model",
    "audit": "say from marks on accepted segments whether the guarantee still stands",
    "check": "find wrong numbers, broken placeholders and the like, with no model",
    "judge": "ask an LLM for each translation's errors",
    "triage": "mark each segment accept or review",
    "report": "write an offline review page",
    "serve": "score and triage over HTTP",
    "inspect": "say what a model means by correct, what it needs and how well it did",
    "align": "show how each translation differs from its reference, and count the errors",
    "convert": "write any supported format as JSON Lines records",
    "translate": "make records with a Hugging Face model",
    "features": "list the features",
    "summarize": "turn a sweep into a table and ROC curves",
    "cache": "show or clear the cache",
    "completion": "print the script that makes Tab complete cemt's commands",
}


def _parser(words: Sequence[str]) -> tuple[Parser, Parser | None]:
    """The whole parser, and that of the verb that `words` begin with. The other verbs get no arguments."""
    parser, chosen = Parser(prog="cemt", description="How far to trust a machine translation."), None
    parser.add_argument("--version", action="version", version=f"cemt {__version__}")
    verbs = parser.add_subparsers(dest="verb", metavar="VERB", required=True)
    for verb, summary in VERBS.items():
        subparser = verbs.add_parser(verb, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if words and words[0] == verb:
            import_module(f"cemt.cli.{verb}").add_arguments(subparser)
            chosen = subparser
    return parser, chosen


def _run(argv: Sequence[str]) -> int | None:
    if "_ARGCOMPLETE" in os.environ:  # the shell asks what Tab should offer; this ends the process
        import_module("argcomplete").autocomplete(_parser(os.environ["COMP_LINE"].split()[1:])[0])
    parser, verb = _parser(argv)
    if verb is None:  # all that can come before a verb ends the process
        parser.parse_args(argv)
        parser.error("the verb comes first")
    # Hydra parses the arguments of train itself
    args = argparse.Namespace(overrides=list(argv[1:])) if argv[0] == "train" else verb.parse_args(argv[1:])
    if "model" in args or "output" in args:  # the other verbs are spared the readers' imports
        from cemt.cli.arguments import Arguments

        args = Arguments(**vars(args))
        args.check_outputs()
    with _exit_on_sigterm():
        return import_module(f"cemt.cli.{argv[0]}").run(args)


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


@contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """Unwind when told to end, so that drafts are removed."""
    ours = threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    if ours:
        signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        if ours:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _drop_stdout() -> None:
    """Otherwise Python tries the failed write again at exit, and complains."""
    with suppress(io.UnsupportedOperation):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # the process is cemt's own. Collecting among torch's modules takes a second, to start and to end
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    log_to_stderr()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console's code page may lack a character
    try:
        status = _run(sys.argv[1:] if argv is None else argv)
        with naming(STDOUT):
            sys.stdout.flush()
    except BrokenPipeError:
        _drop_stdout()
        return 141
    except (InputError, OSError) as error:
        if isinstance(error, OSError) and error.filename == STDOUT:
            _drop_stdout()
        of_file = isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}"
        print(f"cemt: error: {of_file or error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("cemt: interrupted", file=sys.stderr)
        return 130
    return status or 0
