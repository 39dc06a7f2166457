"""Numbers, amounts and times that differ."""

import re
from collections import Counter
from collections.abc import Iterator

from cemt.checks.text.figures import Figure, digit_figures, spelled_figures, stated_figures
from cemt.checks.text.languages import english_name
from cemt.checks.text.marks import Fault
from cemt.checks.text.matching import hours, unmatched
from cemt.checks.text.number_words import can_spell
from cemt.checks.text.sides import Side, changed
from cemt.checks.text.times import KINDS, named, names_time_of_day

_MOST = 30  # figures that are compared by their signs and places
_ITEM = re.compile(
    r"\d\d?[.、，)）](?!\d)\s?[^\x00-\u2fff]"
)  # a list item's number in Chinese or Japanese running text
_NOUN = re.compile(r" (?!(?:of|is|was|has|can|may|must|should|who|that|another|[aiot][nto])\b)\w")
_DETERMINER = re.compile(r"\b(?:the|this|that|no|any|which|each|every) \Z", re.IGNORECASE)
_MEASURE_WORD = re.compile(
    r"\s?[个個位名人口次回遍趟倍成岁歲年月日天周週夜晚点點号號片粒颗顆滴支剂劑勺匙杯碗瓶罐袋包盒箱件条條张張本页頁篇章"
    r"份只隻头頭匹辆輛架艘台臺部座栋棟间間家所层層楼樓套双雙对對块塊元把根棵朵封首场場门門节節种種类類项項组組批步轮輪届屆枚]"
)
_SHORT = 100  # letters of a text in which swapped numbers count; a longer one is often rearranged
_SHIFT = 0.3  # the share of the text by which a number's place may move
# Between these languages, a short text keeps the order of its numbers.
_SAME_ORDER = {
    "bg", "ca", "cs", "da", "de", "el", "en", "es", "fr", "hr", "it", "nb", "nl", "pl", "pt", "ro", "ru", "sk", "sl",
    "sr", "sv", "uk",
}  # fmt: skip
_RANGE = re.compile(r"\d\s?(?:[-–~～至到]|to|から)\s?\Z")  # what stands before the end of one
_YEAR = re.compile(r"(19|20)\d\d")


def number(source: Side, translation: Side) -> Iterator[Fault]:
    """A number, amount or time is changed, lost or added, or has another sign or place."""
    lost, added = _unmatched_digits(source), _unmatched_digits(translation)
    if not (any(figure.in_name for figure in lost) and any(figure.in_name for figure in added)):  # B12 for B6
        lost, added = ([figure for figure in figures if not figure.in_name] for figures in (lost, added))
    if not (lost and added):
        # Words are often paraphrased, so one counts only against another number that is unaccounted for.
        old, new = (unmatched(list(filter(_is_count, spelled_figures(side))))[:1] for side in (source, translation))
        if (added or new) and (missing := lost or old or _fewer_times(source)):
            lost, added = missing, added or new
    yield from map(_changed, lost, added)
    for figure in filter(_must_appear, [*lost[len(added) :], *added[len(lost) :]]):
        side = figure.side
        message = f"The {side.name} has {side.quote(*figure.span)}, and the {side.other.name} does not."
        yield Fault(message, (figure.start, figure.end), side.name)
    if not (lost or added) and digit_figures(source):
        old, new = digit_figures(source)[:_MOST], digit_figures(translation)[:_MOST]
        yield from _other_meanings(old, new)
        yield from _swapped(source, translation, old, new)


def _unmatched_digits(side: Side) -> list[Figure]:
    """The 3 of 3月 is left to `date` where the other text names a month, and so is a weekday's number."""
    if not (figures := digit_figures(side)):
        return []
    names = (name for kind in KINDS if named(side.other, kind) for name in named(side, kind))
    within = {at for name in names for at in range(name.start, name.end)}
    return unmatched([figure for figure in figures if figure.start not in within])


def _fewer_times(side: Side) -> list[Figure]:
    """The last figure that the other text has less often: "two tablets twice a day" as "two tablets three times"."""
    ours, theirs = (Counter(frozenset(f.amounts) for f in stated_figures(each)) for each in (side, side.other))
    fewer = {amounts for amounts in ours - theirs if amounts in theirs and amounts - {1}}
    return [figure for figure in stated_figures(side) if frozenset(figure.amounts) in fewer][-1:]


def _is_count(figure: Figure) -> bool:
    """Most languages' "one" is an article as well, and English has it as a pronoun.

    A lone Chinese digit with no measure word after it is part of a name or an idiom.
    """
    side, before = figure.side, figure.side.before(figure.start, 8)
    lone = side.language == "zh" and figure.end - figure.start == 1 and not before.endswith("第")
    if lone and not (figure.units or _MEASURE_WORD.match(side.prose, figure.end)):
        return False
    if figure.amounts != {1}:
        return True
    return side.language == "en" and bool(_NOUN.match(side.prose, figure.end)) and not _DETERMINER.search(before)


def _must_appear(figure: Figure) -> bool:
    """Names and list items may lose their digits. "a" may stand for 1, and words in an unknown language for more."""
    side, other = figure.side, figure.side.other
    if figure.start == 0 and side.name == "source" and _ITEM.match(side.prose):
        return False
    if figure.in_name or (figure.digits == "24" and (figure.is_hour or figure.units)):  # 24 hours, a day
        return False
    if not (figure.values and figure.digits.isdigit()) or figure.negative or side.prose[figure.start - 1] == "$":
        return True
    smallest = min(figure.amounts)
    if not can_spell(other.language):
        return smallest > (100 if other.name == "source" else 20) and len(figure.digits.rstrip("0")) > 1
    return smallest > 1


def _other_meanings(old: list[Figure], new: list[Figure]) -> Iterator[Fault]:
    """The same number with another comparison sign, and "8 Uhr" for "8 pm" or "20:00"."""
    for figure in old:
        if figure.relation:
            relations = {None, *(each.relation for each in old if each.amounts & figure.amounts)}
            if twins := [each for each in new if each.amounts & figure.amounts and each.relation not in relations]:
                yield _changed(figure, twins[0])
        meant = hours(figure.head) if figure.head.is_hour else set()
        if len(meant) != 1 or min(meant) < 13 or any(meant & e.head.values or e.head.afternoon for e in new):
            continue
        bare = next((each for each in new if each.head.values == {min(meant) - 12}), None)
        if bare and not names_time_of_day(bare.side):
            hour = bare.side.quote(*bare.span)
            message = f"The source has an hour after noon, but the translation has {hour} and no time of day."
            yield Fault(message, (bare.start, bare.end))


def _swapped(source: Side, translation: Side, old: list[Figure], new: list[Figure]) -> Iterator[Fault]:
    """Two numbers that have changed places."""
    if source.size > _SHORT or sorted(each.digits for each in old) != sorted(each.digits for each in new):
        return
    moved = [(a, b) for a, b in zip(old, new, strict=True) if a.digits != b.digits]
    if len(moved) != 2 or any(named(side, "month") for side in (source, translation)):
        return
    ends_range = any(
        _RANGE.search(source.prose[: a.start]) and _RANGE.search(translation.prose[: b.start]) for a, b in moved
    )
    keeps_order = all(side.language in _SAME_ORDER for side in (source, translation))
    if not (ends_range or keeps_order) or source.prose[: moved[1][0].start].endswith("from "):  # to 20 from 10
        return
    for (a, b), (_, twin) in zip(moved, moved[::-1], strict=True):
        shift = abs(a.start / len(source.text) - b.start / len(translation.text))
        # A different unit has moved with the number, or is a matter for `unit`.
        has_own_unit = a.units and twin.units and not a.units & b.units & twin.units
        if a.in_name or _YEAR.fullmatch(a.digits) or not a.values or has_own_unit or shift > _SHIFT:
            return
    yield _changed(*moved[0], " in its place: two numbers seem to be swapped")


def _changed(old: Figure, new: Figure, reason: str = "") -> Fault:
    if old.digits == new.digits and old.values and new.values and old.values != new.values and not reason:
        reason = f": {_reading(old)}, and {_reading(new)}"
    return changed(old.side, old.span, new.span, reason)._replace(span=(new.start, new.end))


def _reading(figure: Figure) -> str:
    side = figure.side
    reader = english_name(side.language) if side.language else f"the {side.name}"
    return f"{reader} reads {side.text[figure.start : figure.end]} as {min(figure.values).normalize():f}"
