"""What a translation has to keep as it is: addresses, product codes and protected text."""

import re
from collections.abc import Iterator

from cemt.checks.text.marks import Fault
from cemt.checks.text.sides import Side
from cemt.checks.text.words import quoted
from cemt.corpus.normalizing import single_spaced

_MOST = 50  # lost addresses that are looked for
# An address that stands for any, as name@example.com does, and the same in the translation's language
_EXAMPLE = re.compile(r"(?:(?P<user>[^@/]+)@)?(?:[\w-]+\.)*example\.(?:com|org|net)")
_ANYONE = re.compile(r"(?:your|user|first)?[._-]?(?:name|user|you|me|someone|e?mail|example|john|jane).*")
_LOCAL_EXAMPLE = re.compile(
    r"(?:[^@/]+@)?(?:[\w-]+\.)*(?:beispiel|e[jx]empl[eou]|esempio|voorbeeld|e(?:x|ks)empel|esimerkki|pr[iz]y?klad|"
    r"primj?er|pelda|ornek|contoh)\.[a-z.]+"
)
_CODE = re.compile(r"(?<![A-Za-z\d-])[A-Z\d]{1,20}+(?:-[A-Z\d]{1,20}+){0,6}+(?![A-Za-z\d])")
_NO_CODE = re.compile(r"[A-Z-]*\d?[A-Z-]*|[\d-]+[A-Z]*|.{,3}|[A-Z]{3,}-?\d\d")  # a term or a measure
_INLINE_CODE = re.compile(r"(?<![`\w])`([^`'\s][^`'\n]{0,200})`(?![`\w])")


def address(source: Side, translation: Side) -> Iterator[Fault]:
    """A URL or an e-mail address is changed, lost or added."""
    found = [{mark.key: mark for mark in side.marks if mark.kind == "address"} for side in (source, translation)]
    lost, added = ([mark for key, mark in a.items() if key not in b] for a, b in (found, found[::-1]))
    if lost:  # a tokeniser may have put spaces into it
        unspaced = "".join(translation.text.split())
        lost = [mark for mark in lost[:_MOST] if added or mark.text not in unspaced]
    for old, new in zip(lost, added, strict=False):
        example = ("@" in old.key) == ("@" in new.key) and _EXAMPLE.fullmatch(old.key)
        if not (example and (_LOCAL_EXAMPLE.fullmatch(new.key) or _ANYONE.fullmatch(example["user"] or ""))):
            message = f"The source has the address {quoted(old.text)}, but the translation has {quoted(new.text)}."
            yield Fault(message, new.span)
    for mark in lost[len(added) :]:
        yield Fault(f"The translation lacks the address {quoted(mark.text)}.", mark.span, "source")
    for mark in (each for each in added[len(lost) :] if re.search("[@/]|^www", each.text)):  # JD.com is a name
        yield Fault(f"The translation adds the address {quoted(mark.text)}.", mark.span)


def product_code(source: Side, translation: Side) -> Iterator[Fault]:
    """A code of capitals and digits has other letters, or is lost."""
    if not (old := _codes(source)):
        return
    new = _codes(translation)
    added = {_digits(code): match for code, match in new.items() if code not in old}
    for code, match in old.items():
        if code not in new and (other := added.get(_digits(code))):  # other digits are a matter for `number`
            yield Fault(f"The source has the code “{match[0]}”, but the translation has “{other[0]}”.", other.span())
        elif not added and len(_digits(code)) > 2 and _digits(code) not in _digits(translation.text):
            yield Fault(f"The translation lacks the code “{match[0]}”.", match.span(), "source")


def _codes(side: Side) -> dict[str, re.Match[str]]:
    """The codes such as AB-220X, by their letters and digits."""
    matches = (match for match in _CODE.finditer(side.prose) if not _NO_CODE.fullmatch(match[0]))
    return {match[0].replace("-", ""): match for match in matches}


def _digits(code: str) -> str:
    return re.sub(r"\D", "", code)


def protected(source: Side, translation: Side) -> Iterator[Fault]:
    """Text that the document marks as not to be translated, or Markdown's `code`, is missing."""
    code = _INLINE_CODE.findall(source.text)
    parts = [*(source.segment.protected or ()), *code]
    text = single_spaced(translation.text) if parts else ""
    for part in dict.fromkeys(parts):
        plain = single_spaced(part)
        kept = re.search(f"{re.escape(plain)}(?![a-z])", text) if part in code else plain in text
        if (start := source.text.find(part)) >= 0 and not kept:
            message = f"{quoted(part)} is not to be translated, and the translation lacks it."
            yield Fault(message, (start, start + len(part)), "source")
