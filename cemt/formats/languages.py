"""The languages of a segment, as files and users write them."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence

from cemt.corpus.languages import UNKNOWN, language_of
from cemt.corpus.records import Segment

logger = logging.getLogger(__name__)

_TAG = re.compile(r"[a-z]{2,3}([-_@][a-z0-9]{2,8})*", re.IGNORECASE)
_CASED = r"[a-z]{2,3}(?:[-_][A-Z][a-z]{3})?(?:[-_](?:[A-Z]{2}|\d{3}))?"  # as in zh-Hant-TW
_PAIRS = (
    re.compile(r"([\w@-]+?)(?:\s*(?:->|[,;:/|>→–])\s*|\s+(?:to\s+|-\s+)?)([\w@-]+)"),
    re.compile(rf"({_CASED})[-_]({_CASED})"),
    re.compile(r"([A-Z]{2,3})[-_]([A-Z]{2,3})"),
    re.compile(r"([a-z]{2,3}[-_][a-z]{2})-([a-z]{2,3}[-_][a-z]{2})", re.IGNORECASE),
)


def is_tag(text: str) -> bool:
    return bool(_TAG.fullmatch(text))


def pair(source: str | None, target: str | None) -> tuple[str, str] | None:
    """The value of `Segment.languages`, where either language may be missing."""
    first, second = ((tag or "").strip().replace("_", "-") or UNKNOWN for tag in (source, target))
    return None if first == second == UNKNOWN else (first, second)


def parse_pair(text: str) -> tuple[str, str] | None:
    """Two tags in one cell, such as `en-de`, `en-US-pt-BR` or `en > de`. None for anything else."""
    for pattern in _PAIRS:
        if (found := pattern.fullmatch(text.strip())) and all(map(is_tag, found.groups())):
            return pair(*found.groups())
    return None


def with_languages(segments: Iterable[Segment], given: Sequence[str]) -> Iterator[Segment]:
    """Fill in the languages that the file does not state."""
    warned = False
    for segment in segments:
        stated = segment.languages or (UNKNOWN, UNKNOWN)
        source, target = (other if own == UNKNOWN else own for own, other in zip(stated, given, strict=True))
        segment.languages = pair(source, target)
        if not warned and [language_of(source), language_of(target)] != [language_of(tag) for tag in given]:
            warned = True
            logger.warning(f"{segment.origin}: the file's own languages, {source} and {target}, are kept")
        yield segment
