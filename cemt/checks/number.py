"""Numbers, amounts and times that differ."""

import re
from collections import Counter
from collections.abc import Iterator

from cemt.checks.text.agreement import hours
from cemt.checks.text.calendar import KINDS, named
from cemt.checks.text.clock import names_time_of_day
from cemt.checks.text.counterparts import unmatched
from cemt.checks.text.figures import Figure, read_figures
from cemt.checks.text.languages import english_name
from cemt.checks.text.number_words import can_spell
from cemt.checks.text.pair import Pair, Side, comparable
from cemt.checks.text.quantities import spelled_figures
from cemt.checks.text.swaps import swapped_figures
from cemt.corpus.findings import Finding
from cemt.corpus.records import Segment

_MOST = 30  # figures that are compared by their signs and places
_ITEM = re.compile(r"\d\d?[.、，)）](?!\d)\s?[^\x00-\u2fff]")  # a point's number in Chinese or Japanese running text
_NOUN = re.compile(r" (?!(?:of|is|was|has|can|may|must|should|who|that|another|[aiot][nto])\b)\w")
_DETERMINER = re.compile(r"\b(?:the|this|that|no|any|which|each|every) \Z", re.IGNORECASE)
_MEASURE_WORD = re.compile(
    r"\s?[个個位名人口次回遍趟倍成岁歲年月日天周週夜晚点點号號片粒颗顆滴支剂劑勺匙杯碗瓶罐袋包盒箱件条條张張本页頁篇章"
    r"份只隻头頭匹辆輛架艘台臺部座栋棟间間家所层層楼樓套双雙对對块塊元把根棵朵封首场場门門节節种種类類项項组組批步轮輪届屆枚]"
)


def number(segment: Segment) -> Iterator[Finding]:
    """A number, amount or time is changed, lost or added, or has another sign or place."""
    if not (pair := comparable(segment)):
        return
    source, translation = pair
    lost, added = _in_digits(source, translation), _in_digits(translation, source)
    if not (any(figure.in_name for figure in lost) and any(figure.in_name for figure in added)):  # B12 for B6
        lost, added = ([figure for figure in figures if not figure.in_name] for figures in (lost, added))
    if not (lost and added):
        # Words are often paraphrased, so one counts only against another number that is unaccounted for.
        lost_word, added_word = _in_words(source, translation), _in_words(translation, source)
        if (lost or lost_word) and (added or added_word):
            lost, added = lost or lost_word, added or added_word
        elif (added or added_word) and (fewer := _fewer_times(source, translation)):
            lost, added = fewer, added or added_word
    for old, new in zip(lost, added, strict=False):
        yield _changed(pair, old, new)
    for side, other, figures in ((source, translation, lost[len(added) :]), (translation, source, added[len(lost) :])):
        for figure in figures:
            if _must_appear(figure, side, other):
                message = f"The {side.name} has {side.quote(*figure.span)}, and the {other.name} does not."
                yield side.finding("number", message, figure.start, figure.end)
    if not (lost or added) and read_figures(source):
        yield from _same_digits(pair)


def _same_digits(pair: Pair) -> Iterator[Finding]:
    """What can be wrong although each number is there."""
    old, new = (read_figures(side)[:_MOST] for side in pair)
    for figure in old:
        twins = [each for each in new if each.amounts & figure.amounts]
        same = {each.relation for each in old if each.amounts & figure.amounts}
        if figure.relation and (other := next((e for e in twins if e.relation and e.relation not in same), None)):
            yield _changed(pair, figure, other)
        if (other := _bare_hour(figure, new)) and not names_time_of_day(pair.translation):
            hour = pair.translation.quote(*other.span)
            message = f"The source has an hour after noon, but the translation has {hour} and no time of day."
            yield pair.translation.finding("number", message, other.start, other.end)
    if swapped := swapped_figures(pair, old, new):
        yield _changed(pair, *swapped, " in its place: two numbers seem to be swapped")


def _bare_hour(figure: Figure, others: list[Figure]) -> Figure | None:
    """The "8 Uhr" for "8 pm" or "20:00", unless another figure has the hour in full."""
    hour, *_ = figure.parts or [figure]
    if not hour.is_hour or len(meant := hours(hour)) != 1 or min(meant) < 13:
        return None
    firsts = [(each, (each.parts or [each])[0]) for each in others]
    if any(meant & first.values or first.afternoon for _, first in firsts):
        return None
    return next((each for each, first in firsts if first.values == {min(meant) - 12}), None)


def _in_digits(side: Side, other: Side) -> list[Figure]:
    """But for the 3 of 3月 where the other text names a month, and weekdays likewise: that is for `date` to say."""
    if not (figures := read_figures(side)):
        return []
    names = (name for kind in KINDS if named(other, kind) for name in named(side, kind))
    within = {at for name in names for at in range(name.start, name.end)}
    return unmatched([figure for figure in figures if figure.start not in within], side, other)


def _in_words(side: Side, other: Side) -> list[Figure]:
    """The first that is unaccounted for."""
    return unmatched([figure for figure in spelled_figures(side) if _counts(figure, side)], side, other)[:1]


def _fewer_times(side: Side, other: Side) -> list[Figure]:
    """The last that the other text has, but less often: "two tablets twice a day" as "two tablets three times"."""
    ours, theirs = ([*read_figures(each), *spelled_figures(each)] for each in (side, other))
    surplus = Counter(frozenset(each.amounts) for each in ours) - Counter(frozenset(each.amounts) for each in theirs)
    fewer = surplus.keys() & {frozenset(each.amounts) for each in theirs if each.amounts - {1}}
    return [figure for figure in ours if frozenset(figure.amounts) in fewer][-1:]


def _counts(figure: Figure, side: Side) -> bool:
    """Most languages' "one" is an article as well, and English has it as a pronoun.

    A lone Chinese digit with no measure word after it is part of a name or an idiom.
    """
    lone = side.language == "zh" and figure.end - figure.start == 1 and not side.prose.endswith("第", 0, figure.start)
    if lone and not (figure.units or _MEASURE_WORD.match(side.prose, figure.end)):
        return False
    if figure.amounts != {1}:
        return True
    before = side.prose[max(figure.start - 8, 0) : figure.start]
    return side.language == "en" and bool(_NOUN.match(side.prose, figure.end)) and not _DETERMINER.search(before)


def _changed(pair: Pair, old: Figure, new: Figure, reason: str = "") -> Finding:
    was, now = pair.source.quote(*old.span), pair.translation.quote(*new.span)
    if old.digits == new.digits and old.values and new.values and old.values != new.values and not reason:
        first, second = (_reading(figure, side) for figure, side in zip((old, new), pair, strict=True))
        reason = f": {first}, and {second}"
    message = f"The source has {was}, but the translation has {now}{reason}."
    return pair.translation.finding("number", message, new.start, new.end)


def _reading(figure: Figure, side: Side) -> str:
    reader = english_name(side.language) if side.language else f"the {side.name}"
    return f"{reader} reads {side.text[figure.start : figure.end]} as {min(figure.values).normalize():f}"


def _must_appear(figure: Figure, side: Side, other: Side) -> bool:
    """Names and points do without their digits, "a" stands for 1, and words in an unknown language for more."""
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
