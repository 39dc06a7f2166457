"""A negation that is lost or added."""

import re
from collections.abc import Iterator
from functools import lru_cache

from cemt.checks.text.marks import Fault
from cemt.checks.text.sides import Side
from cemt.checks.text.words import word_lists
from cemt.corpus.normalizing import composed

_LONGEST = 160  # letters; a longer text has too many ways to turn a negation round
_FREEST = 1.4  # ratio of the lengths; beyond it the translation is a free one, or `too_short`
_NOT_DENYING = re.compile(  # questions, "not only", "nothing but", "don't forget", "no more than" and the like
    r"[?？؟]|(.)不\1|而不是|しか|밖에|\b(?:not (?:only|just)|or not|until|nicht nur|no s[oó]lo|non solo|não só"
    r"|nu (?:numai|doar)|decât|niet alleen|не (?:только|менее|более|менше|більше|позднее|пізніше)"
    r"|(?:not|don.t) (?:forget|hesitate|worry|far|bad)|(?:oubli|hésit|inquiét?)\w+ pas"
    r"|no (?:olvide|dude|hay problema)s?|kein problem|pas de (?:problème|souci)|unutma\w*|не забудь(?:те)?)\b",
    re.IGNORECASE,
)
_COMMA = re.compile("[,，—]")
_UNSPACED = ("zh", "ja", "ko")


def negation(source: Side, translation: Side) -> Iterator[Fault]:
    """One text plainly negates, and the other has nothing negative."""
    shorter, longer = sorted((source.size, translation.size))
    if source.prose == translation.prose or longer > _LONGEST or longer > _FREEST * shorter + 12:
        return
    recast = len(_COMMA.findall(translation.prose)) < len(_COMMA.findall(source.prose))  # as idioms are
    for side in [source] if recast else [source, translation]:
        word = knows_negations(side) and _patterns(side.language)[0].search(side.prose)
        if word and not _NOT_DENYING.search(side.prose) and not may_negate(side.other, weakly=side is translation):
            has = f"The {side.name} has {side.quote(*word.span())}"
            yield Fault(f"{has}, and the {side.other.name} seems to have no negation.", word.span(), side.name)


def knows_negations(side: Side) -> bool:
    return side.language in word_lists("negatives")


def may_negate(side: Side, weakly: bool = True) -> bool:
    """False only if the language's negations are known, and the text has nothing negative about it."""
    if not knows_negations(side):
        return True
    text = composed(re.sub(" " if side.language in _UNSPACED else "[_&]", "", side.prose))
    return any(pattern.search(text) for pattern in _patterns(side.language)[: None if weakly else 2])


@lru_cache(64)
def _patterns(language: str) -> list[re.Pattern[str]]:
    """For the plain, the other and the weak negations."""
    patterns = []
    for words in word_lists("negatives")[language].values():
        choices = "|".join(word.removesuffix("*") + (r"\w*" if word.endswith("*") else "") for word in words.split())
        patterns.append(re.compile(choices if language in _UNSPACED else rf"(?<!\w)(?:{choices})(?!\w)", re.IGNORECASE))
    return patterns
