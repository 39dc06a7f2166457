"""A team's list of the findings that it has seen and does not want again."""

from itertools import product

from cemt.checks.signature import digest
from cemt.corpus.findings import Finding
from cemt.corpus.normalizing import single_spaced
from cemt.corpus.records import Segment
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.documents.table import read_list

_FIELDS = ("source", "translation", "text")  # `text` is what a finding marks
_HEADINGS = {"flag": "flag", "flags": "flag", "text": "text"}  # beyond the usual ones of a table


class IgnoreList:
    """A table with the column `flag`, and any of `source`, `translation` and `text`. A blank cell matches anything.

    The table that `cemt check -o` writes is one, so a team can keep the rows that are false alarms.
    """

    def __init__(self, path: StrPath) -> None:
        self._rules: set[tuple[str, ...]] = set()
        expected = "`flag`, and `source`, `translation` or `text`"
        try:
            rows = list(read_list(path, [{"flag"}, set(_FIELDS)], expected, own_roles=_HEADINGS))
        except InputError as error:  # --encoding is not for this table, which cemt may have written
            raise InputError(str(error).partition(", or name its encoding")[0]) from None
        for origin, row in rows:
            texts = [_plain(row.get(field, "")) for field in _FIELDS]
            flags = row.get("flag", "").replace(",", " ").split()
            if flags and not any(texts):
                raise InputError(f"{origin}: name a text; to switch a check off, use --skip-checks")
            self._rules.update((flag.lower().replace("-", "_"), *texts) for flag in flags)

    @property
    def flags(self) -> set[str]:
        return {flag for flag, *_ in self._rules}

    @property
    def digest(self) -> str:
        return digest(repr(sorted(self._rules)))

    def has(self, segment: Segment, finding: Finding) -> bool:
        source, translation = segment.source or "", segment.hypotheses[0].text
        marked = (source if finding.side == "source" else translation)[finding.start : finding.end]
        cells = (("", _plain(text)) for text in (source, translation, marked))  # that a matching row may have
        return not self._rules.isdisjoint(product([finding.flag], *cells))


def _plain(text: str) -> str:
    """A spreadsheet may change the spacing, and puts an apostrophe before a cell that starts like a formula."""
    return single_spaced(text).removeprefix("'")
