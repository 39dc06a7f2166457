"""A translation that repeats its source."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

import regex

from cemt.checks.text.languages import identify
from cemt.checks.text.pair import Side, comparable
from cemt.checks.text.words import fold, word_lists
from cemt.corpus.findings import Finding
from cemt.corpus.languages import parse_tag
from cemt.corpus.records import Segment

# A command's synopsis, options, paths, file names and identifiers, which no language translates.
_CODE = regex.compile(
    r"\A\s{0,9}(?:[a-z][\w-]*+ ){1,3}(?:[-<\ufffc]\S*+ ){0,9}\[[\s\S]*"
    r"|(?<!\S)(?:--?\w\S*+|(?=\S{0,80}?(?:[\w\ufffc][_/\\.=@+]\w|\w-\w+-\w|\p{L}\d|\p{Ll}\p{Lu}|\w\(\)|[|\[]))\S++)"
)
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]+|\p{Lo}")
_SENTENCE = regex.compile(r"(?:^|(?<=[.!?] ))\p{Lu}[^.!?\n\"“”„«»]{12,400}[.!?](?= |$)")
_MOST = 50  # sentences


def copied(segment: Segment) -> Iterator[Finding]:
    """The translation repeats the source, or one of its sentences, and there are words to translate."""
    if not (pair := comparable(segment)):
        return
    source, translation = pair
    if source.tag and translation.tag and source.language == translation.language:  # en-US to en-GB
        return
    prose = _without(source.prose, segment.protected or ())
    if abs(source.size - translation.size) <= 0.5 * source.size and _letters(source.prose) == _letters(
        translation.prose
    ):
        if not _is_compounded(source, translation) and _needs_translating(prose, source, translation):
            yield Finding("copied", "The translation repeats the source.")
    elif span := _sentence_left(prose, translation):
        yield translation.finding("copied", f"The translation repeats the source's {translation.quote(*span)}.", *span)


def _sentence_left(source: str, translation: Side) -> tuple[int, int] | None:
    """A sentence of plain words that stands as it was, outside quotation marks."""
    for sentence in islice(_SENTENCE.findall(source), _MOST):
        words = sentence.split()
        plain = sum(word.strip(".,!?").isalpha() and word.islower() for word in words)
        if plain >= max(3, 0.7 * len(words)) and (at := translation.prose.find(sentence)) >= 0:
            return at, at + len(sentence)
    return None


def _is_compounded(source: Side, translation: Side) -> bool:
    """As "Album name" is in German's "Albumname", and "Linux system" in "Linux-System"."""
    return source.prose.isascii() and len(translation.prose.split()) < len(source.prose.split()) <= 6


def _letters(text: str) -> str:
    """Case, spacing, marks and numbers make no translation; a text that has nothing else may well be copied."""
    return "".join(filter(str.isalpha, fold(text)))


def _without(text: str, names: Iterable[str]) -> str:
    for name in sorted(filter(None, set(names)), key=len, reverse=True):
        text = text.replace(name, " ")
    return text


def _needs_translating(text: str, source: Side, translation: Side) -> bool:
    words = _WORD.findall(_CODE.sub(lambda match: " " if _letters(match[0]).isascii() else match[0], text))
    plain = [word for word in words if not word.isupper() and (len(word) > 2 or not word.isascii() or len(words) > 1)]
    if not plain:
        return len(words) > 2 and identify(text.lower()) is not None  # a sentence in capitals, and not acronyms
    if not (source.tag and translation.tag):
        return True
    if len(plain) > 1 and not all(word[0].isupper() for word in plain):
        return True
    # A single word or a name may be the same in both languages.
    other_script = parse_tag(source.tag).likely_script != parse_tag(translation.tag).likely_script
    if source.language == "en":
        forms = {form for word in map(str.lower, plain) for form in (word, word.removesuffix("s"))}
        kinds = ["translated", "borrowed"] if other_script and len(plain) == 1 else ["translated"]
        return any(forms & _english(kind) for kind in kinds)
    return (other_script and not text.isascii()) or (len(plain) > 2 and identify(text) == source.language)


@cache
def _english(kind: str) -> set[str]:
    return set(word_lists("english")[kind].split())
