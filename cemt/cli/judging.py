"""The arguments that set up a judge, which every verb that can ask one shares."""

import argparse
from typing import TYPE_CHECKING, Any

import msgspec

from cemt.errors import InputError
from cemt.formats.lines import ENCODING, read_lines

if TYPE_CHECKING:
    from cemt.judge.judge import Judge

_SETTINGS = ("prompt", "style_guide", "parameters", "concurrency", "timeout", "max_requests", "ask_again", "neighbours")


def add_judge_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "an LLM as judge (its key is read from CEMT_JUDGE_KEY or OPENAI_API_KEY)"
    ).add_argument
    add("--judge", metavar="NAME", help="the model to ask, as its server names it")
    add("--judge-url", metavar="URL", help="a chat-completions server, such as http://localhost:8080/v1")
    add("--judge-prompt", metavar="FILE", help="instructions in place of those of `cemt judge --show-prompt`")
    add("--judge-style-guide", metavar="FILE", help="text on formality, variety and the like, added to the prompt")
    add("--judge-parameters", type=_json, metavar="JSON", help='more for each request, such as {"max_tokens": 8000}')
    add("--judge-concurrency", type=int, metavar="N", help="requests under way at once (default: 8)")
    add("--judge-timeout", type=float, metavar="SECONDS", help="how long to wait for a reply (default: 120)")
    add("--judge-max-requests", type=int, metavar="N", help="a cap on the spending: send no more than N requests")
    add("--judge-ask-again", action="store_const", const=True, help="pay again for cached replies that are unusable")
    add(
        "--judge-no-neighbours",
        dest="judge_neighbours",
        action="store_const",
        const=False,
        help="leave out the source segments before and after each one",
    )


def judge_from(args: argparse.Namespace, offline: bool = False) -> "Judge | None":
    """The judge that the arguments name. One that is `offline` has only its stored replies, and needs no URL."""
    settings = {name: value for name in _SETTINGS if (value := getattr(args, f"judge_{name}")) is not None}
    if args.judge is None:
        if settings or args.judge_url or offline:
            raise InputError("name the judge's model with --judge NAME")
        return None
    if args.judge_url is None and not offline:
        raise InputError("give the judge's server with --judge-url URL; without one, no text is sent anywhere")
    for name in {"prompt", "style_guide"} & settings.keys():
        settings[name] = "\n".join(read_lines(settings[name], getattr(args, "encoding", ENCODING)))
    from cemt.judge.judge import Judge

    return Judge(args.judge, args.judge_url, dry_run=offline, **settings)


def _json(text: str) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except msgspec.DecodeError as error:
        raise argparse.ArgumentTypeError(f"expected a JSON object ({error})") from None
