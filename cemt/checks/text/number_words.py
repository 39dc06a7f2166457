"""Numbers written as words, by CLDR's spelling rules.

`number_words` is strict, because what it finds may raise a flag. `says_number` is lenient, because it only clears one.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from unicode_rbnf import RbnfEngine
from unicode_rbnf.engine import RbnfError

from cemt.checks.text.numerals import HAN, han_value, numeral_values
from cemt.checks.text.pair import Side
from cemt.checks.text.words import UNSPACED, Mention, phrase, stem, word_lists
from cemt.corpus.languages import language_of, parse_tag

_RULES = {"nb": "no"}
_PREFIXING = {"am", "ar", "he", "ko", "sw", "zu"}  # a word may start with an article or a preposition
_DUALS = {"ar": ("ين ", "ان "), "he": ("יים ",)}  # a noun's ending says "two"
_ROUND = (*range(11, 20), *range(20, 100, 10))
_SIMPLE = (*range(1, 11), *_ROUND)
_COMPOUND = (*(n for n in range(21, 100) if n % 10), *range(100, 1000, 100), *range(1000, 10_001, 1000))
_HAN_START = re.compile("(?<![期周週拜])(?:十(?!分[^钟鐘間])|[^十百千万萬亿億])")  # not Wednesday, nor "very"
_LONGEST = 4  # words, as in quatre-vingt-dix-sept


def can_spell(tag: str | None) -> bool:
    return tag is not None and bool(_engines(tag))


def number_words(side: Side) -> Iterator[Mention]:
    """The words that are a number, the longest first: "twenty-five" is one, and "two thousand five" are two."""
    if side.language in ("zh", "ja"):
        runs = (run for run in HAN.finditer(side.prose) if _HAN_START.match(side.prose, run.start()))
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
    if value in _numerals(side):
        return True
    language, tag = side.language or "en", side.variety or "en"
    if value == 2 and any(ending in side.folded for ending in _DUALS.get(language, ())):
        return True
    longer = _longer(tag, value) if value < 10 else ()
    for form in _stems(tag, value):
        anywhere = language in _PREFIXING or UNSPACED.match(form)
        at = -1
        while (at := side.folded.find(form if anywhere else f" {form}", at + 1)) >= 0:
            ending = side.folded.find(" ", at + len(form)) - at - len(form) - 1
            if anywhere or not (side.folded.startswith(longer, at + 1) or (value == 1 and ending > 3)):
                return True
    return False


@lru_cache(8)
def _numerals(side: Side) -> set[int]:
    return set(numeral_values(side.prose))


@lru_cache(256)
def _engines(tag: str) -> list[RbnfEngine]:
    """The rules of the language, and those of its script or region where they differ."""
    language, script, region = parse_tag(tag)
    names = _RULES.get(language, language), f"{language}_{script}", f"{language}_{region}"
    return [RbnfEngine.for_language(name) for name in names if name in RbnfEngine.get_supported_languages()]


def _spellings(tag: str, value: int, purpose: str = "spellout") -> Iterator[str]:
    """By each rule set whose name starts with the pattern `purpose`."""
    for engine in _engines(tag) if value < 10**13 else ():
        for name, rules in engine.rulesets.items():
            if re.match(purpose, name) and not rules.is_private:
                with suppress(RbnfError, RecursionError):  # a rule set that has no form for this number
                    yield "".join(engine.iter_format_number(value, name))


def _listed(kind: str, tag: str, value: int) -> list[str]:
    return word_lists("number_words")[kind].get(language_of(tag), {}).get(str(value), "").split()


@lru_cache(256)
def _values(tag: str) -> tuple[dict[tuple[str, ...], int], set[str]]:
    """By its words, each number that has no other reading; and the first words of these."""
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
    if not UNSPACED.match(word) and not any(_spellings(tag, 3, "spellout-ordinal")):  # the rules give few forms
        return word[: max(len(word) - 2, 3)]
    return stem(word) if len(word) > 4 or word[-1] in "aeiouаеиояь" else word


@lru_cache(2**10)
def _longer(tag: str, digit: int) -> tuple[str, ...]:
    """The words that begin like the digit's and mean more, such as sixteen and sixty."""
    own = _stems(tag, digit)
    longer = {form for value in _ROUND for form in _stems(tag, value)}
    return tuple(form for form in longer if not any(each.startswith(form) for each in own))  # fift(y), fifth
