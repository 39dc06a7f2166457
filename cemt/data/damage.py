"""Errors that are made on purpose. A `Kind` of error offers edits to a text's words, and `draw_edit` takes one.

The kinds here need no knowledge of the language. They are the ways in which a system's output stops being a
translation of its source, and the detector learns from them. experiments/multilingual adds kinds for errors of meaning.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from cemt.corpus.tokens import split_unicode, starts

Words = list[str]  # each with the marks and the space that follow it, so that they join to a text

_FEWEST = 5  # words, for a damage to part of a text to be plain


class Edit(NamedTuple):
    """`words` take the place of those from `start` up to `end`."""

    start: int
    end: int
    words: Words

    def apply(self, words: Words) -> Words:
        return [*words[: self.start], *self.words, *words[self.end :]]


Kind = Callable[[Words, Words, Random], Iterable[Edit]]  # from a text's words, and another text's to take words from


def draw_edit(kind: Kind, words: Words, other: Words, rng: Random) -> Edit | None:
    """One of the edits that the kind offers; None if the text has no place for one."""
    edits = list(kind(words, other, rng))
    return rng.choice(edits) if len(edits) > 1 else next(iter(edits), None)


def _cut_short(words: Words, other: Words, rng: Random) -> Iterator[Edit]:
    """No word, one, or up to 70% of them. Some copies end like a whole sentence, and those keep up to 60%."""
    closed = rng.random() < 0.3
    share = rng.uniform(0.2, 0.6 if closed else 0.7)
    kept = rng.choice([0, 1, *[round(len(words) * share)] * 4])
    last = words[-1].rstrip()[-1]
    closing_mark = "" if last.isalnum() else last
    if not kept:
        yield Edit(0, len(words), [closing_mark or "."])
    elif len(words) >= 3:
        ending = [words[kept - 1].rstrip(), closing_mark] if closed else [words[kept - 1]]
        yield Edit(kept - 1, len(words), ending)


def _repeated(words: Words, other: Words, rng: Random) -> Iterator[Edit]:
    """The whole text again, or a loop over a few words, from which the text may recover."""
    if rng.random() < 0.4:
        yield Edit(len(words), len(words), words * rng.choice([1, 1, 2]))
    else:
        end = rng.randint(1, len(words))
        loop = words[max(0, end - rng.randint(1, 4)) : end] * rng.randint(4, 10)
        yield Edit(end, end if rng.random() < 0.5 else len(words), loop)


def _unrelated(words: Words, other: Words, rng: Random) -> Iterator[Edit]:
    yield Edit(0, len(words), other)


def _dropped(words: Words, other: Words, rng: Random) -> Iterator[Edit]:
    """A run of 35 to 55% of the words is missing, and the last word is there."""
    if len(words) >= _FEWEST:
        size = round(len(words) * rng.uniform(0.35, 0.55))
        start = rng.randrange(len(words) - size)
        yield Edit(start, start + size, [])


def _added(words: Words, other: Words, rng: Random) -> Iterator[Edit]:
    """A run of the other text, at least half as long as this one, stands before, within or after it."""
    size = max(_FEWEST, round(len(words) * rng.uniform(0.5, 1.2)))
    if 2 * len(other) >= max(len(words), _FEWEST):
        place = rng.choice([0, rng.randint(0, len(words)), len(words)])
        yield Edit(place, place, other[-size:] if place == len(words) else other[:size])


def _shuffled(words: Words, other: Words, rng: Random) -> Iterator[Edit]:
    """Half of the copies keep their first and last word."""
    if len(words) >= _FEWEST:
        start, end = (0, len(words)) if rng.random() < 0.5 else (1, len(words) - 1)
        yield Edit(start, end, rng.sample(words[start:end], end - start))


def _loosened(words: Words, other: Words, rng: Random) -> Iterator[Edit]:
    """Up to a third of the words are others, and there are a few more or fewer. The last word stays."""
    if not other[:-1]:
        return
    share, change = rng.uniform(0, 1 / 3), round(rng.uniform(-1, 1) * len(words) ** 0.5)
    copy = [rng.choice(other[:-1]) if rng.random() < share else word for word in words[:-1]]
    for _ in range(change):
        copy.insert(rng.randint(0, len(copy)), rng.choice(other[:-1]))
    for _ in range(min(-change, len(copy))):
        del copy[rng.randrange(len(copy))]
    yield Edit(0, len(words) - 1, copy)


_DAMAGES: dict[str, Kind] = {
    "cut_short": _cut_short,
    "repeated": _repeated,
    "unrelated": _unrelated,
    "dropped": _dropped,
    "added": _added,
    "shuffled": _shuffled,
}
KINDS = tuple(_DAMAGES)
LOOSE = "loose"  # no damage: it stands in for a translation that is freer than those at hand


def damage(text: str, kind: str, other: str, rng: Random) -> str | None:
    """A copy of `text` with one of `KINDS` of damage; None if the text is too short for it.

    `other` is the translation of another source, in the same language.
    """
    return _damage(_words(text), kind, _words(other), rng)


def damaged_copies(
    texts: Sequence[str], others: Sequence[int], kinds: Iterable[str], rng: Random
) -> Iterator[tuple[int, str, str]]:
    """(n, kind, copy) for each text and each kind that it is long enough for. `texts[others[n]]` is n's other text."""
    words = [_words(text) for text in texts]
    for kind in kinds:
        for n, other in enumerate(others):
            if (copy := _damage(words[n], kind, words[other], rng)) is not None:
                yield n, kind, copy


def _damage(words: Words, kind: str, other: Words, rng: Random) -> str | None:
    edit = draw_edit(_loosened if kind == LOOSE else _DAMAGES[kind], words, other, rng) if words else None
    copy = edit.apply(words) if edit else None
    return "".join(copy).strip() if copy and copy != words else None


def _words(text: str) -> Words:
    """A script without spaces goes a character at a time. A text of marks alone has no words."""
    tokens = split_unicode(text)
    cuts = [start for start, token in zip(starts(text, tokens), tokens, strict=True) if token[0].isalnum()]
    if not cuts:
        return []
    text = text.rstrip() + (" " if 2 * text.count(" ") >= len(cuts) - 1 else "")
    return [text[start:end] for start, end in zip([0, *cuts[1:]], [*cuts[1:], len(text)], strict=True)]
