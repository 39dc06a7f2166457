"""Every metric of one split and level, as metrics.json holds it, and the paired test of two runs in any of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cemt.errors import InputError
from cemt.metrics.arrays import defined
from cemt.metrics.bootstrap import Bootstrap, PairedTest, interval, number_sources, paired_test
from cemt.metrics.counts import cells, error_rates, f1_scores
from cemt.metrics.outcomes import Outcomes, on_scale
from cemt.metrics.probability import brier, calibration_error, nce, nce_of_means, nll
from cemt.metrics.ranking import Ranking
from cemt.metrics.regression import Ranks, mae, pearson, rmse, spearman, weighted_spearman
from cemt.metrics.spans import span_scores

Thresholds = Mapping[str, float]

_OF_VALUES = ("pearson", "spearman", "mae", "rmse")  # these read `value`, and the others `correct`


def tune_thresholds(dev: Outcomes) -> dict[str, float]:
    """The thresholds on `score` that are best on dev for CER and for MCC. Accept is score >= threshold."""
    if not len(dev):
        raise InputError("there are no examples to tune a threshold on")
    ranking = Ranking.of(dev.correct, dev.score)
    return {"cer": ranking.cer_threshold(), "mcc": ranking.mcc_threshold()}


def summarize(outcomes: Outcomes, thresholds: Thresholds, *, resamples: int = 1000, seed: int = 0) -> dict[str, Any]:
    """All metrics, None where undefined, with 95% `intervals`, and under `top1` the same for first hypotheses alone."""

    def measure(rows: Outcomes) -> dict[str, Any]:
        figures = _classification(rows) | _regression(rows)
        samples = _samples(rows, figures, thresholds, Bootstrap(rows.group, resamples, seed))
        figures |= {key: defined(values[0]) for key, values in samples.items() if key not in figures}
        intervals = {key: interval(values) for key, values in samples.items() if figures[key] is not None}
        intervals = {key: bounds for key, bounds in intervals.items() if bounds}
        return figures | {"undefined": _why_undefined(rows), "intervals": intervals, "top1": None}

    summary = measure(outcomes)
    if outcomes.top1 is not None:
        summary["top1"] = dict(summary) if outcomes.top1.all() else measure(outcomes.select(outcomes.top1))
    return summary


def _classification(rows: Outcomes) -> dict[str, Any]:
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


def _prediction(rows: Outcomes) -> np.ndarray:
    """What should rise with the metric's value."""
    if rows.estimate is not None:
        return rows.estimate
    confidence = on_scale(rows.score) if rows.probability is None or rows.raw else rows.probability
    return confidence if rows.higher_is_better else -confidence


def _samples(
    rows: Outcomes, figures: Mapping[str, Any], thresholds: Thresholds, bootstrap: Bootstrap
) -> dict[str, np.ndarray]:
    """Of the metrics that follow from sums over the rows. That makes them cheap, so they all get an interval."""
    samples: dict[str, np.ndarray] = {}
    for name, formulas in (("cer", error_rates), ("mcc", f1_scores)) if thresholds else ():
        counts = bootstrap.sums(cell=cells(rows.correct, rows.score >= thresholds[name]), cells=4)
        samples |= formulas(*counts.astype(np.int64))
    if figures["iroc"] is not None:
        samples["iroc"] = bootstrap.iroc(rows.correct, rows.score, figures["iroc"])
    if rows.probability is not None:
        mean_nll = bootstrap.means(nll(rows.correct, rows.probability))
        samples["nce"] = nce_of_means(bootstrap.means(rows.correct), mean_nll)
    if rows.value is not None and figures["pearson"] is not None:
        samples["pearson"] = bootstrap.pearson(rows.value, _prediction(rows))
    if rows.spans is not None:
        samples |= span_scores(*(bootstrap.sums(column)[0] for column in rows.spans.T))
    return samples


def _why_undefined(rows: Outcomes) -> str | None:
    if not len(rows):
        return "there are no examples"
    if rows.correct.all() or not rows.correct.any():
        return f"every example is {'correct' if rows.correct[0] else 'incorrect'}; NCE and IROC need both classes"
    return None


def paired_bootstrap(
    first: Outcomes | Sequence[Outcomes],
    second: Outcomes | Sequence[Outcomes],
    metric: str = "iroc",
    *,
    thresholds: tuple[Sequence[Thresholds], Sequence[Thresholds]] | None = None,
    resamples: int = 1000,
    seed: int = 0,
    across_labels: bool = False,
) -> PairedTest:
    """A metric of `first` minus that of `second`. Several runs on a side are averaged.

    Runs may have different rows, as folds do, if both sides have the same sets of rows. Each set is resampled alone.
    A metric of decisions, such as MCC, needs the `thresholds` of each run on each side. Runs whose labels differ
    are refused unless `across_labels`, which asks whether one kind of label is easier to predict than another.
    """
    sides = [[side] if isinstance(side, Outcomes) else list(side) for side in (first, second)]
    if not all(sides) or resamples < 1:
        raise InputError("a paired bootstrap needs a run on each side, and at least one resample")
    ours, theirs = (_by_rows(side, thresholds and thresholds[n]) for n, side in enumerate(sides))
    if ours.keys() != theirs.keys():
        raise InputError("runs on different rows cannot be paired")
    gaps = []
    for n, key in enumerate(ours):
        rows, *others = (run for run, _ in ours[key] + theirs[key])
        if not across_labels and not all(_same_labels(rows, other, metric) for other in others):
            raise InputError("runs whose labels differ cannot be paired")
        bootstrap = Bootstrap(rows.group, resamples, seed + n)
        if bootstrap.sources < 2:
            raise InputError("a paired bootstrap needs at least two sources")
        samples = ([_resample(metric, *run, bootstrap) for run in side[key]] for side in (ours, theirs))
        gaps.append(np.subtract(*(np.mean(each, axis=0) for each in samples)))
    if (test := paired_test(np.mean(gaps, axis=0))) is None:
        raise InputError(f"{metric} is undefined for one of the runs")
    return test


def _by_rows(
    runs: Sequence[Outcomes], thresholds: Sequence[Thresholds] | None
) -> dict[bytes, list[tuple[Outcomes, Thresholds]]]:
    folds = defaultdict(list)
    for n, run in enumerate(runs):
        folds[run.group.tobytes()].append((run, thresholds[n] if thresholds else {}))
    return folds


def _same_labels(first: Outcomes, second: Outcomes, metric: str) -> bool:
    if metric in _OF_VALUES and first.value is not None and second.value is not None:
        return np.array_equal(first.value, second.value)
    return np.array_equal(first.correct, second.correct)


def _resample(metric: str, rows: Outcomes, thresholds: Thresholds, bootstrap: Bootstrap) -> np.ndarray:
    """The samples of any one metric. Those that `_samples` lacks are measured in full."""
    figures = _classification(rows) | _regression(rows)
    if metric in (samples := _samples(rows, figures, thresholds, bootstrap)):
        return samples[metric]
    if metric not in figures and not thresholds:
        raise InputError(f"{metric} is measured at a threshold, and none is given")
    if figures.get(metric) is None:
        raise InputError(f"{metric} is undefined for one of the runs")
    if metric == "spearman" and rows.value is not None:
        ranks = Ranks(rows.value), Ranks(_prediction(rows))
        return np.array([weighted_spearman(*ranks, weights) for weights in bootstrap.row_weights()])
    measure = _regression if metric in _OF_VALUES else _classification
    drawn = (np.repeat(np.arange(len(rows)), weights.astype(int)) for weights in bootstrap.row_weights())
    return np.array([measure(rows.select(each))[metric] for each in drawn], float)
