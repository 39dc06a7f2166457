"""Every metric of one split and level, as metrics.json holds it."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from cemt.errors import InputError
from cemt.metrics.bootstrap import Bootstrap, interval, number_sources, paired_bootstrap
from cemt.metrics.counts import Counts
from cemt.metrics.outcomes import HOPELESS, Outcomes, load_outcomes, save_outcomes
from cemt.metrics.probability import brier, calibration_error, nce, nce_of_means, nll
from cemt.metrics.ranking import Ranking
from cemt.metrics.regression import mae, pearson, pearson_of_means, rmse, spearman
from cemt.metrics.spans import SpanCounts

__all__ = ["Outcomes", "load_outcomes", "paired_bootstrap", "save_outcomes", "summarize", "tune_thresholds"]

# The attributes of Counts that are reported, under the threshold they are taken at.
_AT_THRESHOLD = {
    "cer": ("cer", "cer_baseline", *Counts._fields, "precision", "recall"),
    "mcc": ("mcc", "f1_ok", "f1_bad", "f1_mult"),
}
_OF_SPANS = ("span_precision", "span_recall", "span_f1")


def tune_thresholds(dev: Outcomes) -> dict[str, float]:
    """The thresholds on `score` that are best on dev for CER and for MCC. Accept is score >= threshold."""
    if not len(dev):
        raise InputError("there are no examples to tune a threshold on")
    ranking = Ranking.of(dev.correct, dev.score)
    return {"cer": ranking.cer_threshold(), "mcc": ranking.mcc_threshold()}


def summarize(
    outcomes: Outcomes, thresholds: Mapping[str, float], *, resamples: int = 1000, seed: int = 0
) -> dict[str, Any]:
    """All metrics, None where undefined, with 95% `intervals`, and under `top1` the same for first hypotheses alone."""

    def measure(rows: Outcomes) -> dict[str, Any]:
        figures: dict[str, Any] = _classification(rows, thresholds) | _regression(rows) | _spans(rows)
        intervals = {}
        if resamples and figures["sources"] > 1:
            resampled = _resample(rows, thresholds, figures, Bootstrap(rows.group, resamples, seed))
            intervals = {key: interval(values) for key, values in resampled.items() if figures[key] is not None}
        intervals = {key: bounds for key, bounds in intervals.items() if bounds}
        return figures | {"undefined": _why_undefined(rows), "intervals": intervals, "top1": None}

    summary = measure(outcomes)
    if outcomes.top1 is not None:
        summary["top1"] = dict(summary) if outcomes.top1.all() else measure(outcomes.select(outcomes.top1))
    return summary


def _classification(rows: Outcomes, thresholds: Mapping[str, float]) -> dict[str, Any]:
    ranking = Ranking.of(rows.correct, rows.score)
    figures = {
        "n": len(rows),
        "sources": number_sources(rows.group)[0],
        "correct_share": float(rows.correct.mean()) if len(rows) else None,
        "iroc": ranking.iroc(),
        "cer_oracle": ranking.cer_oracle(),
        "average_precision": ranking.average_precision(),
    }
    for metric in (nce, calibration_error, brier):
        figures[metric.__name__] = None if rows.probability is None else metric(rows.correct, rows.probability)
    for threshold, keys in _AT_THRESHOLD.items():
        counts = Counts.of(rows.correct, rows.score >= thresholds[threshold])
        figures |= {key: getattr(counts, key) for key in keys}
    return figures


def _regression(rows: Outcomes) -> dict[str, float | None]:
    if rows.value is None:
        return {}
    prediction = _prediction(rows)
    return {
        "pearson": pearson(rows.value, prediction),
        "spearman": spearman(rows.value, prediction),
        "mae": None if rows.estimate is None else mae(rows.value, rows.estimate),
        "rmse": None if rows.estimate is None else rmse(rows.value, rows.estimate),
    }


def _spans(rows: Outcomes) -> dict[str, float | None]:
    if rows.spans is None:
        return {}
    return {key: getattr(SpanCounts(*rows.spans.sum(axis=0).tolist()), key) for key in _OF_SPANS}


def _prediction(rows: Outcomes) -> np.ndarray:
    """What should rise with the metric's value."""
    if rows.estimate is not None:
        return rows.estimate
    confidence = _on_scale(rows.score) if rows.probability is None else rows.probability
    return confidence if rows.higher_is_better else -confidence


def _on_scale(score: np.ndarray) -> np.ndarray:
    """A hopeless score counts as the lowest of the others, as its own size would decide a correlation."""
    others = score[score > HOPELESS]
    return np.maximum(score, others.min()) if len(others) else score


def _resample(
    rows: Outcomes, thresholds: Mapping[str, float], figures: Mapping[str, Any], bootstrap: Bootstrap
) -> dict[str, Iterable[float | None]]:
    """Each metric's value in each resample."""
    values: dict[str, Iterable[float | None]] = {}
    for threshold, keys in _AT_THRESHOLD.items():
        tables = [Counts(*row) for row in bootstrap.counts(rows.correct, rows.score >= thresholds[threshold]).tolist()]
        values |= {key: [getattr(table, key) for table in tables] for key in keys}
    if figures["iroc"] is not None:
        values["iroc"] = bootstrap.irocs(rows.correct, rows.score, figures["iroc"])
    if rows.probability is not None:
        losses = nll(rows.correct, rows.probability)
        values["nce"] = map(nce_of_means, bootstrap.means(rows.correct), bootstrap.means(losses))
    if rows.value is not None and figures["pearson"] is not None:
        x, y = ((column - column.mean()) / column.std() for column in (rows.value, _prediction(rows)))
        moments = (bootstrap.means(u * v) for u, v in [(x, 1), (y, 1), (x, x), (y, y), (x, y)])
        values["pearson"] = map(pearson_of_means, *moments)
    if rows.spans is not None:
        counts = list(map(SpanCounts, *map(bootstrap.means, rows.spans.T)))
        values |= {key: [getattr(each, key) for each in counts] for key in _OF_SPANS}
    return values


def _why_undefined(rows: Outcomes) -> str | None:
    if not len(rows):
        return "there are no examples"
    if rows.correct.all() or not rows.correct.any():
        return f"every example is {'correct' if rows.correct[0] else 'incorrect'}; NCE and IROC need both classes"
    return None
