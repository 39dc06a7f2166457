"""printf's directives, by the grammar of each language that has them."""

import re
from collections.abc import Iterator

from cemt.checks.text.marks import Fault, Mark, Part

_POSITION = r"(?:(?P<position>[1-9]\d?)\$)?"
_SIZES = r"(?:[1-9]\d{0,8}|\*(?:\d\$)?)?(?P<precision>\.(?:\*(?:\d\$)?|\d{0,9}))?"
_C_TYPE = r"(?:hh?|ll?|[LqjzZt])?[diouxXeEfFgGcspS]|m|<PRI\w{2,10}>"
_APPLE_TYPE = r"#@\w{1,64}@|@"

# What follows the percent sign, by gettext's name for the format. "any" is for text that states none: it has the common
# directives of all the others, but not the space flag, which would make "50% off" a directive.
GRAMMARS = {
    "c": rf"{_POSITION}(?P<flags>[-+ #0'I]{{0,6}}){_SIZES}(?P<type>{_C_TYPE}|[aACn])",
    "objc": rf"{_POSITION}(?P<flags>[-+ #0']{{0,6}}?){_SIZES}(?P<type>{_APPLE_TYPE}|{_C_TYPE}|[aACDUO])",
    "python": r"(?:\((?P<name>[^()]{1,64})\))?(?P<flags>[-+ #0]{0,6})(?:[1-9]\d{0,8}|\*)?"
    r"(?P<precision>\.(?:\*|\d{0,9}))?[hlL]?(?P<type>[diouxXeEfFgGcrsa])",
    "java-printf": rf"{_POSITION}(?P<flags>[-+ #0,(<]{{0,6}}(?:[1-9]\d{{0,8}})?)(?P<precision>\.\d{{1,9}})?"
    r"(?P<type>[tT][a-zA-Z]|[bBhHsScCdoxXeEfgGaAn])",
    "go": rf"(?P<flags>[-+ #0]{{0,6}}){_SIZES}(?:\[(?P<position>[1-9]\d?)\])?(?P<type>[vTtbcdoOqxXUeEfFgGspw])",
    "any": r"(?![A-Za-z]\w{2,64}%(?![a-z(\d]))"  # %name% is a placeholder of another kind
    rf"(?:\((?P<name>[\w.-]{{1,64}})\)|\[?(?P<position>[1-9]\d?)[$\]])?(?P<flags>[-+#0'I,]{{0,3}}?){_SIZES}"
    rf"(?P<type>{_APPLE_TYPE}|{_C_TYPE}|t[A-Za-z]?|L?n|(?<!\$)r|[vqw])",
}
_STAR = re.compile(r"\*(?:(\d)\$)?")


def read_printf(text: str, grammar: str, is_format: bool) -> Iterator[Part]:
    """A mark's key is "POSITION$TYPE", with no position for the next argument. Text that is no format has no faults."""
    marks: list[Mark] = []
    for match in re.finditer(rf"%(?:%|{GRAMMARS[grammar]}|\d\d?\$\w?)?", text, re.ASCII):  # the last is a broken one
        if match["type"]:
            marks += _arguments(match, grammar) if is_format or not _is_percentage(text, match) else ()
            continue
        if match[0] != "%":
            marks.append(Mark("other", "", match.span()))
        if match[0] != "%%" and is_format:
            message = "This “%” starts no placeholder, so formatting fails; a percent sign is written “%%”."
            yield Fault(message, match.span())
    yield from marks
    positional = [mark for mark in marks if mark.kind == "printf"]
    by_order = [mark for mark in positional if mark.key.startswith("$")]
    if is_format and grammar not in ("java-printf", "go") and 0 < len(by_order) < len(positional):
        yield Fault("Placeholders with and without a number are mixed, so formatting fails.", by_order[0].span)


def _arguments(match: re.Match[str], grammar: str) -> Iterator[Mark]:
    """A width of * takes an argument too. Padding may change, except in Java, which refuses much of it."""
    groups = match.groupdict("")
    for star in _STAR.finditer(match[0]):
        yield Mark("printf", f"{star[1] or ''}$*", match.span())
    free = {"java-printf": ",", "any": "-+#0I"}.get(grammar, "-+#0I'")
    flags = "".join(flag for flag in groups["flags"] if flag not in free)
    type = flags + _STAR.sub("*", groups["precision"]) + re.sub("i$", "d", groups["type"])
    if groups.get("name"):
        yield Mark("named", f"%({groups['name']}){type}", match.span())
    elif type in ("m", "Ln") or (type == "n" and grammar != "c"):  # errno, Qt's count and Java's line break
        yield Mark("named", f"%{type[-1]}", match.span())
    else:
        yield Mark("printf", f"{groups.get('position', '')}${type}", match.span())


def _is_percentage(text: str, match: re.Match[str]) -> bool:
    """A percentage with an ending or a word after it, as in 20%ig, 20%-os and 20%,die."""
    after = text[match.end() : match.end() + 1]
    goes_on = after.isascii() and after.isalpha()
    if text[max(match.start() - 2, 0) : match.start()].rstrip()[-1:].isdigit():
        return match[0][1] in "-,'" or (goes_on and match[0][1].isalpha())
    return goes_on and match[0][1] in "-," and len(match[0]) == 3
