"""Single values as people and programs write them: language tags, scores, yes and no, and an error's severity."""

import math
import re

from cemt.corpus.findings import Severity
from cemt.corpus.languages import UNKNOWN
from cemt.corpus.normalizing import plain
from cemt.errors import InputError

_TAG = re.compile(r"[a-z]{2,3}([-_@][a-z0-9]{2,8})*", re.IGNORECASE)
_CASED = r"[a-z]{2,3}(?:[-_][A-Z][a-z]{3})?(?:[-_](?:[A-Z]{2}|\d{3}))?"  # as in zh-Hant-TW
_PAIRS = (
    re.compile(r"([\w@-]+?)(?:\s*(?:->|[,;:/|>→–])\s*|\s+(?:to\s+|-\s+)?)([\w@-]+)"),
    re.compile(rf"({_CASED})[-_]({_CASED})"),
    re.compile(r"([A-Z]{2,3})[-_]([A-Z]{2,3})"),
    re.compile(r"([a-z]{2,3}[-_][a-z]{2})-([a-z]{2,3}[-_][a-z]{2})", re.IGNORECASE),
)
# With the TRUE and FALSE that spreadsheets write in each language. "x" is in neither: it is a tick or a cross.
_YES = (
    "1 1.0 1,0 yes y true ok okay keep kept pass passed correct good accept accepted approved ✓ ✔ ✅"
    " ja j wahr waar oui vrai sí si sì verdadero vero sim verdadeiro tak prawda ano да истина はい 是 예"
)
_NO = (
    "0 0.0 0,0 no n false nok notok notkept fail failed wrong incorrect bad reject rejected ✗ ✘ ❌"
    " nein falsch nee onwaar nej non faux falso não nie fałsz ne нет ложь いいえ 否 아니요"
)
_SEVERITIES: dict[Severity | None, str] = {
    None: "none noerror ok na neutral preferential preference kudos",
    "minor": "minor low",
    "major": "major high critical severe serious blocker",
}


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


def parse_score(text: str, origin: str) -> float:
    """A number as a program or a spreadsheet writes it; a comma is always a decimal mark."""
    try:
        value = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        raise InputError(f"{origin}: expected a number, but found {text!r}") from None
    if not math.isfinite(value):
        raise InputError(f"{origin}: the score is {text.strip()}; it must be a finite number")
    return value


def parse_kept(cell: str, origin: str) -> float:
    """1 for yes and 0 for no."""
    word = _folded(cell)
    if word not in _YES.split() and word not in _NO.split():
        raise InputError(
            f"{origin}: kept is yes or no (or 1 or 0), not {cell.strip()!r}; turn ratings on a scale into yes and no"
        )
    return float(word in _YES.split())


def parse_severity(cell: str, origin: str) -> Severity | None:
    """None where the cell is empty, or names something that is no error."""
    word = _folded(cell)
    for severity, words in _SEVERITIES.items():
        if not word or word in words.split():
            return severity
    raise InputError(f"{origin}: a severity is none, neutral, minor, major or critical, not {cell.strip()!r}")


def _folded(cell: str) -> str:
    """Without case, spaces, an emoji's variation selector, or the signs within "N/A" and "no-error"."""
    return re.sub(r"[\s\ufe0f]|(?<=[a-z])[-/_]", "", plain(cell).lower())
