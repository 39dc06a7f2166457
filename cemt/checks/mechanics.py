"""Slips in the form of a text: spacing, punctuation, doubled words, access keys and garbled characters."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import regex

from cemt.checks.text.marks import Fault, Span
from cemt.checks.text.sides import Side
from cemt.checks.text.words import quoted
from cemt.corpus.tokens import has_unspaced

_WORD_BEFORE, _WORD_AFTER = regex.compile(r"\p{LC}\p{Ll}{2}\Z"), regex.compile(r"\p{LC}\p{Ll}{2}")
_WIDE_MARK = regex.compile(r"[\u3000-\u303f\uff01-\uff65]")  # which has its own space
_BREAKS = regex.compile(r"<|\s|\\[nrt]")  # what a code stands for, if it parts words by itself
# These put endings or prefixes on a placeholder, or do without spaces.
_AFFIXING = {"az", "et", "eu", "fi", "hu", "ja", "ka", "kk", "ko", "ky", "mn", "sw", "tr", "uz", "xh", "zh", "zu"}

_BRACKETS = (regex.compile("([(（])|[)）]"), regex.compile(r"([\[［【])|[\]］】]"))
_QUOTES = regex.compile('["“”„‟«»「」『』＂]')
# A smiley, and the mark within a Hebrew abbreviation
_NO_PAIR = regex.compile(r"""[:;：]-?[()（）](?!\w)|(?<=\p{Hebrew})["”](?=\p{Hebrew}{1,2}\b)""")
_SHORT = 120  # letters; in running text, a quotation may rightly go on into the next paragraph
_ITEM = regex.compile(r"(?<!\w)\w\Z")  # as in "1)"

_DOUBLED = regex.compile(r"(?<![\w'’-])(\p{L}{1,40}+) ((?i:\1))(?![\w'’-])")
_RELATIVE = regex.compile(r"[,(–] ?(?:\w+ )?(?:die|der|das|den|dem)\Z")  # German's "..., die die"
# The languages in which a doubled word is a slip, each with the words that its grammar does double.
_MAY_DOUBLE = {
    "en": "had that is do in as very so no",
    "de": "sie es ihr sein",
    "fr": "nous vous en a faire très",
    "nl": "je die dat het zijn ze er haar u in op aan voor",
    "sv": "om det för till på i var en",
    "da": "om det for til på i er der de",
    "nb": "om det for til på i er de",
    "pt": "a se para como",
    "es": "a la como para",
    "ro": "mai a",
    "cs": "se",
    "it": "a",
    "ca": "a",
    **dict.fromkeys(("bg", "el", "et", "fi", "hr", "lt", "lv", "pl", "ru", "sk", "sl", "uk"), ""),
}

# An access key, within a word that starts with a capital, so that neither R&D nor file_name has one
_LABEL = regex.compile(r"(?<!\S)(?:([&_])\p{L}\p{Ll}*|\p{Lu}\p{Ll}*([&_])\p{Ll}+)(?![\w&;=(-]|\.\w)")
_LONGEST_LABEL = 80  # characters

_FOLLOWING = "\x80-¿ŒœŠšŸŽžƒˆ˜–-›€™"  # the later bytes of a character, as Latin-1 or Windows-1252 shows them
_TRACES = {
    "a character that could not be decoded": re.compile("\ufffd+"),
    "UTF-8 that was read in another encoding": re.compile(
        f"[ÃÄÅÈ][\x80-\x9f¡-ª¬-º¼-¿Ÿœƒ™]|â€.|(?:[Â-ß][{_FOLLOWING}]|[à-ï][{_FOLLOWING}]{{2}}){{2}}"
    ),
    "an escape that was not decoded": re.compile(r"\\u[0-9a-fA-F]{4}"),
    "a program's sign for a missing value": re.compile(
        r"\A\s{0,9}(?:#N/A|#[A-Z]{3,5}[!?]|NaN|undefined|TODO)\s{0,9}\Z"
    ),
    "the system's sign for an unknown word": re.compile(r"<unk>|\[UNK\]|(?<!\S)⁇(?!\S)"),
    "an HTML escape in plain text": re.compile(r"&(?:amp|quot|apos|[lg]t|#\d{2,5}|#x\w{2,4});"),
    "a tokeniser's mark": re.compile(
        r"\w@@(?= \w)|▁(?=\w)|<pad>|\b[a-z]{3}_(?:Latn|Cyrl|Arab|Han[st])\b|__[a-z]{2,3}__"
    ),
}
_HTML = re.compile(r"&\w{2,8};|</?[A-Za-z]")


class _Place(NamedTuple):
    """A placeholder or a tag, with the characters that touch it."""

    text: str
    span: Span
    is_paired: bool
    before: str
    after: str

    def runs_on(self) -> bool:
        """One of a pair of tags touches the word within it in any case."""
        touches = _WORD_BEFORE.search(self.before), _WORD_AFTER.match(self.after)
        return all(touches) if self.is_paired else any(touches)

    def stands_apart(self) -> bool:
        ends = self.before[-1:], self.after[:1]
        return any(map(str.isspace, ends)) and (self.is_paired or not any(map(str.isalnum, ends)))


def spacing(source: Side, translation: Side) -> Iterator[Fault]:
    """Space or a line break at either end differs, or a space beside a placeholder or a tag is lost."""
    for end, at, verb in ((0, 0, "starts"), (-1, len(translation.text), "ends")):
        old, new = (_space_name(side.text.replace("\\n", "\n")[end]) for side in (source, translation))
        edge = translation.text[end]
        if old != new and not (old == "a space" and (has_unspaced(edge) or _WIDE_MARK.match(edge))):
            has, lacks = ("source", "translation") if old else ("translation", "source")
            yield Fault(f"The {has} {verb} with {old or new}, and the {lacks} does not.", (at, at))
    if (originals := _places(source)) and translation.language not in _AFFIXING:
        for key, place in _places(translation).items():
            if key in originals and place.runs_on() and originals[key].stands_apart():
                yield Fault(f"A space is missing beside {quoted(place.text)}.", place.span)


def _space_name(character: str) -> str | None:
    return "a line break" if character == "\n" else "a space" if character.isspace() else None


def _places(side: Side) -> dict[tuple[str, str], _Place]:
    text, codes = side.prose, side.codes
    places: dict[tuple[str, str], _Place] = {}
    for kind, key, (start, end), written in side.marks:
        if kind in ("printf", "named", "open", "close") and key != "%n":
            before, after = side.before(start, 3), text[end : end + 3]
            places[kind, key] = _Place(written, (start, end), kind in ("open", "close"), before, after)
    for number, code in enumerate(codes):
        at, is_paired = min(max(code.position, 0), len(text)), code.kind != "standalone"
        neighbours = (each.position for each in codes[max(number - 1, 0) : number + 2] if each is not code)
        if all(abs(each - at) > 1 for each in neighbours) and (is_paired or not _BREAKS.match(code.text)):
            # The readers put a space where a code alone parts two words, so the code says what the file has.
            before, after = side.before(at, 4), text[at : at + 4]
            before = " " if code.space_before else before if code.space_before is None else before.rstrip(" ")
            after = " " if code.space_after else after if code.space_after is None else after.lstrip(" ")
            places[code.kind, f"#{code.id}"] = _Place(code.text or f"<{code.id}>", (at, at), is_paired, before, after)
    return places


def punctuation(source: Side, translation: Side) -> Iterator[Fault]:
    """A bracket or a quotation mark has no partner, though each of the source's has."""
    old, new = (_NO_PAIR.sub(lambda match: " " * len(match[0]), side.prose) for side in (source, translation))
    places = [_lone_bracket(new, kind) for kind in _BRACKETS if _lone_bracket(old, kind) is None]
    places += [_lone_quote(new)] if source.size <= _SHORT and _lone_quote(old) is None else []
    for at in (each for each in places if each is not None):
        yield Fault(f"This {quoted(new[at])} has no partner.", (at, at + 1))


def _lone_bracket(text: str, kind: regex.Pattern[str]) -> int | None:
    opened = []
    for bracket in kind.finditer(text):
        if bracket[1]:
            opened.append(bracket.start())
        elif opened:
            opened.pop()
        elif not _ITEM.search(text[max(bracket.start() - 2, 0) : bracket.start()]):
            return bracket.start()
    return opened[0] if opened else None


def _lone_quote(text: str) -> int | None:
    """Languages pair these marks in every way, so only their number tells."""
    marks = [mark.start() for mark in _QUOTES.finditer(text)]
    is_inches = any(text[at - 1 : at].isdigit() and text[at] in '"”' for at in marks[:1])
    return marks[-1] if len(marks) % 2 and not is_inches else None


def doubled_word(source: Side, translation: Side) -> Iterator[Fault]:
    """A word stands twice in a row, and none does in the source."""
    if translation.language not in _MAY_DOUBLE:
        return
    for match in _DOUBLED.finditer(translation.prose):
        is_name = match[2][0].isupper() and (translation.language != "de" or match[1] != match[2])
        is_relative = _RELATIVE.search(translation.before(match.start(), 16) + match[1])
        if not is_name and not is_relative and match[2].lower() not in _MAY_DOUBLE[translation.language].split():
            if not _DOUBLED.search(source.prose.replace(",", "")):
                yield Fault(f"The translation has {quoted(match[2])} twice in a row.", match.span(2))
            return


def accelerator(source: Side, translation: Side) -> Iterator[Fault]:
    """The source marks an access key with & or _, and the translation marks none, or several."""
    label = len(source.text) <= _LONGEST_LABEL and _LABEL.search(source.prose)
    if label and source.text.count(sign := label[1] or label[2]) == 1:
        marked = len(regex.findall(rf"{sign}(?!\w+;)\w", translation.text.replace(sign * 2, "")))
        if marked != 1:
            message = f"The source marks one access key with “{sign}”, and the translation marks {marked or 'none'}."
            yield Fault(message, label.span(), "source")


def garbled(source: Side, translation: Side) -> Iterator[Fault]:
    """The translation has a sign for what is unknown or missing, a tokeniser's mark, an escape or a wrong encoding."""
    for what, pattern in _TRACES.items():
        if trace := pattern.search(translation.text):
            is_html = trace[0].startswith("&") and _HTML.search(source.text)
            if not (is_html or pattern.search(source.text) or trace[0].strip().lower() in source.text.lower()):
                yield Fault(f"The translation has {quoted(trace[0])}, {what}.", trace.span())
