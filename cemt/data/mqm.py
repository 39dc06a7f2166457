"""What the sets with raters' error spans share: MQM's weights, and one list of translations for each source."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cemt.corpus.findings import Span
from cemt.corpus.records import Hypothesis, Segment, validate
from cemt.data.shares import place
from cemt.formats.lines import read_lines
from cemt.formats.parallel import in_step


class Rated(NamedTuple):
    """One rating of one translation."""

    document: str
    source: str
    hypothesis: Hypothesis


def penalty(errors: Iterable[Span]) -> float:
    """5 for a major error, 1 for a minor one, and 0.1 for minor punctuation (Freitag et al. 2021)."""
    return float(
        sum(5 if e.severity == "major" else 0.1 if "punctuation" in (e.category or "").lower() else 1 for e in errors)
    )


def kept(errors: Iterable[Span]) -> float:
    """1 without a major error."""
    return float(all(error.severity != "major" for error in errors))


def rated_hypothesis(text: str, errors: list[Span], system: str, rater: str) -> Hypothesis:
    """Its `mqm` is 0 or less, as WMT publishes it."""
    quality = {"mqm": 0.0 - penalty(errors), "kept": kept(errors)}
    return Hypothesis(text, errors=errors, quality=quality, system=system, meta={"rater": rater})


def by_source(ratings: Iterable[Rated], languages: tuple[str, str], origin: str) -> Iterator[Segment]:
    """One segment for each source of each document, numbered from 0."""
    lists: dict[tuple[str, str], list[Hypothesis]] = {}
    for document, source, hypothesis in ratings:
        lists.setdefault((document, source), []).append(hypothesis)
    for number, ((document, source), hypotheses) in enumerate(lists.items()):
        segment = Segment(
            id=str(number), source=source, hypotheses=hypotheses, ranked=False, languages=languages, file=document
        )
        segment.origin = f"{origin}, document {document}"
        yield validate(segment)


def by_line(
    paths: Sequence[Path], rated: Callable[[str, int, str], Hypothesis | None], languages: tuple[str, str]
) -> Iterator[tuple[str, Segment]]:
    """WMT's rated sources, half as dev and half as test. A segment's id is its line, counted from 0.

    `paths` are the sources, the documents, the references and each system's output. `rated(system, line, text)` is
    None for a translation that nobody rated.
    """
    for line, (source, document, reference, *texts) in enumerate(in_step([(str(p), read_lines(p)) for p in paths])):
        found = (rated(path.stem, line, text) for path, text in zip(paths[3:], texts, strict=True))
        if hypotheses := list(filter(None, found)):
            domain, _, name = document.partition("\t")
            segment = Segment(
                id=str(line),
                source=source,
                references=[reference],
                hypotheses=hypotheses,
                ranked=False,
                languages=languages,
                file=name,
                meta={"domain": domain},
            )
            segment.origin = f"{paths[0]}, line {line + 1}"
            yield "dev" if place(segment, seed=23) < 0.5 else "test", validate(segment)
