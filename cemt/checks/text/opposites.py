"""Whether two sources say opposite things, as "Enable backups" and "Disable backups" do."""

from functools import cache

from cemt.checks.text.negatives import covered, may_negate
from cemt.checks.text.pair import Pair, Side
from cemt.checks.text.words import word_lists


def are_opposites(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """For folded words: one text has a word's opposite in its place, or adds a negation and nothing else."""
    ours, theirs = set(first) - set(second), set(second) - set(first)
    lists = _lists()
    if not (ours and theirs):
        return (
            bool((ours | theirs) & lists["negations"]) and (ours | theirs) <= lists["negations"] | lists["auxiliaries"]
        )
    return max(len(ours), len(theirs)) <= 2 and any(_opposed(a, b) or _opposed(b, a) for a in ours for b in theirs)


def _opposed(positive: str, negative: str) -> bool:
    lists = _lists()
    roots = {positive, positive.removeprefix("en"), positive.removeprefix("in")}
    if any(prefix + root == negative for prefix in lists["prefixes"] for root in roots if len(root) > 3):
        return True
    return f"{positive}/{negative}" in lists["pairs"]


def is_borne_out(pair: Pair, other_source: str) -> bool:
    """Whether the translation is negative or not just as its source is, and unlike the other source."""
    source, translation = pair
    other = Side("source", other_source, source.tag, source.dialect)
    if not all(map(covered, (source, translation, other))):
        return False
    own, translated, rival = (may_negate(side, weakly=False) for side in (source, translation, other))
    return own == translated != rival


@cache
def _lists() -> dict[str, set[str]]:
    return {name: set(words.split()) for name, words in word_lists("english")["opposites"].items()}
