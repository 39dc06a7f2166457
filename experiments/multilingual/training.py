"""The two stages that make the ready-made model, and its calibration."""

import random
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from scipy.optimize import brentq
from scipy.special import expit

import cemt
from cemt.cache import cache_root
from cemt.corpus.levels import LEVELS
from cemt.data.mlqe_pe import MLQE_PE
from cemt.estimator import folder
from cemt.estimator.drift import TrainingStatistics
from cemt.estimator.tuning import level_metrics, tune, tune_severity
from cemt.metrics.outcomes import Outcomes
from cemt.models.calibration import Calibration, logistic_regression
from cemt.models.predictor import Predictor
from cemt.resources import Resources
from cemt.resources.embeddings import ENCODER
from experiments.multilingual import continuing
from experiments.multilingual.data import is_rated

FIRST_STAGE = (
    *("preset=multilingual", "features.exclude=['*']", "features.encoder_runtime=float32", "detector=surface"),
    *("model.seeds=3", "model.members.bilingual.paragraph_norm=null"),
    *("sentence=kept", f"sentence.auxiliary=[{','.join(continuing.AUXILIARY)}]"),
    *("word=given", "word.partial=true", "source_word=given", "source_word.partial=true"),
    *("trainer.batch_size=32", "trainer.epochs=2", "trainer.resamples=0"),
)
PARAGRAPHS = {"paragraph_norm": 2.0}
_MEANINGS = {
    "sentence": "it has no major error (its given kept is 1)",
    "word": "it lies in no error that a rater would mark",
    "source_word": "it is neither left out nor mistranslated",
}

Rows = Sequence[cemt.Segment]


def first_stage(rows: Rows, dev: Rows, run: Path) -> None:
    """A run of `cemt train`. The rows are mixed, and lose their data set's name."""
    mixed = _unnamed(rows)
    random.Random(0).shuffle(mixed)
    cemt.train(FIRST_STAGE, run, train=mixed, dev=_unnamed(dev))


def second_stage(first: Path, rows: Rows, checkpoints: Path) -> cemt.Estimator:
    """The first stage's networks and detector, on the 8-bit encoder and by sentences."""
    manifest, weights, arrays, training = folder.read(first, False)
    manifest.resources["encoder_runtime"] = "int8"
    for level in manifest.levels.values():
        level.model["members"]["bilingual"] |= PARAGRAPHS
    predictor = Predictor({name: level.model for name, level in manifest.levels.items()}, manifest.task, "cpu")
    predictor.restore(weights)
    resources = Resources(manifest.resources, arrays, "cpu", cache_root())
    continuing.train(continuing.networks_of(predictor), rows, resources[ENCODER], checkpoints)
    predictor.restore(predictor.state())  # in half precision, as they are saved
    return cemt.Estimator(replace(manifest, fingerprint=""), resources, predictor, training)


def ship(model: cemt.Estimator, rated: Rows, dev: Rows, halves: Sequence[Rows], place: Path) -> None:
    """Tune and save it. `rated` has the rows of both stages, `dev` the second's, and `halves` four sets' dev halves.

    It is meant for any language, so it keeps no statistics of its training text to warn by. And it knows again only
    the sources that people rated: a string such as "Save" is in everyone's files.
    """
    manifest, modern = model.manifest, [_scores(model, half) for half in halves]
    by_raters = _scores(model, [row for row in dev if row.hypotheses[0].errors is not None])
    made = _scores(model, [row for row in dev if row.dataset in ("planted", "strings")])
    for name, sets in {"sentence": modern, "word": [*modern, by_raters], "source_word": [by_raters, made]}.items():
        level = manifest.levels[name]
        outputs, labels, sources = map(np.concatenate, zip(*(scores[name] for scores in sets), strict=True))
        outcomes = Outcomes(labels > 0, outputs, None, sources, None)
        tune(level, outcomes)
        if LEVELS[name].lengths:
            tune_severity(level, outputs, labels)
        else:
            del level.thresholds["mark"]
        if name != "source_word":
            level.calibration = _across_raters(outputs, labels > 0, [len(scores[name][0]) for scores in sets])
        outcomes.probability, level.meaning = level.confidence(outputs), _MEANINGS[name]
        level.metrics = {"dev": level_metrics(level, outcomes, 0)}
    _choose_editing_thresholds(model, dev)

    manifest.norms, manifest.adapted_on = TrainingStatistics(), 0
    model.save(place)
    contents = folder.read(place, False)
    trained = [model.sources.key(row) for row in rated if is_rated(row)]
    tuned = np.setdiff1d([model.sources.key(row) for row in chain(dev, *halves) if is_rated(row)], trained)
    training = {**contents.training, "sources": np.union1d(trained, tuned), "tuned": tuned}
    folder.write(place, contents._replace(manifest=replace(contents.manifest, fingerprint=""), training=training))


def _across_raters(outputs: np.ndarray, correct: np.ndarray, sizes: Sequence[int]) -> Calibration:
    """Platt's scaling, with the slope that holds within each set of these sizes, and the offset of all together.

    One fit to the pool would take the raters' differences for noise, and leave plainly wrong text a high confidence.
    """
    design = np.column_stack([outputs, np.repeat(np.eye(len(sizes)), sizes, axis=0)])
    slope = float(logistic_regression(design, correct, np.ones(len(correct)))[0][0])
    offset = brentq(lambda offset: expit(slope * outputs + offset).mean() - correct.mean(), -10, 10)
    return Calibration(centre=0.0, scale=1.0, a=slope, b=0.0, c=offset)


def _scores(model: cemt.Estimator, rows: Rows) -> Mapping[str, list[np.ndarray]]:
    """For each level, the outputs, labels and sources of the rows that have a label."""
    parts: dict[str, list[list[np.ndarray]]] = {name: [] for name in LEVELS}
    for scored in model.run(_unnamed(rows), model.watch()):
        for name, found in parts.items():
            labels = model.labels(name, scored.chunk, scored.segments).astype(float)
            sources = scored.chunk.rows(name).spread(scored.chunk.source_keys)
            found.append([column[~np.isnan(labels)] for column in (scored.outputs[name], labels, sources)])
    return {name: [np.concatenate(column) for column in zip(*found, strict=True)] for name, found in parts.items()}


def _choose_editing_thresholds(model: cemt.Estimator, dev: Rows) -> None:
    """The threshold "mcc" is for post-editors' tags, which mark far more words: the best within a pair, on average."""
    by_pair = ([row for row in dev if row.dataset == pair] for pair in MLQE_PE.pairs)
    pairs = [_scores(model, rows) for rows in by_pair if rows]
    for name in ("word", "source_word"):
        tried = np.linspace(-2, 6, 81)
        means = [np.mean([cemt.metrics.mcc(p[name][1] > 0, p[name][0], cut) or 0 for p in pairs]) for cut in tried]
        model.manifest.levels[name].thresholds["mcc"] = float(tried[np.argmax(means)])


def _unnamed(rows: Rows) -> list[cemt.Segment]:
    return [replace(row, dataset=None) for row in rows]
