"""The parser of a verb: the arguments that verbs share, and a hint for a mistyped verb, option or choice."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from cemt.errors import did_you_mean


def commas(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]


# The two kinds of option that take a list
SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
COMMAS: dict[str, Any] = {"type": commas, "default": []}
_RECORDS = "where to write, gzipped if .gz (default: stdout)"


class Parser(argparse.ArgumentParser):
    """`Arguments` turns what the `add_` methods declare into a model, segments, checks and a judge."""

    def add_model(self) -> None:
        add = self.add_argument
        add("model", metavar="MODEL", help="multilingual, a model folder, or the run folder that holds one")
        add("--trust-code", action="store_true", help="import the outside classes that the model names")
        add("--device", default="auto", help="for a pretrained encoder: auto, cpu, cuda")
        add("--dataset", metavar="NAME", help="for a pooled model: use this data set's calibration")

    def add_input(self, metavar: str = "INPUT") -> None:
        from cemt.data.config import SPLITS
        from cemt.formats.lines import ENCODING
        from cemt.formats.reading import FORMATS

        add = self.add_argument
        add("inputs", nargs="+", metavar=metavar, help="files, folders, - for stdin, or data=NAME data.pair=PAIR")
        add = self.add_argument_group(f"reading {metavar}").add_argument
        add("--format", metavar="F", help=f"{', '.join(FORMATS)} (default: by the extension, else jsonl)")
        add("--encoding", default=ENCODING, metavar="NAME", help="of all text files (default: UTF-8)")
        add("--source", metavar="FILE", help="source text, one line a segment")
        add("--references", **SEVERAL, metavar="FILE", help="references or post-edited copies")
        add("--tags", metavar="FILE", help="OK and BAD tags of the words, as WMT writes them")
        add("--quality", **SEVERAL, metavar="NAME:FILE", help="human scores, one a line")
        add("--scores", **SEVERAL, metavar="NAME:FILE", help="outside scores, such as COMET's")
        add("--systems", **SEVERAL, metavar="FILE", help="text: more systems' translations")
        add("--list-size", type=int, metavar="N", help="ctranslate2: hypotheses for each source")
        add("--columns", **COMMAS, metavar="A,B", help="tables: roles in order, or ROLE:HEADING pairs")
        add("--languages", **COMMAS, metavar="SRC,TGT", help="such as en,de, where the file does not say")
        add("--leave-out", **COMMAS, metavar="A,B", help="xliff: confirmed, matches (exact, from a memory)")
        add("--split", choices=SPLITS, help="data=NAME: one split, in place of all")

    def add_marks(self) -> None:
        self.add_input("DATA")
        add = self.add_argument_group("labels other than a column kept or severity").add_argument
        add("--errors", metavar="FILE", help="DATA was reviewed in full, and this LQA sheet or list has what was wrong")
        add("--max-ter", type=float, metavar="T", help="post-edits: correct up to this TER; 0 means left untouched")

    def add_checks(self) -> None:
        add = self.add_argument_group("checks (`cemt check --list` names them)").add_argument
        names: dict[str, Any] = {"type": _names, "action": "extend", "default": [], "metavar": "A,B"}
        self.add_glossary(add)
        add("--ignore", metavar="FILE", help="a table of findings to leave out: flag, and source, translation or text")
        add("--skip-checks", **names, help="switch these off")
        add("--add-checks", **names, help="your own, each as FILE.py:FUNCTION or MODULE.FUNCTION")

    def add_glossary(self, add: Callable[..., object]) -> None:
        add("--glossary", metavar="FILE", help="a table or TBX: required and forbidden terms, and names to keep")
        add("--glossary-encoding", metavar="NAME", help="of the glossary alone (default: that of --encoding)")

    def add_judge(self) -> None:
        """Each option that is given reaches `Judge` under its name, without the prefix "judge_"."""
        title = "an LLM as judge (its key is read from CEMT_JUDGE_KEY or OPENAI_API_KEY)"
        add = self.add_argument_group(title, argument_default=argparse.SUPPRESS).add_argument
        add("--judge", dest="judge_model", metavar="NAME", help="the model to ask, as its server names it")
        add("--judge-url", metavar="URL", help="a chat-completions server, such as http://localhost:8080/v1")
        add("--judge-prompt", metavar="FILE", help="instructions in place of those of `cemt judge --show-prompt`")
        add("--judge-style-guide", metavar="FILE", help="text on formality, variety and the like, added to the prompt")
        add(
            "--judge-parameters", type=_json, metavar="JSON", help='more for each request, such as {"max_tokens": 8000}'
        )
        add("--judge-concurrency", type=int, metavar="N", help="requests under way at once (default: 8)")
        add("--judge-timeout", type=float, metavar="SECONDS", help="how long to wait for a reply (default: 120)")
        add("--judge-max-requests", type=int, metavar="N", help="a cap on the spending: send no more than N requests")
        add("--judge-ask-again", action="store_true", help="pay again for cached replies that are unusable")
        add(
            "--judge-no-neighbours",
            dest="judge_neighbours",
            action="store_false",
            help="leave out the source segments before and after each one",
        )

    def add_confidence(self) -> None:
        meaning = "accept from P, in place of the stored cut; guarantees nothing"
        self.add_argument("--confidence", type=float, metavar="P", help=meaning)

    def add_output(self, help: str = _RECORDS, metavar: str = "FILE", required: bool = False) -> None:
        self.add_argument("-o", "--output", metavar=metavar, required=required, help=help)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        self._typed: Sequence[str] = args or ()
        return super().parse_known_args(args, namespace)

    def error(self, message: str) -> NoReturn:
        """A mistyped option is often reported as a required one that is missing, so every error looks for one."""
        hint = "" if message.endswith("?") else mistyped_option(self._typed, self._option_string_actions)
        super().error(message + hint)

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        try:
            super()._check_value(action, value)
        except argparse.ArgumentError as error:
            error.message += did_you_mean(str(value), map(str, action.choices or ()))
            raise


class PrintAndExit(argparse.Action):
    """An option that prints its `const`, and needs no other argument, as --help does."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(self.const)
        parser.exit()


def mistyped_option(arguments: Iterable[str], options: Iterable[str]) -> str:
    """A hint for the first argument that looks like an option, and is neither one of `options` nor short for one."""
    known = list(options)
    for typed in (argument.partition("=")[0] for argument in arguments if argument.startswith("-")):
        if not any(option.startswith(typed) for option in known) and (hint := did_you_mean(typed, known)):
            return hint
    return ""


def _names(text: str) -> list[str]:
    return [name for name in commas(text) if name]


def _json(text: str) -> dict[str, Any]:
    import msgspec  # --help does without it

    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except msgspec.DecodeError as error:
        raise argparse.ArgumentTypeError(f"expected a JSON object ({error})") from None
