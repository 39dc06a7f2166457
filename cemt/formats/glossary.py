"""Glossaries, as a table or TBX: for each concept, its terms in each language."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple
from xml.etree import ElementTree

from babel import Locale

from cemt.corpus.languages import language_of
from cemt.corpus.normalizing import plain
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.documents.spreadsheet import find_tables
from cemt.formats.lines import ENCODING, extension, name_of, open_bytes

logger = logging.getLogger(__name__)

SOURCE, TARGET = "source", "target"  # in place of languages, where a table names none

_HEADINGS = {
    SOURCE: r"(source|src|original)( term| text)?|term",
    TARGET: r"(target|tgt|translation|translated|required|preferred|approved)( term| text| translation)?",
    "forbidden": r"(is )?(forbidden|banned|deprecated|prohibited|avoid|do not use)( (term|target|translation)s?)?",
    "keep": r"dnt|keep|do not translate|don t translate|untranslatable|non ?translatable|protected",
    "translatable": r"translat(e|able)",
    "status": r"(term |usage )?(status|type|kind|rule)|usage|action|mode",
}
_STATUSES = {
    "forbidden": rf"{_HEADINGS['forbidden']}|forbid|superseded|rejected|obsolete|not ?recommended",
    "keep": rf"{_HEADINGS['keep']}|(brand|product|proper)( name)?|name|no ?translate|not translatable",
    "required": r"|required?|preferred|approved|admitted|allowed|mandatory|standardi[sz]ed|term|translate|use",
}
_YES, _NO = ("yes", "y", "true", "1", "x"), ("", "no", "n", "false", "0")
_EXPECTED = "the glossary's columns, such as source,target,status or en,de"
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


class Term(NamedTuple):
    language: str  # a tag, or SOURCE or TARGET
    text: str
    forbidden: bool = False


@dataclass
class Entry:
    terms: list[Term] = field(default_factory=list)
    keep: bool = False  # a name that is not to be translated


def read_glossary(path: StrPath, encoding: str = ENCODING) -> tuple[list[str], list[Entry]]:
    """The languages, with the source's first as far as the file says, and the entries."""
    languages, entries = _read_tbx(path) if extension(path) in ("tbx", "xml") else _read_table(path, encoding)
    if not entries:
        raise InputError(f"{name_of(path)}: the glossary has no terms")
    return languages, entries


def _words(text: str) -> str:
    return " ".join(re.sub(r"[\W_]", " ", text.lower()).split())


def _status(text: str) -> str | None:
    words = re.sub(r"term admn sts$|(?<=[a-z])term$", "", _words(text))
    return next((status for status, pattern in _STATUSES.items() if re.fullmatch(pattern, words)), None)


def _role(heading: str) -> str | None:
    """One of _HEADINGS, or a language tag."""
    heading = plain(heading.strip()[:100])
    for role, pattern in _HEADINGS.items():
        if re.fullmatch(pattern, _words(re.sub(r"\(.*\)|\[.*\]", "", heading))):
            return role
    tag = re.fullmatch(r"(?!pos$)([a-z]{2,3})([-_]\w{2,4}){0,2}", heading.lower())
    if tag and (language_of(heading) if tag[2] else tag[1]) in _names()[0].values():  # "cat" and "est" are words
        return heading.lower().replace("_", "-")
    return _named_language(heading)


def _named_language(heading: str) -> str | None:
    """The tag for "German", "English (US)" or "Chinese (Simplified, China)". "English (notes)" is no language."""
    languages, qualifiers = _names()
    name, *details = (part.strip() for part in re.split(r"[(\[,]", heading.lower().rstrip(")]")))
    if name not in languages:
        return None
    if len(details) == 1 and language_of(details[0]) == languages[name] and details[0] not in qualifiers:
        return details[0].replace("_", "-")  # as in "German (de-AT)"
    subtags = [qualifiers.get(detail) for detail in details if detail not in (languages[name], SOURCE, TARGET, "term")]
    return None if None in subtags else "-".join([languages[name], *filter(None, subtags)])


@cache
def _names() -> tuple[dict[str, str], dict[str, str]]:
    """The codes of languages, and of regions and scripts, by their English names. All are in lower case."""
    english = Locale("en")
    qualifiers = {key: code for code, name in english.territories.items() for key in (code, name)}
    qualifiers |= {name: code for code, name in english.scripts.items()} | {"UK": "GB", "USA": "US"}
    languages = {name.lower(): code.lower().replace("_", "-") for code, name in english.languages.items()}
    return languages, {name.lower(): code.lower() for name, code in qualifiers.items()}


def _roles(header: list[str]) -> list[str | None]:
    """Where there are both, `source` and `target` win over what only looks like a language, such as `id` or `no`."""
    roles = [_role(heading) for heading in header]
    languages = [role for role in roles if role and role not in _HEADINGS]
    if SOURCE in roles or TARGET in roles:
        if len(languages) == 1 and not (SOURCE in roles and (TARGET in roles or languages[0] in ("id", "no"))):
            return [(TARGET if SOURCE in roles else SOURCE) if role == languages[0] else role for role in roles]
        return [role if role in _HEADINGS else None for role in roles]
    return [None, *roles[1:]] if len(languages) > 2 and roles[0] in ("id", "no") else roles


def _is_header(cells: list[str]) -> bool:
    named = set(filter(None, _roles(cells)))
    return len(named) > 1 and any(role in (SOURCE, TARGET) or role not in _HEADINGS for role in named)


def _read_table(path: StrPath, encoding: str) -> tuple[list[str], list[Entry]]:
    """Of a workbook, every sheet that has a glossary's header."""
    languages: list[str] = []
    entries, unused = [], []
    for table in find_tables(path, _is_header, _EXPECTED, encoding=encoding):
        roles = _roles(table.header)
        own = list(dict.fromkeys(role for role in roles if role and role not in _HEADINGS)) or [SOURCE, TARGET]
        if languages and (SOURCE in languages) != (SOURCE in own):
            raise InputError(f"{table.name}: head the columns of every sheet with their languages, or those of none")
        languages = list(dict.fromkeys(languages + own))
        for number, cells in table.rows():
            texts = (" ".join(cell.split()) for cell in cells)
            entry = _entry(list(zip(roles, texts, strict=False)), own, table.origin(number))
            has_translation = len({term.language for term in entry.terms}) > 1
            if entry.keep or has_translation or any(term.forbidden for term in entry.terms):
                entries.append(entry)
            else:
                unused.append(table.origin(number))
    if unused:
        logger.warning(
            f"{unused[0]}: a term without a translation is left out ({len(unused):,} in all);"
            " to keep a name as it is, repeat it as its translation, or give it the status `keep`"
        )
    return languages, entries


def _entry(cells: list[tuple[str | None, str]], languages: list[str], origin: str) -> Entry:
    entry, forbidden, others = Entry(), False, []
    for role, cell in cells:
        if role == "status":
            if (status := _status(cell)) is None:
                raise InputError(f"{origin}: the status {cell!r} is none of required, forbidden and keep")
            entry.keep, forbidden = entry.keep or status == "keep", forbidden or status == "forbidden"
        elif role in ("keep", "translatable") and cell:
            if cell.lower() not in _YES + _NO:
                raise InputError(f"{origin}: {cell!r} is neither yes nor no")
            entry.keep |= (cell.lower() in _YES) == (role == "keep")
        elif role == "forbidden":
            forbidden |= cell.lower() in _YES
            others += [] if cell.lower() in _YES + _NO else re.split("[|;]", cell)
        elif role in languages:
            entry.terms += [Term(role, text.strip()) for text in cell.split("|") if text.strip()]
    if forbidden:  # the row's translations, or its only term
        targets = [term for term in entry.terms if term.language != languages[0]]
        sources = [term for term in entry.terms if targets and term not in targets]
        banned = targets or [Term(languages[-1], term.text) for term in entry.terms]
        entry.terms = sources + [term._replace(forbidden=True) for term in banned]
    if others and len(languages) > 2:
        raise InputError(f"{origin}: with more than two languages, give a forbidden term a row with that status")
    entry.terms += [Term(languages[-1], text.strip(), True) for text in others if text.strip()]
    return entry


def _read_tbx(path: StrPath) -> tuple[list[str], list[Entry]]:
    """TBX 2 (`martif`, `termEntry`, `langSet`, `tig`) and TBX 3 (`tbx`, `conceptEntry`, `langSec`, `termSec`)."""
    name = name_of(path)
    with open_bytes(path) as stream:
        try:
            root = ElementTree.parse(stream).getroot()
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise InputError(f"{name}: malformed XML: {error}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag not in ("martif", "tbx"):
        raise InputError(f"{name}: expected TBX, but the document is a <{root.tag}>")
    main = language_of(next(filter(None, (each.get(_XML_LANG) for each in root.iter())), ""))
    concepts = (_concept(each, main, name) for each in _within(root, "termEntry", "conceptEntry"))
    entries = [entry for entry in concepts if entry.terms]
    languages = list(dict.fromkeys(term.language for entry in entries for term in entry.terms))
    return sorted(languages, key=lambda language: language_of(language) != main), entries


def _within(element: ElementTree.Element, *names: str) -> list[ElementTree.Element]:
    return [each for each in element.iter() if each.tag in names]


def _text(element: ElementTree.Element) -> str:
    return " ".join("".join(element.itertext()).split())


def _notes(element: ElementTree.Element) -> Iterator[tuple[str, str]]:
    """A data category is a `type`, or in TBX 3 perhaps the element's own name."""
    return ((_words(each.get("type", each.tag)), _text(each)) for each in element.iter() if not len(each))


def _concept(concept: ElementTree.Element, main: str, name: str) -> Entry:
    """Weblate's flags are the entry's, and `forbidden` is about its translations from the file's `main` language."""
    flags = [flag.strip() for flag in concept.get("weblate-flags", "").split(",")]
    entry = Entry(keep="read-only" in flags)
    for kind, value in _notes(concept):
        if kind in ("translatable", "translate", "donottranslate") and value:
            entry.keep |= (value.lower() in _YES) == (kind == "donottranslate")
    for section in _within(concept, "langSet", "langSec"):
        if not (language := section.get(_XML_LANG) or section.get("lang")):
            raise InputError(f"{name}: a <{section.tag}> of the entry {concept.get('id', '')} has no xml:lang")
        for group in _within(section, "tig", "ntig", "termSec"):
            notes = list(_notes(group))
            statuses = {_status(value) for kind, value in notes if re.search("status|authorization", kind)}
            forbidden = "forbidden" in statuses or any(k == "forbidden" and v.lower() in _YES for k, v in notes)
            forbidden |= "forbidden" in flags and language_of(language) != main
            entry.keep |= "keep" in statuses
            texts = filter(None, map(_text, _within(group, "term")))
            entry.terms += [Term(language.lower().replace("_", "-"), text, forbidden) for text in texts]
    return entry
