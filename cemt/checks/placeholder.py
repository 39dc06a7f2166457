"""Placeholders that are lost, added or put out of order, and messages that their format cannot read."""

from collections.abc import Iterator
from itertools import islice

from cemt.checks.text.marks import Choice, Fault, Mark
from cemt.checks.text.sides import Side
from cemt.checks.text.variants import Variant, plural_forms, surplus, variants
from cemt.checks.text.words import quoted

_GENDERS = {"male", "female", "masculine", "feminine", "neuter"}  # cases that a language may have no use for


def placeholder(source: Side, translation: Side) -> Iterator[Fault]:
    """A placeholder or a plural form is lost, added, changed or out of order, or the message cannot be formatted."""
    if not source.is_given or (translation.is_blank and not source.is_blank):
        return
    known = {fault.message for fault in source.faults}
    if faults := [fault for fault in translation.faults if fault.message not in known]:
        yield faults[0]
        return
    for variant in variants(source, translation, ("printf", "named")):
        if faults := list(_differences(variant, source.dialect.printf)):
            yield from faults
            return
    if source.choices or translation.choices:
        yield from islice(_choice_faults(source, translation), 1)
    elif source.marks:  # a template that has no parser here, as in {{name}}}
        for brace in "{}":
            if brace not in source.prose and (at := translation.prose.find(brace)) >= 0:
                yield Fault("This brace belongs to no placeholder.", (at, at + 1))
                return


def _differences(variant: Variant, grammar: str | None) -> Iterator[Fault]:
    old, new = _arguments(variant.old), _arguments(variant.new)
    if count := next((key for key in old if key not in new and old[key] in variant.counts), None):
        # Python and Go refuse to leave a positional argument over, and C can leave only the last.
        positional = sorted(key for key, mark in old.items() if mark.kind == "printf")
        if count not in positional or (grammar not in ("python", "go") and (grammar != "c" or count == positional[-1])):
            del old[count]
    new = {key: mark for key, mark in new.items() if key in old or key not in variant.in_other_cases}
    if old.keys() == new.keys():
        return
    lost, added = (list(surplus(_unordered(a), _unordered(b))) for a, b in ((old, new), (new, old)))
    for mark in lost:
        yield Fault(f"The translation lacks the placeholder {quoted(mark.text)}{variant.where}.", mark.span, "source")
    for mark in added:
        yield Fault(f"The source has no placeholder {quoted(mark.text)} for this one.", mark.span)
    if not (lost or added):
        mark = next(mark for key, mark in new.items() if key not in old)
        message = f"The placeholders are in another order, so {quoted(mark.text)} would be given the wrong value."
        yield Fault(message, mark.span)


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
    """The marks without their positions."""
    return [
        mark._replace(key=mark.key.partition("$")[2]) if mark.kind == "printf" else mark for mark in arguments.values()
    ]


def _choice_faults(source: Side, translation: Side) -> Iterator[Fault]:
    """Each choice needs an argument that the source has, and the cases that the source or the language calls for."""
    given = {mark.key for mark in source.marks} | {choice.argument for choice in source.choices}
    for choice in translation.choices:
        if choice.argument not in given and not choice.argument.startswith("{-"):  # a Fluent term is always at hand
            yield Fault(f"The source has no argument {quoted(choice.argument)} for this choice.", choice.brace)
    for old in {(each.argument, each.kind): each for each in source.choices if len(each.cases) > 1}.values():
        twins = [each.cases for each in translation.choices if (each.argument, each.kind) == (old.argument, old.kind)]
        for cases in twins or [{}]:
            if missing := " and ".join(_missing_cases(old, set(cases), translation.tag)):
                message = f"The translation lacks {missing} among the cases of {quoted(old.argument)}."
                yield Fault(message, old.brace, "source")


def _missing_cases(old: Choice, selectors: set[str], tag: str | None) -> Iterator[str]:
    """A selection's cases, or the plural forms that whole numbers need, each with such a number. =1 does for `one`."""
    if old.kind == "select":
        lost = old.cases.keys() - selectors - {old.default}
        yield from sorted(map(quoted, lost if selectors - old.cases.keys() else lost - _GENDERS))
        return
    for form, numbers in plural_forms(tag, old.kind).items():
        left = [n for n in numbers[:20] if f"={n}" not in selectors and (n or form == "zero")]
        if left and form not in (*selectors, "other"):
            yield f"{quoted(form)} (as for {left[0]})"
