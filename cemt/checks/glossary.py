"""Required terms, forbidden terms, and names that are not to be translated."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from cemt.checks.signature import digest
from cemt.checks.text.languages import evidence
from cemt.checks.text.sides import Side, sides
from cemt.checks.text.terms import Index, has_some_form
from cemt.checks.text.words import phrase, quoted
from cemt.corpus.findings import Finding
from cemt.corpus.languages import language_of, parse_tag
from cemt.corpus.records import Segment
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.glossary import SOURCE, TARGET, read_glossary
from cemt.formats.lines import ENCODING, name_of

logger = logging.getLogger(__name__)

_LONGEST_ACRONYM = 5  # a longer term in capitals is only typed that way
_CLEAR = 2  # the lead, in the identifier's evidence, that settles which text is in which language


@dataclass
class _Rule:
    """For one source term. Any of `allowed` will do; a name is its own translation."""

    term: str
    allowed: list[str] = field(default_factory=list)
    forbidden: Index[str] = field(default_factory=Index)

    @property
    def is_name(self) -> bool:
        return self.allowed == [self.term]

    @property
    def is_acronym(self) -> bool:
        return self.term.isupper() and (self.is_name or len(self.term) <= _LONGEST_ACRONYM)


@dataclass
class _Rules:
    """For one pair of languages."""

    sources: Index[_Rule] = field(default_factory=Index)
    targets: Index[str] = field(default_factory=Index)  # all that are allowed
    forbidden: Index[str] = field(default_factory=Index)  # whatever the source says


class Glossary:
    """The terms of a table or a TBX file, as a check."""

    def __init__(self, path: StrPath, encoding: str = ENCODING) -> None:
        self._name = name_of(path)
        self._languages, self._entries = read_glossary(path, encoding)
        self._by_pair: dict[tuple[str, str], _Rules] = {}

    @property
    def digest(self) -> str:
        """The same for the same terms, whatever the file's name or the order of its entries."""
        entries = sorted(repr((entry.keep, [tuple(term) for term in entry.terms])) for entry in self._entries)
        return digest("".join([*self._languages, *entries]))

    def __call__(self, segment: Segment) -> Iterator[Finding]:
        source, translation, rules = self._read(segment)
        banned = [(*each, "") for each in rules.forbidden.find(translation)]
        for start, end, rule in _terms_in(source, rules):
            banned += [(*each, f" for {quoted(rule.term)}") for each in rule.forbidden.find(translation)]
            if rule.allowed and not any(_has(translation, term, rule) for term in rule.allowed):
                wanted = " or ".join(map(quoted, rule.allowed))
                message = f"The glossary translates {quoted(rule.term)} as {wanted}, which the translation lacks."
                if rule.is_name:
                    message = f"{wanted} is not to be translated, and the translation lacks it."
                yield Finding("glossary", message, "source", start, end)
        allowed = list(rules.targets.find(translation)) if banned else []
        for start, end, term, context in {each[2]: each for each in reversed(banned)}.values():  # the first of each
            in_longer = any(a <= start and end <= b and b - a > end - start for a, b, _ in allowed)
            written = phrase(translation.text[start:end])
            is_allowed_term = written != phrase(term) and any(written == phrase(each) for *_, each in allowed)
            if not (in_longer or is_allowed_term):
                yield Finding("glossary", f"The glossary forbids {quoted(term)}{context}.", "translation", start, end)

    def terms_in(self, segment: Segment) -> list[dict[str, str | list[str]]]:
        """The entries for the source, each with its `term` and the `required` and `forbidden` translations."""
        source, _, rules = self._read(segment)
        found = (rule for *_, rule in _terms_in(source, rules))
        return [{"term": rule.term, "required": rule.allowed, "forbidden": rule.forbidden.values()} for rule in found]

    def names_in(self, segment: Segment) -> list[str]:
        """The parts of the source that the glossary leaves as they are."""
        source, _, rules = self._read(segment)
        found = rules.sources.find(source)
        return [source.text[start:end] for start, end, rule in found if phrase(rule.term) in map(phrase, rule.allowed)]

    def _read(self, segment: Segment) -> tuple[Side, Side, _Rules]:
        """The two texts, and the rules for their languages. None apply if a text is blank."""
        source, translation = sides(segment)
        if source.is_blank or translation.is_blank:
            return source, translation, _Rules()
        if not (source.tag or translation.tag) and len(self._languages) == 2 and SOURCE not in self._languages:
            source, translation = sides(replace(segment, languages=self._direction(source, translation)))
        return source, translation, self._rules(source.tag or "", translation.tag or "")

    def _direction(self, source: Side, translation: Side) -> tuple[str, str]:
        """The glossary's two languages, in the order that the texts show, or else the source's terms."""
        one, other = self._languages
        first, second = language_of(one), language_of(other)
        old, new = evidence(source.prose), evidence(translation.prose)
        lead = old[first] - old[second] + new[second] - new[first] if {first, second} <= old.keys() else 0
        if abs(lead) < _CLEAR:
            forward, backward = (self._rules(*tags).sources.find(source) for tags in ((one, other), (other, one)))
            lead = len(list(forward)) - len(list(backward))
        return (one, other) if lead >= 0 else (other, one)

    def _rules(self, source: str, target: str) -> _Rules:
        if (source, target) not in self._by_pair:
            self._by_pair[source, target] = self._collect(*self._columns(source, target))
        return self._by_pair[source, target]

    def _columns(self, source: str, target: str) -> tuple[set[str], set[str]]:
        """Which of the glossary's languages are the segment's two."""
        if self._languages == [SOURCE, TARGET]:
            return {SOURCE}, {TARGET}
        sources, targets = self._variants(source), self._variants(target)
        if not (source and target):
            others = [each for each in self._languages if each not in sources | targets]
            if len(self._languages) > 2:
                raise InputError(
                    f"{self._name} has {', '.join(self._languages)}, and a segment does not say which two it is in;"
                    " give --languages SOURCE,TARGET"
                )
            sources, targets = (sources if source else set(others[:1])), (targets if target else set(others[-1:]))
        if not (sources and targets):
            logger.warning(f"{self._name} has {', '.join(self._languages)}, and so no terms for {source} to {target}")
        return sources, targets

    def _variants(self, tag: str) -> set[str]:
        """The glossary's languages that cover the tag, or else those of its language in any region."""
        same = {each for each in self._languages if tag and language_of(each) == language_of(tag)}
        return {each for each in same if parse_tag(each).covers(parse_tag(tag))} or same

    def _collect(self, sources: set[str], targets: set[str]) -> _Rules:
        rules = _Rules()
        by_term: dict[tuple[str, ...], _Rule] = {}
        for entry in self._entries:
            terms = [term.text for term in entry.terms if term.language in sources]
            translations = [term for term in entry.terms if term.language in targets]
            for translation in translations:
                if not translation.forbidden:
                    rules.targets.add(translation.text, translation.text)
                elif all(term.language in targets for term in entry.terms):
                    rules.forbidden.add(translation.text, translation.text)
            for text in terms or [term.text for term in entry.terms if entry.keep and not term.forbidden]:
                key = *phrase(text), *(sign for sign in text if sign in "+#")  # C# is not C++
                if key not in by_term:
                    by_term[key] = _Rule(text)
                    rules.sources.add(text, by_term[key])
                rule = by_term[key]
                if rule.is_acronym and not (rule.is_name or entry.keep):  # another row may show it to be a word
                    rule.term = text
                allowed = [text] if entry.keep else [term.text for term in translations if not term.forbidden]
                rule.allowed = list(dict.fromkeys(rule.allowed + allowed))
                for term in translations:
                    if term.forbidden:
                        rule.forbidden.add(term.text, term.text)
        return rules


def _terms_in(source: Side, rules: _Rules) -> Iterator[tuple[int, int, _Rule]]:
    """Each term once. Of "hard disk" and "disk" the longer counts; the name Apple is not the word apple."""
    seen, reached = set(), 0
    for start, end, rule in sorted(rules.sources.find(source), key=lambda f: (f[0], -f[1], -len(f[2].term))):
        found = source.text[start:end]
        if rule.term[-1] in "+#" and not source.text.startswith(rule.term, start):
            continue
        if rule.is_name and not rule.term.islower() and found.islower():
            continue
        if rule.is_acronym and not found[: len(rule.term)].isupper():
            continue
        if end > reached:
            reached = end
            if rule.term not in seen:
                seen.add(rule.term)
                yield start, end, rule


def _has(translation: Side, term: str, rule: _Rule) -> bool:
    if term[-1] in "+#":
        return term.lower() in translation.text.lower()
    if not rule.is_name:
        return has_some_form(translation, term)
    name = " ".join(phrase(term))  # it may take an ending, in place of its last vowel too
    return f" {name[:-1] if len(name) > 4 and name[-1] in 'aeoyая' else name}" in translation.folded
