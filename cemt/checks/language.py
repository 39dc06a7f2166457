"""A translation in the wrong language."""

from collections import Counter, deque
from collections.abc import Iterator

from cemt.checks.text.languages import COMMON, english_name, evidence, has_kana, identify
from cemt.checks.text.marks import masked
from cemt.checks.text.pair import Side, sides
from cemt.checks.text.scripts import foreign_letters, left_in_script, letters_of, other_chinese
from cemt.checks.text.words import size
from cemt.corpus.findings import Finding
from cemt.corpus.records import Segment

_LEAST, _LEAST_OWN = 18, 12  # letters, in all and in the words that are not the source's
_SURE = 60  # letters from which any language counts; before, only the common ones
# The lead in `evidence` that another language needs over the expected one. It needs more in a short text, and more
# again over a language that is not common, which the identifier knows less well.
_LEAD, _MORE, _SHORT = 1.6, 1.0, 30
_NEIGHBOURS, _AGREEING, _AGREEMENT = 8, 3, 0.75  # of the last so many, this many and this share set a language
# Technical words in any language pass for English, so it takes one of these as well.
_ENGLISH = {"the", "of", "and", "is", "are", "was", "were", "has", "have", "with", "this", "that", "you", "not", "it"}
_FAMILIES = (  # too alike for the identifier to tell apart
    "bs hr sr cnr sl", "cs sk", "da nb nn", "id ms jv su", "es gl ast an", "pt gl", "ca oc", "af nl", "de lb",
    "hi mr ne bh sa mai", "bn as", "fa ps ur", "xh zu", "rw rn", "bg mk sr", "dz bo", "en sco", "he yi", "am ti",
    "ky kk ru",
)  # fmt: skip


def language(segment: Segment) -> Iterator[Finding]:
    """The translation is not in the stated language, or not in its script."""
    source, translation = sides(segment)
    if not (translation.tag and translation.language) or source.folded == translation.folded:  # see `copied`
        return
    expected = english_name(translation.language)
    if guess := _other_language(source, translation, translation.language):
        yield Finding("language", f"The translation seems to be in {english_name(guess)}, not {expected}.")
    elif span := foreign_letters(translation.prose, translation.tag, source.text):
        message = f"The translation has {translation.quote(*span)}, which is not in the alphabet of {expected}."
        yield translation.finding("language", message, *span)
    elif span := left_in_script(translation.prose, translation.tag, source.prose):
        yield translation.finding("language", f"The translation has {translation.quote(*span)}, untranslated.", *span)
    elif _lacks_script(source, translation, translation.tag):
        yield Finding("language", f"The translation is not in the script of {expected}.")
    elif kind := other_chinese(translation.prose, translation.tag):
        yield Finding("language", f"The translation is in {kind} characters, which {translation.tag} does not use.")


class Neighbours:
    """Stands in for a language that is not stated: that of the file's translations before. It never reads ahead."""

    def __init__(self) -> None:
        self._last: deque[str] = deque(maxlen=_NEIGHBOURS)
        self._file: str | None = None

    def __call__(self, segment: Segment) -> Iterator[Finding]:
        source, translation = sides(segment)
        if segment.file != self._file:
            self._file = segment.file
            self._last.clear()
        if translation.tag or translation.size < _LEAST or source.folded == translation.folded:
            return
        for usual, count in Counter(self._last).most_common(1):
            settled = count >= max(_AGREEING, _AGREEMENT * len(self._last))
            if settled and (guess := _other_language(source, translation, usual)):
                here, before = english_name(guess), english_name(usual)
                yield Finding("language", f"The translation seems to be in {here}, and those before it in {before}.")
        if own := identify(translation.prose):
            self._last.append(own)


def _own(source: Side, translation: Side) -> str:
    """The translation without the words that it takes over from the source: names and terms, as a rule."""
    shared = {word.folded for word in source.words if len(word.folded) > 1}
    return masked(translation.prose, ((word.start, word.end) for word in translation.words if word.folded in shared))


def _lacks_script(source: Side, translation: Side, tag: str) -> bool:
    letters = letters_of(tag)
    return letters is not None and not letters.search(translation.prose) and size(_own(source, translation)) >= _LEAST


def _other_language(source: Side, translation: Side, expected: str) -> str | None:
    """The text must lean to one other language, and so must the words that it does not take from the source."""
    if translation.size < _LEAST or not (guess := _rival(translation.prose, translation.size, expected)):
        return None
    if guess == "en" and _ENGLISH.isdisjoint(word.folded for word in translation.words):
        return None
    own = _own(source, translation)
    if guess == source.language and _left_as_it_was(translation, own):
        return guess
    return guess if size(own) >= _LEAST_OWN and _rival(own, size(own), expected) else None


def _rival(text: str, length: float, expected: str) -> str | None:
    scores = evidence(text)
    if expected not in scores:
        return None
    alike = {expected, *(each for family in map(str.split, _FAMILIES) if expected in family for each in family)}
    rival = max(sorted((scores.keys() if length >= _SURE else COMMON) - alike, reverse=True), key=scores.__getitem__)
    lead = scores[rival] - max(scores[each] for each in ({expected} if expected in COMMON else alike & scores.keys()))
    if {rival, expected} == {"ja", "zh"} and not has_kana(text) and (rival == "ja" or _is_japanese_script(text)):
        return None
    return rival if lead > _LEAD + _MORE * ((length < _SHORT) + 2 * (expected not in COMMON)) else None


def _is_japanese_script(text: str) -> bool:
    """Whether Japanese has all its letters, as it has not for most Chinese."""
    return all(letter.encode("cp932", "ignore") for letter in text if letter.isalpha())


def _left_as_it_was(translation: Side, own: str) -> bool:
    """Nearly all of it is the source's, and is prose and not names."""
    plain = sum(translation.prose[word.start : word.end].islower() for word in translation.words)
    return plain >= 6 and size(own) < 0.2 * translation.size
