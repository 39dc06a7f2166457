"""A word, phrase or sentence that comes again and again."""

import re
from collections.abc import Iterator
from itertools import pairwise

from cemt.checks.text.marks import Fault
from cemt.checks.text.sides import Side
from cemt.checks.text.words import Word, quoted, size

_ONE_SIGN = re.compile(r"([^\s\d\ufffc])\1{11,}")
_DRAWN_OUT = re.compile(r"([^\s\d\ufffc])\1{3}")


def repetition(source: Side, translation: Side) -> Iterator[Fault]:
    """The translation repeats itself back to back, and the source does not."""
    if (stutter := _ONE_SIGN.search(translation.prose)) and not _DRAWN_OUT.search(source.prose):
        yield Fault(f"The translation has {quoted(stutter[1])} {len(stutter[0]):,} times in a row.", stutter.span())
        return
    # Placeholders count as words, as "%s of %d" and "%d of %s" are no repetition.
    marks = [Word(mark.text, *mark.span) for mark in translation.marks if mark.key]
    words = sorted(translation.words + marks, key=lambda word: word.start)
    for length, first, period in sorted(_runs([word.folded for word in words]), key=lambda run: -run[0])[:3]:
        start, end, copies = words[first].start, words[first + length - 1].end, 1 + length // period
        extra = size(translation.prose[start:end])
        if source.is_given:
            whole = length + period == len(words) and translation.size > 1.25 * source.size
            suspect = copies >= 4 or extra >= (12 if copies == 3 else 20) or (whole and (extra >= 6 or copies > 2))
            suspect = suspect and extra > 3 * _repeated(source)
        else:
            suspect = copies >= 4 or (period >= 4 and extra >= 40)
        if suspect and any(map(str.isalpha, translation.prose[start:end])):
            phrase = translation.quote(words[first - period].start, words[first - 1].end)
            times = "twice" if copies == 2 else f"{copies:,} times"
            yield Fault(f"The translation has {phrase} {times} in a row.", (start, end))
            return


def _runs(texts: list[str]) -> Iterator[tuple[int, int, int]]:
    """The length, start and period of each run of words that equal the word one period before.

    It tries the distances back to where each word, and each three words, were last seen. No stretch is walked twice.
    """
    if len(set(texts)) == len(texts):
        return
    for width in (1, 3):
        last: dict[tuple[str, ...], int] = {}
        walked = 0
        for at in range(len(texts) - width + 1):
            key = tuple(texts[at : at + width])
            period, last[key] = at - last.get(key, at), at
            if period and at >= walked:
                start = end = at
                while end < len(texts) and texts[end] == texts[end - period]:
                    end += 1
                while start > max(period, at - 50) and texts[start - 1] == texts[start - 1 - period]:
                    start -= 1
                walked = end
                if end - start >= period:
                    yield end - start, start, period


def _repeated(side: Side) -> float:
    """The size of the words that repeat the word before them, or are in a pair of words that came before."""
    texts = [word.folded for word in side.words]
    seen, repeats = set(), set()
    for at, pair in enumerate(pairwise(texts)):
        repeats |= {at, at + 1} if pair in seen else {at + 1} if pair[0] == pair[1] else set()
        seen.add(pair)
    return size("".join(texts[at] for at in repeats))
