"""Words put back together as text."""

from collections.abc import Sequence

import regex

from cemt.corpus.tokens import CJK

_UNSPACED = rf"[{CJK}、。，！？]"


def join_words(words: Sequence[str]) -> str:
    """With spaces between them, except within Chinese and Japanese, where an encoder would read those as meant."""
    return regex.sub(rf"(?<={_UNSPACED}) (?={_UNSPACED})", "", " ".join(words))
