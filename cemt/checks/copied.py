"""A translation that repeats its source."""

from collections.abc import Iterator

import regex

from cemt.checks.text.languages import identify
from cemt.checks.text.marks import Fault
from cemt.checks.text.sides import Side
from cemt.checks.text.words import fold, word_lists
from cemt.corpus.languages import parse_tag

# A command's synopsis, options, paths, file names and identifiers, which no language translates.
_CODE = regex.compile(
    r"\A\s{0,9}(?:[a-z][\w-]*+ ){1,3}(?:[-<\ufffc]\S*+ ){0,9}\[[\s\S]*"
    r"|(?<!\S)(?:--?\w\S*+|(?=\S{0,80}?(?:[\w\ufffc][_/\\.=@+]\w|\w-\w+-\w|\p{L}\d|\p{Ll}\p{Lu}|\w\(\)|[|\[]))\S++)"
)
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]+|\p{Lo}")
_SENTENCE = regex.compile(r"(?:^|(?<=[.!?] ))\p{Lu}[^.!?\n\"“”„«»]{12,400}[.!?](?= |$)")  # outside quotes
_MOST = 50  # sentences


def copied(source: Side, translation: Side) -> Iterator[Fault]:
    """The translation repeats the source, or one of its sentences, and there are words to translate."""
    if source.tag and translation.tag and source.language == translation.language:  # en-US to en-GB
        return
    prose = source.prose
    for name in sorted(filter(None, set(source.protected)), key=len, reverse=True):
        prose = prose.replace(name, " ")
    is_as_long = abs(source.size - translation.size) <= 0.5 * source.size
    if is_as_long and _letters(source.prose) == _letters(translation.prose):
        # "Album name" is "Albumname" in German, and "Linux system" is "Linux-System".
        is_compounded = source.prose.isascii() and len(translation.prose.split()) < len(source.prose.split()) <= 6
        if not is_compounded and _needs_translating(prose, source, translation):
            yield Fault("The translation repeats the source.")
        return
    for sentence in _SENTENCE.findall(prose)[:_MOST]:
        words = sentence.split()
        plain = sum(word.strip(".,!?").isalpha() and word.islower() for word in words)
        if plain >= max(3, 0.7 * len(words)) and (at := translation.prose.find(sentence)) >= 0:
            span = at, at + len(sentence)
            yield Fault(f"The translation repeats the source's {translation.quote(*span)}.", span)
            return


def _letters(text: str) -> str:
    """Case, spacing, marks and numbers make no translation; a text that has nothing else may well be copied."""
    return "".join(filter(str.isalpha, fold(text)))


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
        return any(forms.intersection(word_lists("english")[kind].split()) for kind in kinds)
    return (other_script and not text.isascii()) or (len(plain) > 2 and identify(text) == source.language)
