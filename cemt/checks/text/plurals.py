"""Which numbers take each plural form of a language, by CLDR's rules."""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache

from cemt.checks.text.languages import locale_of

RARE = 5  # a form that serves fewer of the numbers up to 1,000 need not show the number; so msgfmt has it


@lru_cache(256)
def _numbers(tag: str | None, kind: str) -> dict[str, set[int]]:
    numbers = defaultdict(set)
    if locale := locale_of(tag or "und"):
        rule = locale.ordinal_form if kind == "selectordinal" else locale.plural_form
        for number in range(1001):
            numbers[rule(number)].add(number)
    return dict(numbers)


def is_rare(selector: str, tag: str | None, kind: str = "plural") -> bool:
    """German's `one` is, and Russian's is not, as it also serves 21. A form for fractions alone serves many."""
    if selector in ("zero", "one", "two") and selector not in _numbers(tag, kind):
        return True
    return selector[0] == "=" or (selector != "other" and 0 < len(_numbers(tag, kind).get(selector, ())) < RARE)


def missing_forms(selectors: Collection[str], tag: str | None, kind: str) -> dict[str, int]:
    """The forms that whole numbers need and that have no case, each with such a number. =1 does for `one` and 1."""
    missing = {}
    for form, numbers in _numbers(tag, kind).items():
        left = [n for n in sorted(numbers)[:20] if f"={n}" not in selectors and (n or form == "zero")]
        if left and form not in (*selectors, "other"):
            missing[form] = left[0]
    return missing
