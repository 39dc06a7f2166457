"""``cemt train``"""

import argparse
import os
from collections.abc import Sequence
from typing import Any

from cemt.cli import completion
from cemt.cli.main import log_to_stderr
from cemt.cli.parser import Parser, mistyped_option
from cemt.errors import InputError
from cemt.training.help import completions, usage
from cemt.training.launch import launch

# Hydra parses these itself. They are listed for completion, and to name one that is mistyped.
_SWITCHES = ("-m", "--multirun", "-r", "--run", "--resolve", "--hydra-help", "--version", "-sc", "--shell-completion")
_WITH_VALUE = ("-c", "--cfg", "-p", "--package", "-cp", "--config-path", "-cn", "--config-name", "-i", "--info")
_OTHERS = ("-h", "--help", "-cd", "--config-dir", "--experimental-rerun")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(*_SWITCHES, action="store_true")
    parser.add_argument(*_WITH_VALUE)
    parser.add_argument("-cd", "--config-dir")
    overrides: Any = parser.add_argument("overrides", nargs=argparse.REMAINDER)
    overrides.completer = lambda prefix, **_: _complete(prefix)


def _complete(word: str) -> list[str]:
    parser = Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("-cd", "--config-dir", nargs="?")
    args, words = parser.parse_known_args(os.environ["COMP_LINE"].replace("'", "").split())
    if word.startswith("-"):
        return [flag for flag in (*_SWITCHES, *_WITH_VALUE, *_OTHERS) if flag.startswith(word)]
    return completions(word, [other for other in words if "=" in other and other != word], args.config_dir)


def run(args: argparse.Namespace) -> None:
    flags = {argument for argument in args.overrides if argument.startswith("-") or "=" not in argument}
    if flags & {"-sc", "--shell-completion"}:
        _shell_completion(args.overrides)
    elif flags and flags <= {"-h", "--help"}:  # with any other flag, Hydra answers
        print(usage([argument for argument in args.overrides if argument not in flags]))
        raise SystemExit(0)  # as argparse ends the other verbs' help
    elif hint := mistyped_option(args.overrides, (*_SWITCHES, *_WITH_VALUE, *_OTHERS)):
        raise InputError(f"`cemt train` has no such option{hint}")
    else:
        launch(args.overrides, log_to_stderr)


def _shell_completion(arguments: Sequence[str]) -> None:
    """Hydra's spelling of `cemt completion`. Hydra's own script takes a command to be one word."""
    action, _, shell = next((argument for argument in arguments if "=" in argument), "").partition("=")
    if action == "query" and "COMP_LINE" in os.environ:
        print(*_complete(os.environ["COMP_LINE"].rpartition(" ")[2]))
    elif action == "install" and shell in completion.SHELLS:
        completion.run(argparse.Namespace(shell=shell))
    else:
        raise InputError('to complete with Tab, run eval "$(cemt completion bash)"; zsh and fish work too')
