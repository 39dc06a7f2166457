"""A model's predictions in the layouts that the field's scoring programs read: WMT's QE task, and mt-metrics-eval."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from cemt.comparison.rows import sentence_scores
from cemt.corpus.findings import Span
from cemt.corpus.languages import UNKNOWN, language_of
from cemt.corpus.records import Segment, fault
from cemt.errors import InputError
from cemt.estimator.estimator import Estimator
from cemt.estimator.results import ScoredHypothesis
from cemt.estimator.spans import doubtful_spans
from cemt.models.ensemble import Ensemble

_METHOD = "cemt"
_ON_ONE_LINE = str.maketrans("\t\n\r", "   ")  # which keeps the offsets


class _Prediction(NamedTuple):
    hypothesis: ScoredHypothesis
    errors: list[Span]  # in the translation
    score: float


def submission(estimator: Estimator, segments: Sequence[Segment], layout: str) -> Iterator[str]:
    """The lines of a file in one of the layouts. Segments are numbered from 0, in their order."""
    level, cells = _LAYOUTS[layout]
    if level not in estimator.manifest.levels:
        raise InputError(f"the layout {layout} needs a model that scores {level}s")
    is_wmt = layout.startswith("wmt")
    for segment in segments:
        (_check_for_wmt if is_wmt else _check_systems)(segment)
    words = estimator.manifest.levels.get("word")
    results = list(estimator.score(segments))
    scores = iter(sentence_scores(results).tolist())
    predictions = [
        [_Prediction(h, doubtful_spans(h.text, h.words, words), next(scores)) for h in result.hypotheses]
        for result in results
    ]
    if is_wmt:
        yield from _header(estimator, level)
        numbers: dict[str, Iterator[int]] = defaultdict(count)
        for segment, (prediction,) in zip(segments, predictions, strict=True):
            pair = "-".join(map(language_of, segment.languages or ()))
            start = pair, _METHOD, next(numbers[pair])
            yield from (_line(*start, *rest) for rest in cells(prediction))
    else:
        lists = [{_system(prediction.hypothesis.system): prediction for prediction in each} for each in predictions]
        for system in dict.fromkeys(name for each in lists for name in each):
            yield from (_line(system, *(next(cells(each[system])) if system in each else [None])) for each in lists)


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


_Cells = Iterator[Sequence[object]]


def _score(prediction: _Prediction) -> _Cells:
    yield [prediction.score]


def _tags(prediction: _Prediction) -> _Cells:
    """WMT closes each translation with a token for what is missing at its end, which no model here predicts."""
    words = prediction.hypothesis.words or []
    for index, word in enumerate(words):
        yield index, word.text, "BAD" if any(e.start <= word.start < e.end for e in prediction.errors) else "OK"
    yield len(words), "<EOS>", "OK"


def _spans(prediction: _Prediction) -> _Cells:
    errors: list[tuple[int, int, str]] = [(e.start, e.end, e.severity or "minor") for e in prediction.errors]
    errors = errors or [(-1, -1, "no-error")]
    columns = zip(*errors, strict=True)
    yield prediction.hypothesis.text, *(" ".join(map(str, column)) for column in columns)


def _rating(prediction: _Prediction) -> _Cells:
    errors = [{"start": e.start, "end": e.end, "severity": e.severity or "minor"} for e in prediction.errors]
    yield [json.dumps({"errors": errors})]


_LAYOUTS: dict[str, tuple[str, Callable[[_Prediction], _Cells]]] = {
    "wmt-sentences": ("sentence", _score),
    "wmt-words": ("word", _tags),
    "wmt-spans": ("word", _spans),
    "seg-score": ("sentence", _score),
    "seg-rating": ("word", _rating),
}
