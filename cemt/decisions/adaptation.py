"""A model's probabilities, fitted again to a team's own labels."""

import copy
import dataclasses
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from cemt.corpus.levels import LEVELS
from cemt.corpus.records import Segment
from cemt.corpus.tokens import tokenizer
from cemt.decisions.draws import Draw
from cemt.decisions.marks import marks_for
from cemt.detector.detector import Detector
from cemt.errors import InputError
from cemt.estimator.drift import TrainingStatistics
from cemt.estimator.estimator import Estimator, Scored
from cemt.estimator.manifest import Manifest, TrainedLevel, Tuning
from cemt.estimator.oversized import measurable
from cemt.estimator.pairs import UNSTATED, pair_of
from cemt.estimator.tuning import tune
from cemt.labels.config import SentenceLabels
from cemt.metrics.outcomes import HOPELESS, Outcomes
from cemt.metrics.probability import brier, calibration_error, nce
from cemt.metrics.ranking import Ranking
from cemt.models.calibration import LOG_ODDS, Calibration

logger = logging.getLogger(__name__)

_FALSE_ALARMS = 0.01  # the share of the correct translations that the detector may reject
_ENOUGH_OF_A_CLASS = 200  # rows, to fit a calibration from nothing
_PAIR_DEVIATION = 1.0  # in log-odds: how far one pair's reviewers are expected to be from those of all pairs
_FEW = 100  # segments


def calibrate(
    estimator: Estimator, segments: Iterable[Segment], *, level: str | None = None, max_ter: float | None = None
) -> Estimator:
    """A new estimator, whose calibration and thresholds are fitted to labelled segments, for each language pair.

    The order of scores within a pair stays. It has no cut, and counts these segments among those it was tuned on.
    Its detector is relaxed if that rejects over 1% of the correct ones.

    Args:
        segments: with reviewers' marks, or with the labels that the model was trained on. Fifty are a start.
        level: adapts one level alone. By default, all that the segments have labels for.
        max_ter: for post-edits: a translation is correct up to this TER.
    """
    manifest = copy.deepcopy(estimator.manifest)
    if level not in (None, *manifest.levels):
        raise InputError(f"the model has no {level} level; it has {' and '.join(manifest.levels)}")
    working = estimator.retuned(manifest, np.zeros(0, np.int64))
    working.dataset = estimator.dataset
    if "sentence" in manifest.levels and level in (None, "sentence"):
        marks = marks_for(estimator, segments, max_ter)
        _take_meaning(manifest, marks.labels, marks.meaning)
        working.manifest.sentence = marks.labels
        rows = [s for s in marks.segments if not marks.labels.partial or _has_label(working.manifest, "sentence", s)]
    else:
        rows = list(measurable(segments, tokenizer(manifest.tokenizer)))
    rows = _untrained(estimator, rows)

    levels = [level] if level else _labelled_levels(working.manifest, rows)
    found, margins = _outcomes(working, rows, levels)
    for name in levels:
        _retune(name, manifest.levels[name], {pair: part[name] for pair, part in found.items()}, estimator.dataset)
    if len(rows) < _FEW:
        logger.info(f"{len(rows)} segments are few, so they mainly shift all probabilities up or down")
    if len(rows) >= _FEW or manifest.norms.gauges:
        manifest.norms = TrainingStatistics.of(rows, manifest.tokenizer, manifest.requires)
    if manifest.all_cuts:
        logger.info("the stored cut is dropped; prove one for the new model with cemt threshold")

    detector = _relaxed(estimator.detector, margins)
    keeps_order = detector is estimator.detector and not manifest.datasets
    manifest.calibrated_from = (manifest.calibrated_from or estimator.fingerprint) if keeps_order else ""
    manifest.cut, manifest.cuts, manifest.adapted_on = None, {}, len(rows)
    manifest.list_size = float(np.mean([len(segment.hypotheses) for segment in rows]))
    return estimator.retuned(manifest, np.array([*map(estimator.sources.key_in_pair, rows)], np.int64), detector)


def _take_meaning(manifest: Manifest, labels: SentenceLabels, meaning: str) -> None:
    """If the labels mean something else than the model's, its confidence is from now on their probability."""
    own, level = manifest.sentence, manifest.levels["sentence"]
    if any(getattr(own, key) != getattr(labels, key) for key in ("measure", "name", "threshold", "lowercase")):
        logger.info(f"a sentence is now correct if {meaning}; before, if {level.meaning}")
        manifest.sentence = dataclasses.replace(labels, partial=False, head=own.head, auxiliary=own.auxiliary)
        level.meaning, level.estimate, level.languages = meaning, None, {}


def _has_label(manifest: Manifest, level: str, segment: Segment) -> bool:
    return any(manifest.labels(level).applies(segment, hypothesis) for hypothesis in segment.hypotheses)


def _labelled_levels(manifest: Manifest, segments: Sequence[Segment]) -> list[str]:
    """Those that the segments can adapt. In a sample, reviewers mark words only here and there."""

    def is_labelled(level: str) -> bool:
        enough = any if manifest.labels(level).partial else all
        return not Draw.of(segments[0]) and enough(_has_label(manifest, level, each) for each in segments)

    levels = [level for level in manifest.levels if level == "sentence" or is_labelled(level)]
    if levels and (others := [LEVELS[level].noun for level in manifest.levels if level not in levels]):
        logger.info(f"{' and '.join(others)} confidences stay as they are, as the segments lack labels for them")
    return levels or list(manifest.levels)


def _untrained(estimator: Estimator, segments: list[Segment]) -> list[Segment]:
    new = [segment for segment in segments if not estimator.sources.trained_on(segment)]
    if not segments:
        raise InputError("the input has no segments with a label")
    if not new:
        raise InputError(f"the model was trained on the sources of all {len(segments):,} segments; calibrate on others")
    if len(new) < len(segments):
        logger.warning(f"{len(segments) - len(new):,} segments are left out, as the model was trained on their sources")
    return new


def _outcomes(
    estimator: Estimator, segments: Sequence[Segment], levels: Sequence[str]
) -> tuple[dict[str, dict[str, Outcomes]], list[np.ndarray]]:
    """By language pair and level, without the detector, as in training; and its margins on the correct translations."""
    pairs, margins, watch = defaultdict(list), [], estimator.watch()
    for segment in segments:
        pairs[pair_of(segment.languages)].append(segment)

    def undetected(members: list[Segment]) -> Iterator[Scored]:
        for scored in estimator.run(members, watch):
            if (margin := scored.layout.pop("margin", None)) is not None and "sentence" in levels:
                values = estimator.labels("sentence", scored.chunk, scored.segments)
                margins.append(margin[estimator.manifest.sentence.is_correct(values)])
            yield scored

    found = {pair: estimator.outcomes(undetected(members), levels) for pair, members in pairs.items()}
    watch.warn()
    return found, margins


def _relaxed(detector: Detector | None, margins: list[np.ndarray]) -> Detector | None:
    """`margins` are those of the correct translations. One rejection may be a wrong label, and changes nothing."""
    if not (detector and margins):
        return detector
    ranked = np.sort(np.concatenate(margins))[::-1]
    allowed, rejected = max(1, int(_FALSE_ALARMS * len(ranked))), int((ranked > 0).sum())
    if rejected <= allowed:
        return detector
    logger.info(f"the detector rejected {rejected:,} of {len(ranked):,} correct translations, and is relaxed")
    return detector.with_raised_limits(float(ranked[allowed]) + 1e-9)


def _retune(name: str, level: TrainedLevel, pairs: Mapping[str, Outcomes], dataset: str | None) -> None:
    """All pairs together give the level's calibration. For sentences, each pair then gets one, with that as prior."""
    pairs = {pair: rows.select(rows.score > HOPELESS) for pair, rows in pairs.items()}
    rows, noun = Outcomes.join(list(pairs.values())), LEVELS[name].noun
    pairs = {pair: part for pair, part in pairs.items() if len(part)}
    earlier = level.datasets.get(dataset or "", level)
    prior = earlier.calibration or (LOG_ODDS if earlier.probabilistic else None)
    if not rows.correct.any() or (rows.correct.all() and prior is None):
        raise InputError(
            f"calibration needs both classes, but {rows.correct.sum():,} of {len(rows):,} {noun}s are correct,"
            f" where correct means that {level.meaning}"
        )
    if not rows.correct.all():
        tune(level, rows)
    if prior and not _are_enough(rows.correct):
        level.datasets = {}
        _set_calibration(level, prior.adapted(rows.score, rows.correct), rows.score)
    assert level.calibration
    for pair, part in pairs.items():
        calibration = level.calibration
        if name == "sentence" and pair != UNSTATED and not level.datasets:
            if len(pairs) > 1 and _are_enough(part.correct):
                calibration = Calibration.fit(part.score, part.correct)
            elif len(pairs) > 1:
                calibration = calibration.adapted(part.score, part.correct, _PAIR_DEVIATION)
            level.languages[pair] = Tuning(level.probabilistic, None, level.estimate, dict(level.thresholds))
            _set_calibration(level.languages[pair], calibration, part.score)
        where = "" if pair == UNSTATED else f" of {pair}"
        changes = ", ".join(_changes(part, calibration))
        logger.info(f"on these {len(part):,} {noun}s{where}, which it is now fitted to: {changes}")


def _are_enough(correct: np.ndarray) -> bool:
    return bool(min(correct.sum(), (~correct).sum()) >= _ENOUGH_OF_A_CLASS)


def _set_calibration(tuning: Tuning, calibration: Calibration, scores: np.ndarray) -> None:
    """With the thresholds that it leads one to expect, which few labels would place at random."""
    expected = Ranking.expected(calibration(scores), scores)
    tuning.calibration = calibration
    tuning.thresholds |= {"cer": expected.cer_threshold(), "mcc": expected.mcc_threshold()}
    if "mark" in tuning.thresholds:
        tuning.thresholds["mark"] = tuning.thresholds["mcc"]


def _changes(rows: Outcomes, calibration: Calibration) -> Iterator[str]:
    for title, metric in {"NCE": nce, "calibration error": calibration_error, "Brier score": brier}.items():
        before = None if rows.probability is None else metric(rows.correct, rows.probability)
        values = before, metric(rows.correct, calibration(rows.score))
        yield f"{title} " + " -> ".join("none" if value is None else f"{value:.3f}" for value in values)
