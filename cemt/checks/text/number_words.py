"""Numbers written as words, by CLDR's spelling rules, and as Chinese or Roman numerals.

`number_words` is strict, because what it finds may raise a flag. `says_number` is lenient, because it only clears one.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

from unicode_rbnf import RbnfEngine
from unicode_rbnf.engine import RbnfError

from cemt.checks.text.sides import Side
from cemt.checks.text.words import Mention, phrase, stem, word_lists
from cemt.corpus.languages import language_of, parse_tag
from cemt.corpus.tokens import has_unspaced

_PREFIXING = {"am", "ar", "he", "ko", "sw", "zu"}  # a word may start with an article or a preposition
_DUALS = {"ar": ("ين ", "ان "), "he": ("יים ",)}  # a noun's ending says "two"
_ROUND = (*range(11, 20), *range(20, 100, 10))
_SIMPLE = (*range(1, 11), *_ROUND)
_COMPOUND = (*(n for n in range(21, 100) if n % 10), *range(100, 1000, 100), *range(1000, 10_001, 1000))
_HAN_START = re.compile("(?<![期周週拜])(?:十(?!分[^钟鐘間])|[^十百千万萬亿億])")  # not Wednesday, nor "very"
_LONGEST = 4  # words, as in quatre-vingt-dix-sept
HAN_DIGITS = dict(
    zip("〇零一二两兩三四五六七八九俩倆双雙廿", (0, 0, 1, 2, 2, 2, 3, 4, 5, 6, 7, 8, 9, 2, 2, 2, 2, 20), strict=True)
)
_HAN_SCALES = {"十": 10, "百": 100, "千": 10**3, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_HAN = re.compile("(?:[{}] {{0,3}}){{1,24}}".format("".join([*HAN_DIGITS, *_HAN_SCALES])))
_ROMAN = re.compile(r"(?<![A-Za-z])[IVXLCDMХІ]{1,15}(?![A-Z])(?![a-z]{4})")
_ROMAN_DIGITS = {"I": 1, "І": 1, "V": 5, "X": 10, "Х": 10, "L": 50, "C": 100, "D": 500, "M": 1000}


def can_spell(tag: str | None) -> bool:
    return tag is not None and bool(_engines(tag))


def number_words(side: Side) -> Iterator[Mention]:
    """The words that are a number, the longest first: "twenty-five" is one, and "two thousand five" are two."""
    if side.language in ("zh", "ja"):
        runs = (run for run in _HAN.finditer(side.prose) if _HAN_START.match(side.prose, run.start()))
        yield from (Mention(han_value(run[0]), run.start(), run.start() + len(run[0].rstrip())) for run in runs)
    elif side.variety and can_spell(side.variety):
        (values, beginnings), words, done = _values(side.variety), side.words, 0
        for at, word in enumerate(words):
            if at < done or word.folded not in beginnings:
                continue
            for end in range(min(at + _LONGEST, len(words)), at, -1):
                if value := values.get(tuple(each.folded for each in words[at:end])):
                    yield Mention(value, word.start, words[end - 1].end)
                    done = end
                    break


def says_number(side: Side, value: int) -> bool:
    """Whether some word may stand for the value, in any form. Text in an unknown language reads as English."""
    if value in _numeral_values(side):
        return True
    language, tag = side.language or "en", side.variety or "en"
    if value == 2 and any(ending in side.folded for ending in _DUALS.get(language, ())):
        return True
    longer = _longer(tag, value) if value < 10 else ()
    for form in _stems(tag, value):
        anywhere = language in _PREFIXING or has_unspaced(form[:1])
        at = -1
        while (at := side.folded.find(form if anywhere else f" {form}", at + 1)) >= 0:
            ending = side.folded.find(" ", at + len(form)) - at - len(form) - 1
            if anywhere or not (side.folded.startswith(longer, at + 1) or (value == 1 and ending > 3)):
                return True
    return False


def han_value(numeral: str) -> int:
    if numeral.isdecimal():
        return int(numeral)
    total = section = digits = 0
    for character in numeral.replace(" ", ""):
        if character in HAN_DIGITS:
            digits = 10 * digits + HAN_DIGITS[character]
        elif (scale := _HAN_SCALES[character]) < 10**4:
            section, digits = section + (digits or 1) * scale, 0
        else:
            total = (total + section + digits or 1) * scale if total < scale else total + (section + digits) * scale
            section = digits = 0
    return total + section + digits


@lru_cache(8)
def _numeral_values(side: Side) -> set[int]:
    """Every value that a Chinese or Roman numeral in the text may have."""
    values: set[int] = set()
    for match in _HAN.finditer(side.prose):
        run = match[0].replace(" ", "")
        values.update(map(han_value, [run, *match[0].split()]))
        if len(run) == 2 or run[-1] in _HAN_SCALES:  # "three or four"; the 5 of 5 million
            values.update(map(han_value, (run[0], run[1:] or run, run[:-1] or run)))
        if len(run) == 3 and run[1] in HAN_DIGITS:  # "seventy or eighty"
            values.add(han_value(run[::2]))
        if side.prose.startswith(("成", "割"), match.end()):  # tenths
            values.add(10 * han_value(run))
        if side.prose.startswith("折", match.end()):  # 七折 is 30% off, and 七五折 25%
            values.add(100 - han_value(run) * (10 if len(run) == 1 else 1))
    for numeral in _ROMAN.findall(side.prose):
        digits = [_ROMAN_DIGITS[letter] for letter in numeral]
        if numeral not in "LCDM":
            values.add(sum(-digit if digit < following else digit for digit, following in pairwise([*digits, 0])))
    return values


@lru_cache(256)
def _engines(tag: str) -> list[RbnfEngine]:
    """The rules of the language, and those of its script or region where they differ."""
    language, script, region = parse_tag(tag)
    names = "no" if language == "nb" else language, f"{language}_{script}", f"{language}_{region}"
    return [RbnfEngine.for_language(name) for name in names if name in RbnfEngine.get_supported_languages()]


def _spellings(tag: str, value: int, purpose: str = "spellout") -> Iterator[str]:
    """The value in words, by each rule set whose name starts with the pattern `purpose`."""
    for engine in _engines(tag) if value < 10**13 else ():
        for name, rules in engine.rulesets.items():
            if re.match(purpose, name) and not rules.is_private:
                with suppress(RbnfError, RecursionError):  # a rule set that has no form for this number
                    yield "".join(engine.iter_format_number(value, name))


def _listed(kind: str, tag: str, value: int) -> list[str]:
    return word_lists("number_words")[kind].get(language_of(tag), {}).get(str(value), "").split()


@lru_cache(256)
def _values(tag: str) -> tuple[dict[tuple[str, ...], int], set[str]]:
    """The value of each spelling that has only one, and the first words of these spellings."""
    found = defaultdict(set)
    for value in (*_SIMPLE, *_COMPOUND):
        forms = [*_spellings(tag, value, "spellout-numbering$"), *_listed("exact", tag, value)]
        if value <= 2 or value % 100 == 0:  # those that have genders
            forms += _spellings(tag, value, "spellout-cardinal")
        for words in map(phrase, forms):
            if len("".join(words)) > 2 or value == 1:
                found[words].add(value)
    values = {words: min(each) for words, each in found.items() if words and len(each) == 1}
    return values, {words[0] for words in values}


@lru_cache(2**14)
def _stems(tag: str, value: int) -> frozenset[str]:
    forms = [*_spellings(tag, value), *_listed("exact", tag, value), *_listed("loose", tag, value)]
    if value >= 100:  # "a hundred" for "one hundred"
        ones = tuple(_spellings(tag, 1))
        forms += [form.removeprefix(one) for form in forms for one in ones if form.startswith(one)]
    phrases = [words for form in forms if (words := phrase(form)) and not any(map(str.isdigit, form))]
    return frozenset(" ".join([*words[:-1], _open_ended(words[-1], tag)]) for words in phrases)


def _open_ended(word: str, tag: str) -> str:
    if language_of(tag) == "en":
        return word.removesuffix("y") if len(word) > 3 else f"{word} "
    if not has_unspaced(word[:1]) and not any(_spellings(tag, 3, "spellout-ordinal")):  # the rules give few forms
        return word[: max(len(word) - 2, 3)]
    return stem(word) if len(word) > 4 or word[-1] in "aeiouаеиояь" else word


@lru_cache(2**10)
def _longer(tag: str, digit: int) -> tuple[str, ...]:
    """The words that begin like the digit's and mean more, such as sixteen and sixty."""
    own = _stems(tag, digit)
    longer = {form for value in _ROUND for form in _stems(tag, value)}
    return tuple(form for form in longer if not any(each.startswith(form) for each in own))  # fift(y), fifth
