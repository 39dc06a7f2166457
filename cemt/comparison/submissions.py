"""A model's predictions in the layouts that the field's scoring programs read: WMT's QE task, and mt-metrics-eval."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from cemt.comparison.comparing import sentence_scores
from cemt.corpus.findings import Span
from cemt.corpus.languages import UNKNOWN, language_of
from cemt.corpus.records import Segment, fault
from cemt.errors import InputError
from cemt.estimator.estimator import Estimator
from cemt.estimator.results import ScoredHypothesis
from cemt.estimator.spans import doubtful_spans
from cemt.models.ensemble import Ensemble

_METHOD = "cemt"
_SENTENCE_LAYOUTS = ("wmt-sentences", "seg-score")  # the others need a model of words
_ON_ONE_LINE = str.maketrans("\t\n\r", "   ")  # which keeps the offsets


def submission(estimator: Estimator, segments: Sequence[Segment], layout: str) -> Iterator[str]:
    """The lines of a file in one of the layouts. Segments are numbered from 0, in their order."""
    level = "sentence" if layout in _SENTENCE_LAYOUTS else "word"
    if level not in estimator.manifest.levels:
        raise InputError(f"the layout {layout} needs a model that scores {level}s")
    is_wmt = layout.startswith("wmt")
    for segment in segments:
        (_check_for_wmt if is_wmt else _check_systems)(segment)
    words = estimator.manifest.levels.get("word")
    results = list(estimator.score(segments))
    scores = iter(sentence_scores(results).tolist())

    def cells_of(h: ScoredHypothesis) -> list[Sequence[object]]:
        return _cells(layout, h, doubtful_spans(h.text, h.words, words), next(scores))

    lists = [{_system(h.system): cells_of(h) for h in result.hypotheses} for result in results]
    if is_wmt:
        yield from _header(estimator, level)
        numbers: dict[str, Iterator[int]] = defaultdict(count)
        for segment, by_system in zip(segments, lists, strict=True):
            (lines,) = by_system.values()
            pair = "-".join(map(language_of, segment.languages or ()))
            start = pair, _METHOD, next(numbers[pair])
            yield from (_line(*start, *cells) for cells in lines)
    else:
        for system in dict.fromkeys(name for by_system in lists for name in by_system):
            yield from (_line(system, *cells) for by_system in lists for cells in by_system.get(system, [[None]]))


def _cells(layout: str, hypothesis: ScoredHypothesis, errors: list[Span], score: float) -> list[Sequence[object]]:
    """For each line of one translation, the cells that follow those that say which translation it is."""
    if layout in _SENTENCE_LAYOUTS:
        return [[score]]
    if layout == "wmt-words":
        words = hypothesis.words or []
        tagged = [(w.text, "BAD" if any(e.start <= w.start < e.end for e in errors) else "OK") for w in words]
        tagged.append(("<EOS>", "OK"))  # WMT's token for what is missing at the end, which no model here predicts
        return [(index, word, tag) for index, (word, tag) in enumerate(tagged)]
    spans: list[tuple[int, int, str]] = [(error.start, error.end, error.severity or "minor") for error in errors]
    if layout == "seg-rating":
        listed = [{"start": start, "end": end, "severity": severity} for start, end, severity in spans]
        return [[json.dumps({"errors": listed})]]
    columns = zip(*(spans or [(-1, -1, "no-error")]), strict=True)
    return [[hypothesis.text, *(" ".join(map(str, column)) for column in columns)]]


def _check_for_wmt(segment: Segment) -> None:
    if len(segment.hypotheses) != 1:
        raise fault(segment, f"WMT's layouts hold one translation a segment, not {len(segment.hypotheses)}")
    if UNKNOWN in (segment.languages or [UNKNOWN]):
        raise fault(segment, "WMT's layouts name the language pair; give it, as in --languages en,de")


def _check_systems(segment: Segment) -> None:
    if len({_system(hypothesis.system) for hypothesis in segment.hypotheses}) < len(segment.hypotheses):
        raise fault(segment, "mt-metrics-eval's layout needs each translation of a segment to be another system's")


def _system(name: str | None) -> str:
    """mt-metrics-eval names a system after its file, and ends the name at a space."""
    return "_".join((name or "system").removesuffix(".txt").split())


def _header(estimator: Estimator, level: str) -> Iterator[str]:
    """The bytes and the number of the model's own weights, and the number of models in its ensemble."""
    weights = estimator.predictor.state().values()
    yield _line(sum(tensor.nbytes for tensor in weights))
    yield _line(sum(tensor.numel() for tensor in weights))
    model = estimator.predictor.serving(level)
    yield _line(sum(model.seeds.values()) if isinstance(model, Ensemble) else 1)


def _line(*cells: object) -> str:
    return "\t".join(str(cell).translate(_ON_ONE_LINE) for cell in cells) + "\n"
