"""The checks that are switched on, as one function."""

import copy
import inspect
import logging
import runpy
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from itertools import islice
from typing import Any, Self

import msgspec

from cemt.checks.chatter import chatter, question
from cemt.checks.copied import copied
from cemt.checks.glossary import Glossary
from cemt.checks.ignore_list import IgnoreList
from cemt.checks.job import Job, inconsistent, job_key, same_translation, untranslated
from cemt.checks.language import Neighbours, language
from cemt.checks.length import empty, empty_source, max_length, too_long, too_short, truncated
from cemt.checks.mechanics import accelerator, doubled_word, garbled, punctuation, spacing
from cemt.checks.negation import negation
from cemt.checks.number import number
from cemt.checks.placeholder import placeholder
from cemt.checks.repetition import repetition
from cemt.checks.signature import function_digest, rules_digest
from cemt.checks.tag import tag
from cemt.checks.text.marks import Fault
from cemt.checks.text.sides import Side, sides
from cemt.checks.values import date, unit
from cemt.checks.verbatim import address, product_code, protected
from cemt.corpus.findings import Finding
from cemt.corpus.records import Segment, checked
from cemt.errors import InputError
from cemt.files import StrPath

logger = logging.getLogger(__name__)

Check = Callable[[Segment], Iterable[Finding] | Finding | None]

# A built-in check takes the two sides, and yields faults. One of a whole job takes the `Job` as well.
BUILT_IN: tuple[Callable[[Side, Side], Iterator[Fault]], ...] = (
    empty, empty_source, copied, truncated, chatter, garbled, language, too_short, too_long, max_length, repetition,
    number, date, unit, product_code, negation, question, placeholder, tag, address, protected,
    spacing, punctuation, doubled_word, accelerator,
)  # fmt: skip
JOB_CHECKS = (same_translation, inconsistent, untranslated)
# These run on any segment. The other built-in checks compare two texts, and run only if neither is blank.
_ON_BLANKS = {empty, empty_source, truncated, chatter, garbled, language, max_length, repetition, placeholder, tag}
_MOST = 20  # findings of one check on one segment


class Checked(msgspec.Struct):
    """What the checks found in a segment's first hypothesis."""

    id: str | int | None
    flags: list[str]  # the kinds of `findings`, each once
    findings: list[Finding]
    file: str | None = None
    key: str | None = None

    @classmethod
    def of(cls, segment: Segment, findings: list[Finding]) -> Self:
        flags = list(dict.fromkeys(finding.flag for finding in findings))
        return cls(segment.id, flags, findings, segment.file, segment.key)

    def to_dict(self) -> dict[str, Any]:
        """One line of `cemt check`."""
        line = msgspec.to_builtins(self)
        return {name: value for name, value in line.items() if value is not None or name == "id"}


class Checker:
    """A set of checks. Call it on a segment for what is wrong with the first hypothesis.

    `glossary` is a table or a TBX file. `skip` names checks to switch off. `add` has your own, each as a function, as
    "FILE.py:FUNCTION" or as "MODULE.FUNCTION". A check takes a `Segment`, and yields or returns its `Finding`s.
    `ignore` is a table of findings to leave out.
    """

    def __init__(
        self,
        *,
        glossary: StrPath | Glossary | None = None,
        skip: Iterable[str] = (),
        add: Iterable[str | Check] = (),
        ignore: StrPath | None = None,
    ) -> None:
        self._ignored = None if ignore is None else IgnoreList(ignore)
        self.glossary = glossary if glossary is None or isinstance(glossary, Glossary) else Glossary(glossary)
        self._neighbours: Neighbours | None = None
        self._jobs: dict[object, Job] | None = None
        self._checks: dict[str, Any] = {name_of(check): check for check in BUILT_IN}
        self._job_checks = {name_of(check): check for check in JOB_CHECKS}
        for check in map(_resolve, [add] if isinstance(add, str) or callable(add) else add):
            if self._checks.setdefault(name_of(check), check) is not check:
                raise InputError(f"two checks are called {name_of(check)}; give your function another name")
        if self.glossary:
            self._checks["glossary"] = self.glossary
        known = dict.fromkeys([*self._checks, *self._job_checks, "glossary"])
        if self._ignored and not add and (unknown := sorted(self._ignored.flags - known.keys())):
            logger.warning(f"{ignore}: no check has the flag {' or '.join(unknown)}, so that is not ignored")
        for name in [skip] if isinstance(skip, str) else skip:
            if name.replace("-", "_") not in known:
                raise InputError(f"there is no check {name!r} to skip; the checks are {', '.join(known)}")
            self._checks.pop(name.replace("-", "_"), None)
            self._job_checks.pop(name.replace("-", "_"), None)

    @property
    def signature(self) -> list[str]:
        """The checks' names, and digests of their rules and lists: equal for two checkers that find the same."""
        parts = [*self._checks, *self._job_checks, f"rules:{rules_digest()}"]
        for name, check in self._checks.items():
            if check not in BUILT_IN:
                parts.append(f"{name}:{check.digest if isinstance(check, Glossary) else function_digest(check)}")
        return sorted([*parts, f"ignore:{self._ignored.digest}"] if self._ignored else parts)

    @property
    def job_checks(self) -> list[str]:
        """The names of the checks that run only after `for_job`."""
        return list(self._job_checks)

    def for_one_input(self) -> "Checker":
        """These checks, for segments that come in order. Where no language is stated, those before a segment set it."""
        if self._neighbours or "language" not in self._checks:
            return self
        checker = copy.copy(self)
        checker._neighbours = Neighbours()
        return checker

    def for_job(self, segments: Iterable[Segment]) -> "Checker":
        """These checks for one job, with those that compare a segment with the rest. It reads all the segments once."""
        checker = copy.copy(self.for_one_input())
        checker._jobs = defaultdict(Job)
        for segment in checked(segments) if self._job_checks else ():
            checker._jobs[job_key(segment)].add(segment)
        return checker

    def __call__(self, segment: Segment) -> list[Finding]:
        source, translation = sides(segment)
        findings: list[Finding] = []
        for name, check in self._checks.items():
            if check not in BUILT_IN:
                findings += _own_findings(name, check(segment))
            elif check in _ON_BLANKS or not (source.is_blank or translation.is_blank):
                findings += self._run(name, check, source)
        if self._neighbours:
            findings += self._run("language", self._neighbours, source)
        if self._jobs is not None and not any(finding.flag == "copied" for finding in findings):
            for name, check in self._job_checks.items():
                findings += self._run(name, check, source, self._jobs[job_key(segment)])
        return [each for each in findings if not (self._ignored and self._ignored.has(segment, each))]

    def _run(self, name: str, check: Callable[..., Iterator[Fault]], source: Side, *job: Job) -> list[Finding]:
        faults = list(islice(check(source, source.other, *job), _MOST))
        if faults and self.glossary and check in (copied, untranslated):  # only now, as the search takes time
            source.protected = [*source.protected, *self.glossary.names_in(source.segment)]
            faults = list(check(source, source.other, *job))
        return [fault.finding(name) for fault in faults]


def check(
    segments: Iterable[Segment],
    *,
    glossary: StrPath | None = None,
    skip: Iterable[str] = (),
    add: Iterable[str | Check] = (),
    ignore: StrPath | None = None,
    checker: Checker | None = None,
) -> Iterator[Checked]:
    """Run the checks, which need no model: one result a segment, in order. The segments are one job.

    `glossary`, `skip`, `add` and `ignore` are as for a `Checker`; or give a `checker` in their place.
    """
    if checker and (glossary or skip or add or ignore):
        raise InputError("give glossary, skip, add and ignore to the Checker, or leave the checker out")
    checker = checker or Checker(glossary=glossary, skip=skip, add=add, ignore=ignore)
    job = list(checked(segments))
    of_job = checker.for_job(job)
    return (Checked.of(segment, of_job(segment)) for segment in job)


def name_of(check: object) -> str:
    return getattr(check, "__name__", type(check).__name__)


def _own_findings(name: str, result: Any) -> list[Finding]:
    """What a user's check, or a glossary, has yielded or returned."""
    if result is None:
        return []
    findings = list(islice(result, _MOST)) if isinstance(result, Iterable) and not isinstance(result, str) else [result]
    for finding in findings:
        if not isinstance(finding, Finding):
            raise InputError(f"the check {name} gave {finding!r}; a check yields or returns cemt.Finding records")
    return findings


def _resolve(check: str | Check) -> Check:
    found = _imported(check) if isinstance(check, str) else check
    try:
        inspect.signature(found).bind(None)
    except TypeError:
        raise InputError(f"{check} is no check: that is a function of one argument, the segment") from None
    return found


def _imported(spec: str) -> Any:
    place, _, name = spec.rpartition(":" if ":" in spec else ".")
    if not place or name == "py":
        raise InputError(f"name the check to add as FILE.py:FUNCTION or MODULE.FUNCTION, not as {spec!r}")
    try:
        names = runpy.run_path(place) if place.endswith(".py") else vars(import_module(place))
    except (ImportError, SyntaxError, OSError) as error:
        hint = "" if place.endswith(".py") else "; is it on PYTHONPATH?"
        raise InputError(f"cannot load the check {spec} ({error}){hint}") from None
    if name not in names:
        raise InputError(f"{place} has no function {name}")
    return names[name]
