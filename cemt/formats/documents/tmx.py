"""TMX translation memories: each unit's text in the source and in the target language."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator

from cemt.corpus.languages import parse_tag
from cemt.corpus.records import Segment
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.documents.inline import Style, read_inline
from cemt.formats.documents.markup import Document, Element
from cemt.formats.inputs import Options, report_left_out
from cemt.formats.lines import name_of, open_bytes
from cemt.formats.values import pair

logger = logging.getLogger(__name__)

_CHOOSE = "choose two with --languages SOURCE,TARGET (data.languages)"
_STYLE = Style(keep_spaces=True)


def read(path: StrPath, options: Options) -> Iterator[Segment]:
    name, units, kept, with_variants = name_of(path), 0, 0, 0
    source, target = map(_normal, options.languages or ("", ""))
    seen: set[str] = set()
    with open_bytes(path) as stream:
        for unit in Document(stream, name, "tmx", ("header", "tu")):
            source = source or _normal(unit.get("srclang")).replace("*all*", "")
            if unit.name == "header":
                continue
            origin, variants = f"{name}, line {unit.line}", _variants(unit)
            units += 1
            seen.update(variants)
            if not options.languages:
                others = seen - set(_forms(source, seen))
                if not source or len(others) > 1:
                    raise InputError(f"{origin}: the memory has {', '.join(sorted(seen))}; {_CHOOSE}")
                target = min(others, default="")
            targets = _forms(target, set(variants) - {source})
            sources = _forms(source, set(variants) - set(targets))
            if sources and targets:
                sides = ([variant for form in forms for variant in variants[form]] for forms in (sources, targets))
                segments = _segments(unit, *sides)
                kept, with_variants = kept + 1, with_variants + (len(segments) > 1)
                for segment in segments:
                    segment.origin = origin
                    yield segment
    if units and not kept:
        raise InputError(f"{name}: no unit has both languages; the memory has {', '.join(sorted(seen))}; {_CHOOSE}")
    if kept < units:
        report_left_out(f"{name}: {units - kept:,} of {units:,} units lack {source} or {target}, and are left out")
    if with_variants:
        logger.warning(
            f"{name}: {with_variants:,} of {units:,} units have several variants of one language; each is a segment"
        )


def _segments(unit: Element, sources: list[Element], targets: list[Element]) -> list[Segment]:
    """Each target with the first source, and each further source with the first target."""
    found: dict[tuple[str, str], Segment] = {}
    for one, other in [*((sources[0], each) for each in targets), *((each, targets[0]) for each in sources[1:])]:
        source = read_inline(one, _STYLE)
        target = read_inline(other, _STYLE, source)
        segment = Segment(
            id=unit.attributes.get("tuid"),
            source=source.text,
            hypotheses=[target.hypothesis()],
            languages=pair(_language(one), _language(other)),
            source_codes=source.codes or None,
            note="\n".join(note.own_text().strip() for note in unit.children("note")).strip() or None,
        )
        found.setdefault((source.text, target.text), segment)
    for number, segment in enumerate(found.values(), 1):
        if segment.id is not None and len(found) > 1:
            segment.id = f"{segment.id}/{number}"
    return list(found.values())


def _normal(language: str) -> str:
    return language.lower().replace("_", "-")


def _forms(language: str, among: Collection[str]) -> list[str]:
    """The language itself if it is there; else its regional forms (`en` finds `en-us`); else the reverse."""
    regional = sorted(each for each in among if language and parse_tag(language).covers(parse_tag(each)))
    general = sorted((each for each in among if language and parse_tag(each).covers(parse_tag(language))), key=len)[-1:]
    return [language] if language in among else regional or general


def _language(seg: Element) -> str:
    return seg.inherited("xml:lang") or seg.inherited("lang")


def _variants(unit: Element) -> dict[str, list[Element]]:
    """The <seg> elements, by language."""
    found = defaultdict(list)
    for seg in (seg for variant in unit.children("tuv") for seg in variant.children("seg")):
        found[_normal(_language(seg))].append(seg)
    return found
