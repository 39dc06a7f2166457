"""Rows from Android's strings. Two strings that differ in one word give real minimal pairs in every language."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from cemt.corpus.records import Hypothesis, Segment
from cemt.corpus.tokens import split_unicode
from experiments import android
from experiments.multilingual.data import differences

APPS = {"train": ("tv-settings", "permissions", "messaging"), "dev": ("files",), "test": ("contacts",)}
MEASURED = 12, 25  # for each language of a held-out app: pairs of siblings, and other strings
String = dict[str, str]  # its text in each language


def strings(data: Path, split: str) -> list[String]:
    """Each English text once. Those of the training apps are in no other split."""
    every = android.strings(data)
    learned = {row["en"] for row in every if row["app"] in APPS["train"] and split != "train"}
    found = {row["en"]: row for row in every if row["app"] in APPS[split] and row["en"] not in learned}
    return [{key: text for key, text in row.items() if text and key not in ("app", "key")} for row in found.values()]


def siblings(found: Sequence[String]) -> list[list[String]]:
    """Groups of strings, of two words or more, whose English differs in one word."""
    groups: dict[tuple[str, ...], dict[tuple[str, ...], String]] = defaultdict(dict)
    for string in found:
        words = tuple(word.lower() for word in split_unicode(string["en"]) if word[0].isalnum())
        for n in range(len(words) if len(words) > 1 else 0):
            groups[(*words[:n], "", *words[n + 1 :])][words] = string
    return [list(group.values()) for group in groups.values() if len(group) > 1]


def row(string: String, languages: tuple[str, str], rival: String | None = None) -> Segment:
    """A string with its own translation, or with that of a rival. Then the words that differ are tagged."""
    source, target = (split_unicode(string[language]) for language in languages)
    wrong_source, wrong = (split_unicode((rival or string)[language]) for language in languages)
    hypothesis = Hypothesis(
        (rival or string)[languages[1]],
        tags=differences(wrong, target),
        source_tags=differences(source, wrong_source),
        quality={"kept": float(rival is None)},
    )
    return Segment(source=string[languages[0]], hypotheses=[hypothesis], languages=languages, dataset="apps")


def rows(data: Path, split: str, pairs: int, others: int, seed: int = 0) -> Iterator[Segment]:
    """For each language, `pairs` pairs of siblings, each with both translations, and `others` strings of any kind.

    In training, some rows go into English, and some of the other strings meet an unrelated one of like length.
    """
    rng, found = random.Random(seed), strings(data, split)
    groups = siblings(found)
    for language in sorted({key for string in found for key in string} - {"en"}):

        def languages(language: str = language) -> tuple[str, str]:
            return (language, "en") if split == "train" and rng.random() < 0.15 else ("en", language)

        for group in rng.sample(groups, min(pairs, len(groups))):
            a, b = rng.sample(group, 2)
            if language in a and language in b and a[language].lower() != b[language].lower():
                pair = languages()
                yield from (row(a, pair), row(a, pair, b), row(b, pair), row(b, pair, a))
        drawn = [string for string in rng.sample(found, min(others, len(found))) if language in string]
        drawn.sort(key=lambda string: len(string["en"]))
        for string, neighbour in zip(drawn, [*drawn[1:], drawn[0]], strict=True):
            yield row(string, pair := languages())
            if split == "train" and rng.random() < 0.25 and string[language] != neighbour[language]:
                yield row(string, pair, neighbour)
