"""URLs and e-mail addresses that differ."""

import re
from collections.abc import Iterator

from cemt.checks.text.pair import comparable
from cemt.checks.text.words import quoted
from cemt.corpus.findings import Finding
from cemt.corpus.records import Segment

_MOST = 50
# An address that stands for any, as name@example.com does, and the same in the translation's language
_EXAMPLE = re.compile(r"(?:(?P<user>[^@/]+)@)?(?:[\w-]+\.)*example\.(?:com|org|net)")
_ANYONE = re.compile(r"(?:your|user|first)?[._-]?(?:name|user|you|me|someone|e?mail|example|john|jane).*")
_LOCAL_EXAMPLE = re.compile(
    r"(?:[^@/]+@)?(?:[\w-]+\.)*(?:beispiel|e[jx]empl[eou]|esempio|voorbeeld|e(?:x|ks)empel|esimerkki|pr[iz]y?klad|"
    r"primj?er|pelda|ornek|contoh)\.[a-z.]+"
)


def address(segment: Segment) -> Iterator[Finding]:
    """A URL or an e-mail address is changed, lost or added."""
    if not (pair := comparable(segment)):
        return
    found = [{mark.key: mark for mark in side.marks if mark.kind == "address"} for side in pair]
    lost, added = ([mark for key, mark in a.items() if key not in b] for a, b in (found, found[::-1]))
    if lost:  # a tokeniser may have put spaces into it
        unspaced = "".join(pair.translation.text.split())
        lost = [mark for mark in lost[:_MOST] if added or mark.text not in unspaced]
    for old, new in zip(lost, added, strict=False):
        if _is_localised_example(old.key, new.key):
            continue
        message = f"The source has the address {quoted(old.text)}, but the translation has {quoted(new.text)}."
        yield pair.translation.finding("address", message, new.start, new.end)
    for mark in lost[len(added) :]:
        yield pair.source.finding(
            "address", f"The translation lacks the address {quoted(mark.text)}.", mark.start, mark.end
        )
    for mark in (each for each in added[len(lost) :] if re.search("[@/]|^www", each.text)):  # JD.com is a name
        yield pair.translation.finding(
            "address", f"The translation adds the address {quoted(mark.text)}.", mark.start, mark.end
        )


def _is_localised_example(old: str, new: str) -> bool:
    if not (example := _EXAMPLE.fullmatch(old)) or ("@" in old) != ("@" in new):
        return False
    return bool(_LOCAL_EXAMPLE.fullmatch(new) or _ANYONE.fullmatch(example["user"] or ""))
