"""Placeholders that are lost, added or put out of order, and messages that their format cannot read."""

from collections.abc import Iterator

from cemt.checks.text.inline import Variant, surplus, variants
from cemt.checks.text.marks import Mark
from cemt.checks.text.pair import Pair, sides
from cemt.checks.text.plurals import missing_forms
from cemt.checks.text.words import quoted
from cemt.corpus.findings import Finding
from cemt.corpus.records import Segment

_GENDERS = {"male", "female", "masculine", "feminine", "neuter"}  # cases that a language may have no use for


def placeholder(segment: Segment) -> Iterator[Finding]:
    """A placeholder or a plural form is lost, added, changed or out of order, or the message cannot be formatted."""
    source, translation = pair = sides(segment)
    if segment.source is None or (source.text.strip() and not translation.text.strip()):
        return
    known = {fault.message for fault in source.faults}
    if faults := [fault for fault in translation.faults if fault.message not in known]:
        yield translation.finding("placeholder", *faults[0])
        return
    for variant in variants(segment, ("printf", "named")):
        if findings := list(_differences(pair, variant)):
            yield from findings
            return
    if source.choices or translation.choices:
        yield from _choices(pair)
    elif source.marks:
        yield from _stray_braces(pair)


def _differences(pair: Pair, variant: Variant) -> Iterator[Finding]:
    source, translation = pair
    old, new = _arguments(variant.old), _arguments(variant.new)
    spared = [key for key in old if key not in new and old[key] in variant.counts]
    if spared and _may_go_unused(spared[0], old, source.dialect.printf):
        del old[spared[0]]
    new = {key: mark for key, mark in new.items() if key in old or key not in variant.in_other_cases}
    if old.keys() == new.keys():
        return
    lost, added = (list(surplus(_unordered(a), _unordered(b))) for a, b in ((old, new), (new, old)))
    for mark in lost:
        message = f"The translation lacks the placeholder {quoted(mark.text)}{variant.where}."
        yield source.finding("placeholder", message, mark.start, mark.end)
    for mark in added:
        message = f"The source has no placeholder {quoted(mark.text)} for this one."
        yield translation.finding("placeholder", message, mark.start, mark.end)
    if not (lost or added):
        mark = next(mark for key, mark in new.items() if key not in old)
        message = f"The placeholders are in another order, so {quoted(mark.text)} would be given the wrong value."
        yield translation.finding("placeholder", message, mark.start, mark.end)


def _may_go_unused(key: str, arguments: dict[str, Mark], grammar: str | None) -> bool:
    """Python and Go refuse to leave a positional argument over, and C can leave only the last."""
    positional = sorted(each for each, mark in arguments.items() if mark.kind == "printf")
    return key not in positional or (grammar not in ("python", "go") and (grammar != "c" or key == positional[-1]))


def _choices(pair: Pair) -> Iterator[Finding]:
    """Each choice needs an argument that the source has, and the cases that the source or the language calls for."""
    source, translation = pair
    given = {mark.key for mark in source.marks} | {choice.argument for choice in source.choices}
    for choice in translation.choices:
        if choice.argument not in given and not choice.argument.startswith("{-"):  # a Fluent term is always at hand
            message = f"The source has no argument {quoted(choice.argument)} for this choice."
            yield translation.finding("placeholder", message, choice.start, choice.start + 1)
            return
    for old in {(each.argument, each.kind): each for each in source.choices if len(each.cases) > 1}.values():
        twins = [each.cases for each in translation.choices if (each.argument, each.kind) == (old.argument, old.kind)]
        for cases in twins or [{}]:
            if old.kind == "select":
                lost = old.cases.keys() - cases.keys() - {old.default}
                names = sorted(map(quoted, lost if cases.keys() - old.cases.keys() else lost - _GENDERS))
            else:
                missing = missing_forms(cases, translation.tag, old.kind)
                names = [f"{quoted(form)} (as for {number})" for form, number in missing.items()]
            if names:
                message = f"The translation lacks {' and '.join(names)} among the cases of {quoted(old.argument)}."
                yield source.finding("placeholder", message, old.start, old.start + 1)
                return


def _stray_braces(pair: Pair) -> Iterator[Finding]:
    """For the templates that have no parser here, as in {{name}}}."""
    for brace in "{}":
        if brace not in pair.source.prose and (at := pair.translation.prose.find(brace)) >= 0:
            yield pair.translation.finding("placeholder", "This brace belongs to no placeholder.", at, at + 1)
            return


def _arguments(marks: list[Mark]) -> dict[str, Mark]:
    """Each argument once, however often it is used. A %s without a position takes the next one."""
    arguments: dict[str, Mark] = {}
    position = 0
    for mark in marks:
        is_next = mark.kind == "printf" and mark.key.startswith("$")
        position += is_next
        arguments.setdefault(f"{position}{mark.key}" if is_next else mark.key, mark)
    return arguments


def _unordered(arguments: dict[str, Mark]) -> list[Mark]:
    return [
        mark._replace(key=mark.key.partition("$")[2]) if mark.kind == "printf" else mark for mark in arguments.values()
    ]
