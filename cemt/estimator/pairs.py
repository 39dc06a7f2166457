"""The language pairs that each get a cut and a calibration of their own."""

from functools import lru_cache

from babel.core import get_global

from cemt.corpus.languages import UNKNOWN, pair_name, parse_tag

UNSTATED = pair_name(None)


@lru_cache(1024)
def _pair_of(source: str, target: str) -> str:
    tag, likely = parse_tag(target), get_global("likely_subtags")
    usual = likely.get(f"{tag.language}_{tag.likely_script}") or likely.get(tag.language, "")
    name = pair_name((source, target))
    return name if tag.region in (None, usual.rpartition("_")[2]) else f"{name}-{tag.region}"


def pair_of(languages: tuple[str, str] | None) -> str:
    """A name such as "en-de", which en-US to de-DE has too.

    Each locale has its own reviewers, so a target region other than the language's usual one counts: "en-pt-PT".
    """
    return _pair_of(*(languages or (UNKNOWN, UNKNOWN)))


def pair_title(pair: str) -> str:
    return "languages not stated" if pair == UNSTATED else pair


def may_be_same(first: str, second: str) -> bool:
    """Whether two pairs' names differ only in languages that are not stated."""
    sides = zip(first.split("-", 1), second.split("-", 1), strict=True)
    return all(one == other or UNKNOWN in (one, other) for one, other in sides)
