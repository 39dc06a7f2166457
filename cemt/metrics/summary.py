"""Every metric of one split and level, as metrics.json holds it."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np

from cemt.errors import InputError
from cemt.metrics import weighted
from cemt.metrics.bootstrap import Bootstrap, interval, number_sources
from cemt.metrics.counts import Counts
from cemt.metrics.outcomes import Outcomes, on_scale
from cemt.metrics.probability import brier, calibration_error, nce, nce_of_means, nll
from cemt.metrics.ranking import Ranking
from cemt.metrics.regression import mae, pearson, pearson_of_means, rmse, spearman
from cemt.metrics.spans import SpanCounts

# The attributes of Counts that are reported, under the threshold they are taken at.
_AT_THRESHOLD = {
    "cer": ("cer", "cer_baseline", *Counts._fields, "precision", "recall"),
    "mcc": ("mcc", "f1_ok", "f1_bad", "f1_mult"),
}
_OF_SPANS = ("span_precision", "span_recall", "span_f1")
OF_VALUES = ("pearson", "spearman", "mae", "rmse")
_WITH_INTERVAL = (*_AT_THRESHOLD["cer"], *_AT_THRESHOLD["mcc"], "iroc", "nce", "pearson", *_OF_SPANS)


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
            bootstrap = Bootstrap(rows.group, resamples, seed)
            resampled = _at_thresholds(rows, thresholds, bootstrap)
            for key in _WITH_INTERVAL:
                if figures.get(key) is not None:
                    values = resampled.get(key) or _resample(key, figures[key], rows, bootstrap)
                    intervals[key] = interval(values)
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
    confidence = on_scale(rows.score) if rows.probability is None or rows.raw else rows.probability
    return confidence if rows.higher_is_better else -confidence


def resample(metric: str, rows: Outcomes, thresholds: Mapping[str, float] | None, bootstrap: Bootstrap) -> np.ndarray:
    """One metric's value on the rows, followed by that in each resample. It is NaN where it is undefined."""
    at_threshold = any(metric in keys for keys in _AT_THRESHOLD.values())
    if at_threshold and not thresholds:
        raise InputError(f"{metric} is measured at a threshold, and none is given")
    if (observed := _measure(metric, rows, thresholds)) is None:
        raise InputError(f"{metric} is undefined for one of the runs")
    if thresholds and at_threshold:
        return np.array([observed, *_at_thresholds(rows, thresholds, bootstrap)[metric]], float)
    return np.array([observed, *_resample(metric, observed, rows, bootstrap)], float)


def _measure(metric: str, rows: Outcomes, thresholds: Mapping[str, float] | None = None) -> float | None:
    if metric in OF_VALUES:
        return _regression(rows).get(metric)
    return (_classification(rows, thresholds or dict.fromkeys(_AT_THRESHOLD, 0.0)) | _spans(rows)).get(metric)


def _at_thresholds(rows: Outcomes, thresholds: Mapping[str, float], bootstrap: Bootstrap) -> dict[str, list[Any]]:
    """Each metric of decisions in each resample."""
    values: dict[str, list[Any]] = {}
    for threshold, keys in _AT_THRESHOLD.items():
        tables = [Counts(*row) for row in bootstrap.counts(rows.correct, rows.score >= thresholds[threshold]).tolist()]
        values |= {key: [getattr(table, key) for table in tables] for key in keys}
    return values


def _resample(metric: str, observed: float, rows: Outcomes, bootstrap: Bootstrap) -> Iterable[float | None]:
    """Another metric in each resample. The usual ones have a shortcut, and the rest are measured in full."""
    if metric == "iroc":
        return bootstrap.irocs(rows.correct, rows.score, observed)
    if metric == "nce" and rows.probability is not None:
        return map(nce_of_means, bootstrap.means(rows.correct), bootstrap.means(nll(rows.correct, rows.probability)))
    if metric == "pearson" and rows.value is not None:
        x, y = ((column - column.mean()) / column.std() for column in (rows.value, _prediction(rows)))
        moments = (bootstrap.means(u * v) for u, v in [(x, 1), (y, 1), (x, x), (y, y), (x, y)])
        return map(pearson_of_means, *moments)
    if metric == "spearman" and rows.value is not None:
        ranks = weighted.Ranks(rows.value), weighted.Ranks(_prediction(rows))
        return [weighted.spearman(*ranks, weights) for weights in bootstrap.row_weights()][1:]
    if metric in _OF_SPANS and rows.spans is not None:
        return [getattr(counts, metric) for counts in map(SpanCounts, *map(bootstrap.means, rows.spans.T))]
    repeats = (weights.astype(int) for weights in islice(bootstrap.row_weights(), 1, None))
    return (_measure(metric, rows.select(np.repeat(np.arange(len(rows)), each))) for each in repeats)


def _why_undefined(rows: Outcomes) -> str | None:
    if not len(rows):
        return "there are no examples"
    if rows.correct.all() or not rows.correct.any():
        return f"every example is {'correct' if rows.correct[0] else 'incorrect'}; NCE and IROC need both classes"
    return None
