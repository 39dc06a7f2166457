"""Faults that send a translation to review whatever its confidence."""

import unicodedata

from cemt.corpus.records import Segment


def flags(segment: Segment) -> list[str]:
    """Of the first hypothesis: "empty" if it leaves a source untranslated, "copied" if it repeats the source's text."""
    source, text = segment.source, segment.hypotheses[0].text
    if not text.strip():
        return ["empty"] if source is None or source.strip() else []
    if source is not None and (letters := _letters(text)) and letters == _letters(source):
        return ["copied"]
    return []


def _letters(text: str) -> str:
    """Case, spacing, marks and numbers make no translation; a text that has nothing else may well be copied."""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKC", text).casefold()))
