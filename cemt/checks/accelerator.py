"""The mark of a menu's or a button's access key, as in &File and _Open."""

from collections.abc import Iterator

import regex

from cemt.checks.text.pair import comparable
from cemt.corpus.findings import Finding
from cemt.corpus.records import Segment

# Within a word that starts with a capital, so that neither R&D nor file_name has one
_LABEL = regex.compile(r"(?<!\S)(?:([&_])\p{L}\p{Ll}*|\p{Lu}\p{Ll}*([&_])\p{Ll}+)(?![\w&;=(-]|\.\w)")
_LONGEST = 80  # characters of a label


def accelerator(segment: Segment) -> Iterator[Finding]:
    """The source marks an access key with & or _, and the translation marks none, or several."""
    if len(segment.source or "") > _LONGEST or not (pair := comparable(segment)):
        return
    source, translation = pair
    if (label := _LABEL.search(source.prose)) and source.text.count(sign := label[1] or label[2]) == 1:
        marked = len(regex.findall(rf"{sign}(?!\w+;)\w", translation.text.replace(sign * 2, "")))
        if marked != 1:
            message = f"The source marks one access key with “{sign}”, and the translation marks {marked or 'none'}."
            yield source.finding("accelerator", message, *label.span())
