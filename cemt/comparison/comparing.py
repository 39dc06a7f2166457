"""`cemt.compare`: gather the scorers, measure each on the same rows, and test them against each other."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cemt.comparison.results import Comparison
from cemt.comparison.rows import Rows, Translations, complete, outside_scores
from cemt.comparison.statistics import METRICS, Samples, Statistics
from cemt.corpus.records import Segment, checked
from cemt.errors import InputError, did_you_mean
from cemt.metrics.arrays import defined
from cemt.metrics.bootstrap import interval, paired_test
from cemt.metrics.outcomes import on_scale

if TYPE_CHECKING:  # it imports torch, which a comparison of outside scores does without
    from cemt.estimator.estimator import Estimator

logger = logging.getLogger(__name__)


def compare(
    segments: Iterable[Segment],
    gold: str | None = None,
    *,
    models: Mapping[str, "Estimator"] | None = None,
    only: Sequence[str] = (),
    lower: Sequence[str] = (),
    metric: str = "spearman",
    precision: float = 0.9,
    review: float = 0.2,
    resamples: int = 1000,
    seed: int = 0,
) -> Comparison:
    """Compare models, the segments' outside scores (`features`) and plain baselines with a human score.

    Args:
        gold: the human score's name under `quality`. Without it, the MT systems are only ranked.
        models: by the name that each is to have.
        only: the outside scores and baselines to take, in place of all.
        lower: the names of the scores, human or outside, for which lower is better.
        metric: what the scorers are ranked and tested by.
        precision: for `skip_review`, the share of the skipped translations that must be `kept`.
        review: for `errors_found`, the share of the translations that is reviewed.
        resamples: the bootstrap's samples of sources, for intervals and tests; 0 gives neither.
    """
    _check_settings(metric, precision, review, resamples)
    segments = list(checked(segments))
    translations = [(segment, hypothesis) for segment in segments for hypothesis in segment.hypotheses]
    _check_gold(translations, gold)
    if gold is not None and not models and not any(h.features for _, h in translations):
        logger.warning("there are only baselines to compare; add --model, --scores, or --columns features:HEADING")
    scores = outside_scores(translations, gold)
    _check_names(only, list(scores))
    _check_names(lower, [*scores, *filter(None, [gold])])
    scores = {name: column for name, column in scores.items() if name in only or not only}
    if both := scores.keys() & (models or {}).keys():
        raise InputError(f"{min(both)} is the name of both a model and an outside score")
    wanted = complete(translations, gold, scores.values())
    scores = {name: _confidences(model, segments, wanted) for name, model in (models or {}).items()} | scores
    if not scores:
        raise InputError("there is nothing to rank the systems by; give --model, --scores or --gold")

    rows = Rows(translations, gold, scores, lower)
    statistics = Statistics(rows, precision, review, resamples, seed)
    samples = {name: statistics.of(column) for name, column in rows.scores.items()}
    ranked = sorted(samples, key=lambda name: -np.nan_to_num(samples[name].metrics[metric][0], nan=-np.inf))
    if gold is not None and np.isnan(samples[ranked[0]].metrics[metric][0]):
        logger.warning(f"{metric} is undefined on these rows, so the scorers are neither ranked nor tested")
    return Comparison(
        gold=gold,
        metric=metric,
        precision=precision,
        review=review,
        n=len(rows.source),
        sources=statistics.bootstrap.sources,
        left_out=len(translations) - len(rows.source),
        negated=rows.negated,
        scorers={name: _scorer(name, samples, metric) for name in ranked},
        systems=_systems(rows, statistics.gold_means, {name: samples[name].system_means for name in ranked}),
        rows=rows,
    )


def _check_settings(metric: str, precision: float, review: float, resamples: int) -> None:
    if metric not in METRICS:
        raise InputError(f"unknown metric {metric!r}; choose from {', '.join(METRICS)}")
    for name, share in (("precision", precision), ("review", review)):
        if not 0 < share <= 1:
            raise InputError(f"{name} is a share between 0 and 1, such as 0.9, not {share:g}")
    if resamples < 0:
        raise InputError(f"resamples must be 0 or more, not {resamples}")


def _check_gold(translations: Translations, gold: str | None) -> None:
    if not translations:
        raise InputError("the input has no segments")
    known = list(dict.fromkeys(name for _, h in translations for name in h.quality or ()))
    if gold is None and not any(h.system for _, h in translations):
        names = ", ".join(known) or "the input has none"
        raise InputError(f"name the human score with --gold ({names}); without one, only named MT systems are ranked")
    if gold is not None and gold not in known:
        how = f"give it as --quality {gold}:FILE, or for a table as --columns {gold}:HEADING{did_you_mean(gold, known)}"
        raise InputError(f"the input has no human score {gold!r}; it has {', '.join(known) or 'none'}; {how}")


def _check_names(names: Sequence[str], known: Sequence[str]) -> None:
    if isinstance(names, str):
        raise InputError(f"give a list of names, such as [{names!r}]")
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"no score {unknown[0]!r} among {', '.join(known)}{did_you_mean(unknown[0], known)}")


def _confidences(model: "Estimator", segments: Sequence[Segment], wanted: np.ndarray) -> np.ndarray:
    """One for each translation. A list is scored whole if it has a wanted row, and otherwise is 0."""
    model.manifest.need_sentences("a comparison")
    sizes = [len(segment.hypotheses) for segment in segments]
    needed = np.logical_or.reduceat(wanted, np.cumsum([0, *sizes[:-1]]))
    results = model.score(segment for segment, need in zip(segments, needed, strict=True) if need)
    column = np.zeros(len(wanted))
    column[np.repeat(needed, sizes)] = sentence_scores(results)
    return column


def sentence_scores(results: Iterable[Any]) -> np.ndarray:
    """From a model's results: each translation's confidence, or its score where the model gives no confidence."""
    scores = [h.score if h.confidence is None else h.confidence for result in results for h in result.hypotheses]
    return on_scale(np.array(scores, float))


def _scorer(name: str, samples: Mapping[str, Samples], metric: str) -> dict[str, Any]:
    own = samples[name]
    intervals = {key: interval(values) for key, values in own.metrics.items() if not np.isnan(values[0])}
    tests = {other: paired_test(own.metrics[metric] - samples[other].metrics[metric]) for other in samples}
    return {
        **{key: defined(values[0]) for key, values in own.metrics.items()},
        "tie_threshold": own.tie_threshold,
        "intervals": {key: bounds for key, bounds in intervals.items() if bounds},
        "tests": {other: test._asdict() for other, test in tests.items() if test and other != name},
    }


def _systems(rows: Rows, gold: np.ndarray | None, scores: Mapping[str, np.ndarray]) -> dict[str, dict[str, Any]]:
    """Best first: by the human score, or else by the first scorer."""

    def mean(samples: np.ndarray) -> dict[str, Any]:
        return {"mean": float(samples[0]), "interval": interval(samples)}

    deciding = next(iter(scores.values())) if gold is None else gold
    return {
        system: {
            "n": int(np.sum(rows.system == n)),
            "gold": None if gold is None else mean(gold[n]),
            "scores": {name: mean(means[n]) for name, means in scores.items()},
        }
        for system, n in sorted(rows.systems.items(), key=lambda item: -deciding[item[1], 0])
    }
