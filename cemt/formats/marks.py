"""A reviewer's marks as people type them: yes or no, and an error's severity."""

import re
import unicodedata

from cemt.corpus.findings import Severity
from cemt.errors import InputError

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
    return re.sub(r"[\s\ufe0f]|(?<=[a-z])[-/_]", "", unicodedata.normalize("NFKC", cell).lower())
