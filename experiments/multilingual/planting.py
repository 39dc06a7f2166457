"""Serious errors of meaning, planted in sound translations, so that a model meets each beside its sound twin.

An error is one edit to the words of one side. An edit to the source leaves the translation wrong just as surely,
which lets what is known here of English make errors for every language that English is paired with.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

import regex

from cemt.corpus.records import Hypothesis, Segment
from cemt.corpus.tokens import join_words
from cemt.data.damage import Edit, Words, draw_edit

_COMMON = 60  # a language's most frequent words, which seldom carry meaning alone
_PLACEHOLDER = regex.compile(r"\{\w*\}|%(\d\$)?[sd]")
_NEGATIONS = {
    "en": ("not", "never", "no"),
    "de": ("nicht", "nie", "niemals"),
    "es": ("no", "nunca"),
    "et": ("ei", "mitte"),
    "it": ("non",),
    "pl": ("nie",),
    "ro": ("nu",),
    "ru": ("не",),
    "zh": ("不", "没有", "没", "未"),
}
_AUXILIARIES = {  # words beside which a negation may stand: after them in English and German, and else before
    "en": "is are was were has have had will would can could should must may does did do",
    "de": "ist sind war waren hat haben hatte wird werden wurde wurden kann können muss sich",
    "et": "ole saa",
    "ro": "este sunt era erau a au se poate va",
    "ru": "был была было были будет может могут надо нужно",
    "zh": "是 会 能 在 可以 应该 需要 要 再",
}
_CONTRACTED = {"won": "will", "can": "can", "ain": "is", "shan": "shall"}


class Pair(NamedTuple):
    """A source and a sound translation of it, as words."""

    source: list[str]
    target: list[str]
    languages: tuple[str, str]

    def reversed(self) -> "Pair":
        return Pair(self.target, self.source, self.languages[::-1])


class Language:
    """What some sentences of one language offer to make errors from."""

    def __init__(self, name: str, sentences: Sequence[list[str]]) -> None:
        self.name, self.sentences = name, sentences
        counts = Counter(word.lower() for sentence in sentences for word in sentence)
        self._common = {word for word, _ in counts.most_common(min(_COMMON, len(counts) // 50))}
        self._lowercase = {word for sentence in sentences for word in sentence if word.islower()}
        self.names = [s[n] for s in sentences for n in range(1, len(s)) if self.is_name(s[n])]
        self.fillers: dict[tuple[str, str], list[str]] = defaultdict(list)  # what stands between two words
        for sentence in sentences:
            for n in self.content(sentence):
                for context in _contexts(sentence, n):
                    self.fillers[context].append(sentence[n])

    def is_name(self, word: str) -> bool:
        return len(word) > 2 and word.istitle() and word.isalpha() and word.lower() not in self._lowercase

    def content(self, words: Sequence[str]) -> list[int]:
        """The positions of the words that carry meaning."""
        shortest = 2 if self.name in ("zh", "ja", "ko") else 4
        return [
            n
            for n, word in enumerate(words)
            if len(word) >= shortest and word[0].isalpha() and word.lower() not in self._common
        ]


def _contexts(words: Sequence[str], n: int) -> list[tuple[str, str]]:
    """A word's two neighbours; failing those, the one before it and its own ending."""
    before, after = words[n - 1] if n else "", words[n + 1] if n + 1 < len(words) else ""
    return [(before, after), (before, f"-{words[n][-2:]}")]


@cache
def _contrasts() -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    for line in Path(__file__).with_name("contrasts.txt").read_text("utf-8").splitlines()[1:]:
        for word in line.split():
            found[word] += [other for other in line.split() if other != word]
    return found


# Given its language, each of these is a `Kind` of cemt.data.damage. `other` is the translation or source of `words`.


def _number(language: Language, words: Words, other: Words, rng: random.Random) -> Iterable[Edit]:
    for n, word in enumerate(words):
        if (digits := [at for at, c in enumerate(word) if c in "0123456789"]) and not _PLACEHOLDER.fullmatch(word):
            at = rng.choice(digits)
            changed = word[:at] + rng.choice("123456789".replace(word[at], "")) + word[at + 1 :]
            scaled = regex.sub(r"(?<=\d)\.(?=\d\d?\b)|,(?=\d\d?\b)", "", word)
            scaled = word[: digits[-1] + 1] + "0" + word[digits[-1] + 1 :] if scaled == word else scaled
            yield Edit(n, n + 1, [changed if rng.random() < 0.75 else scaled])


def _name(language: Language, words: Words, other: Words, rng: random.Random) -> Iterable[Edit]:
    for n, word in enumerate(words):
        if language.names and language.is_name(word) and (name := rng.choice(language.names))[:3] != word[:3]:
            yield Edit(n, n + 1, [name])


def _lost_negation(language: Language, words: Words, other: Words, rng: random.Random) -> Iterable[Edit]:
    for n, word in enumerate(words):
        if word.lower() in _NEGATIONS.get(language.name, ()) and words[n + 1 : n + 2] not in ([","], ["only"], ["nur"]):
            yield Edit(n, n + 1, [])
        elif language.name == "en" and word == "cannot":
            yield Edit(n, n + 1, ["can"])
        elif language.name == "en" and (match := regex.fullmatch(r"(\w+n)['’]t", word)):
            yield Edit(n, n + 1, [_CONTRACTED.get(match[1].lower(), match[1][:-1])])
        elif language.name == "en" and word == "'t" and n:
            yield Edit(n - 1, n + 1, [_CONTRACTED.get(words[n - 1].lower(), words[n - 1][:-1] or "do")])
        elif language.name == "de" and word.startswith("kein"):
            yield Edit(n, n + 1, [word[1:]])
        elif language.name == "cs" and regex.fullmatch(r"ne(byl|m[áěoůu]|js|chc|bud|v[íěi]|lze)\w*", word):
            yield Edit(n, n + 1, [word[2:]])


def _added_negation(language: Language, words: Words, other: Words, rng: random.Random) -> Iterable[Edit]:
    if not any(_lost_negation(language, words, other, rng)):
        for n, word in enumerate(words):
            if word in _AUXILIARIES.get(language.name, "").split():
                at = n + (language.name in ("en", "de"))
                yield Edit(at, at, [_NEGATIONS[language.name][language.name in ("en", "de") and rng.random() < 0.2]])


def _contrast(language: Language, words: Words, other: Words, rng: random.Random) -> Iterable[Edit]:
    for n, word in enumerate(words if language.name == "en" else ()):
        lowered = n == 0 and word not in _contrasts()
        if rivals := _contrasts().get(word.lower() if lowered else word):
            rival = rng.choice(rivals)
            edit = Edit(n, n + 1, [rival.capitalize() if n == 0 else rival])
            yield from [edit] * (1 if len(word) < 5 else 6)  # or the few short words would make most of the errors


def _wrong_word(language: Language, words: Words, other: Words, rng: random.Random) -> Iterable[Edit]:
    """Another word that has stood in such a place, so that the sentence still reads well."""
    for n in language.content(words):
        for context in _contexts(words, n):
            filler = rng.choice(language.fillers.get(context) or [words[n]])
            if filler.lower()[:4] != words[n].lower()[:4]:
                yield Edit(n, n + 1, [filler])
                break


def _phrases(words: list[str], language: Language, rng: random.Random) -> Iterable[tuple[int, int]]:
    """Runs of words that say something: clauses between punctuation, a random run, and a random ending."""
    marks = [0, *(n for n, word in enumerate(words) if n and regex.fullmatch(r"[,;:.!?，。；、।]", word)), len(words)]
    start = rng.randrange(len(words))
    runs = [*pairwise(marks), (start, min(len(words), start + rng.randint(2, 6)))]
    runs.append((rng.randrange(len(words)), len(words) - (not words[-1][0].isalnum())))
    return [(a, b) for a, b in runs if len(language.content(words[a:b])) >= min(2, 1 + len(words) // 12)]


def _omission(language: Language, words: Words, other: Words, rng: random.Random) -> Iterable[Edit]:
    return [Edit(start, end, []) for start, end in _phrases(words, language, rng) if end - start < len(words) - 1]


def _addition(language: Language, words: Words, other: Words, rng: random.Random) -> Iterable[Edit]:
    donor = rng.choice(language.sentences)
    for start, end in _phrases(donor, language, rng) if donor != words else ():
        at = rng.choice([0, len(words) - 1, len(words), rng.randrange(len(words))])
        yield Edit(at, at, donor[start:end])


def _wrong_phrase(language: Language, words: Words, other: Words, rng: random.Random) -> Iterable[Edit]:
    for lost, added in zip(
        _omission(language, words, other, rng), _addition(language, words, other, rng), strict=False
    ):
        yield Edit(lost.start, lost.end, added.words)


def _exchange(language: Language, words: Words, other: Words, rng: random.Random) -> Iterable[Edit]:
    """Two names, numbers or nouns change places, so that each has the other's role."""
    names = [n for n, word in enumerate(words) if language.is_name(word) and (language.name != "de" or word in other)]
    numbers = [n for n, word in enumerate(words) if word.isdigit()]
    nouns = [n for n in language.content(words) if n and words[n - 1].lower() == "the"]
    for places in (names, numbers, nouns):
        for a, b in pairwise(places):
            if words[a] != words[b] and language.content(words[a + 1 : b]) and "," not in words[a:b]:
                yield Edit(a, b + 1, [words[b], *words[a + 1 : b], words[a]])


def _placeholder(language: Language, words: Words, other: Words, rng: random.Random) -> Iterable[Edit]:
    return [Edit(n, n + 1, []) for n, word in enumerate(words) if _PLACEHOLDER.fullmatch(word)]


def _unrelated(language: Language, words: Words, other: Words, rng: random.Random) -> Iterable[Edit]:
    """Another sentence: any, or of many the one that shares most words with this one."""
    drawn = [s for s in rng.choices(language.sentences, k=rng.choice([1, 200])) if not set(s) >= set(words)]
    if drawn:
        yield Edit(0, len(words), max(drawn, key=lambda s: len(set(s) & set(words)) / len(set(s) | set(words))))


def _repetition(language: Language, words: Words, other: Words, rng: random.Random) -> Iterable[Edit]:
    for start, end in [*_phrases(words, language, rng), (0, len(words))]:
        times = rng.randint(1 if end - start > 4 else 3, max(3, 24 // (end - start)))
        yield Edit(end, rng.choice([end, len(words)]), words[start:end] * min(times, max(1, 60 // (end - start))))


def _untranslated(language: Language, words: Words, other: Words, rng: random.Random) -> Iterable[Edit]:
    """The source, or its latter part, stands where its translation should."""
    if len(set(other) - set(words)) > max(2, len(other) / 2):
        kept = rng.choice([0, rng.uniform(0.2, 0.6)])
        yield Edit(int(kept * len(words)), len(words), other[int(kept * len(other)) :])


def _fragment(language: Language, words: Words, other: Words, rng: random.Random) -> Iterable[Edit]:
    if len(words) > 4:
        yield Edit(0, len(words), rng.choice([words[-1:], words[:1], words[:2], ["..."], ["?"], ["-"]]))


KINDS: dict[str, Callable[..., Iterable[Edit]]] = {
    kind.__name__[1:]: kind
    for kind in (
        *(_number, _name, _lost_negation, _added_negation, _contrast, _wrong_word, _wrong_phrase, _exchange),
        *(_omission, _addition, _placeholder, _unrelated, _repetition, _untranslated, _fragment),
    )
}
_TARGET_ONLY = ("placeholder", "repetition", "untranslated", "fragment")  # a source is never at fault


class Planter:
    """Plants errors in pairs, with words and phrases from the sentences of `pairs`."""

    def __init__(self, pairs: Iterable[Pair], seed: int = 0) -> None:
        sentences = defaultdict(list)
        for pair in pairs:
            sentences[pair.languages[0]].append(pair.source)
            sentences[pair.languages[1]].append(pair.target)
        self._languages = {name: Language(name, found) for name, found in sentences.items()}
        self._rng = random.Random(seed)

    def plant(self, pair: Pair, kind: str, in_source: bool = False) -> Segment | None:
        """The pair with one error of that kind and its words tagged, or None if it has no place for one."""
        if in_source and kind in _TARGET_ONLY:
            return None
        other, words, (_, language) = pair.reversed() if in_source else pair
        edit = draw_edit(partial(KINDS[kind], self._languages[language]), words, other, self._rng)
        return edited(pair, edit, in_source) if edit else None


def edited(pair: Pair, edit: Edit, in_source: bool = False) -> Segment | None:
    """The record of a pair after an edit. A side has no tags where the edit leaves unknown which words are at fault."""
    other, before, _ = pair.reversed() if in_source else pair
    start, end, new = edit
    words = edit.apply(before)
    if not words or words == before:
        return None
    same = [a == b for a, b in zip(new, before[start:end], strict=True)] if len(new) == end - start else None
    tags = _tags([True] * start + (same or [False] * len(new)) + [True] * (len(before) - end))
    lost = set(before[start:end]) - set(new)
    other_tags = None
    if end - start == len(before):
        other_tags = _tags([False] * len(other))
    elif lost <= set(other) and (lost or start == end):  # what was lost stands there in the same letters
        other_tags = _tags(word not in lost for word in other)
    sides = [(words, tags), (other, other_tags)]
    (source, source_tags), (target, target_tags) = sides if in_source else sides[::-1]
    return _record(Pair(source, target, pair.languages), source_tags, target_tags)


def sound(pair: Pair) -> Segment:
    """The record of a pair as it stands, with every word tagged OK."""
    return _record(pair, ["OK"] * len(pair.source), ["OK"] * len(pair.target))


_Tags = list[Literal["OK", "BAD"]]


def _tags(correct: Iterable[bool]) -> _Tags:
    return ["OK" if right else "BAD" for right in correct]


def _record(pair: Pair, source_tags: _Tags | None, tags: _Tags | None) -> Segment:
    hypothesis = Hypothesis(join_words(pair.target), words=pair.target, tags=tags, source_tags=source_tags)
    return Segment(
        source=join_words(pair.source), source_words=pair.source, hypotheses=[hypothesis], languages=pair.languages
    )
