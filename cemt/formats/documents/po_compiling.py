"""Whether a fuzzy message may be switched on without breaking `msgfmt --check`, which passes over fuzzy ones.

This holds whichever checks are on, so it errs on the safe side: the directives must be the source's, to the letter.
"""

import re

from cemt.formats.documents.po import Message

_PRINTF = r"%(?:\([^)]*\)?)?[^a-zA-Z%]*[hlLqjztI]*.?"
_BRACES = r"\{\{|\}\}|\{[^{}]*\}|[{}]"
_DIRECTIVES = {
    **dict.fromkeys(("c", "objc", "python", "php", "javascript"), _PRINTF),
    **dict.fromkeys(("python-brace", "csharp"), _BRACES),
    **dict.fromkeys(("qt", "qt-plural", "kde"), r"%L?(?:\d+|n)"),
}
_ANY_DIRECTIVE = re.compile(r"[%{}$~]")
_OFTEN = 5  # a plural form that serves fewer counts may leave the count out


def surely_compiles(message: Message, plural_counts: dict[int, list[int]] | None) -> bool:
    """`plural_counts` are the header's, as `Catalogue.plural_counts` gives them."""
    singular, plural = message.strings["msgid"], message.strings.get("msgid_plural")
    translations = message.translations()
    source = singular if plural is None else plural
    if len({(text.startswith("\n"), text.endswith("\n")) for text in (singular, source, *translations)}) > 1:
        return False
    if plural is not None and len(translations) != len(plural_counts or ()):
        return False
    is_rare = [len(counts) < _OFTEN for counts in plural_counts.values()] if plural and plural_counts else [False]
    flags = (re.fullmatch(r"(?!no-)(?:possible-)?(.+)-format", flag) for flag in message.flags())
    return all(
        _fits(flag[1], source, translation, may_omit)
        for flag in filter(None, flags)
        for translation, may_omit in zip(translations, is_rare, strict=True)
    )


def _fits(language: str, source: str, translation: str, may_omit: bool) -> bool:
    if language not in _DIRECTIVES:
        return not _ANY_DIRECTIVE.search(source + translation)
    wanted, found = (
        [each for each in re.findall(_DIRECTIVES[language], text, re.DOTALL) if each not in ("%%", "{{", "}}")]
        for text in (source, translation)
    )
    is_named = all(each.startswith(("%(", "{")) for each in wanted)
    if may_omit and not found and (language == "c" or (is_named and language.startswith("python"))):
        return True
    if is_named or _DIRECTIVES[language] != _PRINTF:
        return set(found) == set(wanted) and not {"{", "}"} & set(found)
    numbered = [each if "$" in each else f"%{number}${each[1:]}" for number, each in enumerate(wanted, 1)]
    can_be_numbered = language != "python" and not re.search(r"[*m]", "".join(wanted))
    return found == wanted or (can_be_numbered and sorted(found) == sorted(numbered))
