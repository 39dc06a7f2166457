"""How much is accepted and how much is left to review, in segments and source words: the units of a quote."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache

import msgspec
import regex

from cemt.corpus.tokens import UNSPACED

_CHARACTER = rf"[[{UNSPACED}ｰ]&&\p{{L}}]"
_BETWEEN = r"[\s\u200b—、。，；：！？（）「」『』・]"


@cache
def _word_pattern() -> regex.Pattern[str]:
    return regex.compile(rf"{_CHARACTER}|[\p{{L}}\p{{N}}][^{_BETWEEN}{_CHARACTER}]*", regex.V1)


def volume_of(source: str | None, translation: str) -> int:
    """The words that a segment is priced by: those of its source or, without one, of its translation.

    As in CAT tools, a word is what stands between spaces, if it has a letter or a digit. In Chinese, Japanese, Thai and
    other scripts without spaces, each character counts as a word.
    """
    return len(_word_pattern().findall(translation if source is None else source))


class Volume(msgspec.Struct):
    """An amount of text."""

    segments: int = 0
    words: int = 0


class Split(msgspec.Struct):
    """An amount of text by verdict."""

    accept: Volume = msgspec.field(default_factory=Volume)
    review: Volume = msgspec.field(default_factory=Volume)

    def __str__(self) -> str:
        accept, review = self.accept, self.review
        share = f" ({review.words / (accept.words + review.words):.0%})" if accept.words + review.words else ""
        return (
            f"{accept.segments:,} to accept and {review.segments:,} to review;"
            f" in source words, {accept.words:,} and {review.words:,}{share}"
        )


class Tally(msgspec.Struct):
    """The sums of a job. As a string, it has a line for each file, if there are several, and one for them all."""

    total: Split = msgspec.field(default_factory=Split)
    files: dict[str, Split] = {}  # of the segments that name their file
    flags: dict[str, int] = {}  # the segments that have each

    def add(self, accepted: bool, words: int, file: str | None, flags: Iterable[str]) -> None:
        """Count one segment."""
        for split in (self.total, *([] if file is None else [self.files.setdefault(file, Split())])):
            volume = split.accept if accepted else split.review
            volume.segments += 1
            volume.words += words
        for flag in flags:
            self.flags[flag] = self.flags.get(flag, 0) + 1

    def __str__(self) -> str:
        files = [f"{file}: {split}" for file, split in self.files.items()]
        lines = [*files, f"in all: {self.total}"] if len(files) > 1 else [str(self.total)]
        return "\n".join([*lines, f"flagged: {by_flag(self.flags)}"] if self.flags else lines)


def by_flag(counts: Mapping[str, int]) -> str:
    """As in "12 number, 3 tag"."""
    return ", ".join(f"{count:,} {flag}" for flag, count in Counter(counts).most_common())
