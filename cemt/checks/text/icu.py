"""ICU MessageFormat, from the tokens of pyicumessageformat's parser."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from pyicumessageformat import Parser

from cemt.checks.text.marks import PLURAL_FORMS, Choice, Fault, Mark, Markup

_QUOTING = re.compile(r"(?<!')(?:'')*+'[{}#]")
_QUOTED = "In ICU an apostrophe here turns the syntax after it into text; write it as ’ or as two apostrophes."
_PLURAL_SELECTOR = re.compile("|".join([*PLURAL_FORMS, r"=[0-9]+(?:\.[0-9]+)?"]))


@dataclass
class _Argument:
    """One whose closing brace is still to come."""

    start: int
    parts: list[str] = field(default_factory=list)  # its name, type and style
    cases: dict[str, tuple[int, int]] = field(default_factory=dict)
    selector: str | None = None  # of the case that is being read


def read_icu(text: str) -> Markup:
    """All syntax is marked. # has the key of the number that it shows."""
    faults = [Fault(_QUOTED, match.end() - 2, match.end()) for match in _QUOTING.finditer(text)]
    tokens: list[dict[str, str]] = []
    try:
        Parser().parse(text, tokens)
    except SyntaxError as error:
        at = min(sum(len(token["text"]) for token in tokens), len(text))
        cause = re.sub(r" at position \d+", "", str(error)).replace('"<EOF>"', "the end")
        return Markup(faults=[*faults, Fault(f"The message is not valid ICU: {cause}.", at, min(at + 1, len(text)))])
    parts = list(_parts(text, tokens))
    return Markup(
        [part for part in parts if isinstance(part, Mark)],
        [part for part in parts if isinstance(part, Choice)],
        faults + [part for part in parts if isinstance(part, Fault)],
    )


def _parts(text: str, tokens: list[dict[str, str]]) -> Iterator[Mark | Choice | Fault]:
    stack: list[_Argument] = []
    end, in_text = 0, True
    for token in tokens:
        kind, written = token["type"], token["text"]
        start, end = end, end + len(written)
        if kind == "text":
            continue
        yield Mark("other", "", start, end, written)
        if kind == "hash":
            yield Mark("named", f"{{{stack[-1].parts[0]}}}", start, end, written)
        elif kind == "number":
            yield Mark("named", f"offset:{written}", start, end, f"offset:{written}")
        elif kind in ("name", "type", "style"):
            stack[-1].parts.append(written)
        elif kind == "space" and not written.isascii():
            yield Fault("The message is not valid ICU: its syntax takes only plain spaces.", start, end)
        elif kind == "selector":
            pattern = r"\w+" if stack[-1].parts[1] == "select" else _PLURAL_SELECTOR
            if written in stack[-1].cases or not re.fullmatch(pattern, written):
                yield Fault(f"The message is not valid ICU: it cannot have the case “{written}” here.", start, end)
            stack[-1].selector = written
        elif written == "{" and in_text:
            stack.append(_Argument(start))
            in_text = False
        elif written in "{}" and (selector := stack[-1].selector):
            stack[-1].cases[selector] = (end, end) if written == "{" else (stack[-1].cases[selector][0], start)
            in_text = written == "{"
            stack[-1].selector = selector if in_text else None
        elif written == "}":
            yield _closed(stack.pop(), text, end)
            in_text = True


def _closed(argument: _Argument, text: str, end: int) -> Mark | Choice:
    name, *details = argument.parts
    if argument.cases:
        return Choice(f"{{{name}}}", details[0], argument.cases, "other", argument.start)
    key = name if details == ["number"] else ", ".join(argument.parts)
    return Mark("named", f"{{{key}}}", argument.start, end, text[argument.start : end])
