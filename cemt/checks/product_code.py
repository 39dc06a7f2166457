"""Codes of capitals and digits, such as AB-220X. Their digits are a matter for `number`."""

import re
from collections.abc import Iterator

from cemt.checks.text.pair import Side, comparable
from cemt.corpus.findings import Finding
from cemt.corpus.records import Segment

_CODE = re.compile(r"(?<![A-Za-z\d-])[A-Z\d]{1,20}+(?:-[A-Z\d]{1,20}+){0,6}+(?![A-Za-z\d])")
_NO_CODE = re.compile(r"[A-Z-]*\d?[A-Z-]*|[\d-]+[A-Z]*|.{,3}|[A-Z]{3,}-?\d\d")  # a term or a measure


def product_code(segment: Segment) -> Iterator[Finding]:
    """A code of capitals and digits has other letters, or is lost."""
    if not (pair := comparable(segment)) or not (old := _codes(pair.source)):
        return
    source, translation = pair
    new = _codes(translation)
    by_digits = {_digits(code): match for code, match in new.items() if code not in old}
    for code, match in old.items():
        if code in new:
            continue
        if other := by_digits.get(_digits(code)):
            message = f"The source has the code “{match[0]}”, but the translation has “{other[0]}”."
            yield translation.finding("product_code", message, *other.span())
        elif len(_digits(code)) > 2 and not new.keys() - old.keys() and _digits(code) not in _digits(translation.text):
            yield source.finding("product_code", f"The translation lacks the code “{match[0]}”.", *match.span())


def _codes(side: Side) -> dict[str, re.Match[str]]:
    """By their letters and digits."""
    matches = (match for match in _CODE.finditer(side.prose) if not _NO_CODE.fullmatch(match[0]))
    return {match[0].replace("-", ""): match for match in matches}


def _digits(code: str) -> str:
    return re.sub(r"\D", "", code)
